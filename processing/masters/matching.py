"""The masters that lie nearest to a panel, over all the angles that they share."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...spectra import Floats, Geometry
from ...spectra.geometry import locate_geometries
from ...storage import AngleResult
from ..coatings.sources import usable_values
from ..coatings.travel import lab_of

_CONDITIONS = ("D65", 10)
_FEWEST_SHARED = 3
"""At fewer angles a solid colour can match a metallic, so a master that shares fewer is not compared."""


class Match(NamedTuple):
    """ΔE*ab between a panel and a master's latest version, over the `geometries` at which both are known."""

    name: str
    version: int
    mean_delta_e: float
    max_delta_e: float
    geometries: int
    simulated: bool


class StoredColours(NamedTuple):
    name: str
    version: int
    simulated: bool
    layout: int
    lab: bytes


def master_colours(panel: AngleResult) -> tuple[str, bytes]:
    """What a master is matched by: its conditions and geometries as JSON, and its L*a*b* as float32."""
    illuminant, observer_deg = _CONDITIONS
    if panel.is_lab:
        illuminant = panel.record.illuminant or illuminant
        observer_deg = panel.record.observer_deg or observer_deg
    lab = _lab(panel, illuminant, observer_deg)
    if np.isnan(lab).all():
        raise InputError(
            f"Every reading of '{panel.names[0]}' is masked, so it cannot be a master. Measure it again."
        )
    return json.dumps([illuminant, observer_deg, panel.geometries]), lab.astype("<f4").tobytes()


def nearest_masters(
    panel: AngleResult,
    masters: Iterable[tuple[str, int, bool, int, bytes]],
    layouts: Mapping[int, str],
    count: int,
) -> list[Match]:
    """`masters` has the fields of `StoredColours`. Those measured alike are compared in one step."""
    groups: dict[int, list[StoredColours]] = {}
    for master in map(StoredColours._make, masters):
        groups.setdefault(master.layout, []).append(master)
    matches = []
    for layout, group in groups.items():
        illuminant, observer_deg, geometries = json.loads(layouts[layout])
        try:
            panel_lab = _lab(panel, illuminant, observer_deg)
        except InputError:
            if not panel.is_lab:
                raise
            # L*a*b* for one illuminant says nothing about another.
            continue
        columns = locate_geometries(panel.geometries, [Geometry(*each) for each in geometries])
        masters_lab = np.frombuffer(b"".join(master.lab for master in group), "<f4").reshape(
            len(group), -1, 3
        )
        delta_e = np.linalg.norm(
            masters_lab[:, columns[columns >= 0]] - panel_lab[columns >= 0].astype(np.float32), axis=-1
        )
        shared = np.isfinite(delta_e).sum(axis=1)
        means = np.nansum(delta_e, axis=1) / np.maximum(shared, 1)
        comparable = np.flatnonzero(shared >= min(_FEWEST_SHARED, len(panel.geometries)))
        for row in comparable[means[comparable].argsort()[:count]]:
            name, version, simulated, *_ = group[row]
            worst = float(np.nanmax(delta_e[row]))
            matches.append(Match(name, version, float(means[row]), worst, int(shared[row]), bool(simulated)))
    return sorted(matches, key=lambda match: match.mean_delta_e)[:count]


def _lab(panel: AngleResult, illuminant: str, observer_deg: int) -> Floats:
    """(geometries, 3), and NaN where the reading is masked."""
    values, faults = usable_values(panel)
    return np.where(faults[0, :, None], np.nan, lab_of(panel, values[0], illuminant, observer_deg))
