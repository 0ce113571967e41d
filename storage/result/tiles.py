"""How a picture's layers are cut up on the disk.

A layer is (y, x) or (y, x, plane), stored in tiles of one plane each. A pixel, a window and one plane's image
then each read little more than they return. In memory, blocks are kept the same way round, as (plane, y, x),
which is also the quick order for arithmetic.
"""

import math
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
import xxhash
from numpy.typing import NDArray

from .levels import is_large

_TILE_COLUMNS = 512
_TILE_ROWS = (16, 128)
_STRIP_PIXELS = 400_000
# Such a tile reduces by 16 without a remainder, and in float32 fills whole pages.
_LARGE_TILE_STEPS = (16, 64)


def tile_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Tiles that divide the picture nearly evenly, in strips that stay small however wide it is."""
    height, width = shape[:2]
    most_rows = min(max(_STRIP_PIXELS // width, _TILE_ROWS[0]), _TILE_ROWS[1])
    if not is_large(shape):
        return _even_part(height, most_rows), _even_part(width, _TILE_COLUMNS)
    row_step, column_step = _LARGE_TILE_STEPS
    rows = row_step * min(
        _even_part(math.ceil(height / row_step), round(most_rows / row_step)), height // row_step
    )
    widest = range(column_step, min(width, _TILE_COLUMNS) + 1, column_step)[::-1][:3]
    return rows, min(widest, key=lambda columns: -width % columns)


def _even_part(size: int, most: int) -> int:
    return math.ceil(size / math.ceil(size / most))


def tile_grid(shape: tuple[int, ...], tile: tuple[int, int]) -> tuple[int, int, int]:
    """How many tiles a layer has: (rows, columns, planes)."""
    return math.ceil(shape[0] / tile[0]), math.ceil(shape[1] / tile[1]), math.prod(shape[2:])


def tile_offsets(dataset: h5py.Dataset, tile: tuple[int, int]) -> NDArray[np.int64] | None:
    """Where each tile starts in the file. With these, threads need not queue for HDF5's one lock.

    None if another program has repacked the dataset, so that only HDF5 can read it.
    """
    grid = tile_grid(dataset.shape, tile)
    count, tile_bytes = math.prod(grid), math.prod(tile) * dataset.dtype.itemsize
    if (
        dataset.chunks != (*tile, 1)[: dataset.ndim]
        or dataset.id.get_create_plist().get_nfilters()
        or dataset.id.get_num_chunks() != count
    ):
        return None
    if "tiled" in dataset.attrs:
        # As we write them, they follow one another, and need not be asked for one by one.
        first, last = (dataset.id.get_chunk_info(index).byte_offset for index in (0, count - 1))
        if last - first == (count - 1) * tile_bytes:
            return np.asarray(first + tile_bytes * np.arange(count, dtype=np.int64).reshape(grid))
    offsets = np.empty(grid, np.int64)

    def place(chunk: Any) -> None:
        y, x, *plane = chunk.chunk_offset
        offsets[y // tile[0], x // tile[1], sum(plane)] = chunk.byte_offset

    dataset.id.chunk_iter(place)
    return offsets


def tile_checksums(planes: NDArray[Any]) -> list[int]:
    """XXH3-64 of each plane of a tile that has been cut to the picture's edge."""
    return [xxhash.xxh3_64_intdigest(np.ascontiguousarray(plane).data) for plane in planes]


def pieces(wanted: range, tile: int) -> Iterator[tuple[int, slice, slice]]:
    """Along one axis: each tile that holds some of `wanted`, and where those lie in the tile and in `wanted`."""
    done = 0
    while done < len(wanted):
        index, first = divmod(wanted[done], tile)
        count = min(len(range(first, tile, wanted.step)), len(wanted) - done)
        yield (
            index,
            slice(first, first + (count - 1) * wanted.step + 1, wanted.step),
            slice(done, done + count),
        )
        done += count
