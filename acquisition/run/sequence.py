"""Which readings are still to be taken. A fresh run, a resume and a retake all ask this one question.

A step is a `Reading` that has not been taken yet. Darks are not steps: each exposure brings its own.
"""

from collections.abc import Iterable, Sequence

from ...base import InputError, suggest
from ...storage import REFERENCE_ROLES, Position, Reading, Role
from ..config.rig import CameraRig
from ..config.session import Session

Subject = tuple[Role, str, int]
"""What is in front of the detector: a role, a name, and the spot on it."""


def subject_of(step: Reading) -> Subject:
    return step.role, step.target, step.spot


def planned_subjects(session: Session) -> dict[Subject, list[Reading]]:
    subjects = [(Role(role), "", 0) for role in session.grids]
    subjects += [(Role.OBJECT, each.name, spot) for each in session.subjects for spot in range(session.spots)]
    return {subject: _steps(subject, session.positions, session.plan.frames) for subject in subjects}


def find_retakes(session: Session, wishes: Iterable[str]) -> set[Reading]:
    """Each wish is an object, a chart's role, `NAME:BAND`, or a band alone if there is just one object."""
    choices: dict[str, list[Reading]] = {}
    for (role, target, _), steps in planned_subjects(session).items():
        choices.setdefault(target or role, []).extend(steps)
        for step in steps:
            if step.position.setup:
                choices.setdefault(f"{target or role}:{step.position.setup}", []).append(step)
                if role is Role.OBJECT and len(session.subjects) == 1:
                    choices.setdefault(step.position.setup, []).append(step)
    for wish in wishes:
        if wish not in choices:
            raise InputError(f"The plan has no '{wish}' to retake. {suggest(wish, map(str, choices))}")
    return {step for wish in wishes for step in choices[wish]}


def references_expired(session: Session, taken: Sequence[Reading], now_s: float) -> bool:
    opened_s = (each.time_s for each in taken if each.round == taken[-1].round and each.role is Role.WHITE)
    return now_s - next(opened_s, now_s) > session.lifetime_s


def remaining_steps(
    session: Session, taken: Sequence[Reading], now_s: float, retakes: Iterable[Reading] = ()
) -> list[Reading]:
    """The references that are lacking or have expired, then the subjects, then the closing white."""
    latest = {reading.key: reading for reading in taken}
    retake_keys = {step.key for step in retakes}
    this_round = taken[-1].round if taken else 0
    planned = planned_subjects(session).values()
    is_due = bool(retake_keys) or any(step.key not in latest for steps in planned for step in steps)
    if is_due and references_expired(session, taken, now_s):
        this_round += 1

    subjects = []
    for steps in planned:
        if any(step.key not in latest for step in steps):
            # New references mean that it left the easel, so what was taken of it before no longer matches.
            subjects += [
                step
                for step in steps
                if step.key not in latest or step.key in retake_keys or latest[step.key].round != this_round
            ]
        else:
            subjects += [step for step in steps if step.key in retake_keys]

    def references(role: Role, of: Iterable[Reading], frames: int) -> list[Reading]:
        wanted = {each.position for each in of}
        positions = [each for each in session.positions if each in wanted]
        return [step._replace(round=this_round) for step in _steps((role, "", 0), positions, frames)]

    counts = session.plan.references
    opening = references(Role.WHITE, subjects, counts.white_frames)
    if isinstance(session.rig, CameraRig):
        opening += references(Role.FLAT, subjects, counts.flat_frames)
    whites = [each for each in taken if each.role is Role.WHITE and each.round == this_round]
    closing = references(Role.CLOSING_WHITE, subjects + whites, counts.white_frames)
    if not subjects:
        # A closing white counts only if it came after everything that it is meant to close.
        last_row = max((each.row for each in taken if each.role not in REFERENCE_ROLES), default=-1)
        closing = [step for step in closing if step.key not in latest or latest[step.key].row < last_row]
    opening = [step for step in opening if step.key not in latest]
    return opening + [step._replace(round=this_round) for step in subjects] + closing


def _steps(subject: Subject, positions: Sequence[Position], frames: int) -> list[Reading]:
    role, target, spot = subject
    return [
        Reading(role, target, position, spot, repeat) for position in positions for repeat in range(frames)
    ]
