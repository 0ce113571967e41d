"""An uncompressed TIFF whose pixels are filled in afterwards, in any order."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ...base import require_space
from ...storage import ImageResult
from .source import describe

BIGTIFF_BYTES = 2**32 - 2**25
"""Classic TIFF counts its offsets in 32 bits, and the tags need room too."""


def reserve_tiff(
    path: Path, result: ImageResult, shape: tuple[int, ...], dtype: str, content: str, **tags: Any
) -> int:
    """Write the tags, and return the offset at which the pixels start."""
    import tifffile

    size = math.prod(shape) * np.dtype(dtype).itemsize
    require_space(path, size)
    if pixels_per_inch := result.details.get("pixels_per_inch"):
        tags |= {"resolution": (pixels_per_inch, pixels_per_inch), "resolutionunit": "inch"}
    placed = tifffile.imwrite(
        path,
        shape=shape,
        dtype=dtype,
        byteorder="<",
        bigtiff=size > BIGTIFF_BYTES,
        rowsperstrip=result.strips()[0].stop,
        description=f"{content} of {describe(result)}".encode(),
        software="spectrarig",
        metadata=None,
        returnoffset=True,
        **tags,
    )
    assert placed is not None
    return placed[0]
