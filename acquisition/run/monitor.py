"""Following a capture, and stopping it."""

from typing import NamedTuple

from ...storage.scan.writer import Entry


class Forecast(NamedTuple):
    """What a capture is expected to take.

    `duration_s` is the devices' time at the first exposure tried; each of the `swaps` adds the operator's.
    An angle scan's darks are not counted, since they depend on the exposures that it finds.
    """

    readings: int
    size_bytes: int
    duration_s: float
    swaps: int
    simulated_devices: tuple[str, ...]

    @property
    def simulated(self) -> bool:
        """Whether the scan will be marked so, as it is if any device is."""
        return bool(self.simulated_devices)


class Progress(NamedTuple):
    """How far a capture has come. `entries` have just reached the disk, and will survive whatever follows."""

    entries: list[Entry]
    frames_done: int
    frames_planned: int
    left_s: float


class Monitor:
    """Follows a capture. Override what you need; `stored` is called from the writing thread."""

    cancelled = False
    """Set it from any thread to stop after the reading under way, as Ctrl-C would."""

    def starting(self, forecast: Forecast) -> None:
        pass

    def stored(self, progress: Progress) -> None:
        pass

    def references_stored(self) -> None:
        """The references and charts are on the disk, and an object is about to be asked for."""

    def warn(self, message: str) -> None:
        pass
