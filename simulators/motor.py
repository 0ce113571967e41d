"""A motor of the bench, and the goniometer's arm with the play and ringing that its encoder cannot see."""

import math

from ..instruments import Clock

_RINGING_DEG = 0.3
_RINGING_S = 0.04
_RUNG_OUT_S = 0.28


class Motor:
    """A drive with one or more coordinates, which moves in a straight line at a steady speed."""

    def __init__(
        self,
        clock: Clock,
        limits: tuple[tuple[float, float], ...],
        speed_per_s: float,
        home: tuple[float, ...],
    ) -> None:
        self.limits, self.speed_per_s, self.home = limits, speed_per_s, home
        self.homed = False
        self.lost = (0.0,) * len(home)
        """How far its steps have run ahead of its load, in stalls since it was homed."""
        self._clock = clock
        self._from = self._to = home
        self._start_s = self._end_s = clock.now_s()

    def start_move(self, *target: float) -> None:
        self.stop()
        self._to = target
        self._end_s = self._start_s + math.dist(self._from, target) / self.speed_per_s

    def stall(self, *target: float) -> None:
        """Count the steps of a move, but carry the load only half-way."""
        steps = zip(self.lost, self.position(), target, strict=True)
        self.lost = tuple(lost + (end - start) / 2 for lost, start, end in steps)
        self.start_move(*target)

    def start_homing(self) -> None:
        self.start_move(*self.home)
        self.homed, self.lost = True, (0.0,) * len(self.home)

    def stop(self) -> None:
        self.put(*self.position())

    def put(self, *place: float) -> None:
        """Be at `place` at once, as when moved by hand."""
        self._from = self._to = place
        self._start_s = self._end_s = self._clock.now_s()

    def remaining_s(self) -> float:
        return max(self._end_s - self._clock.now_s(), 0)

    def is_moving(self) -> bool:
        return self.remaining_s() > 0

    def position(self) -> tuple[float, ...]:
        """Where its controller believes it to be."""
        if (remaining_s := self._end_s - self._clock.now_s()) <= 0:
            return self._to
        share = remaining_s / (self._end_s - self._start_s)
        return tuple(end + share * (start - end) for start, end in zip(self._from, self._to, strict=True))


class Arm(Motor):
    """A rotation stage whose arm points at `±(position − offset_deg)`, from 0° to `span_deg`."""

    def __init__(
        self, clock: Clock, offset_deg: float = 0, reversed_: bool = False, span_deg: float = 180
    ) -> None:
        self._offset_deg, self._sign = offset_deg, -1 if reversed_ else 1
        low, high = sorted([offset_deg, self.stage_deg(span_deg)])
        super().__init__(clock, ((low, high),), 20.0, (self.stage_deg(span_deg / 2),))
        self.backlash_deg = 0.4
        self._play_deg = 0.0

    def stage_deg(self, angle_deg: float) -> float:
        return self._offset_deg + self._sign * angle_deg

    def start_move(self, *target: float) -> None:
        # Rising angles take up the play; falling ones let the arm lag by as much as the gears allow.
        rise_deg = self._sign * (target[0] - self.position_deg())
        self._play_deg = min(max(self._play_deg - rise_deg, 0), self.backlash_deg)
        super().start_move(*target)

    def put(self, *place: float) -> None:
        super().put(*place)
        self._end_s = self._start_s = -math.inf  # Nothing rings.

    def stop(self) -> None:
        super().put(*self.position())

    def position_deg(self) -> float:
        return self.position()[0]

    def view_deg(self) -> float:
        """Where the arm truly points."""
        still_s = self._clock.now_s() - self._end_s
        position_deg = self._to[0] if still_s >= 0 else self.position_deg()
        view_deg = self._sign * (position_deg - self._offset_deg) + self._play_deg
        if 0 <= still_s < _RUNG_OUT_S:
            view_deg += _RINGING_DEG * math.exp(-still_s / _RINGING_S) * math.cos(60 * still_s)
        return view_deg
