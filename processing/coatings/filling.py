"""Adding angles that were not measured to a result, and interpolating them between close measured ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...estimation.angles import describe_angles, sorting_order
from ...spectra import Floats, Geometry
from ...spectra.geometry import (
    GeometryLike,
    absent_geometries,
    as_geometries,
    locate_geometries,
    standard_geometries,
    sweeps,
)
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
        sweep = measured[:0] if each.azimuth_deg else measured[known.get(each.incidence_deg, measured[:0])]
        if len(sweep) and (weights := _weights(result.view_deg, sweep, each.view_deg)):
            added.append(each)
            cubics.append(weights[0])
            lines.append(weights[1])
    if not added:
        return result

    def combined(values: Floats, weights: list[Floats]) -> Floats:
        return np.stack([np.tensordot(row[row != 0], values[:, row != 0], (0, 1)) for row in weights], axis=1)

    (values, faults), spots = usable_values(result), usable_spots(result)
    cubic = combined(values, cubics)
    mask = np.stack([np.bitwise_or.reduce(faults[:, row != 0], axis=1) for row in cubics], axis=1)
    return with_angles(
        result,
        added,
        Origin.INTERPOLATED,
        values=cubic,
        mask=np.broadcast_to(mask[..., None], cubic.shape),
        uncertainty=_CUBIC_ERROR_SHARE * np.abs(cubic - combined(values, lines)),
        spots=None if spots is None else combined(spots, cubics),
    )


def with_angles(
    result: AngleResult, geometries: Sequence[Geometry], origin: Origin, **arrays: NDArray[Any] | None
) -> AngleResult:
    """With the `values`, `mask`, `uncertainty` and `spots` at further geometries, each in its place."""
    shape = (len(result.names), len(geometries), result.values.shape[2])
    arrays["origin"] = np.full(shape[:2], origin, np.uint8)
    arrays["spread"] = None if result.spread is None else np.full(shape, np.nan, np.float32)
    if result.uncertainty is None:
        # What was predicted elsewhere and imported has no known uncertainty.
        unknown = np.where(result.measured, np.float32(0), np.float32(np.nan))[..., None]
        result = replace(result, uncertainty=np.broadcast_to(unknown, result.values.shape))
    joined = (*result.geometries, *geometries)
    order = sorting_order(joined)
    parts: dict[str, Any] = {
        name: np.concatenate([getattr(result, name), array], axis=1)[:, order]
        for name, array in arrays.items()
        if array is not None
    }
    return replace(result, geometries=tuple(joined[index] for index in order), **parts)


def _weights(view_deg: Floats, sweep: NDArray[np.intp], wanted_deg: float) -> tuple[Floats, Floats] | None:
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
