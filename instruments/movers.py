"""The devices that travel. Every move has limits and a deadline, and is believed only when it reads back."""

import math
from abc import abstractmethod
from contextlib import suppress
from functools import cached_property
from typing import Annotated, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

from pydantic import AfterValidator, Field, FiniteFloat

from ..base import InputError
from .device import Device, InstrumentError

Place = TypeVar("Place", float, tuple[float, float])


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] > limits[1]:
        raise ValueError("give the lower limit first.")
    return limits


Limits: TypeAlias = Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_rising)]
Speed: TypeAlias = Annotated[float, Field(gt=0, le=1000)]


class Travel(NamedTuple):
    """How a device may move, in its own unit. `limits` has a (low, high) pair for each coordinate."""

    limits: tuple[Limits, ...]
    speed_per_s: float
    tolerance: float


class Mover(Device, Generic[Place]):
    """A device that travels to a place, in its controller's own coordinates. A failed move is stopped."""

    unit: ClassVar[str]
    grace_s = 5.0
    """What a move is allowed beyond twice its travel time."""
    poll_s = 0.02
    has_home_switch = True
    """Whether homing finds a fixed place, and so undoes any lost steps."""

    def check(self, target: Place) -> None:
        """Raise InputError if `target` is outside the limits."""
        limits = self.travel.limits
        for coordinate, (low, high) in zip(coordinates(target), limits, strict=True):
            if not low <= coordinate <= high:
                allowed = " by ".join(f"{low:g}{self.unit} to {high:g}{self.unit}" for low, high in limits)
                raise InputError(
                    f"{self._words(target)} is outside the {self.title}'s travel. Choose {allowed}."
                )

    def move_to(self, target: Place) -> Place:
        """An absolute move, so that no error adds up. Returns the place read back."""
        self.check(target)
        try:
            self._prepare_to_move()
            self._wait_until_still(0)  # It may be slowing down after a stop.
            travel_s = self.travel_s(self.position(), target)
            self._start_move(target)
            self._wait_until_still(travel_s)
        except BaseException:
            self.make_safe()
            raise
        return self.confirm(target)

    def home(self) -> None:
        try:
            self._prepare_to_move()
            self._start_homing()
            self._wait_until_still(self._homing_s())
        except BaseException:
            self.make_safe()
            raise

    def confirm(self, target: Place) -> Place:
        """The place read back. Raises if it is not `target`."""
        place = self.position()
        if not math.dist(coordinates(place), coordinates(target)) <= self.travel.tolerance:
            # Not retried: it may be pressing against something.
            raise self.fault(
                f"is at {self._words(place)}, not {self._words(target)}. Check that nothing blocks it."
            )
        return place

    def travel_s(self, start: Place, end: Place) -> float:
        """How long a move takes at full speed."""
        return math.dist(coordinates(start), coordinates(end)) / self.travel.speed_per_s

    def make_safe(self) -> None:
        with suppress(InstrumentError):
            self.stop()

    def _words(self, place: Place) -> str:
        return ", ".join(f"{round(each, 3):g}" for each in coordinates(place)) + self.unit

    def _homing_s(self) -> float:
        return sum(high - low for low, high in self.travel.limits) / self.travel.speed_per_s

    def _wait_until_still(self, travel_s: float) -> None:
        clock = self.lab.clock
        deadline_s = 2 * travel_s + self.grace_s
        end_s = clock.now_s() + deadline_s
        while True:
            # Read first: a slow reply saying "moving" is old news, not a late arrival.
            asked_s = clock.now_s()
            if not self._is_moving():
                return
            if asked_s > end_s:
                raise self.fault(f"was still moving after {deadline_s:.3g} s. Check its path and its speed.")
            clock.sleep(self.poll_s)

    @cached_property
    @abstractmethod
    def travel(self) -> Travel:
        """Fixed by the time that the device is connected."""

    @abstractmethod
    def position(self) -> Place: ...

    @abstractmethod
    def is_homed(self) -> bool: ...

    @abstractmethod
    def stop(self) -> None:
        """Stop at once. It waits for no reply, so that it never holds up the closing of the shutter."""

    def _prepare_to_move(self) -> None:
        """Switch the motor on, and clear what an earlier fault left behind."""

    @abstractmethod
    def _start_move(self, target: Place, /) -> None: ...

    @abstractmethod
    def _start_homing(self) -> None: ...

    @abstractmethod
    def _is_moving(self) -> bool:
        """Whether the move goes on. Raises if it was aborted."""


class RotationStage(Mover[float]):
    """A stage that turns an arm. Angles are its own; the rig relates them to viewing angles or incidence."""

    kind = "stage"
    unit = "°"
    limits_deg: Limits
    speed_deg_per_s = 20.0
    tolerance_deg = 0.05

    @cached_property
    def travel(self) -> Travel:
        return Travel((self.limits_deg,), self.speed_deg_per_s, self.tolerance_deg)

    def position(self) -> float:
        return self.position_deg()

    def _homing_s(self) -> float:
        return 720 / self.speed_deg_per_s  # The search may go a whole turn each way.

    @abstractmethod
    def position_deg(self) -> float: ...


class Focus(Mover[float]):
    """A stage that moves the lens or the camera along the line of sight, in mm."""

    kind = "focus"
    noun = "focus stage"
    unit = " mm"
    limits_mm: Limits
    speed_mm_per_s = 2.0
    tolerance_mm = 0.005

    @cached_property
    def travel(self) -> Travel:
        return Travel((self.limits_mm,), self.speed_mm_per_s, self.tolerance_mm)


class Easel(Mover[tuple[float, float]]):
    """A stage that moves the painting or the camera sideways and up, to (x, y) in mm."""

    kind = "easel"
    unit = " mm"
    x_limits_mm: Limits
    y_limits_mm: Limits
    speed_mm_per_s = 20.0
    tolerance_mm = 0.05

    @cached_property
    def travel(self) -> Travel:
        return Travel((self.x_limits_mm, self.y_limits_mm), self.speed_mm_per_s, self.tolerance_mm)


def coordinates(place: float | tuple[float, ...]) -> tuple[float, ...]:
    """A place of any device, as a tuple."""
    return tuple(place) if isinstance(place, (tuple, list)) else (place,)
