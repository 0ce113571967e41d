"""Angle scans and angle results, opened alike, and the question of which of their values can be used."""

from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ...base import FilePath, InputError
from ...spectra import Floats, describe_grid, same_grid
from ...storage import AngleResult, Mask, file_kind, open_result, open_scan
from .factors import reflectance_factors
from .signals import Masks, flag

AngleSource: TypeAlias = FilePath | AngleResult
"""The path of an angle scan or of an angle result, or a result in memory."""

# Beyond this range CIE 15 allows a spectrum to be held flat, so a weak lamp there costs no colour.
_COLOUR_NM = (420.0, 680.0)


def open_angles(source: AngleSource, wavelengths_nm: Floats | None = None) -> AngleResult:
    """`wavelengths_nm` is the grid for a scan of raw signals. Anything else keeps its own."""
    if isinstance(source, AngleResult):
        return source
    if file_kind(source) == "scan":
        with open_scan(source) as scan:
            result = reflectance_factors(
                scan, None if scan.header.signal == "reflectance" else wavelengths_nm
            )
    else:
        with open_result(source) as stored:
            if not isinstance(stored, AngleResult):
                raise InputError(f"{source} holds an image. Give an angle scan or its result.")
            result = stored
    return replace(result, details=result.details | {"source": Path(source).name})


def source_name(result: AngleResult) -> str:
    return str(result.details.get("source") or result.details.get("scan", {}).get("name", "the panels"))


def require_alike(result: AngleResult, other: str, wavelengths_nm: Floats, incidence_deg: float) -> None:
    """`other` names what `result` must match."""
    if not same_grid(result.wavelengths_nm, wavelengths_nm):
        raise InputError(
            f"The wavelengths differ: {source_name(result)} has {describe_grid(result.wavelengths_nm)} and "
            f"{other} has {describe_grid(wavelengths_nm)}. Put both on one grid with `process --wavelengths`."
        )
    if abs(result.incidence_deg - incidence_deg) > 0.01:
        raise InputError(
            f"The geometries differ: {source_name(result)} was lit at {result.incidence_deg:g}° and {other} at "
            f"{incidence_deg:g}°. Measure both with the lamp at one angle."
        )


def usable_values(result: AngleResult) -> tuple[Floats, Masks]:
    """The reflectance with weak far ends held flat, and the (sample, angle) faults that remain."""
    values, mask = np.array(result.reflectance, float), result.mask.copy()
    low, high = np.searchsorted(result.wavelengths_nm, _COLOUR_NM)
    outwards = [(band, band + 1) for band in range(min(low, values.shape[2] - 1) - 1, -1, -1)]
    outwards += [(band, band - 1) for band in range(high + 1, values.shape[2])]
    weak_bands = (mask == Mask.WEAK).any(axis=(0, 1))
    for band, inner in outwards:
        if weak_bands[band]:
            weak = mask[..., band] == Mask.WEAK
            values[weak, band], mask[weak, band] = values[weak, inner], 0
    faults = np.bitwise_or.reduce(mask, axis=2)
    unexplained = ~np.isfinite(values).all(axis=2) & (faults & ~np.uint8(Mask.UNFAMILIAR) == 0)
    return values, faults | flag(unexplained, Mask.MISSING)


def describe_faults(faults: Masks) -> str:
    """Such as "saturated, missing"."""
    return Mask(int(np.bitwise_or.reduce(faults, axis=None))).describe()
