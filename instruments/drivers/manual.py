"""A wheel, a stage and a shutter that the operator moves by hand.

Nothing can be read back from them, so their position is the last one that the operator confirmed.
"""

import math
from typing import Annotated

from pydantic import Field

from ..device import Device, Lab
from ..movers import RotationStage
from ..operator import Request
from ..selectors import FilterWheel
from ..shutter import Shutter


class _Manual(Device):
    def _connect(self) -> str:
        return f"manual {self.kind}"

    def _ask(self, text: str) -> None:
        self.lab.operator.ask(Request(text))


class ManualWheel(_Manual, FilterWheel):
    move_s = 10.0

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


class ManualShutter(_Manual, Shutter):
    """A lens cap or the lamp's switch will do."""

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._confirmed_open: bool | None = None
        self._may_be_open = False

    def is_open(self) -> bool:
        return self._may_be_open

    def ensure_closed(self) -> None:
        """A run that is ending waits for nobody: there may be nobody there. It says what is left to do."""
        if self._may_be_open:
            raise self.fault("is worked by hand. Close it now.")

    def _move(self, is_open: bool) -> None:
        if is_open != self._confirmed_open:
            self._confirmed_open = None
            self._may_be_open |= is_open
            self._ask("Open the shutter." if is_open else "Close the shutter.")
            self._confirmed_open = self._may_be_open = is_open


class ManualStage(_Manual, RotationStage):
    """Angles are those on the stage's own scale."""

    limits_deg = (-360.0, 360.0)
    speed_deg_per_s = 1.0

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._angle_deg = math.nan

    def position_deg(self) -> float:
        return self._angle_deg

    def is_homed(self) -> bool:
        return True

    def stop(self) -> None:
        pass

    def _start_move(self, angle_deg: float) -> None:
        if angle_deg != self._angle_deg:
            self._angle_deg = math.nan
            self._ask(f"Turn the arm to {angle_deg:g}° on its scale, without going past it.")
            self._angle_deg = angle_deg

    def _start_homing(self) -> None:
        pass

    def _is_moving(self) -> bool:
        return False
