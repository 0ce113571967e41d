"""Writing the layers of a picture's result, tile by tile and from any thread."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, new_file, require_new, require_space
from ...base.threads import slices
from ..arrays import Arrays, store_arrays
from ..checksums import seal
from ..disk import PAGE_BYTES, BackgroundWriter, is_bulky
from ..hdf5 import Details, as_json, create_hdf5, reserve_dataset, store_details
from ..records import Parent
from .axes import label_layers
from .levels import level_factors, shrink
from .schema import MASK, LayerSpec
from .tiles import tile_checksums, tile_offsets, tile_shape

# From HDF5 1.10, tiles that are allocated together need no index, so opening a large result reads none.
# A large layer starts on a page, so that its tiles can bypass the system's cache.
_FILE_OPTIONS: dict[str, Any] = {
    "libver": ("v110", "v110"),
    "alignment_threshold": 1 << 20,
    "alignment_interval": PAGE_BYTES,
}


class LayerWriter:
    """Takes tiles from any thread. Set `details` and `extras` before the `with` block ends."""

    def __init__(
        self, file: h5py.File, disk: BackgroundWriter, shape: tuple[int, int], layers: Sequence[LayerSpec]
    ) -> None:
        self.shape, self.tile = shape, tile_shape(shape)
        self.details: Details = {}
        self.extras: Arrays = {}
        self._layers = {layer.name: _StoredLayer(file, disk, layer, shape) for layer in layers}

    def strips(self) -> list[slice]:
        """The rows of each row of tiles."""
        return slices(self.shape[0], self.tile[0])

    def write(self, top: int, left: int, **blocks: NDArray[Any]) -> None:
        """Some layers' values, by name, as (y, x) or (plane, y, x), for a tile, a strip or any whole tiles.

        A block may stop at the picture's edge or overhang it.
        """
        for name, block in blocks.items():
            planes = block.reshape(-1, *block.shape[-2:])[:, : self.shape[0] - top, : self.shape[1] - left]
            for rows, columns in product(*map(slices, planes.shape[1:], self.tile)):
                self._layers[name].write(top + rows.start, left + columns.start, planes[:, rows, columns])

    def checksums(self) -> Arrays:
        """Of every tile, by the name of its dataset."""
        for name, layer in self._layers.items():
            if not layer.written.all():
                raise RuntimeError(f"Some tiles of the layer '{name}' were never written.")
        return {name: sums for layer in self._layers.values() for name, sums in layer.checksums.items()}


class _StoredLayer:
    """The room for one layer and its reduced copies, which is filled by plain writes and not through HDF5."""

    def __init__(
        self, file: h5py.File, disk: BackgroundWriter, spec: LayerSpec, shape: tuple[int, int]
    ) -> None:
        self._disk, self._name, self._shape = disk, spec.name, shape
        self._tile = tile = tile_shape(shape)
        self._dtype = np.dtype(spec.dtype)
        full_shape = (*shape, spec.planes) if spec.axis else shape
        # The tiles of a single plane are too small to be worth a trip to the disk each.
        self._bypass_cache = spec.planes > 1 and is_bulky(full_shape, spec.dtype)
        dataset = reserve_dataset(file, spec.name, full_shape, spec.dtype, (*tile, 1)[: len(full_shape)])
        dataset.attrs["tiled"] = tile
        offsets = tile_offsets(dataset, tile)
        assert offsets is not None
        self._offsets, grid = offsets, offsets.shape
        self.written = np.zeros(grid[:2], bool)
        self.checksums: Arrays = {spec.name: np.zeros(grid, "<u8")}

        # Half precision holds any reflectance to three figures, but not the large numbers of some maps.
        self._level_dtype = "<f2" if spec.name == "reflectance" else spec.dtype
        self._level_offsets: dict[int, int] = {}
        for factor in level_factors(shape):
            name, small = f"levels/{factor}/{spec.name}", (tile[0] // factor, tile[1] // factor)
            level = reserve_dataset(file, name, (*grid, *small), self._level_dtype)
            level.attrs["tiled"] = small
            self._level_offsets[factor] = level.id.get_offset()
            self.checksums[name] = np.zeros(grid[:2], "<u8")

    def write(self, top: int, left: int, planes: NDArray[Any]) -> None:
        (rows, columns), (height, width) = self._tile, self._shape
        place = top // rows, left // columns
        inside = (self._offsets.shape[2], min(rows, height - top), min(columns, width - left))
        if top % rows or left % columns or planes.shape != inside:
            raise ValueError(f"A block of the layer '{self._name}' does not cover whole {self._tile} tiles.")
        planes = np.ascontiguousarray(planes, self._dtype)
        self.checksums[self._name][place] = tile_checksums(planes)
        if inside[1:] != self._tile:
            planes = np.pad(planes, [(0, 0), (0, rows - inside[1]), (0, columns - inside[2])], "edge")
        self._disk.write(int(self._offsets[place][0]), planes, bypass_cache=self._bypass_cache)
        self._write_levels(place, planes)
        self.written[place] = True

    def _write_levels(self, place: tuple[int, int], planes: NDArray[Any]) -> None:
        index = place[0] * self._offsets.shape[1] + place[1]
        previous = 1
        for factor, offset in self._level_offsets.items():
            planes = shrink(planes, factor // previous)
            previous = factor
            with np.errstate(over="ignore"):
                stored = planes.astype(self._level_dtype)
            self.checksums[f"levels/{factor}/{self._name}"][place] = tile_checksums(stored[None])[0]
            self._disk.write(offset + index * stored.nbytes, stored)


@contextmanager
def create_layers(
    path: FilePath,
    shape: tuple[int, int],
    layers: Sequence[LayerSpec],
    *,
    parents: Sequence[Parent] = (),
    simulated: bool,
) -> Iterator[LayerWriter]:
    """A new result with `layers`, the first of them its main one, and a `mask`. Every tile must be written."""
    layers = [*layers, MASK]
    pixel_bytes = sum(layer.planes * np.dtype(layer.dtype).itemsize for layer in layers)
    with_levels = 1 + sum(factor**-2 for factor in level_factors(shape))
    require_space(require_new(path), int(math.prod(shape) * pixel_bytes * with_levels))
    common = {"instrument": "camera", "simulated": simulated}
    with new_file(path) as partial, create_hdf5(partial, "result", common, **_FILE_OPTIONS) as file:
        with BackgroundWriter(partial) as disk:
            writer = LayerWriter(file, disk, shape, layers)
            label_layers(file, shape, layers)
            file.attrs["parents"] = json.dumps([parent.model_dump() for parent in parents])
            yield writer
        store_details(file, as_json(writer.details) | common)
        store_arrays(file.create_group("extras"), writer.extras)
        store_arrays(file.create_group("checksums"), writer.checksums())
        seal(file)
