"""The tags of an exported TIFF, and an uncompressed one whose pixels are filled in afterwards, in any order."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...base import require_space
from ...base.text import printable
from .area import ExportArea
from .metadata import description_of, xmp_packet

BIGTIFF_BYTES = 2**32 - 2**25
"""Classic TIFF counts its offsets in 32 bits, and the tags need room too."""

_XMP_TAG = 700


def tiff_tags(area: ExportArea, content: str, extra: Sequence[tuple[Any, ...]] = ()) -> dict[str, Any]:
    """Arguments for tifffile."""
    xmp = xmp_packet(area, content)
    tags: dict[str, Any] = {
        "description": printable(description_of(area.result, content)).encode(),
        "software": "spectrarig",
        "metadata": None,
        "extratags": [(_XMP_TAG, "B", len(xmp), xmp), *extra],
    }
    return tags | resolution_tags(area)


def resolution_tags(area: ExportArea, reduction: int = 1) -> dict[str, Any]:
    if pixels_per_inch := area.result.caption.pixels_per_inch:
        return {"resolution": (pixels_per_inch / reduction,) * 2, "resolutionunit": "inch"}
    return {}


def reserve_tiff(
    path: Path, area: ExportArea, shape: tuple[int, ...], dtype: str, tags: dict[str, Any]
) -> int:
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
        rowsperstrip=area.result.strips()[0].stop,
        returnoffset=True,
        **tags,
    )
    assert placed is not None
    return placed[0]
