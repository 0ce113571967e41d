"""Adding angles that were not measured to a result, and interpolating them between close measured ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...estimation.angles import describe_angles
from ...spectra import Floats, Geometry
from ...spectra.geometry import (
    GeometryLike,
    absent_geometries,
    as_geometries,
    locate_geometries,
    sorting_order,
    standard_geometries,
    sweeps,
)
from ...spectra.grid import Indices
from ...storage import AngleResult, Origin
from .sources import AngleSource, open_angles, usable_spots, usable_values

# Wider steps can hide a flake lobe, and the gaps at the lamp and at the glare are wider.
WIDEST_STEP_DEG = 10.0
# A straight line errs several times as much as a cubic does, so their distance overstates the cubic's error.
_CUBIC_ERROR_SHARE = 0.25


def interpolate_angles(source: AngleSource, angles: Iterable[GeometryLike] | None = None) -> AngleResult:
    """A dense scan at just these angles, by default the six commercial ones. Interpolated values are marked."""
    result = open_angles(source)
    wanted = (
        standard_geometries("commercial")
        if angles is None
        else as_geometries(angles, among=result.geometries)
    )
    result = with_interpolated(result, wanted)
    if lacking := absent_geometries(wanted, result.geometries):
        raise InputError(
            f"{result.source} has no measured angles within {WIDEST_STEP_DEG:g}° of each other on both sides of "
            f"{describe_angles(lacking)}. Measure there, or predict it with a model."
        )
    return result.at(np.unique(locate_geometries(wanted, result.geometries))).noting(verification=None)


def with_interpolated(result: AngleResult, wanted: Sequence[Geometry]) -> AngleResult:
    """With those of the wanted geometries that it lacks, and that lie between close measured ones."""
    measured = np.flatnonzero(result.measured.all(axis=0))
    known = sweeps([result.geometries[column] for column in measured])
    added, cubics, lines = [], [], []
    for each in dict.fromkeys(absent_geometries(wanted, result.geometries)):
        if each.azimuth_deg or each.incidence_deg not in known:
            continue
        if weights := _weights(result.view_deg, measured[known[each.incidence_deg]], each.view_deg):
            added.append(each)
            cubics.append(weights[0])
            lines.append(weights[1])
    if not added:
        return result

    def combined(values: Floats, weights: list[Floats]) -> Floats:
        return np.stack([np.tensordot(row[row != 0], values[:, row != 0], (0, 1)) for row in weights], axis=1)

    values, faults = usable_values(result)
    filled, columns, uncertainty = with_room(result, added, Origin.INTERPOLATED)
    cubic = combined(values, cubics)
    filled.values[:, columns] = cubic
    uncertainty[:, columns] = _CUBIC_ERROR_SHARE * np.abs(cubic - combined(values, lines))
    for column, row in zip(columns, cubics, strict=True):
        filled.mask[:, column] = np.bitwise_or.reduce(faults[:, row != 0], axis=1)[:, None]
    if (spots := usable_spots(result)) is not None and filled.spots is not None:
        filled.spots[:, columns] = combined(spots, cubics)
    return filled


def with_room(
    result: AngleResult, geometries: Sequence[Geometry], origin: Origin
) -> tuple[AngleResult, Indices, Floats]:
    """A copy with NaN at further geometries, for the caller to fill in; their columns; and its uncertainty."""
    joined = (*result.geometries, *geometries)
    order = sorting_order(joined)
    old_columns, new_columns = np.split(order.argsort(), [len(result.geometries)])

    def widened(array: NDArray[Any], blank: float) -> NDArray[Any]:
        wider = np.full((len(array), len(joined), *array.shape[2:]), blank, array.dtype)
        wider[:, old_columns] = array
        return wider

    uncertainty = result.uncertainty
    if uncertainty is None:
        # What was predicted elsewhere and imported has no known uncertainty.
        by_angle = np.where(result.measured, np.float32(0), np.float32(np.nan))
        uncertainty = np.broadcast_to(by_angle[..., None], result.values.shape)
    uncertainty = widened(uncertainty, np.nan)
    larger = replace(
        result,
        geometries=tuple(joined[index] for index in order),
        values=widened(result.values, np.nan),
        mask=widened(result.mask, 0),
        origin=widened(result.origin, origin),
        spots=None if result.spots is None else widened(result.spots, np.nan),
        spread=None if result.spread is None else widened(result.spread, np.nan),
        uncertainty=uncertainty,
    )
    return larger, new_columns, uncertainty


def _weights(view_deg: Floats, sweep: Indices, wanted_deg: float) -> tuple[Floats, Floats] | None:
    """The weights of a cubic through up to four neighbours, and of a line through the nearest two."""
    sweep_deg = view_deg[sweep]
    above = int(np.searchsorted(sweep_deg, wanted_deg))
    close = np.concatenate([[False], np.diff(sweep_deg) <= WIDEST_STEP_DEG, [False]])
    if not close[above] or not (close[above - 1] or close[above + 1]):
        return None
    weights = np.zeros((2, len(view_deg)))
    spans = (above - 1 - int(close[above - 1]), above + 1 + int(close[above + 1])), (above - 1, above + 1)
    for row, (first, last) in zip(weights, spans, strict=True):
        powers = np.vander(sweep_deg[first:last] - wanted_deg, increasing=True)
        row[sweep[first:last]] = np.linalg.inv(powers)[0]
    return weights[0], weights[1]
