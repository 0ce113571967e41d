"""What the exports take from an image result."""

import numpy as np
from numpy.typing import NDArray

from ...storage import ImageResult, Mask

SIMULATED = "SIMULATED data"


def object_name(result: ImageResult) -> str:
    return str(result.details.get("object", {}).get("name") or result.path.stem)


def describe(result: ImageResult) -> str:
    return f"{SIMULATED}: " * result.simulated + object_name(result)


def masked(result: ImageResult, rows: slice, keep: Mask) -> NDArray[np.bool_]:
    """Pixels that are masked for some reason outside `keep`."""
    return np.asarray(result.mask[rows] & np.uint8(0xFF ^ keep.value) != 0)
