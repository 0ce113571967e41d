"""Faults to inject into simulated devices and emulators."""

from dataclasses import dataclass
from enum import StrEnum


class Fault(StrEnum):
    NO_REPLY = "no reply"
    LATE_REPLY = "late reply"
    GARBAGE = "garbage"
    SPLIT_REPLY = "split reply"
    ERROR_CODE = "error code"
    UNPLUGGED = "unplugged"
    NO_MOVE = "move acknowledged but not made"
    STALL = "steps counted but not made"
    STALE_SPECTRUM = "spectrum one reading behind"
    HANG = "hang"


@dataclass
class _Planned:
    device: str
    fault: Fault
    after: int
    times: float


class Faults:
    """The faults planned for a bench's devices, by name. Lamp drift and light leaks are set on the bench."""

    def __init__(self) -> None:
        self.struck = 0
        """How many times a fault has shown itself."""
        self.planned: list[_Planned] = []

    def inject(self, device: str, fault: Fault, *, after: int = 0, times: float = 1) -> None:
        """Let `after` chances for this fault pass, then strike `times` times (`math.inf` for good)."""
        self.planned.append(_Planned(device, fault, after, times))

    def clear(self) -> None:
        self.planned.clear()

    def strikes(self, device: str, fault: Fault) -> bool:
        """A device asks this at each chance it has to show the fault."""
        for planned in self.planned:
            if (planned.device, planned.fault) == (device, fault) and planned.times > 0:
                planned.after -= 1
                if planned.after < 0:
                    planned.times -= 1
                    self.struck += 1
                    return True
        return False
