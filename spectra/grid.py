"""Wavelength grids, and moving spectra from one to another."""

import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base import InputError
from ..base.text import quoted

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Arrays: TypeAlias = dict[str, NDArray[Any]]

MAX_WAVELENGTHS = 20_000
_SAME_NM = 1e-6
_BANDS_AT_ONCE = 512
"""Between two of the largest grids, the whole matrix would take 3 GB."""
_OVERHANG_NM = 0.1
"""A scan of 400-700 nm may be saved as 400.03 to 699.98."""


def wavelength_grid(first_nm: float, last_nm: float, step_nm: float) -> Floats:
    """Evenly spaced wavelengths, with both ends."""
    if not (0 < first_nm < last_nm and step_nm > 0 and (last_nm - first_nm) / step_nm < MAX_WAVELENGTHS):
        raise InputError(
            f"{first_nm:g}-{last_nm:g} nm in steps of {step_nm:g} is not a usable grid. "
            f"Give a rising range with at most {MAX_WAVELENGTHS:,} steps, such as 400,700,10."
        )
    return first_nm + step_nm * np.arange(int((last_nm - first_nm) / step_nm + _SAME_NM) + 1, dtype=float)


def parse_wavelengths(text: str) -> Floats:
    """A grid as users type it: first, last and step in nm, such as "400,700,10" or "400-700:10"."""
    try:
        first_nm, last_nm, step_nm = map(float, re.split(r"[\s,;:-]+", text.strip()))
    except ValueError:
        raise InputError(
            f"`wavelengths_nm=` needs 3 numbers, the first, last and step in nm, such as 400,700,10; {quoted(text)} "
            "was given."
        ) from None
    return wavelength_grid(first_nm, last_nm, step_nm)


def same_grid(first: ArrayLike, second: ArrayLike) -> bool:
    return np.shape(first) == np.shape(second) and bool(np.allclose(first, second, rtol=0, atol=1e-3))


def describe_grid(wavelengths_nm: Floats) -> str:
    return f"{wavelengths_nm[0]:g}-{wavelengths_nm[-1]:g} nm ({len(wavelengths_nm)} values)"


def resampling_matrix(source_nm: Floats, target_nm: Floats, *, hold_ends: bool = False) -> Floats:
    """The (source, target) matrix that moves spectra between two ascending grids.

    Where the target is coarser, each value is the mean over its band; elsewhere it is interpolated
    linearly. A target outside the source is an error, unless `hold_ends` repeats the end values.
    """
    if same_grid(source_nm, target_nm):
        return np.eye(len(source_nm))
    return _band_means(source_nm, *_bands(source_nm, target_nm, hold_ends))


def _bands(source_nm: Floats, target_nm: Floats, hold_ends: bool) -> tuple[Floats, Floats]:
    """The centre and the half width of each target band."""
    if not hold_ends and (
        target_nm[0] < source_nm[0] - _OVERHANG_NM or target_nm[-1] > source_nm[-1] + _OVERHANG_NM
    ):
        raise InputError(
            f"The spectra cover {source_nm[0]:g}-{source_nm[-1]:g} nm, but {target_nm[0]:g}-"
            f"{target_nm[-1]:g} nm is needed. Nothing is extrapolated: use a narrower range or wider data."
        )
    centres = np.clip(target_nm, source_nm[0], source_nm[-1])
    half_widths = np.gradient(target_nm) / 2 if len(target_nm) > 1 else np.zeros(1)
    if len(source_nm) > 1:
        source_steps = np.interp(centres, source_nm, np.gradient(source_nm))
        half_widths[2 * half_widths <= source_steps + _SAME_NM] = 0
    # A band that would overhang the data shrinks on both sides, so that its centre stays put.
    return centres, np.minimum(half_widths, np.minimum(centres - source_nm[0], source_nm[-1] - centres))


def _band_means(source_nm: Floats, centres: Floats, half_widths: Floats) -> Floats:
    """The (source, bands) matrix of each band's mean over the straight pieces that join the source's points."""
    matrix = np.zeros((len(source_nm), len(centres)))
    if len(source_nm) == 1:
        return matrix + 1
    low_nm, high_nm = centres - half_widths, centres + half_widths
    first, last = np.searchsorted(source_nm[1:-1], [low_nm, high_nm])
    # One entry for each piece that each band overlaps.
    band = np.repeat(np.arange(len(centres)), last - first + 1)
    piece = first[band] + np.arange(len(band)) - np.searchsorted(band, band)
    start_nm = np.maximum(low_nm[band], source_nm[piece])
    end_nm = np.minimum(high_nm[band], source_nm[piece + 1])
    width_nm = (high_nm - low_nm)[band]
    share = np.divide(end_nm - start_nm, width_nm, out=np.ones(len(band)), where=width_nm > 0)
    # The mean of a straight piece is its value half way along.
    along = ((start_nm + end_nm) / 2 - source_nm[piece]) / np.diff(source_nm)[piece]
    matrix[piece, band] = share * (1 - along)
    matrix[piece + 1, band] += share * along
    return matrix


def spline_matrix(source: Floats, target: Floats) -> Floats:
    """The (source, target) matrix of the not-a-knot cubic spline through four or more ascending points.

    It equals SciPy's `CubicSpline`, which takes half a second to import.
    """
    unit, steps = np.eye(len(source)), np.diff(source)[:, None]
    bends = np.diff(np.diff(unit, axis=0) / steps, axis=0)
    smooth = (steps[:-1] * (unit[:-2] + 2 * unit[1:-1]) + steps[1:] * (2 * unit[1:-1] + unit[2:])) / 6
    # The slope is continuous at every inner point, and the third derivative at the first and last of them.
    curvature = np.linalg.solve(np.vstack([bends[0], smooth, bends[-1]]), np.pad(bends, ((1, 1), (0, 0))))
    piece = np.searchsorted(source[1:-1], target)
    after = (target - source[piece])[:, None] / steps[piece]
    before = 1 - after
    bow = (before**3 - before) * curvature[piece] + (after**3 - after) * curvature[piece + 1]
    return np.asarray((before * unit[piece] + after * unit[piece + 1] + steps[piece] ** 2 / 6 * bow).T)


def resample(values: Floats, source_nm: Floats, target_nm: Floats, *, hold_ends: bool = False) -> Floats:
    """(..., source) to (..., target). A missing (NaN) value spoils only the bands that it falls in."""
    if same_grid(source_nm, target_nm):
        return values
    centres, half_widths = _bands(source_nm, target_nm, hold_ends)
    missing = ~np.isfinite(values)
    known = np.where(missing, 0, values) if missing.any() else values
    parts = []
    for first in range(0, len(centres), _BANDS_AT_ONCE):
        bands = slice(first, first + _BANDS_AT_ONCE)
        matrix = _band_means(source_nm, centres[bands], half_widths[bands])
        parts.append(
            known @ matrix if known is values else np.where(missing @ matrix > 0, np.nan, known @ matrix)
        )
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)
