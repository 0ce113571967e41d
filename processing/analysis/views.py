"""Part of a result at a screen's resolution, in time and memory that follow the screen, not the result.

`step` is how many pixels of the result, each way, make one of the view.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath
from ...spectra import Illuminant
from ...spectra.colorimetry import encode_srgb
from ...storage import ImageResult, Layer, Mask, open_scan
from ..exporting.channels import Channels, Plane, colour, grey
from ..scan_images import ScanImages
from ..windows import Region

MASK_COLOURS = {
    Mask.UNFAMILIAR: (170, 90, 220),
    Mask.BORDER: (60, 60, 60),
    Mask.DRIFT: (230, 160, 0),
    Mask.MISSING: (0, 170, 150),
    Mask.WEAK: (40, 110, 230),
    Mask.GLARE: (255, 120, 200),
    Mask.SATURATED: (225, 40, 40),
}
"""The sRGB of each reason for masking a pixel, with the gravest last."""
UNMASKED_GREY = (235, 235, 235)

_ALL = slice(None)
_ROUGH_NM = {"red": 610, "green": 545, "blue": 455}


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
    return channels_view(colour(result, illuminant, "sRGB"), region, step)


def wavelength_view(result: ImageResult, region: Region, step: int, index: int) -> NDArray[np.uint8]:
    """One wavelength as (y, x, 3) sRGB grey, from black at a reflectance of 0 to white at 1."""
    return channels_view(grey(Plane(result.reflectance, index)), region, step)


def channels_view(channels: Channels, region: Region, step: int) -> NDArray[np.uint8]:
    """Any picture of light that `export` can write, as (y, x, 3) sRGB. A missing pixel is black."""
    planes = encode_srgb(np.nan_to_num(channels.read(region.rows, region.columns, step)))
    return np.dstack([*planes] * (3 // channels.count))


def mask_view(result: ImageResult, region: Region, step: int) -> NDArray[np.uint8]:
    """Every reason found in each block, so that no masked pixel is lost from a reduced view."""
    return np.asarray(planes_view(result.mask, region, step)[0])


def colour_mask(mask: NDArray[np.uint8], under: NDArray[np.uint8] | None = None) -> NDArray[np.uint8]:
    """Each masked pixel in the colour of its gravest reason, over a picture or pale grey."""
    picture = np.full((*mask.shape, 3), UNMASKED_GREY, np.uint8) if under is None else under.copy()
    for reason, colour_of_reason in MASK_COLOURS.items():
        picture[mask & reason.value > 0] = colour_of_reason
    return picture


def planes_view(layer: Layer, region: Region, step: int, planes: slice = _ALL) -> NDArray[Any]:
    """The values of any layer, as (plane, y, x)."""
    return layer.reduced(region.rows, region.columns, step, planes)


def chart_view(scan: FilePath, object_name: str | None = None) -> tuple[NDArray[np.uint8], tuple[int, int]]:
    """What `calibrate` would look for its chart in, as a small picture, and the frame's (height, width).

    There is no model yet, so the colours are rough: the bands nearest to red, green and blue.
    """
    with open_scan(scan) as opened:
        images = ScanImages(opened, "off")
        image = images.image(*images.choose_chart(object_name))
        planes, bands = np.nan_to_num(image.overview()), image.bands
    evenly_nm = np.linspace(430, 670, len(bands))
    centres_nm = np.array(
        [
            band.wavelength_nm or _ROUGH_NM.get(band.channel or "", nm)
            for band, nm in zip(bands, evenly_nm, strict=True)
        ]
    )
    linear = np.dstack([planes[np.abs(centres_nm - nm).argmin()] for nm in _ROUGH_NM.values()])
    return encode_srgb(linear / np.maximum(np.percentile(linear, 99.5, axis=(0, 1)), 1e-12)), image.shape
