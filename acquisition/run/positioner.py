"""What differs between the two instruments: how the detector is brought to a band or an angle."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

from ...base import InputError
from ...instruments import Detector, Device, FilterWheel, InstrumentError, Request, RotationStage, Shutter
from ...storage import Position
from ..config.rig import CameraRig, Geometry, GoniometerRig, Rig


class Station(ABC):
    """A detector, a shutter, and something that moves."""

    axis: str
    adapts_each_reading: bool
    """Otherwise a band keeps the exposure that suited the white."""

    def __init__(self, detector: Device, shutter: Device) -> None:
        self.detector, self.shutter = cast(Detector, detector), cast(Shutter, shutter)

    @abstractmethod
    def check(self, positions: tuple[Position, ...]) -> None:
        """Refuse positions that the connected device cannot reach."""

    @abstractmethod
    def go_to(self, step: Position) -> float:
        """Returns the position commanded."""

    @abstractmethod
    def confirm(self, commanded: float) -> float:
        """Returns the position read back, or raises if it is not the one commanded."""

    @abstractmethod
    def travel_s(self, start: Position, end: Position) -> float: ...

    def prepare(self) -> None:  # noqa: B027
        """Whatever must happen once, before the first move."""

    def halt(self) -> None:  # noqa: B027
        """Stop all motion, as far as the device allows. Never raises."""


class WheelStation(Station):
    axis = "wheel"
    adapts_each_reading = False

    def __init__(self, devices: Mapping[str, Device], rig: CameraRig) -> None:
        super().__init__(devices["camera"], devices["shutter"])
        self.wheel = cast(FilterWheel, devices["wheel"])
        self._slots = {each.name: each.slot for each in rig.filters}

    def check(self, positions: tuple[Position, ...]) -> None:
        for name, slot in self._slots.items():
            if slot > self.wheel.slots:
                raise InputError(
                    f"The rig puts filter '{name}' in slot {slot}, but the wheel has {self.wheel.slots}. "
                    "Correct the rig file."
                )

    def go_to(self, step: Position) -> float:
        return self.wheel.move_to(self._slots[step.setup or ""])

    def confirm(self, commanded: float) -> float:
        return self.wheel.confirm(int(commanded))

    def travel_s(self, start: Position, end: Position) -> float:
        return self.wheel.move_s * (start.setup != end.setup)


class ArmStation(Station):
    axis = "stage"
    adapts_each_reading = True

    def __init__(self, devices: Mapping[str, Device], geometry: Geometry) -> None:
        super().__init__(devices["spectrometer"], devices["shutter"])
        self.stage = cast(RotationStage, devices["stage"])
        self._geometry = geometry
        self._arrived_deg: float | None = None

    def check(self, positions: tuple[Position, ...]) -> None:
        low, high = self.stage.limits_deg
        for view_deg in (_view_deg(positions[0]) - self._geometry.backlash_deg, _view_deg(positions[-1])):
            if not low <= (stage_deg := self._geometry.stage_deg(view_deg)) <= high:
                raise InputError(
                    f"The plan takes the stage to {stage_deg:g}°, but its controller allows {low:g}° to "
                    f"{high:g}°. Check stage_offset_deg in the rig, or measure fewer angles."
                )

    def prepare(self) -> None:
        if not self.stage.is_homed():
            self.stage.lab.operator.ask(Request("The arm will now move to its home position. Keep it clear."))
            self.stage.home()

    def go_to(self, step: Position) -> float:
        if objection := self._geometry.objection(_view_deg(step)):
            raise InputError(f"{_view_deg(step):g}° is {objection}. Choose another angle.")
        previous_deg, self._arrived_deg = self._arrived_deg, None
        commanded_deg = self._geometry.stage_deg(_view_deg(step))
        if previous_deg != _view_deg(step):
            # Arriving with the view rising, always, leaves the gears' play on the same side.
            if previous_deg is None or previous_deg > _view_deg(step):
                self.stage.move_to(self._geometry.stage_deg(_view_deg(step) - self._geometry.backlash_deg))
            self.stage.move_to(commanded_deg)
            self.stage.lab.clock.sleep(self._geometry.settle_s)
        self._arrived_deg = _view_deg(step)
        return commanded_deg

    def confirm(self, commanded: float) -> float:
        return self.stage.confirm(commanded)

    def travel_s(self, start: Position, end: Position) -> float:
        travel_deg = abs(_view_deg(end) - _view_deg(start))
        return travel_deg / self.stage.speed_deg_per_s + self._geometry.settle_s * (travel_deg > 0)

    def halt(self) -> None:
        self._arrived_deg = None
        with suppress(InstrumentError):
            self.stage.stop()


def _view_deg(position: Position) -> float:
    assert position.geometry is not None
    return position.geometry.view_deg


def make_station(rig: Rig, devices: Mapping[str, Device]) -> Station:
    if isinstance(rig, CameraRig):
        return WheelStation(devices, rig)
    assert isinstance(rig, GoniometerRig)
    return ArmStation(devices, rig.geometry)
