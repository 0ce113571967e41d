"""Opening angle scans and angle results alike, and finding which of their values can be used."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, InputError
from ...base.text import printable
from ...spectra import Floats, resample
from ...spectra.colorimetry import COLOUR_RANGE_NM, has_colour
from ...spectra.grid import describe_grid, same_grid
from ...storage import AngleResult, Mask, open_result, open_scan
from ...storage.hdf5 import file_kind
from .factors import reflectance_factors
from .signals import Masks

AngleSource: TypeAlias = FilePath | AngleResult
"""The path of an angle scan or of an angle result, or a result in memory."""


def open_angles(source: AngleSource, wavelengths_nm: Floats | None = None) -> AngleResult:
    """`wavelengths_nm` is the grid for a scan of raw signals that covers it. Anything else keeps its own."""
    if isinstance(source, AngleResult):
        return source
    if file_kind(source) == "scan":
        with open_scan(source) as scan:
            header = scan.header
            ranges = [header.wavelengths_nm, *(each.wavelengths_nm for each in header.spectra.values())]
            is_raw = header.signal in ("counts", "radiance")
            fits = is_raw and all(covers(each, wavelengths_nm) for each in ranges)
            result = reflectance_factors(scan, wavelengths_nm if fits else None)
    else:
        with open_result(source) as stored:
            if not isinstance(stored, AngleResult):
                raise InputError(f"{source} holds an image. Give an angle scan or its result.")
            result = stored
    return result.noting(source=printable(Path(source).name))


def require_colour(result: AngleResult, subject: str) -> None:
    """`subject` is what the message calls it."""
    if not (result.is_lab or has_colour(result.wavelengths_nm)):
        raise InputError(
            f"{subject} has {describe_grid(result.wavelengths_nm)}, which is too narrow to give a colour. "
            f"Use data that covers at least {COLOUR_RANGE_NM[0]:g}-{COLOUR_RANGE_NM[1]:g} nm."
        )


def covers(wide_nm: Floats | None, narrow_nm: Floats | None) -> bool:
    if wide_nm is None or narrow_nm is None or not (len(wide_nm) and len(narrow_nm)):
        return False
    return bool(wide_nm[0] <= narrow_nm[0] and narrow_nm[-1] <= wide_nm[-1])


def on_grid(result: AngleResult, wavelengths_nm: Floats) -> AngleResult:
    """On wavelengths that it covers. A fault in any band then marks the whole spectrum."""
    if same_grid(result.wavelengths_nm, wavelengths_nm):
        return result

    def moved(values: Floats) -> Floats:
        last = resample(np.moveaxis(values, 2, -1), result.wavelengths_nm, wavelengths_nm)
        return np.moveaxis(last, -1, 2)

    values, faults = usable_values(result)
    arrays: dict[str, Any] = {"values": values, "spots": usable_spots(result)}
    arrays |= {"spread": result.spread, "uncertainty": result.uncertainty}
    arrays = {name: moved(each) for name, each in arrays.items() if each is not None}
    mask = np.repeat(faults[..., None], len(wavelengths_nm), axis=2)
    return replace(result, wavelengths_nm=wavelengths_nm, mask=mask, **arrays)


def usable_values(result: AngleResult) -> tuple[Floats, Masks]:
    """The values with weak far ends held flat, and the (sample, angle) faults that remain.

    The values may be the result's own, so they must not be changed.
    """
    values, mask = _ends_held(result, result.values)
    faults = np.bitwise_or.reduce(mask, axis=2)
    unexplained = ~np.isfinite(values).all(axis=2) & ~are_spoilt(faults)
    return values, faults | Mask.MISSING.where(unexplained)


def usable_spots(result: AngleResult) -> Floats | None:
    return None if result.spots is None else _ends_held(result, result.spots)[0]


def with_each_spot(result: AngleResult) -> Floats:
    """(sample, 1 + spots, angle, channel): the mean, then each spot. The mean stands in for an absent spot."""
    mean, spots = usable_values(result)[0][:, None], usable_spots(result)
    if spots is None:
        return mean
    spots = np.moveaxis(spots, 3, 1)
    return np.concatenate([mean, np.where(np.isnan(spots), mean, spots)], axis=1)


def are_spoilt(faults: Masks) -> NDArray[np.bool_]:
    """Where a value has no meaning. One that is only unfamiliar is still worth showing."""
    return np.asarray(Mask.UNFAMILIAR.removed_from(faults) > 0)


def describe_faults(faults: Masks) -> str:
    """Such as "saturated, missing"."""
    return Mask(int(np.bitwise_or.reduce(faults, axis=None))).describe()


def _ends_held(result: AngleResult, values: Floats) -> tuple[Floats, Masks]:
    """Outside the range that colour needs, CIE 15 lets a spectrum be held flat, so a weak lamp is no fault."""
    weak_bands = (result.mask == Mask.WEAK).any(axis=(0, 1))
    if result.is_lab or not weak_bands.any():
        return values, result.mask
    values, mask = values.copy(), result.mask.copy()
    low, high = np.searchsorted(result.wavelengths_nm, COLOUR_RANGE_NM)
    outwards = [(band, band + 1) for band in range(min(low, values.shape[2] - 1) - 1, -1, -1)]
    outwards += [(band, band - 1) for band in range(high + 1, values.shape[2])]
    for band, inner in outwards:
        if weak_bands[band]:
            weak = mask[..., band] == Mask.WEAK
            values[weak, band], mask[weak, band] = values[weak, inner], 0
    return values, mask
