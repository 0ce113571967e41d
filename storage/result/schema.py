"""What the layers of a picture's result are, before any value is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats


@dataclass(frozen=True, eq=False)
class LayerSpec:
    """A layer with one value a pixel, or with one for each of `labels` along a third `axis`.

    `title` and `units` are for legends. Layers of uint8 are flags: reduced views combine them by bitwise or.
    """

    name: str
    axis: str | None = None
    labels: Sequence[Any] | NDArray[Any] = ()
    title: str = ""
    units: str = ""
    dtype: str = "<f4"
    band_wavelengths_nm: Floats | None = None

    @classmethod
    def reflectance(cls, wavelengths_nm: Floats) -> Self:
        return cls("reflectance", "wavelength_nm", wavelengths_nm, "Reflectance")

    @classmethod
    def uncertainty(cls) -> Self:
        return cls("uncertainty", title="Expected RMSE")

    @classmethod
    def bands(cls, names: Sequence[str], wavelengths_nm: Sequence[float | None]) -> Self:
        centres_nm = np.array(wavelengths_nm, float)
        return cls("bands", "band", names, "Measured bands", band_wavelengths_nm=centres_nm)

    @property
    def planes(self) -> int:
        return len(self.labels) if self.axis else 1


MASK = LayerSpec("mask", title="Mask", dtype="u1")
