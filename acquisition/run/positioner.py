"""Bringing a rig's devices to a position, and reading them back."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...base import InputError
from ...instruments import Device, Mover, Request, Selector, Setting
from ...instruments.movers import coordinates
from ...storage import Position
from ..config.session import Axis, Session


class Positioner:
    """The selectors and the devices that travel. Those that switch the light are left to `Illumination`."""

    def __init__(self, session: Session, devices: Mapping[str, Device]) -> None:
        self._setups = session.setups
        self._selectors = {
            name: each for name, each in devices.items() if isinstance(each, Selector) and each.dark is None
        }
        self._drives = {
            name: _Drive(each, session.axes[name])
            for name, each in devices.items()
            if isinstance(each, Mover) and name in session.axes
        }

    @property
    def axes(self) -> tuple[str, ...]:
        """The names under which readings record their numbers. A preset has only a name, and no number."""
        wheels = [name for name, each in self._selectors.items() if each.kind == "wheel"]
        return (*wheels, *(axis for drive in self._drives.values() for axis in drive.axes))

    def check(self, positions: Iterable[Position]) -> None:
        """Refuse positions that the connected devices cannot reach, before anything moves."""
        for position in positions:
            try:
                for drive in self._drives.values():
                    drive.check(position)
            except InputError as error:
                raise InputError(
                    f"The plan cannot reach {position.label}: {error} Check the rig's offsets and origin."
                ) from None

    def home(self) -> None:
        for drive in self._drives.values():
            drive.home()

    def can_home(self, name: str) -> bool:
        return self._drives[name].device.has_home_switch

    def home_again(self, name: str) -> None:
        self._drives[name].home_again()

    def go_to(self, position: Position) -> dict[str, float]:
        """Returns what was commanded, by axis."""
        commanded: dict[str, float] = {}
        for name, setting in self._settings(position):
            if isinstance(slot := self._selectors[name].select(setting), int):
                commanded[name] = slot
        for drive in self._drives.values():
            commanded.update(drive.go_to(position))
        return commanded

    def confirm(self, position: Position) -> dict[str, float]:
        """Returns what the devices read back, by axis, or raises if any has left `position`."""
        read_back: dict[str, float] = {}
        for name, setting in self._settings(position):
            if isinstance(slot := self._selectors[name].confirm(setting), int):
                read_back[name] = slot
        for drive in self._drives.values():
            read_back.update(drive.confirm(position))
        return read_back

    def travel_s(self, start: Position, end: Position) -> float:
        before = dict(self._settings(start))
        turning_s = sum(
            self._selectors[name].move_s for name, to in self._settings(end) if to != before[name]
        )
        return turning_s + sum(drive.travel_s(start, end) for drive in self._drives.values())

    def halt(self) -> None:
        """Stop all motion, as far as the devices allow. Never raises."""
        for drive in self._drives.values():
            drive.halt()

    def _settings(self, position: Position) -> list[tuple[str, Setting]]:
        if position.setup is None:
            return []
        return [(name, self._setups[position.setup].settings[name]) for name in self._selectors]


class _Drive:
    """One device that travels, and where it last arrived."""

    def __init__(self, device: Mover[Any], axis: Axis) -> None:
        self.device, self._axis = device, axis
        is_planar = len(device.travel.limits) == 2
        self.axes = (f"{device.name}_x", f"{device.name}_y") if is_planar else (device.name,)
        self._arrived: Any = None
        self._is_homed = False

    def check(self, position: Position) -> None:
        if (place := self._axis.place(position)) is not None:
            self.device.check(place)
            if self._axis.run_up:
                self.device.check(place - self._axis.run_up)

    def home(self) -> None:
        if not self._is_homed and not self.device.is_homed():
            self.home_again()
        self._is_homed = True

    def home_again(self) -> None:
        self._arrived = None
        warning = f"The {self.device.title} will now move to its home position. Keep it clear."
        self.device.lab.operator.ask(Request(warning))
        self.device.home()

    def go_to(self, position: Position) -> dict[str, float]:
        place, run_up = self._axis.place(position), self._axis.run_up
        if place is None:
            return {}
        previous, self._arrived = self._arrived, None
        if previous != place:
            self.home()
            if run_up and (previous is None or (place - previous) * run_up < 0):
                self.device.move_to(place - run_up)
            self.device.move_to(place)
            self.device.lab.clock.sleep(self._axis.settle_s)
        self._arrived = place
        return self._by_axis(place)

    def confirm(self, position: Position) -> dict[str, float]:
        place = self._axis.place(position)
        return {} if place is None else self._by_axis(self.device.confirm(place))

    def travel_s(self, start: Position, end: Position) -> float:
        before, after = self._axis.place(start), self._axis.place(end)
        if before is None or after is None or before == after:
            return 0.0
        return self.device.travel_s(before, after) + self._axis.settle_s

    def halt(self) -> None:
        # The fault may have cost it its position, so it is asked again.
        self._arrived, self._is_homed = None, False
        self.device.make_safe()

    def _by_axis(self, place: Any) -> dict[str, float]:
        return dict(zip(self.axes, coordinates(place), strict=True))
