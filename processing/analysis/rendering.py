"""A result's colours under any lamp."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base.threads import map_blocks
from ...spectra import Floats, Illuminant, delta_e2000
from ...spectra.colorimetry import encode_srgb, rgb_weights, xyz_to_lab
from ...spectra.datasets import colour_science
from ...storage import ImageResult

_MAP_PX = 1000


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
    cell = min(-(-max(result.shape) // _MAP_PX), *result.shape)
    height, width = (size // cell for size in result.shape)
    rows_at_once = max(result.strips()[0].stop // cell, 1)

    def reduce(top: int) -> Floats:
        size = (width, min(rows_at_once, height - top))
        rows = slice(top * cell, (top + size[1]) * cell)
        layers = [
            *result.reflectance.project(rows, weights),
            (result.mask[rows] > 0).astype(np.float32),
        ]
        return np.dstack(
            [cv2.resize(layer[:, : width * cell], size, interpolation=cv2.INTER_AREA) for layer in layers]
        )

    reduced = np.concatenate(map_blocks(reduce, range(0, height, rows_at_once)))
    pictures = reduced[..., :3], reduced[..., 3:6]
    to_xyz = colour_science().RGB_COLOURSPACES["sRGB"].matrix_RGB_to_XYZ.T
    difference = np.concatenate(
        [
            delta_e2000(
                *(xyz_to_lab(picture[top : top + 64] @ to_xyz, to_xyz.sum(axis=0)) for picture in pictures)
            )
            for top in range(0, height, 64)
        ]
    )
    difference[reduced[..., 6] > 0] = np.nan
    return encode_srgb(pictures[0]), encode_srgb(pictures[1]), difference
