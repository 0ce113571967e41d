"""The motor behind both Newport emulators: it turns the bench's arm, or fails to."""

from ..faults import Fault
from ..goniometer import GoniometerBench
from .emulator import Emulator

_SEARCH_S = 1.0
_UNREFERENCED_DEG = 3.0
"""How wrong the encoder is until the stage has been homed."""


class StageEmulator(Emulator):
    """A stage's controller. `name` is "stage" for the detector's arm, or "lamp_stage" for the lamp's."""

    kind = "stage"

    def __init__(self, bench: GoniometerBench, name: str) -> None:
        super().__init__(bench, name)
        self._arm = bench.lamp_arm if name == "lamp_stage" else bench.arm
        self._search_ends_s = 0.0
        self._hung = False

    def _position_deg(self) -> float:
        return self._arm.position_deg() + self._encoder_error_deg()

    def _encoder_error_deg(self) -> float:
        return 0 if self._arm.homed else _UNREFERENCED_DEG

    def _is_moving(self) -> bool:
        return self._hung or self._arm.is_moving() or self.clock.now_s() < self._search_ends_s

    def _move(self, target_deg: float) -> bool:
        """False if the arm is going to stall half-way."""
        stalls = self._strikes(Fault.ERROR_CODE)
        self._hung = self._strikes(Fault.HANG)
        if stalls:
            target_deg = (target_deg + self._position_deg()) / 2
        if not self._hung and not self._strikes(Fault.NO_MOVE):
            self._arm.start_move(target_deg - self._encoder_error_deg())
        return not stalls

    def _home(self) -> None:
        if not self._strikes(Fault.NO_MOVE):
            travel_s = abs(self._arm.home[0] - self._arm.position_deg()) / self._arm.speed_per_s
            self._search_ends_s = self.clock.now_s() + travel_s + _SEARCH_S
            self._arm.start_homing()

    def _stop(self) -> None:
        if self.clock.now_s() < self._search_ends_s:
            self._arm.homed = False
        self._arm.stop()
        self._hung, self._search_ends_s = False, 0
