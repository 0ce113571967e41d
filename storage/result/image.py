"""Reading the result of an image scan: a spectrum for every pixel."""

from pathlib import Path
from typing import Self

import h5py
import numpy as np
from numpy.typing import NDArray

from ...base import FilePath
from ...spectra import Floats
from ..arrays import Arrays, load_arrays
from ..hdf5 import read_details
from .cube import Cube
from .tiles import tile_shape


class ImageResult:
    """Reads lazily: slice `reflectance`, `mask` and `uncertainty` like arrays.

    `uncertainty` is the expected RMSE of each pixel's spectrum. `extras` holds the preview, thumbnails of
    the bands, and the calibration's patches.
    """

    def __init__(self, path: FilePath, file: h5py.File) -> None:
        self.path = Path(path)
        self._file = file
        self.details = read_details(file)
        self.simulated: bool = self.details["simulated"]
        self.wavelengths_nm: Floats = file["wavelength_nm"][()]
        self.reflectance = Cube(file["reflectance"], self.path)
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
