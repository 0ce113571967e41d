"""Writing the layers of a picture's result, tile by tile and from any thread."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, new_file, require_new, require_space
from ...base.files import start_writeback
from ..arrays import Arrays, store_arrays
from ..checksums import seal
from ..hdf5 import Details, as_json, create_hdf5, store_details
from ..records import Parent
from .axes import label_layers
from .levels import level_factors, shrink
from .schema import MASK, LayerSpec
from .tiles import tile_checksums, tile_grid, tile_offsets, tile_shape

# From HDF5 1.10, tiles that are allocated together need no index, so opening a large result reads none.
_LIBVER = ("v110", "v110")


class LayerWriter:
    """Takes tiles from any thread. Set `details` and `extras` before the `with` block ends."""

    def __init__(
        self, file: h5py.File, path: Path, shape: tuple[int, int], layers: Sequence[LayerSpec]
    ) -> None:
        self.shape, self.tile = shape, tile_shape(shape)
        self.details: Details = {}
        self.extras: Arrays = {}
        self._path = path
        self._layers = {layer.name: _StoredLayer(file, layer, shape, self.tile) for layer in layers}

    def strips(self) -> list[slice]:
        """The rows of each row of tiles."""
        height, step = self.shape[0], self.tile[0]
        return [slice(top, min(top + step, height)) for top in range(0, height, step)]

    def write(self, top: int, left: int, **blocks: NDArray[Any]) -> None:
        """Some layers' values, by name, as (y, x) or (plane, y, x), for a tile, a strip or any whole tiles.

        A block may stop at the picture's edge or overhang it.
        """
        rows, columns = self.tile
        with self._path.open("r+b") as file:
            for name, block in blocks.items():
                planes = block.reshape(-1, *block.shape[-2:])[
                    :, : self.shape[0] - top, : self.shape[1] - left
                ]
                for y in range(0, planes.shape[1], rows):
                    for x in range(0, planes.shape[2], columns):
                        self._layers[name].write(
                            file, top + y, left + x, planes[:, y : y + rows, x : x + columns]
                        )

    def checksums(self) -> Arrays:
        """Of every tile, by the name of its dataset."""
        for name, layer in self._layers.items():
            if not layer.written.all():
                raise RuntimeError(f"Some tiles of the layer '{name}' were never written.")
        return {name: sums for layer in self._layers.values() for name, sums in layer.checksums.items()}


class _StoredLayer:
    """The room for one layer and its levels, which is filled by plain writes, past HDF5."""

    def __init__(
        self, file: h5py.File, spec: LayerSpec, shape: tuple[int, int], tile: tuple[int, int]
    ) -> None:
        self._name, self._shape, self._tile, self._dtype = spec.name, shape, tile, np.dtype(spec.dtype)
        full_shape = (*shape, spec.planes) if spec.axis else shape
        grid = tile_grid(full_shape, tile)
        dataset = _reserve(file, spec.name, full_shape, spec.dtype, tile, (*tile, 1)[: len(full_shape)])
        offsets = tile_offsets(dataset, tile)
        assert offsets is not None
        self._offsets = offsets[..., 0]
        self.written = np.zeros(grid[:2], bool)
        self.checksums: Arrays = {spec.name: np.zeros(grid, "<u8")}
        # Half precision holds any reflectance to three figures, but not the large numbers of some maps.
        self._level_dtype = "<f2" if spec.name == "reflectance" else spec.dtype
        self._levels: dict[int, tuple[str, int]] = {}
        for factor in level_factors(shape):
            name, small = f"levels/{factor}/{spec.name}", (tile[0] // factor, tile[1] // factor)
            self._levels[factor] = (
                name,
                _reserve(file, name, (*grid, *small), self._level_dtype, small).id.get_offset(),
            )
            self.checksums[name] = np.zeros(grid[:2], "<u8")

    def write(self, file: IO[bytes], top: int, left: int, planes: NDArray[Any]) -> None:
        (rows, columns), (height, width) = self._tile, self._shape
        place = top // rows, left // columns
        inside = (self.checksums[self._name].shape[2], min(rows, height - top), min(columns, width - left))
        if top % rows or left % columns or planes.shape != inside:
            raise ValueError(f"A block of the layer '{self._name}' does not cover whole {self._tile} tiles.")
        planes = np.ascontiguousarray(planes, self._dtype)
        self.checksums[self._name][place] = tile_checksums(planes)
        if inside[1:] != self._tile:
            planes = np.pad(planes, [(0, 0), (0, rows - inside[1]), (0, columns - inside[2])], "edge")
        file.seek(self._offsets[place])
        file.write(planes.data)
        start_writeback(file, int(self._offsets[place]), planes.nbytes)
        previous = 1
        for factor, (name, offset) in self._levels.items():
            planes, previous = shrink(planes, factor // previous), factor
            with np.errstate(over="ignore"):
                stored = np.ascontiguousarray(planes, self._level_dtype)
            self.checksums[name][place] = tile_checksums(stored[None])[0]
            file.seek(offset + stored.nbytes * (place[0] * self.written.shape[1] + place[1]))
            file.write(stored.data)
        self.written[place] = True


def _reserve(
    file: h5py.File,
    name: str,
    shape: tuple[int, ...],
    dtype: str,
    tile: tuple[int, int],
    chunks: tuple[int, ...] | None = None,
) -> h5py.Dataset:
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    dataset = file.create_dataset(name, shape, dtype, chunks=chunks, dcpl=properties, fill_time="never")
    dataset.attrs["tiled"] = tile
    return dataset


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
    with new_file(path) as partial, create_hdf5(partial, "result", common, libver=_LIBVER) as file:
        writer = LayerWriter(file, partial, shape, layers)
        label_layers(file, shape, layers)
        file.attrs["parents"] = json.dumps([parent.model_dump() for parent in parents])
        yield writer
        store_details(file, as_json(writer.details) | common)
        store_arrays(file.create_group("extras"), writer.extras)
        store_arrays(file.create_group("checksums"), writer.checksums())
        seal(file)
