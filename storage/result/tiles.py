"""How an image's cube is cut up on the disk.

The cube is (y, x, wavelength), stored in tiles of one wavelength each. A pixel, a window and one wavelength's
image then each read little more than they return. In memory, blocks are kept the same way round, as
(wavelength, y, x) "planes", which is also the quick order for arithmetic.
"""

import math

import h5py
import numpy as np
from numpy.typing import NDArray

_TILE_COLUMNS = 512
_STRIP_PIXELS = 400_000


def tile_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Tiles that divide the image nearly evenly, in strips that stay small however wide it is."""
    height, width = shape[:2]
    rows = min(max(_STRIP_PIXELS // width, 16), 128)
    return math.ceil(height / math.ceil(height / rows)), math.ceil(width / math.ceil(width / _TILE_COLUMNS))


def tile_offsets(dataset: h5py.Dataset) -> NDArray[np.int64]:
    """Where each tile starts in the file. With these, threads need not queue for HDF5's one lock."""
    found: list[tuple[int, ...]] = []
    dataset.id.chunk_iter(lambda chunk: found.append((*chunk.chunk_offset, chunk.byte_offset)))
    table = np.array(found, np.int64)
    offsets = np.full(-(-np.array(dataset.shape) // dataset.chunks), -1, np.int64)
    offsets[tuple((table[:, :-1] // dataset.chunks).T)] = table[:, -1]
    return offsets
