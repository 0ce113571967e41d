"""pyserial's handler for `emulator://` ports; pyserial finds it by this module's name.

Such a port works on every system and waits in the bench's time, so a deadline of minutes passes at once.
"""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import serial

from .emulator import Emulator

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_plugged_in: dict[str, Emulator] = {}
_numbers = itertools.count(1)


@contextmanager
def plugged_in(emulator: Emulator) -> Iterator[str]:
    """The name of a port that leads to `emulator`, for a rig file or a driver in this process."""
    if __package__ not in serial.protocol_handler_packages:
        serial.protocol_handler_packages.append(__package__)
    port = f"emulator://{next(_numbers)}"
    _plugged_in[port] = emulator
    try:
        yield port
    finally:
        del _plugged_in[port]


class Serial(serial.SerialBase):
    def open(self) -> None:
        if self.port not in _plugged_in:
            raise serial.SerialException("no emulator is plugged in there")
        self._emulator = _plugged_in[self.port]
        self._arrived = b""
        self.is_open = True

    def close(self) -> None:
        self.is_open = False

    @property
    def in_waiting(self) -> int:
        self._catch_up()
        return len(self._arrived)

    def _catch_up(self) -> None:
        if not self.is_open:
            raise serial.PortNotOpenError
        self._arrived += self._emulator.read()
        if self._emulator.unplugged:
            raise serial.SerialException("device disconnected")

    def read(self, size: int = 1, /) -> bytes:
        clock = self._emulator.clock
        end_s = clock.now_s() + (self.timeout or 0)
        while self.in_waiting < size and (left_s := end_s - clock.now_s()) > 0:
            clock.sleep(min(self._emulator.busy_s or left_s, left_s))
        data, self._arrived = self._arrived[:size], self._arrived[size:]
        return data

    def write(self, data: "ReadableBuffer", /) -> int:
        self._catch_up()
        self._emulator.write(bytes(data))
        self._catch_up()
        return len(bytes(data))

    def _reconfigure_port(self) -> None:
        """An emulator works at any baud rate."""
