"""Clocks that keep tests short, and a pseudo-terminal that puts an emulator behind a real serial port."""

import os
import select
import threading
from contextlib import contextmanager

import pytest

from spectrarig.instruments import SystemClock
from spectrarig.simulators import VirtualClock

needs_terminals = pytest.mark.skipif(not hasattr(os, "openpty"), reason="this system has no pseudo-terminals")


class AlarmClock(VirtualClock):
    """Virtual time in which things can be made to happen while a driver waits."""

    def __init__(self):
        super().__init__()
        self._alarms = []

    def after(self, delay_s, action):
        self._alarms.append((self.now_s() + delay_s, action))

    def sleep(self, duration_s):
        super().sleep(duration_s)
        for alarm in [alarm for alarm in self._alarms if alarm[0] <= self.now_s()]:
            self._alarms.remove(alarm)
            alarm[1]()


class SkippingClock(SystemClock):
    """Waiting for a real port takes real time, but sleeping takes none."""

    skipped_s = 0.0

    def now_s(self):
        return super().now_s() + self.skipped_s

    def sleep(self, duration_s):
        self.skipped_s += max(duration_s, 0)


@contextmanager
def on_terminal(emulator):
    """The path of a serial port, opened by pyserial's own back end. Unplugging the emulator hangs it up."""
    import tty

    device_end, host_end = os.openpty()
    tty.setraw(host_end)
    finished = threading.Event()

    def serve():
        while not finished.is_set() and not emulator.unplugged:
            os.write(device_end, emulator.read())
            emulator.clock.sleep(busy_s := min(emulator.busy_s, 0.05))
            if select.select([device_end], [], [], 0 if busy_s else 0.01)[0]:
                emulator.write(os.read(device_end, 4096))
        os.close(device_end)

    thread = threading.Thread(target=serve)
    path = os.ttyname(host_end)
    thread.start()
    try:
        yield path
    finally:
        finished.set()
        thread.join()
        os.close(host_end)
