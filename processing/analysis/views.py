"""Part of a result at a screen's resolution, in time and memory that follow the screen, not the result.

`step` is how many pixels of the result, each way, make one of the view.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base import FilePath
from ...spectra import Illuminant, encode_srgb, rgb_weights
from ...storage import ImageResult, Layer, open_scan
from ..correction.target import CameraScan
from .regions import Region

_SAMPLED_PX = 512
_BOUNDING_PERCENTILES = (0.5, 99.5)


def visible_region(
    shape: tuple[int, int], left: float, top: float, right: float, bottom: float
) -> Region | None:
    """The whole pixels that a rectangle touches, or None if it misses the picture."""
    x, y = max(math.floor(left), 0), max(math.floor(top), 0)
    width, height = min(math.floor(right) + 1, shape[1]) - x, min(math.floor(bottom) + 1, shape[0]) - y
    return Region(x, y, width, height) if min(width, height) > 0 else None


def colour_view(
    result: ImageResult, region: Region, step: int, illuminant: Illuminant = "D65"
) -> NDArray[np.uint8]:
    """(y, x, 3) sRGB, as seen by an eye adapted to the lamp."""
    weights = rgb_weights(result.wavelengths_nm, illuminant)
    return _as_srgb(result.reflectance.reduced(*_window(region), step, weights=weights))


def wavelength_view(result: ImageResult, region: Region, step: int, index: int) -> NDArray[np.uint8]:
    """One wavelength as (y, x, 3) sRGB grey, from black at a reflectance of 0 to white at 1."""
    return _as_srgb([plane_view(result.reflectance, region, step, index)] * 3)


def bands_view(
    result: ImageResult, region: Region, step: int, indices: Sequence[int], whites: Sequence[float]
) -> NDArray[np.uint8]:
    """One measured band as sRGB grey, or three as red, green and blue. `whites` are shown at full brightness."""
    bands = result.layer("bands")
    planes = [plane_view(bands, region, step, i) / white for i, white in zip(indices, whites, strict=True)]
    return _as_srgb(planes * 3 if len(planes) == 1 else planes)


def mask_view(result: ImageResult, region: Region, step: int) -> NDArray[np.uint8]:
    """Every reason found in each block, so that no masked pixel is lost from a reduced view."""
    return plane_view(result.mask, region, step, 0)


def plane_view(layer: Layer, region: Region, step: int, index: int) -> NDArray[Any]:
    """The values of one plane of any layer, as (y, x)."""
    return np.asarray(layer.reduced(*_window(region), step, slice(index, index + 1))[0])


def plane_range(layer: Layer, index: int) -> tuple[float, float]:
    """The values that bound one plane, leaving out the few extreme ones that would dull a picture of it."""
    step = math.ceil(max(layer.shape[:2]) / _SAMPLED_PX)
    plane = plane_view(layer, Region(0, 0, layer.shape[1], layer.shape[0]), step, index)
    known = plane[np.isfinite(plane)]
    low, high = np.percentile(known, _BOUNDING_PERCENTILES) if known.size else (0, 1)
    return float(low), float(high if high > low else low + 1)


def _window(region: Region) -> tuple[slice, slice]:
    return slice(region.top, region.top + region.height), slice(region.left, region.left + region.width)


def _as_srgb(linear: ArrayLike) -> NDArray[np.uint8]:
    """From (3, y, x). A missing pixel is black."""
    return np.ascontiguousarray(np.moveaxis(encode_srgb(np.nan_to_num(linear)), 0, -1))


def chart_view(scan: FilePath, object_name: str | None = None) -> tuple[NDArray[np.uint8], tuple[int, int]]:
    """What `calibrate` would look for its chart in, as a small picture, and the frame's (height, width).

    There is no model yet, so the colours are rough: the bands nearest to red, green and blue.
    """
    with open_scan(scan) as opened:
        source = CameraScan(opened, "off")
        subject = source.subject(*source.choose_chart(object_name))
        planes, bands = subject.overview(), opened.header.bands
    evenly_nm = np.linspace(430, 670, len(bands))
    centres_nm = np.array([band.wavelength_nm or nm for band, nm in zip(bands, evenly_nm, strict=True)])
    linear = np.dstack([planes[np.abs(centres_nm - nm).argmin()] for nm in (610, 545, 455)])
    return encode_srgb(linear / np.maximum(np.percentile(linear, 99.5, axis=(0, 1)), 1e-12)), subject.shape
