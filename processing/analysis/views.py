"""Part of a result at a screen's resolution, in time and memory that follow the screen, not the result.

`step` is how many pixels of the result, each way, make one of the view.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import FilePath
from ...spectra import Floats, Illuminant, encode_srgb, rgb_weights
from ...storage import ImageResult, open_scan
from ...storage.hdf5 import reporting_damage
from ..correction.frames import coarse_cell_px
from ..correction.target import CameraScan
from .regions import Region

_VALUES_AT_ONCE = 2_000_000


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
    weights = rgb_weights(result.wavelengths_nm, illuminant).astype(np.float32)
    return _view(result, region, step, slice(None), weights)


def wavelength_view(result: ImageResult, region: Region, step: int, index: int) -> NDArray[np.uint8]:
    """One wavelength as (y, x, 3) sRGB grey, from black at a reflectance of 0 to white at 1."""
    return _view(result, region, step, slice(index, index + 1), np.ones((1, 3), np.float32))


def mask_view(result: ImageResult, region: Region, step: int) -> NDArray[np.uint8]:
    """Every reason found in each block, so that no masked pixel is lost from a reduced view."""
    left, top, width, height = region
    rows_at_once = step * max(_VALUES_AT_ONCE // (width * step), 1)
    strips = []
    for start in range(top, top + height, rows_at_once):
        with reporting_damage(result.path):
            mask = result.mask[start : min(start + rows_at_once, top + height), left : left + width]
        rows = np.array([np.bitwise_or.reduce(mask[y : y + step]) for y in range(0, len(mask), step)])
        strips.append(np.bitwise_or.reduceat(rows, np.arange(0, width, step), axis=1))
    return np.concatenate(strips)


def _view(result: ImageResult, region: Region, step: int, bands: slice, weights: Floats) -> NDArray[np.uint8]:
    """One row is read of every `step`. Along it, where reading all costs no more, pixels are averaged."""
    left, top, width, height = region
    if result.overview is not None and step >= (cell := coarse_cell_px(result.shape)):
        return _from_overview(result, region, step, cell, bands, weights)
    picture = np.empty((math.ceil(height / step), math.ceil(width / step), 3), np.uint8)
    first = top + ((height - 1) % step) // 2
    rows_at_once = max(_VALUES_AT_ONCE // (width * len(weights)), 1)
    for start in range(0, len(picture), rows_at_once):
        strip = picture[start : start + rows_at_once]
        rows = slice(first + start * step, first + (start + len(strip) - 1) * step + 1, step)
        planes = result.reflectance.planes(rows, slice(left, left + width), bands)
        linear = (planes.reshape(len(planes), -1).T @ weights).reshape(len(strip), width, 3)
        strip[:] = encode_srgb(
            np.asarray(cv2.resize(linear, strip.shape[1::-1], interpolation=cv2.INTER_AREA))
        )
    return picture


def _from_overview(
    result: ImageResult, region: Region, step: int, cell: int, bands: slice, weights: Floats
) -> NDArray[np.uint8]:
    """A large result keeps the spectra of its blocks, which spares a read from every part of the file."""
    assert result.overview is not None
    rows, columns = (
        np.minimum(np.arange(start, start + size, step) // cell, blocks - 1)
        for start, size, blocks in zip(region[1::-1], region[:1:-1], result.overview.shape[1:], strict=True)
    )
    with reporting_damage(result.path):
        planes = result.overview[bands, rows[0] : rows[-1] + 1]
    return encode_srgb(np.tensordot(planes.astype(np.float32), weights, (0, 0))[rows - rows[0]][:, columns])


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
