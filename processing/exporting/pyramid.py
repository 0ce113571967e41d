"""A picture as a tiled pyramidal TIFF, in the form that most IIIF image servers read.

That is 8-bit samples with no alpha, in 256-pixel tiles, and each level a page half the size of the last.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import cv2
import numpy as np
from isal import isal_zlib

from ...base import new_file
from ...base.threads import map_blocks, slices
from ...spectra import Floats
from .area import ExportArea
from .channels import Channels
from .pictures import count_clipped, encode_8_bits
from .tiff import BIGTIFF_BYTES, resolution_tags, tiff_tags

_TILE_PX = 256
_ALL_LEVELS = 4 / 3


def write_pyramid(area: ExportArea, channels: Channels, output: Path) -> int:
    """Returns how many pixels were clipped."""
    import tifffile
    from imagecodecs import cms_profile

    clipped: list[int] = []

    def read(rows: slice) -> Floats:
        planes = channels.read(rows, area.region.columns, 1)
        clipped.append(count_clipped(planes))
        return planes

    is_colour = channels.count == 3
    common: dict[str, Any] = {
        "dtype": np.uint8,
        "tile": (_TILE_PX, _TILE_PX),
        "photometric": "rgb" if is_colour else "minisblack",
        "iccprofile": bytes(cms_profile("srgb")) if is_colour else None,
        "compression": "adobe_deflate",
        "predictor": True,
        "metadata": None,
    }
    bigtiff = _ALL_LEVELS * math.prod(area.shape) * channels.count > BIGTIFF_BYTES
    with ExitStack() as stack:
        path = stack.enter_context(new_file(output, durable=False))
        tiff = stack.enter_context(tifffile.TiffWriter(path, bigtiff=bigtiff))
        (height, width), reduction = area.shape, 1
        strips, tags = area.map_strips(read), tiff_tags(area, channels.title)
        while True:
            # The next level waits on the disk, so that memory stays flat.
            halved = stack.enter_context(TemporaryFile(dir=output.parent))
            shape = (height, width, 3) if is_colour else (height, width)
            tiff.write(_tiles(channels, strips, halved), shape=shape, **(common | tags))
            if max(height, width) <= _TILE_PX:
                return sum(clipped)
            height, width, reduction = math.ceil(height / 2), math.ceil(width / 2), 2 * reduction
            strips = _read_back(halved, width, channels.count)
            tags = resolution_tags(area, reduction) | {"subfiletype": tifffile.FILETYPE.REDUCEDIMAGE}


def _tiles(channels: Channels, strips: Iterable[Floats], halved: IO[bytes]) -> Iterator[bytes]:
    """A level's compressed tiles, row by row. On the way, the next level is averaged from its linear values."""
    for rows in _rows_of_tiles(strips):
        linear = [rows[:, :, columns] for columns in slices(rows.shape[2], _TILE_PX)]
        tiles, halves = zip(*map_blocks(partial(_pack_and_halve, channels), linear), strict=True)
        halved.write(np.concatenate(halves, axis=2).swapaxes(0, 1).tobytes())
        yield from tiles


def _pack_and_halve(channels: Channels, planes: Floats) -> tuple[bytes, Floats]:
    height, width = planes.shape[1:]
    pixels = np.zeros((_TILE_PX, _TILE_PX * len(planes)), np.uint8)
    pixels[:height, : width * len(planes)] = cv2.merge(list(encode_8_bits(channels, planes))).reshape(
        height, -1
    )
    # TIFF's predictor: each sample less that of the pixel to its left.
    pixels[:, len(planes) :] = pixels[:, len(planes) :] - pixels[:, : -len(planes)]
    if height % 2 or width % 2:
        planes = np.pad(planes, [(0, 0), (0, height % 2), (0, width % 2)], "edge")
    halves = [cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for plane in planes]
    return isal_zlib.compress(pixels.data, 1), np.array(halves)


def _rows_of_tiles(strips: Iterable[Floats]) -> Iterator[Floats]:
    """(plane, y, x) strips of any height as blocks one tile high, each of which overwrites the last."""
    rows, filled = None, 0
    for strip in strips:
        if rows is None:
            rows = np.empty((len(strip), _TILE_PX, strip.shape[2]), np.float32)
        while count := min(strip.shape[1], _TILE_PX - filled):
            rows[:, filled : filled + count] = strip[:, :count]
            strip = strip[:, count:]
            filled = (filled + count) % _TILE_PX
            if not filled:
                yield rows
    if rows is not None and filled:
        yield rows[:, :filled]


def _read_back(file: IO[bytes], width: int, count: int) -> Iterator[Floats]:
    file.seek(0)
    while content := file.read(4 * _TILE_PX * width * count):
        yield np.frombuffer(content, np.float32).reshape(-1, count, width).swapaxes(0, 1)
