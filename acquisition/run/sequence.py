"""Which readings are still to be taken. A fresh run, a resume and a retake all ask this one question.

Darks are not steps: each exposure brings its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

from ...base import InputError, suggest
from ...storage import Position, Reading, Role
from ...storage.scan.readings import REFERENCE_ROLES, Step
from ..config.session import Session

Shot: TypeAlias = tuple[Position, int]
"""A position, and which repeat it is there."""


class Placement(NamedTuple):
    """What the operator has put before the detector."""

    role: Role
    target: str = ""
    spot: int = 0

    def step(self, shot: Shot) -> Step:
        position, repeat = shot
        return Step(self.role, self.target, position, self.spot, repeat)


@dataclass(frozen=True)
class Visit:
    """The shots that are taken of one placement, after one prompt, in one round of references."""

    placement: Placement
    shots: Sequence[Shot]
    round: int

    def steps(self) -> list[Reading]:
        role, target, spot = self.placement
        return [Reading(role, target, position, spot, repeat, self.round) for position, repeat in self.shots]

    @cached_property
    def reference_positions(self) -> set[Position]:
        """Where it needs references. Those of one tile serve all."""
        return {Position(position.setup, geometry=position.geometry) for position, _ in self.shots}


def planned_shots(session: Session) -> dict[Placement, list[Shot]]:
    """Those of the charts and objects. References depend on the time, and `remaining_steps` adds them."""
    frames = session.plan.frames
    whole = _shots(session.positions, frames)
    planned = {Placement(Role(role)): whole for role in session.grids}
    if session.lens_grid:
        planned[Placement(Role.GRID)] = _shots([session.lens_grid], frames)
    for sample, spot in product(session.samples, range(session.spots)):
        is_tiled = sample.name in session.tiles
        shots = _shots(session.positions_of(sample.name), frames) if is_tiled else whole
        planned[Placement(Role.OBJECT, sample.name, spot)] = shots
    return planned


def _shots(positions: Iterable[Position], frames: int) -> list[Shot]:
    return list(product(positions, range(frames)))


def find_retakes(session: Session, wishes: Sequence[str]) -> dict[Placement, set[Shot]]:
    """Each wish is an object or a chart's role, alone or with `:BAND`, `:TILE` or `:TILE:BAND` after it.

    With just one object, its name may be left out.
    """
    if not wishes:
        return {}
    choices: dict[str, list[tuple[Placement, Sequence[Shot]]]] = defaultdict(list)
    for placement, shots in planned_shots(session).items():
        name = placement.target or str(placement.role)
        choices[name].append((placement, shots))
        for shot in shots if session.setups else ():
            setup, tile = shot[0].setup, shot[0].tile
            for part in [setup, tile.label, f"{tile.label}:{setup}"] if tile else [setup]:
                choices[f"{name}:{part}"].append((placement, [shot]))
                if placement.role is Role.OBJECT and len(session.samples) == 1:
                    choices[str(part)].append((placement, [shot]))
    retakes: dict[Placement, set[Shot]] = defaultdict(set)
    for wish in wishes:
        if wish not in choices:
            shortest_first = sorted(choices, key=lambda name: name.count(":"))
            raise InputError(f"The plan has no '{wish}' to retake. {suggest(wish, shortest_first)}")
        for placement, chosen in choices[wish]:
            retakes[placement].update(chosen)
    return retakes


class Ledger:
    """What a scan holds so far, set against its plan. It is told of each reading, and forgets finished objects."""

    def __init__(
        self, session: Session, taken: Iterable[Reading], retakes: dict[Placement, set[Shot]]
    ) -> None:
        self._session = session
        self._unfinished = planned_shots(session)
        self._rounds: dict[Placement, dict[Shot, int]] = defaultdict(dict)
        """The round in which each shot of a chart or an object was last taken."""
        self._reference_rows: dict[tuple[Role, int], dict[Shot, int]] = defaultdict(dict)
        self._rows, self._last_target_row = 0, -1
        self._round = 0
        self._round_opened_s: float | None = None
        self._retakes: dict[Placement, set[Shot]] = {}
        self.last_retaken: tuple[Placement, Shot] | None = None
        """The last reading of a chart or an object, if it superseded another."""
        self.add(taken)
        self._retakes = retakes

    def add(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            role = reading.role
            if reading.round != self._round:
                self._round, self._round_opened_s = reading.round, None
            if role is Role.WHITE and self._round_opened_s is None:
                self._round_opened_s = reading.time_s
            shot = (reading.position.without_focus(), reading.repeat)
            if role in REFERENCE_ROLES:
                self._reference_rows[role, reading.round][shot] = self._rows
            else:
                placement = Placement(role, reading.target, reading.spot)
                self.last_retaken = (placement, shot) if shot in self._rounds[placement] else None
                self._rounds[placement][shot] = reading.round
                self._last_target_row = self._rows
                if placement in self._retakes:
                    self._retakes[placement].discard(shot)
            self._rows += 1

    def have_references_expired(self, now_s: float) -> bool:
        return self._round_opened_s is not None and now_s - self._round_opened_s > self._session.lifetime_s

    def remaining_steps(self, now_s: float) -> list[Visit]:
        """The references that are lacking or have expired, the charts and objects, and the closing white."""
        self._forget_finished()
        has_retakes = any(self._retakes.values())
        is_renewed = has_retakes and self._session.retakes_renew_references and self._rows > 0
        is_expired = bool(self._unfinished) and self.have_references_expired(now_s)
        round_ = self._round + 1 if is_renewed or is_expired else self._round

        targets = [Visit(each, self._lacking(each, round_), round_) for each in self._unfinished]
        needed = [
            at for at in self._session.positions if any(at in each.reference_positions for each in targets)
        ]
        opening = [
            self._references(role, _shots(needed, frames), round_, since_row=0)
            for role, frames in self._session.reference_frames.items()
        ]
        with_whites = {*needed, *(position for position, _ in self._reference_rows[Role.WHITE, round_])}
        closing_shots = _shots(
            [each for each in self._session.positions if each in with_whites],
            self._session.reference_frames[Role.WHITE],
        )
        # A closing white counts only if it came after everything that it is meant to close.
        since_row = self._rows if targets else self._last_target_row
        closing = self._references(Role.CLOSING_WHITE, closing_shots, round_, since_row)
        return [visit for visit in (*opening, *targets, closing) if visit.shots]

    def _forget_finished(self) -> None:
        for placement, rounds in list(self._rounds.items()):
            is_whole = all(shot in rounds for shot in self._unfinished.get(placement, ()))
            if is_whole and not self._retakes.get(placement):
                self._unfinished.pop(placement, None)
                del self._rounds[placement]

    def _lacking(self, placement: Placement, round_: int) -> Sequence[Shot]:
        shots = self._unfinished[placement]
        if placement not in self._rounds:
            return shots
        rounds = self._rounds[placement]
        retakes: Set[Shot] = self._retakes.get(placement, frozenset())
        if all(shot in rounds for shot in shots):
            return [shot for shot in shots if shot in retakes]
        # New references mean that an unfinished object left the easel, so its earlier frames no longer match.
        lacking = {shot for shot in shots if rounds.get(shot) != round_}
        # Nor is the easel sure to come back to the same place, so an unfinished tile is taken again whole.
        tiles = {position.tile for position, _ in lacking} - {None}
        return [shot for shot in shots if shot in retakes or shot in lacking or shot[0].tile in tiles]

    def _references(self, role: Role, shots: list[Shot], round_: int, since_row: int) -> Visit:
        rows = self._reference_rows[role, round_]
        return Visit(
            Placement(role), [shot for shot in shots if rows.get(shot, -1) < max(since_row, 0)], round_
        )
