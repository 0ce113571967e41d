"""A result's colours under any lamp."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base.threads import map_blocks, slices
from ...spectra import Floats, Illuminant, delta_e2000
from ...spectra.colorimetry import SRGB_TO_XYZ, encode_srgb, rgb_weights, xyz_to_lab
from ...storage import ImageResult
from ..windows import reduction_step

_MAP_PX = 1000
_ROWS_AT_ONCE = 64


def render(result: ImageResult, illuminant: Illuminant = "D65") -> NDArray[np.uint8]:
    """The whole picture as (y, x, 3) sRGB."""
    weights = rgb_weights(result.wavelengths_nm, illuminant)
    picture = np.empty((*result.shape, 3), np.uint8)

    def paint(rows: slice) -> None:
        cv2.merge(list(encode_srgb(result.reflectance.project(rows, weights))), picture[rows])

    map_blocks(paint, result.strips())
    return picture


def lamp_difference(
    result: ImageResult, first: Illuminant, second: Illuminant
) -> tuple[NDArray[np.uint8], NDArray[np.uint8], Floats]:
    """The picture under each lamp, and the ΔE00 between them that the eye's adaptation does not remove.

    All three are reduced to at most 1,000 pixels a side; the difference is NaN where any pixel was masked.
    """
    weights = np.hstack([rgb_weights(result.wavelengths_nm, lamp) for lamp in (first, second)])
    whole, step = slice(None), reduction_step(result.shape, _MAP_PX)
    linear = np.moveaxis(result.reflectance.reduced(whole, whole, step, weights=weights), 0, -1)
    pictures = linear[..., :3], linear[..., 3:]

    def compare(rows: slice) -> Floats:
        labs = (xyz_to_lab(each[rows] @ SRGB_TO_XYZ, SRGB_TO_XYZ.sum(axis=0)) for each in pictures)
        return delta_e2000(*labs)

    difference = np.concatenate(map_blocks(compare, slices(len(linear), _ROWS_AT_ONCE)))
    difference[result.mask.reduced(whole, whole, step)[0] > 0] = np.nan
    return encode_srgb(pictures[0]), encode_srgb(pictures[1]), difference
