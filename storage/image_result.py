"""The result of an image scan: a spectrum for every pixel.

The cube is (y, x, wavelength), stored in tiles of one wavelength each. A pixel, a window and one
wavelength's image then each read little more than they return. In memory, blocks are kept the same way
round, as (wavelength, y, x) "planes", which is also the quick order for arithmetic.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

from ..spectra import Floats
from .axes import label_axes
from .files import FilePath, create_hdf5, new_file, read_details, reporting_damage, require_new, require_space
from .model import Arrays, load_arrays, store_arrays

_TILE_COLUMNS = 512
_STRIP_PIXELS = 400_000


def tile_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Tiles that divide the image nearly evenly, in strips that stay small however wide it is."""
    height, width = shape[:2]
    rows = min(max(_STRIP_PIXELS // width, 16), 128)
    return math.ceil(height / math.ceil(height / rows)), math.ceil(width / math.ceil(width / _TILE_COLUMNS))


class ImageResultWriter:
    """Takes tiles from any thread. Set `details` and `extras` before the `with` block ends."""

    def __init__(self, path: Path, shape: tuple[int, int], wavelengths_nm: Floats, simulated: bool) -> None:
        self.tile = tile_shape(shape)
        self.details: dict[str, Any] = {}
        self.extras: Arrays = {}
        self._path = path
        self._offsets: dict[tuple[Any, ...], list[int]] = {}
        with create_hdf5(path, "result", {"simulated": simulated}) as file:
            self._reserve(file, "reflectance", (*shape, len(wavelengths_nm)), "<f4")
            self._reserve(file, "uncertainty", shape, "<f4")
            self._reserve(file, "mask", shape, "u1")
            label_axes(
                file, {"y": np.arange(shape[0]), "x": np.arange(shape[1]), "wavelength_nm": wavelengths_nm}
            )

    def _reserve(self, file: h5py.File, name: str, shape: tuple[int, ...], dtype: str) -> None:
        # With every tile's place fixed now, threads can write without queueing for HDF5's one lock.
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        chunks = (*self.tile, 1)[: len(shape)]
        dataset = file.create_dataset(name, shape, dtype, chunks=chunks, dcpl=properties, fill_time="never")
        dataset.id.chunk_iter(
            lambda chunk: self._offsets.setdefault((name, *chunk.chunk_offset[:2]), []).append(
                chunk.byte_offset
            )
        )

    def write_tile(
        self, top: int, left: int, planes: Floats, uncertainty: Floats, mask: NDArray[np.uint8]
    ) -> None:
        """Whole float32 tiles, contiguous in memory; what overhangs the image's edge is never read."""
        with self._path.open("r+b") as file:
            for name, layers in (("reflectance", planes), ("uncertainty", [uncertainty]), ("mask", [mask])):
                for offset, layer in zip(self._offsets[name, top, left], layers, strict=True):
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
            store_arrays(file.create_group("extras"), writer.extras)


class ImageResult:
    """Reads lazily. `reflectance`, `mask` and `uncertainty` are h5py datasets: slice them like arrays.

    `uncertainty` is the expected RMSE of each pixel's spectrum. `extras` holds the preview, thumbnails of
    the bands, and the calibration's patches.
    """

    def __init__(self, path: FilePath, file: h5py.File) -> None:
        self.path = Path(path)
        self._file = file
        self.details = read_details(file)
        self.simulated: bool = self.details["simulated"]
        self.wavelengths_nm: Floats = file["wavelength_nm"][()]
        self.reflectance: h5py.Dataset = file["reflectance"]
        self.mask: h5py.Dataset = file["mask"]
        self.uncertainty: h5py.Dataset = file["uncertainty"]
        self.shape: tuple[int, int] = self.mask.shape

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    @property
    def preview(self) -> NDArray[np.uint8]:
        """(y, x, 3) sRGB under D65, at most 768 pixels on a side."""
        return np.asarray(self._file["extras/preview"][()])

    @property
    def overview(self) -> h5py.Dataset | None:
        """The preview's spectra as float16 planes, kept only where the cube is too large to skim."""
        return self._file.get("extras/overview")

    @property
    def half_width_90(self) -> Floats:
        """Times a pixel's `uncertainty`, the reach of its 90 % interval at each wavelength."""
        stored = self._file.get("extras/half_width_90")
        return np.full(len(self.wavelengths_nm), np.nan) if stored is None else np.asarray(stored[()])

    @property
    def extras(self) -> Arrays:
        return load_arrays(self._file["extras"])

    def strips(self) -> list[slice]:
        """The row ranges in which the whole image reads fastest, with memory that stays flat."""
        step = tile_shape(self.shape)[0]
        return [slice(top, min(top + step, self.shape[0])) for top in range(0, self.shape[0], step)]

    def planes(self, rows: slice = slice(None), columns: slice = slice(None)) -> Floats:
        """A window as (wavelength, y, x). For large ones, many times quicker than slicing `reflectance`."""
        size = [len(range(*part.indices(n))) for part, n in zip((rows, columns), self.shape, strict=True)]
        planes = np.empty((len(self.wavelengths_nm), *size, 1), np.float32)
        with reporting_damage(self.path):
            for index, plane in enumerate(planes if planes.size else ()):
                self.reflectance.read_direct(plane, (rows, columns, slice(index, index + 1)))
        return planes[..., 0]

    def project(self, rows: slice, weights: Floats) -> Floats:
        """Some rows of the cube times (wavelength, channels) weights, as (y, x, channels)."""
        planes = self.planes(rows)
        channels = planes.reshape(len(planes), -1).T @ weights.astype(np.float32)
        return np.asarray(channels.reshape(*planes.shape[1:], -1))
