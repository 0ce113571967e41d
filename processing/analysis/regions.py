"""The mean spectrum of part of a picture."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...spectra import Floats
from ...storage import ImageResult, Mask
from ..windows import MaskedPlanes, Region, WindowReader


class RegionSpectrum(NamedTuple):
    """`spread` is the standard deviation over the `pixels` used; `masked` more were left out.

    `uncertainty` is the expected RMSE, and `half_width_90` the half width of a 90 % interval at each wavelength.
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


def unmasked_pixels(result: ImageResult, region: Region, read: WindowReader) -> Iterator[Floats]:
    """A region's unmasked pixels as (planes, n), a strip at a time. A region with none is refused."""
    region.require_inside(result.shape)
    pixels, reasons = 0, 0
    for rows in region.strips(result):
        planes, mask = read(rows, region.columns)
        yield planes.reshape(len(planes), -1).compress(mask.ravel() == 0, axis=1)
        pixels += mask.size - int(np.count_nonzero(mask))
        reasons |= int(np.bitwise_or.reduce(mask, axis=None))
    if not pixels:
        raise InputError(f"All of {region} is masked ({Mask(reasons).describe()}). Choose another region.")


def region_spectrum(result: ImageResult, region: Region) -> RegionSpectrum:
    """Masked pixels are left out, and a region with nothing else is refused."""

    def read(rows: slice, columns: slice) -> MaskedPlanes:
        layers = result.reflectance, result.uncertainty
        return np.concatenate([layer.planes(rows, columns) for layer in layers]), result.mask[rows, columns]

    region = Region(*region)
    totals, squares = np.zeros((2, len(result.wavelengths_nm) + 1))
    pixels = 0
    for values in unmasked_pixels(result, region, read):
        totals += values.sum(axis=1, dtype=float)
        squares += np.einsum("wn,wn->w", values, values, dtype=float)
        pixels += values.shape[1]
    mean, uncertainty = totals[:-1] / pixels, float(totals[-1] / pixels)
    spread = np.sqrt(np.maximum(squares[:-1] / pixels - mean**2, 0))
    masked = region.width * region.height - pixels
    return RegionSpectrum(
        result.wavelengths_nm, mean, spread, pixels, masked, uncertainty, uncertainty * result.half_width_90
    )
