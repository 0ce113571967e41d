"""The mean spectrum of part of a picture."""

import re
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...spectra import Floats
from ...storage import ImageResult, Mask


class Region(NamedTuple):
    left: int
    top: int
    width: int = 1
    height: int = 1

    def __str__(self) -> str:
        return ",".join(map(str, self))


class RegionSpectrum(NamedTuple):
    """`spread` is the standard deviation over the `pixels` used; `masked` more were left out.

    `uncertainty` is the expected RMSE, and `half_width_90` the reach of a 90 % interval at each wavelength.
    Neighbours share the estimator's error, so averaging them is not taken to shrink it.
    """

    wavelengths_nm: Floats
    reflectance: Floats
    spread: Floats
    pixels: int
    masked: int
    uncertainty: float
    half_width_90: Floats


def parse_region(text: str) -> Region:
    """`x,y` for one pixel, or `x,y,width,height`."""
    if not re.fullmatch(r"\d{1,9},\d{1,9}(,\d{1,9},\d{1,9})?", compact := text.replace(" ", "")):
        raise InputError(f"'{text}' is not a region. Write x,y or x,y,width,height in whole pixels.")
    return Region(*map(int, compact.split(",")))


def region_windows(result: ImageResult, region: Region) -> list[tuple[slice, slice]]:
    """The region's rows and columns, in pieces small enough to read. It must lie inside the picture."""
    left, top, width, height = region
    if (
        min(left, top, width - 1, height - 1) < 0
        or top + height > result.shape[0]
        or left + width > result.shape[1]
    ):
        raise InputError(
            f"The region {Region(*region)} is not inside the {result.shape[1]} × {result.shape[0]} picture. "
            "Give x,y,width,height from its top left corner."
        )
    strips = (slice(max(strip.start, top), min(strip.stop, top + height)) for strip in result.strips())
    return [(rows, slice(left, left + width)) for rows in strips if rows.start < rows.stop]


def all_masked(region: Region, reasons: int) -> InputError:
    return InputError(f"All of {region} is masked ({Mask(reasons).describe()}). Choose another region.")


def region_spectrum(result: ImageResult, region: Region) -> RegionSpectrum:
    """Masked pixels are left out, and a region with nothing else is refused."""
    region = Region(*region)
    total, squares = np.zeros((2, len(result.wavelengths_nm)))
    pixels, uncertainty, reasons = 0, 0.0, 0
    for rows, columns in region_windows(result, region):
        mask = result.mask[rows, columns]
        good = (mask == 0).ravel()
        for index, plane in enumerate(result.reflectance.planes(rows, columns)):
            values = plane.ravel()[good].astype(float)
            total[index] += values.sum()
            squares[index] += values @ values
        uncertainty += float(result.uncertainty[rows, columns].ravel()[good].sum(dtype=float))
        pixels += int(good.sum())
        reasons |= int(np.bitwise_or.reduce(mask, axis=None))
    if not pixels:
        raise all_masked(region, reasons)
    mean, uncertainty = total / pixels, uncertainty / pixels
    spread = np.sqrt(np.maximum(squares / pixels - mean**2, 0))
    reach = uncertainty * result.half_width_90
    return RegionSpectrum(
        result.wavelengths_nm, mean, spread, pixels, region.width * region.height - pixels, uncertainty, reach
    )
