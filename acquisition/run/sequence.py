"""Which readings are still to be taken. A fresh run, a resume and a retake all ask this one question.

Darks are not steps: each exposure brings its own.
"""

from collections.abc import Iterable, Sequence, Set
from functools import lru_cache, reduce
from itertools import product
from typing import NamedTuple

from ...base import InputError, suggest
from ...storage import Position, Reading, Role
from ...storage.scan.readings import REFERENCE_ROLES, Step
from ..config.session import Session


class Placement(NamedTuple):
    """What the operator has put before the detector."""

    role: Role
    target: str = ""
    spot: int = 0

    @classmethod
    def of(cls, step: Step | Reading) -> "Placement":
        return cls(step.role, step.target, step.spot)

    def steps(self, positions: Iterable[Position], frames: int) -> list[Step]:
        return [
            Step(self.role, self.target, at, self.spot, repeat)
            for at in positions
            for repeat in range(frames)
        ]


@lru_cache(maxsize=1)
def planned_steps(session: Session) -> dict[Placement, list[Step]]:
    """Those of the charts and objects. References depend on the time, and `remaining_steps` adds them."""
    positions: dict[Placement, Sequence[Position]] = {
        Placement(Role(role)): session.positions for role in session.grids
    }
    if session.lens_grid:
        positions[Placement(Role.GRID)] = [session.lens_grid]
    for sample, spot in product(session.samples, range(session.spots)):
        positions[Placement(Role.OBJECT, sample.name, spot)] = session.positions_of(sample.name)
    return {placement: placement.steps(each, session.plan.frames) for placement, each in positions.items()}


def find_retakes(session: Session, wishes: Sequence[str]) -> set[Step]:
    """Each wish is an object or a chart's role, alone or with `:BAND`, `:TILE` or `:TILE:BAND` after it.

    With just one object, its name may be left out.
    """
    choices: dict[str, list[Step]] = {}
    for (role, target, _), steps in planned_steps(session).items() if wishes else ():
        is_only_object = role is Role.OBJECT and len(session.samples) == 1
        for step in steps:
            setup, tile = step.position.setup, step.position.tile
            parts = [setup] if setup else []
            if tile:
                parts += [tile.label, f"{tile.label}:{setup}"]
            names = [target or str(role), *(f"{target or role}:{part}" for part in parts)]
            for name in names + parts if is_only_object else names:
                choices.setdefault(name, []).append(step)
    for wish in wishes:
        if wish not in choices:
            raise InputError(f"The plan has no '{wish}' to retake. {suggest(wish, choices)}")
    return {step for wish in wishes for step in choices[wish]}


class Round(NamedTuple):
    """The latest round of references, and when its first white was taken."""

    number: int = 0
    opened_s: float | None = None

    def after(self, reading: Reading) -> "Round":
        opened_s = self.opened_s if reading.round == self.number else None
        if opened_s is None and reading.role is Role.WHITE:
            opened_s = reading.time_s
        return Round(reading.round, opened_s)

    def has_expired(self, session: Session, now_s: float) -> bool:
        return self.opened_s is not None and now_s - self.opened_s > session.lifetime_s


def latest_round(taken: Iterable[Reading]) -> Round:
    return reduce(Round.after, taken, Round())


def remaining_steps(
    session: Session, taken: Sequence[Reading], now_s: float, retakes: Set[Step] = frozenset()
) -> list[Reading]:
    """Readings yet to be made: references that are lacking or have expired, the targets, the closing white."""
    latest = {reading.key: reading for reading in taken}
    planned, current = planned_steps(session).values(), latest_round(taken)
    is_due = bool(retakes) or any(step not in latest for steps in planned for step in steps)
    round_ = current.number
    is_renewed = bool(retakes) and session.retakes_renew_references and bool(taken)
    if is_renewed or (is_due and current.has_expired(session, now_s)):
        round_ += 1

    targets: list[Step] = []
    for steps in planned:
        # New references mean that an unfinished object left the easel, so its earlier frames no longer match.
        is_unfinished = any(step not in latest for step in steps)
        targets += [
            step
            for step in steps
            if step not in latest or step in retakes or (is_unfinished and latest[step].round != round_)
        ]

    def for_each_setting(role: Role, frames: int, of: Sequence[Step | Reading]) -> list[Reading]:
        wanted = {(each.position.setup, each.position.geometry) for each in of}
        positions = [each for each in session.positions if (each.setup, each.geometry) in wanted]
        return [Reading(*step, round=round_) for step in Placement(role).steps(positions, frames)]

    opening = [
        step
        for role, frames in session.reference_frames.items()
        for step in for_each_setting(role, frames, targets)
        if step.key not in latest
    ]
    whites = [each for each in taken if each.role is Role.WHITE and each.round == round_]
    closing = for_each_setting(Role.CLOSING_WHITE, session.reference_frames[Role.WHITE], [*targets, *whites])
    if not targets:
        # A closing white counts only if it came after everything that it is meant to close.
        last_row = max((each.row for each in taken if each.role not in REFERENCE_ROLES), default=-1)
        closing = [step for step in closing if step.key not in latest or latest[step.key].row < last_row]
    return [*opening, *(Reading(*step, round=round_) for step in targets), *closing]
