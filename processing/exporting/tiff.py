"""The tags of an exported TIFF, and an uncompressed one whose pixels are filled in afterwards, in any order."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...base import require_space
from ...base.text import printable
from .metadata import describe, xmp_packet
from .window import Window

BIGTIFF_BYTES = 2**32 - 2**25
"""Classic TIFF counts its offsets in 32 bits, and the tags need room too."""

_XMP_TAG = 700


def tiff_tags(window: Window, content: str, extra: Sequence[tuple[Any, ...]] = ()) -> dict[str, Any]:
    """Arguments for tifffile."""
    xmp = xmp_packet(window, content)
    tags: dict[str, Any] = {
        "description": printable(describe(window.result, content)).encode(),
        "software": "spectrarig",
        "metadata": None,
        "extratags": [(_XMP_TAG, "B", len(xmp), xmp), *extra],
    }
    return tags | resolution_tags(window)


def resolution_tags(window: Window, reduction: int = 1) -> dict[str, Any]:
    if pixels_per_inch := window.result.caption.pixels_per_inch:
        return {"resolution": (pixels_per_inch / reduction,) * 2, "resolutionunit": "inch"}
    return {}


def reserve_tiff(path: Path, window: Window, shape: tuple[int, ...], dtype: str, tags: dict[str, Any]) -> int:
    """Write the tags, and return the offset at which the pixels start."""
    import tifffile

    size = math.prod(shape) * np.dtype(dtype).itemsize
    require_space(path, size)
    placed = tifffile.imwrite(
        path,
        shape=shape,
        dtype=dtype,
        byteorder="<",
        bigtiff=size > BIGTIFF_BYTES,
        rowsperstrip=window.result.strips()[0].stop,
        returnoffset=True,
        **tags,
    )
    assert placed is not None
    return placed[0]
