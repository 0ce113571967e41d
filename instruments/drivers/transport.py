"""The serial transport: every command has a deadline, and no reply is ever taken for another command's.

An exchange that does not finish (a time-out, noise, Ctrl-C) may leave its reply on the way, and emptying the
input cannot remove what has yet to arrive. So the link then asks a marker question, whose answer looks like
no other, and throws away all that precedes that answer. Devices answer in order, so nothing older can follow.
Two markers take turns, so that a late answer to one recovery cannot end the next.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import serial

from ..device import Device, InstrumentError

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

_POLL_S = 0.05


@dataclass(frozen=True)
class Dialect:
    """How a device frames its messages, at 8N1.

    Each of the two `markers` is a harmless query and a pattern that only its reply matches. A device that
    never answers has none.
    `chatter` matches what may come before a reply and means nothing, such as an optional echo.
    """

    baud: int
    command_end: str
    reply_end: str
    markers: tuple[tuple[str, str], ...] = ()
    chatter: str = r"\s"
    reply_s: float = 1.0
    character_gap_s: float = 0.0
    xonxoff: bool = False
    rtscts: bool = False


class SerialLink:
    """One device's open port. `port` is a name such as COM3, or any URL that pyserial knows."""

    def __init__(self, device: Device, port: str, dialect: Dialect, transcript: Path | None = None) -> None:
        self._fault, self._clock, self._device_name = device.fault, device.lab.clock, device.name
        self._name, self._dialect = port, dialect
        self._chatter = re.compile(rf"(?:[\s\0]|{dialect.chatter})*")
        self.listener: Callable[[str], None] | None = None
        """Is given everything that arrives, even what is thrown away, for devices that speak unasked."""
        self._received = ""
        self._in_step, self._recoveries, self._has_answered = False, 0, False
        self._transcript: TextIO | None = None
        self._port = self._open()
        try:
            self._transcript = transcript.open("a", buffering=1, encoding="ascii") if transcript else None
        except OSError as error:
            self.close()
            raise self._fault(
                f"cannot keep its transcript in {transcript}: {error.strerror}. Choose another file."
            ) from error

    def close(self) -> None:
        for stream in (self._port, self._transcript):
            with suppress(OSError):
                if stream is not None:
                    stream.close()

    def send(self, command: str, *, end: str | None = None) -> None:
        """A command with no reply. It waits for nothing, so a stop gets out whatever state the link is in."""
        data = (command + (self._dialect.command_end if end is None else end)).encode("latin-1")
        self._record("TX", data)
        with self._reporting_loss():
            if not self._dialect.character_gap_s:
                self._port.write(data)
                return
            for character in data:
                self._port.write(bytes([character]))
                self._clock.sleep(self._dialect.character_gap_s)

    def discard_input(self) -> None:
        self._read(wait=False)
        self._received = ""

    def ask(
        self, query: str, reply: str, *, deadline_s: float | None = None, end: str | None = None
    ) -> re.Match[str]:
        """Match the whole reply against the pattern `reply`. Tried twice, so it must be harmless."""
        try:
            with self.exchange(query, deadline_s, end=end) as expect:
                return expect(reply)
        except InstrumentError as error:
            if not error.retryable:
                raise
        with self.exchange(query, deadline_s, end=end) as expect:
            return expect(reply)

    @contextmanager
    def exchange(
        self, command: str, deadline_s: float | None = None, *, end: str | None = None
    ) -> Iterator[Callable[[str], re.Match[str]]]:
        """Send `command` exactly once. The block matches each part of the reply, all within one deadline."""
        self._read(wait=False)
        if self._skip_chatter() or not self._in_step:
            self.recover()
        self._in_step = False
        self.send(command, end=end)
        wait = self._waiter(command, deadline_s or self._dialect.reply_s)

        def expect(pattern: str) -> re.Match[str]:
            while self._dialect.reply_end not in self._skip_chatter():
                wait()
            reply, self._received = self._received.split(self._dialect.reply_end, 1)
            if match := re.fullmatch(pattern, reply.rstrip(), re.ASCII):
                return match
            raise self._fault(f"answered {command!r} with {reply!a:.60}. {self._remedy()}", retryable=True)

        yield expect
        self._in_step = True

    def recover(self) -> None:
        """Throw away everything that the device has yet to say about earlier commands."""
        self._in_step = False
        query, reply = self._dialect.markers[self._recoveries % 2]
        answer = re.compile(rf"{reply}\s*?{re.escape(self._dialect.reply_end)}", re.ASCII)
        self._received = ""
        self.send(query)
        wait = self._waiter(query.strip(), self._dialect.reply_s)
        while not (found := answer.search(self._received)):
            wait()
        self._received = self._received[found.end() :]
        self._recoveries += 1
        self._in_step = self._has_answered = True

    def _waiter(self, command: str, deadline_s: float) -> Callable[[], None]:
        """What waits for more input. A device that babbles cannot put the deadline off."""
        end_s = self._clock.now_s() + deadline_s

        def wait() -> None:
            if self._clock.now_s() > end_s:
                heard = f", but sent {self._received[-40:]!a}" if self._received else ""
                raise self._fault(
                    f"did not answer {command!r} within {deadline_s:g} s{heard}. {self._remedy()}",
                    retryable=True,
                )
            self._read(wait=True)

        return wait

    def _read(self, *, wait: bool) -> None:
        with self._reporting_loss():
            data = self._port.read(max(self._port.in_waiting, int(wait)))
        if data:
            self._record("RX", data)
            self._received += (text := data.decode("latin-1"))
            if self.listener:
                self.listener(text)

    def _skip_chatter(self) -> str:
        self._received = self._chatter.sub("", self._received, count=1)
        return self._received

    def _record(self, direction: str, data: bytes) -> None:
        if self._transcript:
            with suppress(OSError):  # A full disk must not keep the shutter from closing.
                self._transcript.write(
                    f"{self._clock.now_s():.3f} {self._device_name} {direction} {repr(data)[1:]}\n"
                )

    def _open(self) -> serial.Serial:
        if self._name.lower().startswith("spy://"):
            raise self._fault(
                "cannot use a spy:// port, which would overwrite its log. Set transcript instead."
            )
        try:
            return serial.serial_for_url(
                self._name,
                baudrate=self._dialect.baud,
                xonxoff=self._dialect.xonxoff,
                rtscts=self._dialect.rtscts,
                timeout=_POLL_S,
                write_timeout=self._dialect.reply_s,
                exclusive=True,
            )
        except Exception as error:  # Each system's back end has errors of its own.
            cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
            raise self._fault(
                f"cannot be reached on {self._name} ({cause}). Correct its port, or close the program that "
                f"is using it. {_visible_ports()}"
            ) from error

    @contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._fault(
                f"is no longer connected to {self._name} ({error}). Check its cable and power."
            ) from error

    def _remedy(self) -> str:
        if self._has_answered:
            return "Check its cable and power."
        return (
            f"Check that it is switched on, on {self._name}, and set to {self._dialect.baud} baud. "
            + _visible_ports()
        )


def _visible_ports() -> str:
    try:
        from serial.tools.list_ports import comports

        ports = [f"{port.device} ({port.description})".removesuffix(" (n/a)") for port in sorted(comports())]
    except Exception:  # The list is a courtesy, and must not hide the fault that it goes with.
        return "This computer's serial ports cannot be listed."
    return f"Serial ports here: {', '.join(ports)}." if ports else "This computer shows no serial ports."
