"""One layer of a picture's result on the disk, read a piece at a time."""

import math
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...base.threads import Progress, map_blocks, no_progress, stream_blocks
from ...spectra import Floats
from ..arrays import load_array
from ..disk import is_bulky, page_aligned
from ..hdf5 import reporting_damage
from ..streams import ReadInto, ReadOnlyFile
from .levels import shrink, view_of_level
from .tiles import pieces, tile_checksums, tile_grid, tile_offsets, tile_shape

_ALL = slice(None)
_VIEW_ROWS_AT_ONCE = 64


class Layer:
    """Slice it like a (y, x) or (y, x, plane) array. Only the tiles that are sliced are read.

    Each tile is compared with its checksum when it is first read. `labels` name the planes along `axis`.
    """

    def __init__(self, file: ReadOnlyFile, name: str, axis: str | None, title: str, units: str) -> None:
        self.name, self.axis, self.title, self.units, self.path = name, axis, title, units, file.path
        self._file, self._dataset = file, file[name]
        self.shape: tuple[int, ...] = self._dataset.shape
        self.ndim, self.dtype = len(self.shape), np.dtype(self._dataset.dtype)
        self.labels: list[Any] = load_array(file[axis]).tolist() if axis else [name]
        if self.ndim != (3 if axis else 2) or math.prod(self.shape[2:]) != len(self.labels):
            raise ValueError(f"/{name} does not match its axes")
        rows, columns, *_ = self._dataset.attrs.get("tiled", self._dataset.chunks or tile_shape(self.shape))
        self.tile = int(rows), int(columns)
        self._checksums = file[f"checksums/{name}"][()] if "tiled" in self._dataset.attrs else None
        self._unchecked = np.full(tile_grid(self.shape, self.tile), self._checksums is not None)
        self._bypasses_cache = False

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[...], dtype)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        # HDF5 would gather each spectrum from the tiles a value at a time, a hundred times more slowly.
        parts = list(key) if isinstance(key, tuple) else [key]
        gap = next((index for index, part in enumerate(parts) if part is Ellipsis), len(parts))
        parts[gap : gap + 1] = [_ALL] * (self.ndim - len(parts) + (gap < len(parts)))
        if len(parts) > self.ndim:
            raise IndexError(f"The layer '{self.name}' has {self.ndim} axes.")
        spans, within = zip(*map(_split, parts, self.shape), strict=True)
        planes = self.planes(*spans)
        return np.asarray((np.moveaxis(planes, 0, -1) if self.axis else planes[0])[within])

    @cached_property
    def wavelengths_nm(self) -> Floats:
        """Of each plane: NaN where it has none, or none is known."""
        name = {"wavelength_nm": "wavelength_nm", "band": "band_wavelength_nm"}.get(self.axis or "")
        is_known = name is not None and name in self._file
        wavelengths_nm = np.asarray(self._file[name][()]) if is_known else np.full(len(self.labels), np.nan)
        wavelengths_nm.flags.writeable = False
        return wavelengths_nm

    def planes(self, rows: slice = _ALL, columns: slice = _ALL, bands: slice = _ALL) -> NDArray[Any]:
        """A window as (plane, y, x)."""
        planes = np.empty((len(self.labels[bands]), *map(len, self._ranges(rows, columns))), self.dtype)
        for place, tile in self.tiles(rows, columns, bands):
            planes[:, *place] = tile
        return planes

    def project(self, rows: slice, weights: Floats, columns: slice = _ALL, bands: slice = _ALL) -> Floats:
        """A window times (plane, channel) weights, as (channel, y, x)."""
        matrix = weights.T.astype(np.float32)
        channels = np.empty((len(matrix), *map(len, self._ranges(rows, columns))), np.float32)
        for (y, x), planes in self.tiles(rows, columns, bands):
            # Row by row, the operands are small enough for the library to multiply without copying them.
            np.matmul(matrix, planes.transpose(1, 0, 2), out=channels[:, y, x].transpose(1, 0, 2))
        return channels

    def reduced(
        self, rows: slice, columns: slice, step: int, bands: slice = _ALL, weights: Floats | None = None
    ) -> NDArray[Any]:
        """A window for display, as (plane, y, x), with `step` pixels each way made into one.

        Time and memory follow the size of what is returned. With `weights`, it is projected as by `project`.
        A power of two, on a window that starts at a multiple of it, gives exact means; else they are near.
        """
        if step == 1 and weights is None:
            return self.planes(rows, columns, bands)
        if step == 1 and weights is not None:
            return self.project(rows, weights, columns, bands)
        y, x = self._ranges(rows, columns)
        factor = max((each for each in self._levels if each <= step), default=1)

        def strip(top: int) -> NDArray[Any]:
            part = range(top, min(top + step * _VIEW_ROWS_AT_ONCE, y.stop))
            if factor == 1:
                return shrink(self.reduced(slice(part.start, part.stop), columns, 1, bands, weights), step)
            with reporting_damage(self.path):
                return view_of_level(self._levels[factor], factor, part, x, step, bands, weights)

        return np.concatenate(map_blocks(strip, y[:: step * _VIEW_ROWS_AT_ONCE]), axis=1)

    def tiles(
        self, rows: slice, columns: slice = _ALL, bands: slice = _ALL
    ) -> Iterator[tuple[tuple[slice, slice], NDArray[Any]]]:
        """A window in pieces, at the disk's own speed and from any thread.

        Yields each piece's place within the window, and its planes, which the next piece overwrites.
        """
        y, x = self._ranges(rows, columns)
        buffer = page_aligned((len(self.labels[bands]), *self.tile), self.dtype)
        with reporting_damage(self.path), self._file.reader(self._bypasses_cache) as read:
            for row, y_in_tile, y_in_window in pieces(y, self.tile[0]):
                for column, x_in_tile, x_in_window in pieces(x, self.tile[1]):
                    if self._unchecked[row, column, bands].any():
                        self._read(read, row, column, bands, slice(0, self.tile[0]), buffer)
                        self._check(row, column, bands, buffer)
                    else:
                        self._read(read, row, column, bands, slice(y_in_tile.start, y_in_tile.stop), buffer)
                    yield (y_in_window, x_in_window), buffer[:, y_in_tile, x_in_tile]

    def for_one_pass(self) -> "Layer":
        """The same layer, to be read through once: if it is large, from the disk and not the system's cache."""
        layer = copy(self)
        layer._bypasses_cache = len(self.labels) > 1 and is_bulky(self.shape, self.dtype)
        return layer

    def verify(self, progress: Progress = no_progress) -> None:
        """Read every tile, and every level. Raises `StorageError` at the first that is damaged."""

        uncached = self.for_one_pass()

        def read_strip(row: int) -> None:
            for _ in uncached.tiles(slice(row * self.tile[0], (row + 1) * self.tile[0])):
                pass
            for factor, level in self._levels.items():
                if "tiled" in level.attrs:
                    stored = self._file[f"checksums/levels/{factor}/{self.name}"][row]
                    if tile_checksums(level[row]) != stored.tolist():
                        raise ValueError(f"a reduced copy of /{self.name} no longer matches its checksum")

        with reporting_damage(self.path):
            list(stream_blocks(read_strip, range(len(self._unchecked)), progress))

    def _ranges(self, rows: slice, columns: slice) -> tuple[range, range]:
        return range(self.shape[0])[rows], range(self.shape[1])[columns]

    def _read(
        self, read: ReadInto, row: int, column: int, bands: slice, rows: slice, buffer: NDArray[Any]
    ) -> None:
        """Fill some `rows` of `buffer` with those of one tile."""
        if self._offsets is None:
            top, left = row * self.tile[0], column * self.tile[1]
            window = (slice(top + rows.start, top + rows.stop), slice(left, left + self.tile[1]), bands)
            planes = np.moveaxis(np.atleast_3d(self._dataset[window[: self.ndim]]), -1, 0)
            buffer[:, rows][:, : planes.shape[1], : planes.shape[2]] = planes
            return
        offsets = self._offsets[row, column, bands] + rows.start * buffer.strides[1]
        wanted = buffer[:, rows]
        if len(offsets) and wanted.flags.c_contiguous and (np.diff(offsets) == buffer.strides[0]).all():
            read(int(offsets[0]), wanted)
            return
        for offset, plane in zip(offsets.tolist(), wanted, strict=True):
            read(offset, plane)

    def _check(self, row: int, column: int, bands: slice, tile: NDArray[Any]) -> None:
        assert self._checksums is not None
        top, left = row * self.tile[0], column * self.tile[1]
        inside = tile[:, : self.shape[0] - top, : self.shape[1] - left]
        if tile_checksums(inside) != self._checksums[row, column, bands].tolist():
            raise ValueError(f"/{self.name} no longer matches its checksum from x = {left}, y = {top}")
        self._unchecked[row, column, bands] = False

    @cached_property
    def _offsets(self) -> NDArray[np.int64] | None:
        return tile_offsets(self._dataset, self.tile)

    @cached_property
    def _levels(self) -> dict[int, h5py.Dataset]:
        if self.name == "reflectance" and (overview := self._file.get("extras/overview")) is not None:
            return {max(self.shape[:2]) // max(overview.shape[1:]): overview}
        return {int(factor): group[self.name] for factor, group in self._file.get("levels", {}).items()}


def _split(part: Any, size: int) -> tuple[slice, Any]:
    """One axis of an index, as the rising slice to read and the index into what is read."""
    wanted = np.arange(size)[part]
    if not isinstance(part, slice):
        first = int(wanted.min()) if wanted.size else 0
        return slice(first, int(wanted.max(initial=0)) + 1), wanted - first
    step = abs(part.step or 1)
    span = slice(int(wanted.min()), int(wanted.max()) + 1, step) if wanted.size else slice(0, 0)
    return span, slice(None, None, (part.step or 1) // step)
