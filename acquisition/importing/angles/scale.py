"""Percent or fraction, for readings against angle."""

import numpy as np

from ....base import InputError
from ....spectra import Floats
from ....spectra.formats import ParsedSpectra, settle_scale
from .table import AngleTable

_GLARE_DEG = 10
"""Nearer to the specular direction a coating reaches any height, which says nothing of the scale."""
_FLOP_DEG = 40
_MOST_ALBEDO = 1.3
"""No surface returns more light than it receives. The margin is for an estimate from a few angles."""


def as_fractions(parsed: ParsedSpectra, table: AngleTable, scale: str | None, notes: list[str]) -> Floats:
    aspecular_deg = np.abs([row.geometry.aspecular_deg for row in table.rows])
    away = aspecular_deg > _GLARE_DEG
    is_stated = scale is not None or parsed.full_scale is not None
    evidence = parsed.values[away] if away.any() else None
    values, decisions = settle_scale(parsed, "reflectance", scale, evidence)
    notes += decisions
    if not is_stated and values is parsed.values:
        _require_possible(
            table, aspecular_deg, np.flatnonzero(away & np.isfinite(values).all(axis=1)).tolist()
        )
    return values


def _require_possible(table: AngleTable, aspecular_deg: Floats, usable: list[int]) -> None:
    """A black pearl in percent has the numbers of a silver in fractions, but may be too bright for one overall."""
    panels: dict[int, list[int]] = {}
    for index in usable:
        panels.setdefault(id(table.rows[index].sample), []).append(index)
    log_levels = np.log(np.fmax(table.values.mean(axis=1), 1e-6))
    # Points spread evenly over a disc are directions weighted by their cosine, so their mean is the albedo.
    x, y = np.mgrid[-0.95:1:0.1, -0.95:1:0.1].reshape(2, -1)
    x, z = x[x**2 + y**2 < 1], np.sqrt(1 - (x**2 + y**2)[x**2 + y**2 < 1])
    log_directions = np.log(np.degrees(np.arccos((x + z) / np.sqrt(2))))
    for indices in panels.values():
        rows = np.array(indices)[aspecular_deg[indices].argsort()]
        albedo = np.exp(np.interp(log_directions, np.log(aspecular_deg[rows]), log_levels[rows])).mean()
        if aspecular_deg[rows[-1]] > _FLOP_DEG and albedo > _MOST_ALBEDO:
            raise InputError(
                f"{table.source} does not say whether its values are percent or fractions. As fractions, "
                f"'{table.rows[rows[0]].sample.name}' would return {albedo:.1f} times the light that falls on it. "
                'If it is a dark finish, give `scale="percent"`.'
            )
