"""What the exports take from an image result."""

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...storage import ImageResult, Mask
from ...storage.files import reporting_damage

SIMULATED = "SIMULATED data"


def object_name(result: ImageResult) -> str:
    return str(result.details.get("object", {}).get("name") or result.path.stem)


def describe(result: ImageResult) -> str:
    return f"{SIMULATED}: " * result.simulated + object_name(result)


def masked(result: ImageResult, rows: slice, keep: Mask) -> NDArray[np.bool_]:
    """Pixels that are masked for some reason outside `keep`."""
    return np.asarray(result.mask[rows] & np.uint8(0xFF ^ keep.value) != 0)


def tile_columns(result: ImageResult) -> list[slice]:
    """A tile is one run of bytes in the file, so it reads several times faster than its share of a strip."""
    width = result.shape[1]
    step = result.reflectance.chunks[1] if result.reflectance.chunks else width
    return [slice(left, min(left + step, width)) for left in range(0, width, step)]


def read_tile(result: ImageResult, rows: slice, columns: slice, band: int) -> Floats:
    with reporting_damage(result.path):
        return np.asarray(result.reflectance[rows, columns, band : band + 1])[..., 0]
