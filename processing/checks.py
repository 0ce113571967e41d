"""The usual shape of a check: a figure that must not exceed its limit."""

import math

from ..storage import Check


def at_most(
    name: str, figure: float, limit: float, unit: str, finding: str, remedy: str, warn_above: float = math.inf
) -> Check:
    """A figure that is not a number fails. Only a check that does not pass carries its remedy."""
    passed = Check(name=name, status="pass", figure=figure, limit=limit, unit=unit, finding=finding)
    if figure <= min(limit, warn_above):
        return passed
    return passed.model_copy(update={"status": "warn" if figure <= limit else "fail", "remedy": remedy})


def not_measured(name: str, why: str, remedy: str = "") -> Check:
    return Check(name=name, status="not measured", finding=why, remedy=remedy)


def undecided(name: str, why: str, remedy: str) -> Check:
    """Evidence that a pass needs, and that the scan lacks."""
    return Check(name=name, status="undecided", finding=why, remedy=remedy)
