"""The goniometer's arm, with the play and the ringing that its encoder cannot see."""

import math

from ..instruments import Clock

_RINGING_DEG = 0.3
_RINGING_S = 0.04


class Arm:
    """Positions are the stage's own. The detector's view is `±(position − offset_deg)`."""

    def __init__(self, clock: Clock, offset_deg: float = 0, reversed_: bool = False) -> None:
        self.speed_deg_per_s = 20.0
        self.backlash_deg = 0.4
        self.homed = False
        self._clock = clock
        self._offset_deg, self._sign = offset_deg, -1 if reversed_ else 1
        self.home_deg = offset_deg + self._sign * 90
        low, high = sorted([offset_deg, offset_deg + self._sign * 180])
        self.limits_deg = (low, high)
        self._from_deg = self._to_deg = self.home_deg
        self._start_s = self._end_s = clock.now_s()
        self._play_deg = 0.0

    def start_move(self, angle_deg: float) -> None:
        self.stop()
        # Rising views take up the play; falling ones let the arm lag by as much as the gears allow.
        self._play_deg = min(
            max(self._play_deg - self._sign * (angle_deg - self._from_deg), 0), self.backlash_deg
        )
        self._to_deg = angle_deg
        self._end_s = self._start_s + abs(angle_deg - self._from_deg) / self.speed_deg_per_s

    def start_homing(self) -> None:
        self.start_move(self.home_deg)
        self.homed = True

    def stop(self) -> None:
        self._from_deg = self._to_deg = self.position_deg()
        self._start_s = self._end_s = self._clock.now_s()

    def is_moving(self) -> bool:
        return self._clock.now_s() < self._end_s

    def position_deg(self) -> float:
        now_s = self._clock.now_s()
        if now_s >= self._end_s:
            return self._to_deg
        share = (now_s - self._start_s) / (self._end_s - self._start_s)
        return self._from_deg + share * (self._to_deg - self._from_deg)

    def view_deg(self) -> float:
        """Where the detector truly looks from."""
        still_s = max(self._clock.now_s() - self._end_s, 0)
        ringing_deg = _RINGING_DEG * math.exp(-still_s / _RINGING_S) * math.cos(60 * still_s)
        return self._sign * (self.position_deg() - self._offset_deg) + self._play_deg + ringing_deg
