"""The shutter, which keeps the lamp off the subject and the detector."""

from abc import abstractmethod
from contextlib import suppress

from .device import Device, InstrumentError


class Shutter(Device):
    """A shutter. It is closed when its `with` block ends."""

    kind = "shutter"

    def __exit__(self, *exception: object) -> None:
        self._leave(self.ensure_closed, exception[1], "THE SHUTTER MAY BE OPEN: cover the subject.")

    def set_open(self, is_open: bool) -> None:
        self._move(is_open)
        self.confirm(is_open)

    def confirm(self, is_open: bool) -> None:
        if self.is_open() != is_open:
            state = "closed when it should be open" if is_open else "open when it should be closed"
            raise self.fault(f"is {state}. Check its cable and interlock.", retryable=True)

    def ensure_closed(self) -> None:
        """Close it, with a second try: nothing matters more when a run is going wrong."""
        try:
            self.set_open(False)
        except InstrumentError:
            self.set_open(False)

    def make_safe(self) -> None:
        with suppress(InstrumentError):
            self.ensure_closed()

    @abstractmethod
    def is_open(self) -> bool: ...

    @abstractmethod
    def _move(self, is_open: bool) -> None:
        """Safe to repeat. Return when the blades have stopped, or raise at the driver's deadline."""
