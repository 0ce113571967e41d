"""Micro-Manager's XY and focus stages, which count in micrometres."""

from abc import abstractmethod
from typing import Generic

from pydantic import PositiveFloat

from ....base.settings import RelativePath
from ...device import Lab
from ...movers import Easel, Focus, Limits, Mover, Place, Speed
from .core import MicroManagerDevice

_UM_PER_MM = 1000
_STOP_S = 1.0


class _Stage(MicroManagerDevice, Mover[Place], Generic[Place]):
    has_home_switch = False

    def is_homed(self) -> bool:
        """Micro-Manager cannot say. Its stages keep their own reference, and a search may be unwelcome."""
        return True

    def stop(self) -> None:
        self.call(lambda: self._core.stop(self._label), _STOP_S, "stop")

    def _start_move(self, target: Place) -> None:
        # Some adapters return only when the move has ended.
        deadline_s = 2 * self.travel_s(self.position(), target) + self.grace_s
        self.call(lambda: self._send(target), deadline_s, "move")

    def _start_homing(self) -> None:
        pass

    def _is_moving(self) -> bool:
        return self._is_busy([self._label])

    @abstractmethod
    def _send(self, target: Place) -> None: ...


class MicroManagerFocus(_Stage[float], Focus):
    """A focus stage. `speed_mm_per_s` is its own speed, from which a move's deadline follows."""

    _device_type = "Stage"

    def __init__(
        self,
        lab: Lab,
        *,
        config: RelativePath,
        limits_mm: Limits,
        label: str = "",
        adapters: RelativePath | None = None,
        speed_mm_per_s: Speed = 0.5,
        tolerance_mm: PositiveFloat = Focus.tolerance_mm,
    ) -> None:
        super().__init__(lab, config=config, label=label, adapters=adapters)
        self.limits_mm, self.speed_mm_per_s, self.tolerance_mm = limits_mm, speed_mm_per_s, tolerance_mm

    def position(self) -> float:
        return self._ask(lambda: self._core.getPosition(self._label)) / _UM_PER_MM

    def _send(self, target: float) -> None:
        self._core.setPosition(self._label, target * _UM_PER_MM)


class MicroManagerEasel(_Stage[tuple[float, float]], Easel):
    """An XY stage. `speed_mm_per_s` is its own speed, from which a move's deadline follows."""

    _device_type = "XYStage"
    reads_back = False  # Most adapters report the steps sent, and none says whether it has an encoder.

    def __init__(
        self,
        lab: Lab,
        *,
        config: RelativePath,
        x_limits_mm: Limits,
        y_limits_mm: Limits,
        label: str = "",
        adapters: RelativePath | None = None,
        speed_mm_per_s: Speed = 5.0,
        tolerance_mm: PositiveFloat = Easel.tolerance_mm,
    ) -> None:
        super().__init__(lab, config=config, label=label, adapters=adapters)
        self.x_limits_mm, self.y_limits_mm = x_limits_mm, y_limits_mm
        self.speed_mm_per_s, self.tolerance_mm = speed_mm_per_s, tolerance_mm

    def position(self) -> tuple[float, float]:
        x_um, y_um = self._ask(lambda: self._core.getXYPosition(self._label))
        return x_um / _UM_PER_MM, y_um / _UM_PER_MM

    def _send(self, target: tuple[float, float]) -> None:
        self._core.setXYPosition(self._label, target[0] * _UM_PER_MM, target[1] * _UM_PER_MM)
