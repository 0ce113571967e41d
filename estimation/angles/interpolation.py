"""Interpolation over angle: the `cubic` baseline, and angles that the training scan lacks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...spectra import Floats
from ...spectra.grid import Indices
from .panels import Panels

# Beyond the ends, the slope is taken over this many degrees, since noise rules the last one.
_END_SLOPE_DEG = 5.0


@dataclass(frozen=True, eq=False)
class Cubic:
    """Shape-preserving cubics between the measured angles, held flat beyond the outermost.

    A cubic spline would swing far below zero beside the specular lobe. Each geometry follows the measured
    ones at the nearest incidence, by its angle from specular.
    """

    geometries: Floats
    selected: Indices

    @classmethod
    def fit(cls, panels: Panels, selected: Indices) -> Self:
        return cls(panels.geometry_rows, selected)

    def predict(self, measured: Floats) -> Floats:
        view_deg, incidence_deg, _ = self.geometries.T
        place_deg = view_deg - incidence_deg
        measured_at = incidence_deg[self.selected]
        nearest = measured_at[np.abs(incidence_deg[:, None] - measured_at).argmin(axis=1)]
        predicted = np.empty((len(measured), len(view_deg), measured.shape[2]))
        for each in set(nearest.tolist()):
            known_deg, first = np.unique(place_deg[self.selected][measured_at == each], return_index=True)
            known = measured[:, measured_at == each][:, first]
            if len(known_deg) > 1:
                known = pchip(known_deg, known, place_deg[nearest == each])
            predicted[:, nearest == each] = known
        return predicted


def pchip(known_deg: Floats, values: Floats, wanted_deg: Floats) -> Floats:
    """Monotone cubic interpolation of (panels, angles, channels), held flat beyond the ends.

    It equals SciPy's `PchipInterpolator`, whose import takes as long as a whole study of angles.
    """
    inside_deg = np.clip(wanted_deg, known_deg[0], known_deg[-1])
    left = np.minimum(np.searchsorted(known_deg, inside_deg, side="right"), len(known_deg) - 1) - 1
    step_deg = np.diff(known_deg)[left]
    along = (inside_deg - known_deg[left]) / step_deg
    rest = 1 - along
    # The cubic Hermite basis, as weights of the values and then of the slopes.
    weights = np.zeros((len(wanted_deg), 2, len(known_deg)))
    rows = np.arange(len(wanted_deg))
    weights[rows, :, left] = np.column_stack([1 + 2 * along, step_deg * along]) * rest[:, None] ** 2
    weights[rows, :, left + 1] = np.column_stack([1 + 2 * rest, -step_deg * rest]) * along[:, None] ** 2
    values_and_slopes = np.concatenate([values, _slopes(known_deg, values)], axis=1)
    return np.asarray(weights.reshape(len(rows), -1) @ values_and_slopes)


def _slopes(known_deg: Floats, values: Floats) -> Floats:
    """Fritsch and Butland's weighted harmonic mean of the secants, and Moler's rule at the ends."""
    steps = np.diff(known_deg)[:, None]
    secants = np.diff(values, axis=1) / steps
    if len(steps) == 1:
        return np.repeat(secants, 2, axis=1)
    before, after = secants[:, :-1], secants[:, 1:]
    weight_before = 2 * steps[1:] + steps[:-1]
    weight_after = steps[1:] + 2 * steps[:-1]
    slopes = np.zeros(values.shape)
    np.divide(
        (weight_before + weight_after) * before * after,
        weight_before * after + weight_after * before,
        out=slopes[:, 1:-1],
        where=before * after > 0,
    )
    for end, inner in ((0, 1), (-1, -2)):
        secant = secants[:, end]
        slope = secant + (secant - secants[:, inner]) * steps[end] / (steps[end] + steps[inner])
        slopes[:, end] = np.clip(slope, np.minimum(3 * secant, 0), np.maximum(3 * secant, 0))
    return slopes


def fill_gaps(reflectance: Floats, view_deg: Floats, wanted_deg: Floats) -> Floats:
    """At angles that were never scanned: a spline across gaps, and a straight line beyond the ends.

    Both are linear, so this is the same as interpolating and extrapolating the basis, as the paper does.
    """
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(view_deg, np.eye(len(view_deg)), bc_type="natural")
    inside_deg = np.clip(wanted_deg, view_deg[0], view_deg[-1])
    beyond_deg = wanted_deg - inside_deg
    reach_deg = min(_END_SLOPE_DEG, view_deg[-1] - view_deg[0])
    rise = spline(inside_deg) - spline(inside_deg - np.sign(beyond_deg) * reach_deg)
    return np.asarray((spline(inside_deg) + rise * np.abs(beyond_deg[:, None]) / reach_deg) @ reflectance)
