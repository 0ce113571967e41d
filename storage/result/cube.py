"""An image's spectra on the disk, read a piece at a time."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...spectra import Floats
from ..hdf5 import reporting_damage
from .tiles import tile_offsets


class Cube:
    """Slice it like a float32 (y, x, wavelength) array. Only what is sliced is read."""

    dtype = np.dtype(np.float32)
    ndim = 3

    def __init__(self, dataset: h5py.Dataset, path: Path) -> None:
        self._dataset, self.path = dataset, path
        self.shape: tuple[int, int, int] = dataset.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[...], dtype)

    def __getitem__(self, key: Any) -> Floats:
        # HDF5 would gather each spectrum from the tiles a value at a time, a hundred times more slowly.
        parts = list(key) if isinstance(key, tuple) else [key]
        gap = next((index for index, part in enumerate(parts) if part is Ellipsis), len(parts))
        parts[gap : gap + 1] = [slice(None)] * (3 - len(parts) + (gap < len(parts)))
        if len(parts) > 3:
            raise IndexError("A cube has three axes: y, x and wavelength.")
        spans, within = zip(*map(_split, parts, self.shape), strict=True)
        return np.asarray(np.moveaxis(self.planes(*spans), 0, -1)[within])

    def planes(
        self, rows: slice = slice(None), columns: slice = slice(None), bands: slice = slice(None)
    ) -> Floats:
        """A window as (wavelength, y, x)."""
        y, x, indices = (
            range(size)[part] for size, part in zip(self.shape, (rows, columns, bands), strict=True)
        )
        planes = np.empty((len(indices), len(y), len(x)), np.float32)
        with reporting_damage(self.path):
            if len(y) == len(x) == 1:
                planes[:, 0, 0] = self._dataset[y[0], x[0], bands]
            elif y.step == x.step == 1 and self._offsets is not None:
                for place, tile in self.tiles(rows, columns, bands):
                    planes[:, *place] = tile
            elif planes.size:
                for index, plane in zip(indices, planes[..., None], strict=True):
                    self._dataset.read_direct(plane, (rows, columns, slice(index, index + 1)))
        return planes

    def tiles(
        self, rows: slice, columns: slice = slice(None), bands: slice = slice(None)
    ) -> Iterator[tuple[tuple[slice, slice], Floats]]:
        """A window with no gaps, at the disk's own speed and from any thread.

        Yields each piece's place within the window, and its planes, which the next piece overwrites.
        """
        if self._offsets is None:
            yield np.s_[:, :], self.planes(rows, columns, bands)
            return
        tile_rows, tile_columns, _ = self._dataset.chunks
        with reporting_damage(self.path), self.path.open("rb", buffering=0) as file:
            for row, y_in_tile, y_in_window in _pieces(rows, self.shape[0], tile_rows):
                offsets = self._offsets[row, :, bands] + 4 * tile_columns * y_in_tile.start
                planes = np.empty((offsets.shape[1], y_in_tile.stop - y_in_tile.start, tile_columns), "<f4")
                for column, x_in_tile, x_in_window in _pieces(columns, self.shape[1], tile_columns):
                    for offset, plane in zip(offsets[column].tolist(), planes, strict=True):
                        file.seek(offset)
                        if file.readinto(plane.data) != plane.nbytes:
                            raise OSError("it ends too soon")
                    yield (y_in_window, x_in_window), planes[..., x_in_tile]

    @cached_property
    def _offsets(self) -> NDArray[np.int64] | None:
        """None if another program has repacked the file, so that only HDF5 can read it."""
        cube = self._dataset
        is_plain = cube.chunks and cube.chunks[2] == 1 and not cube.id.get_create_plist().get_nfilters()
        return tile_offsets(cube) if is_plain and cube.dtype == "<f4" else None

    def project(self, rows: slice, weights: Floats) -> Floats:
        """Whole rows of the cube times (wavelength, channels) weights, as (channels, y, x)."""
        matrix = weights.T.astype(np.float32)
        channels = np.empty(
            (len(matrix), len(range(*rows.indices(self.shape[0]))), self.shape[1]), np.float32
        )
        for (y, x), planes in self.tiles(rows):
            # Row by row, the operands are small enough for the library to multiply without copying them.
            np.matmul(matrix, planes.transpose(1, 0, 2), out=channels[:, y, x].transpose(1, 0, 2))
        return channels


def _split(part: Any, size: int) -> tuple[slice, Any]:
    """One axis of an index, as the rising slice to read and the index into what is read."""
    wanted = np.arange(size)[part]
    if not isinstance(part, slice):
        first = int(wanted.min()) if wanted.size else 0
        return slice(first, int(wanted.max(initial=0)) + 1), wanted - first
    step = abs(part.step or 1)
    span = slice(int(wanted.min()), int(wanted.max()) + 1, step) if wanted.size else slice(0, 0)
    return span, slice(None, None, (part.step or 1) // step)


def _pieces(part: slice, size: int, tile: int) -> Iterator[tuple[int, slice, slice]]:
    """Along one axis: each tile that `part` touches, and where they overlap in the tile and in `part`."""
    start, stop, _ = part.indices(size)
    for index in range(start // tile, -(-stop // tile)) if start < stop else ():
        first, last = max(index * tile, start), min((index + 1) * tile, stop)
        yield index, slice(first - index * tile, last - index * tile), slice(first - start, last - start)
