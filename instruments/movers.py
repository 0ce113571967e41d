"""The devices that move. Every move has a deadline, and is believed only when it reads back."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..base import InputError, SpectrarigError
from .device import Device, InstrumentError


class FilterWheel(Device):
    """Slots count from 1, as engraved on a wheel."""

    kind = "wheel"
    slots: int
    move_s = 1.0
    """A typical move, for estimates."""

    def move_to(self, slot: int) -> int:
        if not 1 <= slot <= self.slots:
            raise InputError(f"The wheel has no slot {slot}. Choose 1 to {self.slots}.")
        self._move(slot)
        return self.confirm(slot)

    def confirm(self, slot: int) -> int:
        if (found := self.position()) != slot:
            raise self.fault(f"is at slot {found}, not {slot}. Check that it turns freely.", retryable=True)
        return found

    @abstractmethod
    def position(self) -> int:
        """Asked of the device, never remembered: buttons on a wheel move it without notice."""

    @abstractmethod
    def _move(self, slot: int) -> None:
        """Return when the move has ended, or raise at the driver's deadline."""


class Shutter(Device):
    """It keeps the lamp off the subject and the detector, and is closed when its `with` block ends."""

    kind = "shutter"

    def __exit__(self, *exception: object) -> None:
        try:
            self.ensure_closed()
        except InstrumentError as error:
            cause = f"{exception[1]}\n" if isinstance(exception[1], SpectrarigError) else ""
            raise InstrumentError(f"{cause}{error}\nTHE SHUTTER MAY BE OPEN: cover the subject.") from error
        finally:
            self._disconnect()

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

    @abstractmethod
    def is_open(self) -> bool: ...

    @abstractmethod
    def _move(self, is_open: bool) -> None:
        """Safe to repeat. Return when the blades have stopped, or raise at the driver's deadline."""


class RotationStage(Device):
    """Angles are the stage's own; the rig's geometry relates them to viewing angles."""

    kind = "stage"
    limits_deg: tuple[float, float]
    speed_deg_per_s = 20.0
    tolerance_deg = 0.05
    grace_s = 5.0
    poll_s = 0.02

    def move_to(self, angle_deg: float) -> float:
        """An absolute move, so that no error adds up. Returns the angle read back."""
        low, high = self.limits_deg
        if not low <= angle_deg <= high:
            raise InputError(f"{angle_deg:g}° is outside the stage's travel. Choose {low:g}° to {high:g}°.")
        with self._stopping_on_failure():
            self._prepare_to_move()
            self._wait_until_still(0)  # It may be slowing down after a stop.
            travel_deg = abs(angle_deg - self.position_deg())
            self._start_move(angle_deg)
            self._wait_until_still(travel_deg)
        return self.confirm(angle_deg)

    def home(self) -> None:
        with self._stopping_on_failure():
            self._prepare_to_move()
            self._start_homing()
            self._wait_until_still(720)

    def confirm(self, angle_deg: float) -> float:
        if not abs((found := self.position_deg()) - angle_deg) <= self.tolerance_deg:
            # Not retried: the arm may be pressing against something.
            raise self.fault(f"is at {found:.2f}°, not {angle_deg:g}°. Check that nothing blocks the arm.")
        return found

    def _wait_until_still(self, travel_deg: float) -> None:
        clock = self.lab.clock
        deadline_s = 2 * travel_deg / self.speed_deg_per_s + self.grace_s
        end_s = clock.now_s() + deadline_s
        while True:
            # Read first: a slow reply saying "moving" is old news, not a late arm.
            asked_s = clock.now_s()
            if not self._is_moving():
                return
            if asked_s > end_s:
                raise self.fault(f"was still moving after {deadline_s:.3g} s. Check the arm and its speed.")
            clock.sleep(self.poll_s)

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(InstrumentError):
                self.stop()
            raise

    @abstractmethod
    def position_deg(self) -> float: ...

    @abstractmethod
    def is_homed(self) -> bool: ...

    @abstractmethod
    def stop(self) -> None:
        """Waits for no reply, so that it never holds up the closing of the shutter."""

    def _prepare_to_move(self) -> None:
        """Switch the motor on, and clear what an earlier fault left behind."""

    @abstractmethod
    def _start_move(self, angle_deg: float) -> None: ...

    @abstractmethod
    def _start_homing(self) -> None: ...

    @abstractmethod
    def _is_moving(self) -> bool:
        """Raises if the move was aborted."""
