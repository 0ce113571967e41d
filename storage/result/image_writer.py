"""Writing the result of an image scan, tile by tile and from any thread."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, new_file, require_new, require_space
from ...spectra import Floats
from ..arrays import Arrays, store_arrays
from ..hdf5 import create_hdf5
from .axes import label_axes
from .tiles import tile_offsets, tile_shape


class ImageResultWriter:
    """Takes tiles from any thread. Set `details` and `extras` before the `with` block ends."""

    def __init__(self, path: Path, shape: tuple[int, int], wavelengths_nm: Floats, simulated: bool) -> None:
        self.tile = tile_shape(shape)
        self.details: dict[str, Any] = {}
        self.extras: Arrays = {}
        self._path = path
        self._offsets: dict[str, NDArray[np.int64]] = {}
        with create_hdf5(path, "result", {"simulated": simulated}) as file:
            self._reserve(file, "reflectance", (*shape, len(wavelengths_nm)), "<f4")
            self._reserve(file, "uncertainty", shape, "<f4")
            self._reserve(file, "mask", shape, "u1")
            label_axes(
                file, {"y": np.arange(shape[0]), "x": np.arange(shape[1]), "wavelength_nm": wavelengths_nm}
            )

    def _reserve(self, file: h5py.File, name: str, shape: tuple[int, ...], dtype: str) -> None:
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        chunks = (*self.tile, 1)[: len(shape)]
        dataset = file.create_dataset(name, shape, dtype, chunks=chunks, dcpl=properties, fill_time="never")
        self._offsets[name] = tile_offsets(dataset)

    @contextmanager
    def overview(self, shape: tuple[int, ...]) -> Iterator[Callable[[slice, Floats], None]]:
        """A reduced cube of `shape` (wavelength, y, x), to be given some rows' (y, x, wavelength) at a time."""
        with h5py.File(self._path, "r+") as file:
            planes = file.create_dataset("extras/overview", shape, "<f2")

            def store(rows: slice, spectra: Floats) -> None:
                planes[:, rows] = np.moveaxis(spectra, -1, 0).astype("<f2", order="C")

            yield store

    def write_tile(
        self, top: int, left: int, planes: Floats, uncertainty: Floats, mask: NDArray[np.uint8]
    ) -> None:
        """Whole float32 tiles, contiguous in memory; what overhangs the image's edge is never read."""
        with self._path.open("r+b") as file:
            for name, layers in (("reflectance", planes), ("uncertainty", [uncertainty]), ("mask", [mask])):
                offsets = self._offsets[name][top // self.tile[0], left // self.tile[1]]
                for offset, layer in zip(offsets.ravel().tolist(), layers, strict=True):
                    file.seek(offset)
                    file.write(layer.data)


@contextmanager
def create_image_result(
    path: FilePath, shape: tuple[int, int], wavelengths_nm: Floats, *, simulated: bool
) -> Iterator[ImageResultWriter]:
    require_space(require_new(path), math.prod(shape) * (4 * len(wavelengths_nm) + 5))
    with new_file(path) as partial:
        writer = ImageResultWriter(partial, shape, wavelengths_nm, simulated)
        yield writer
        with h5py.File(partial, "r+") as file:
            details = writer.details | {"instrument": "camera", "simulated": simulated}
            file.attrs["details"] = json.dumps(details, ensure_ascii=False)
            store_arrays(file.require_group("extras"), writer.extras)
