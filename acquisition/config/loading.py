"""Loading a plan, from its file or as built in Python."""

from pathlib import Path
from typing import TypeAlias

from ...base import FilePath, InputError
from ...base.settings import check_settings
from ...base.toml import read_toml
from .coatings import coatings_session
from .painting import painting_session
from .plan import CoatingsPlan, PaintingPlan
from .session import Session

PlanLike: TypeAlias = FilePath | PaintingPlan | CoatingsPlan | Session

_MAX_READINGS = 2_000_000
"""The steps of a capture are all listed before it starts."""


def load_session(plan: PlanLike) -> Session:
    """Read a plan's rig and spectra, and refuse whatever could not be captured. No device is touched."""
    if isinstance(plan, Session):
        return plan
    where = "The plan"
    if not isinstance(plan, PaintingPlan | CoatingsPlan):
        where, plan = str(plan), _read_plan(Path(plan))
    session = (
        painting_session(plan, where) if isinstance(plan, PaintingPlan) else coatings_session(plan, where)
    )
    views = sum(len(session.tiles.get(each.name, [None])) for each in session.samples)
    if (readings := views * len(session.positions) * session.spots * plan.frames) > _MAX_READINGS:
        raise InputError(
            f"{where} asks for {readings:,} readings, and the limit is {_MAX_READINGS:,}. "
            "Divide it into several plans."
        )
    return session


def _read_plan(path: Path) -> PaintingPlan | CoatingsPlan:
    values = read_toml(path)
    keys = {key.lower() for key in values}
    if "rig" not in keys and keys & {"camera", "spectrometer", "shutter"}:
        raise InputError(f"{path} is a rig file. Give the plan that names it.")
    if keys & {"panels", "angles", "spots"}:
        return check_settings(values, CoatingsPlan, path)
    return check_settings(values, PaintingPlan, path)
