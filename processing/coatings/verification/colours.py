"""The colours of panels and master at the judged angles, with the uncertainty of their differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....spectra import Floats, Geometry, Illuminant
from ....spectra.geometry import locate_geometries
from ....storage import AngleResult, Mask
from ..signals import Masks
from ..sources import are_spoilt, usable_values, with_each_spot
from ..travel import lab_of
from .pairing import Pair

COVERAGE = 5.5
"""The guard band, in standard uncertainties. A prediction's errors have far longer tails than a Gaussian's."""


@dataclass(frozen=True, eq=False)
class JudgedColours:
    """`lab` is (light, panel, reading, angle, 3): reading 0 is the panel's mean, and any others are its spots.

    `master_lab` is (light, angle, 3). `bands` is (panel, reading, angle, 2): the guard band of each difference
    in L* and in the a*b* plane, NaN if unknown. `faults` and `origin` are (panel, angle), and the origin is
    "measured" only if the master's is too.
    """

    geometries: tuple[Geometry, ...]
    lab: Floats
    master_lab: Floats
    bands: Floats
    faults: Masks
    master_faults: Masks
    origin: Masks

    @classmethod
    def of(
        cls,
        pair: Pair,
        geometries: Sequence[Geometry],
        lights: Sequence[Illuminant],
        observer_deg: int,
        plausible_de: float,
    ) -> Self:
        """An angle that the panels lack is missing. `plausible_de` is how far off a batch might well be."""
        panels, master = (
            each.at(locate_geometries(geometries, each.geometries)) for each in (pair.panels, pair.master)
        )
        absent = locate_geometries(geometries, pair.panels.geometries) < 0
        (_, faults), (master_values, master_faults) = usable_values(panels), usable_values(master)
        faults[:, absent] = Mask.MISSING
        readings = _readings(panels)
        lab = np.stack([lab_of(panels, readings, light, observer_deg) for light in lights])
        master_lab = np.stack([lab_of(master, master_values[0], light, observer_deg) for light in lights])
        lab = np.where(are_spoilt(faults)[:, None, :, None], np.nan, lab)
        master_lab = np.where(are_spoilt(master_faults[0])[:, None], np.nan, master_lab)

        origin = np.where(absent, 0, np.maximum(panels.origin, master.origin)).astype(np.uint8)
        own = np.hypot(*(_lightness_uncertainty(each, lights[0], observer_deg) for each in (panels, master)))
        uncertainty = np.zeros((*readings.shape[:3], 2)) + own[:, None, :, None]
        if pair.model is not None:
            places = locate_geometries(geometries, pair.model.predictor.geometries_)
            alike = _difference_uncertainty(pair, plausible_de)
            uncertainty[:, :, places >= 0] = alike[:, :, places[places >= 0]]
        bands = np.where(origin[:, None, :, None] > 0, COVERAGE * uncertainty, 0)
        return cls(tuple(geometries), lab, master_lab, bands, faults, master_faults[0], origin)


def _readings(result: AngleResult) -> Floats:
    readings = with_each_spot(result)
    if result.spots is not None or result.spread is None:
        return readings
    # A format 1 result kept only the mean of its spots and their spread.
    spread = np.nan_to_num(result.spread[:, None])
    return np.concatenate([readings, readings + spread, readings - spread], axis=1)


def _lightness_uncertainty(result: AngleResult, light: Illuminant, observer_deg: int) -> Floats:
    """(panel, angle), of each value by itself."""
    if result.uncertainty is None:
        return np.where(result.measured, 0, np.nan)
    values, _ = usable_values(result)
    plain, raised = (
        lab_of(result, each, light, observer_deg) for each in (values, values + result.uncertainty)
    )
    return np.where(result.measured, 0, raised[..., 0] - plain[..., 0])


def _difference_uncertainty(pair: Pair, plausible_de: float) -> Floats:
    """(panel, reading, the model's angle, 2)."""
    assert pair.model is not None
    panels, master = (each.at(locate_geometries(pair.model.inputs, each.geometries)) for each in pair[:2])
    readings, [standard] = _readings(panels), usable_values(master)[0]
    uncertainty = np.full((*readings.shape[:2], len(pair.model.predictor.geometries_), 2), np.nan)
    whole = np.isfinite(readings).all(axis=(2, 3))
    if np.isfinite(standard).all():
        uncertainty[whole] = pair.model.predictor.difference_uncertainty(
            readings[whole], standard, plausible_de
        )
    return uncertainty
