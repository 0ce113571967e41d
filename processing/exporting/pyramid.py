"""A picture as a tiled pyramidal TIFF, in the form that most IIIF image servers read.

That is 8-bit samples with no alpha, in 256-pixel tiles, and each level a page half the size of the last.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import new_file
from ...spectra import Floats
from .channels import Channels
from .pictures import count_clipped, encode_8_bits
from .tiff import BIGTIFF_BYTES, resolution_tags, tiff_tags
from .window import Window

_TILE_PX = 256
_ALL_LEVELS = 4 / 3
_BUFFER_BYTES = 1 << 24


def write_pyramid(window: Window, channels: Channels, output: Path) -> int:
    """Returns how many pixels were clipped."""
    import tifffile
    from imagecodecs import cms_profile

    clipped: list[int] = []

    def read(rows: slice) -> Floats:
        planes = channels.read(rows, window.columns, 1)
        clipped.append(count_clipped(planes))
        return np.asarray(cv2.merge(list(planes))).reshape(*planes.shape[1:], -1)

    is_colour = channels.count == 3
    common: dict[str, Any] = {
        "dtype": np.uint8,
        "tile": (_TILE_PX, _TILE_PX),
        "photometric": "rgb" if is_colour else "minisblack",
        "iccprofile": bytes(cms_profile("srgb")) if is_colour else None,
        "compression": "adobe_deflate",
        "compressionargs": {"level": 1},
        "predictor": True,
        "metadata": None,
        "buffersize": _BUFFER_BYTES,
    }
    bigtiff = _ALL_LEVELS * math.prod(window.shape) * channels.count > BIGTIFF_BYTES
    with ExitStack() as stack:
        partial = stack.enter_context(new_file(output, durable=False))
        tiff = stack.enter_context(tifffile.TiffWriter(partial, bigtiff=bigtiff))
        (height, width), reduction = window.shape, 1
        strips, tags = window.map_strips(read), tiff_tags(window, channels.title)
        while True:
            # The next level waits on the disk, so that memory stays flat.
            halved = stack.enter_context(TemporaryFile(dir=output.parent))
            shape = (height, width, 3) if is_colour else (height, width)
            tiff.write(_tiles(channels, strips, halved), shape=shape, **(common | tags))
            if max(height, width) <= _TILE_PX:
                return sum(clipped)
            height, width, reduction = math.ceil(height / 2), math.ceil(width / 2), 2 * reduction
            strips = _read_back(halved, width, channels.count)
            tags = resolution_tags(window, reduction) | {"subfiletype": tifffile.FILETYPE.REDUCEDIMAGE}


def _tiles(channels: Channels, strips: Iterable[Floats], halved: IO[bytes]) -> Iterator[NDArray[np.uint8]]:
    """A level's tiles, row by row. On the way, the next level is averaged from its linear values."""
    for rows in _rows_of_tiles(strips):
        tiles, halves = [], []
        for left in range(0, rows.shape[1], _TILE_PX):
            tile = rows[:, left : left + _TILE_PX]
            even = cv2.copyMakeBorder(tile, 0, len(tile) % 2, 0, tile.shape[1] % 2, cv2.BORDER_REPLICATE)
            halves.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
            tiles.append(encode_8_bits(channels, tile))
        halved.write(np.concatenate(halves, axis=1).data)
        yield from tiles


def _rows_of_tiles(strips: Iterable[Floats]) -> Iterator[Floats]:
    """Strips of any height as blocks one tile high, each of which overwrites the last."""
    rows, filled = np.empty(0, np.float32), 0
    for strip in strips:
        if not rows.size:
            rows = np.empty((_TILE_PX, *strip.shape[1:]), np.float32)
        while count := min(len(strip), _TILE_PX - filled):
            rows[filled : filled + count], strip = strip[:count], strip[count:]
            if not (filled := (filled + count) % _TILE_PX):
                yield rows
    if filled:
        yield rows[:filled]


def _read_back(file: IO[bytes], width: int, count: int) -> Iterator[Floats]:
    file.seek(0)
    while content := file.read(4 * _TILE_PX * width * count):
        yield np.frombuffer(content, np.float32).reshape(-1, width, count)
