"""Devices that the operator works by hand.

Nothing can be read back from them, so their state is the last one that the operator confirmed. A run that is
ending waits for nobody, since nobody may be there: it says what is left to do.
"""

import math
from typing import Annotated, Generic

from pydantic import Field

from ...base import InputError
from ..device import Device, Lab
from ..movers import Easel, Focus, Limits, Mover, Place, RotationStage
from ..operator import Request
from ..selectors import FilterWheel, Lights, Setting
from ..shutter import Shutter

_BY_HAND_S = 10.0


class _Manual(Device):
    reads_back = False

    def _connect(self) -> str:
        return f"manual {self.kind}"

    def _ask(self, text: str) -> None:
        self.lab.operator.ask(Request(text))


class ManualWheel(_Manual, FilterWheel):
    move_s = _BY_HAND_S

    def __init__(self, lab: Lab, *, slots: Annotated[int, Field(ge=1, le=64)] = 64) -> None:
        super().__init__(lab)
        self.slots, self._slot = slots, 0

    def position(self) -> int:
        return self._slot

    def _move(self, slot: int) -> None:
        if slot != self._slot:
            self._slot = 0
            name = self.lab.filter_names.get(slot)
            self._ask(f"Turn the wheel to slot {slot}" + (f", filter '{name}'." if name else "."))
            self._slot = slot


class ManualLights(_Manual, Lights):
    """Lamps with switches of their own. A setting is any name that the operator knows a lamp by."""

    move_s = _BY_HAND_S

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._confirmed: Setting | None = None
        self._may_be_on = False

    def check(self, setting: Setting) -> None:
        if not str(setting).strip():
            raise InputError("A light needs a name for the operator to know it by. Give it one.")

    def selected(self) -> Setting | None:
        return self._confirmed

    def ensure_dark(self) -> None:
        if self._may_be_on:
            raise self.fault("is worked by hand. Switch it off now.")

    def _select(self, setting: Setting) -> None:
        if setting != self._confirmed:
            is_on = setting != self.dark
            self._confirmed = None
            self._may_be_on |= is_on
            self._ask(
                f"Switch on the light '{setting}', and no other." if is_on else "Switch off the lights."
            )
            self._confirmed, self._may_be_on = setting, is_on


class ManualShutter(_Manual, Shutter):
    """A shutter worked by hand. A lens cap or the lamp's switch will do."""

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._confirmed_open: bool | None = None
        self._may_be_open = False

    def is_open(self) -> bool:
        return self._may_be_open

    def ensure_closed(self) -> None:
        if self._may_be_open:
            raise self.fault("is worked by hand. Close it now.")

    def _move(self, is_open: bool) -> None:
        if is_open != self._confirmed_open:
            self._confirmed_open = None
            self._may_be_open |= is_open
            self._ask("Open the shutter." if is_open else "Close the shutter.")
            self._confirmed_open = self._may_be_open = is_open


class _ManualMover(_Manual, Mover[Place], Generic[Place]):
    """A device that is moved by hand, to places on its own scale."""

    has_home_switch = False
    _unknown: Place
    _confirmed: Place | None = None

    def position(self) -> Place:
        return self._unknown if self._confirmed is None else self._confirmed

    def is_homed(self) -> bool:
        return True

    def stop(self) -> None:
        pass

    def _move_by_hand(self, target: Place, text: str) -> None:
        if target != self._confirmed:
            self._confirmed = None
            self._ask(text)
            self._confirmed = target

    def _start_homing(self) -> None:
        pass

    def _is_moving(self) -> bool:
        return False


class ManualStage(_ManualMover[float], RotationStage):
    limits_deg = (-360.0, 360.0)
    speed_deg_per_s = 1.0
    _unknown = math.nan

    def position_deg(self) -> float:
        return self.position()

    def _start_move(self, target: float) -> None:
        part = "arm" if self.name == self.kind else self.title
        self._move_by_hand(target, f"Turn the {part} to {target:g}° on its scale, without going past it.")


class ManualFocus(_ManualMover[float], Focus):
    speed_mm_per_s = 0.1
    _unknown = math.nan

    def __init__(self, lab: Lab, *, limits_mm: Limits) -> None:
        super().__init__(lab)
        self.limits_mm = limits_mm

    def _start_move(self, target: float) -> None:
        self._move_by_hand(target, f"Set the focus to {target:.2f} mm on its scale.")


class ManualEasel(_ManualMover[tuple[float, float]], Easel):
    speed_mm_per_s = 5.0
    _unknown = (math.nan, math.nan)

    def __init__(self, lab: Lab, *, x_limits_mm: Limits, y_limits_mm: Limits) -> None:
        super().__init__(lab)
        self.x_limits_mm, self.y_limits_mm = x_limits_mm, y_limits_mm

    def _start_move(self, target: tuple[float, float]) -> None:
        self._move_by_hand(target, f"Move the easel to x = {target[0]:.1f} mm, y = {target[1]:.1f} mm.")
