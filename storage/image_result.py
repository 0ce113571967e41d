"""Reading the result of an image scan: a spectrum for every pixel."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

import h5py
import numpy as np
from numpy.typing import NDArray

from ..spectra import Floats
from .files import FilePath, read_details, reporting_damage
from .model import Arrays, load_arrays
from .tiles import tile_offsets, tile_shape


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

    def tiles(self, rows: slice, bands: slice = slice(None)) -> Iterator[tuple[tuple[slice, slice], Floats]]:
        """Whole rows of the cube at the disk's own speed, from any thread.

        Yields each tile's place within those rows, and its planes, which the next tile overwrites.
        """
        start, stop, _ = rows.indices(self.shape[0])
        if self._offsets is None:
            yield np.s_[:, :], self.planes(rows)[bands]
            return
        tile_rows, tile_columns, _ = self.reflectance.chunks
        with reporting_damage(self.path), self.path.open("rb", buffering=0) as file:
            for top in range(start - start % tile_rows, stop, tile_rows):
                first, last = max(top, start), min(top + tile_rows, stop)
                offsets = self._offsets[top // tile_rows, :, bands] + 4 * tile_columns * (first - top)
                planes = np.empty((offsets.shape[1], last - first, tile_columns), "<f4")
                for left, places in zip(range(0, self.shape[1], tile_columns), offsets.tolist(), strict=True):
                    for place, plane in zip(places, planes, strict=True):
                        file.seek(place)
                        if file.readinto(plane.data) != plane.nbytes:
                            raise OSError("it ends too soon")
                    right = min(left + tile_columns, self.shape[1])
                    yield np.s_[first - start : last - start, left:right], planes[..., : right - left]

    @cached_property
    def _offsets(self) -> NDArray[np.int64] | None:
        """None if another program has repacked the file, so that only HDF5 can read it."""
        cube = self.reflectance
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
