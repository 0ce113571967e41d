"""One frame of an image file, and what the file says about it."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...spectra.formats import parse_number

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_WAVELENGTH = re.compile(rf"{_NUMBER}[ _]?(?:(nm|nanomet)|[µμu]m(?![a-z])|micromet|micron)", re.IGNORECASE)


class ImagePage(NamedTuple):
    """What is known of a frame before its pixels are read.

    `band` counts the file's bands; pages that share one are repeats. `orientation` is TIFF's, from 1 to 8.
    `rescaling` is the factor and the offset that the file gives for its stored numbers, and that reading applies.
    """

    band: int = 0
    name: str = ""
    wavelength_nm: float | None = None
    exposure_s: float | None = None
    orientation: int = 1
    rescaling: tuple[float, float] = (1.0, 0.0)
    is_bad: bool = False


class ImageFile(NamedTuple):
    """A frame, upright. What its file does not say is None.

    `counts` is (y, x), with NaN where a pixel is missing. With a `colour_pattern`, such as ("RG", "GB"), it is
    a colour sensor's mosaic. `bit_depth` is given only where the file shows it: 16-bit words may hold fewer.
    `gain` is ISO / 100. `saturation` is the lowest value that cannot be trusted.
    """

    counts: NDArray[Any]
    exposure_s: float | None = None
    bit_depth: int | None = None
    gain: float | None = None
    f_number: float | None = None
    black_level: float | None = None
    saturation: float | None = None
    colour_pattern: tuple[str, ...] | None = None

    def binned(self) -> "ImageFile":
        """A mosaic as one band: each cell becomes its mean, and is clipped if any of its sites is."""
        if self.colour_pattern is None:
            return self
        cell = len(self.colour_pattern)
        sites = [self.counts[y::cell, x::cell] for y in range(cell) for x in range(cell)]
        total = np.full(sites[0].shape, len(sites) // 2, np.uint32)
        top = sites[0].copy()
        for site in sites:
            total += site
            np.maximum(top, site, out=top)
        means = (total // len(sites)).astype(self.counts.dtype)
        return self._replace(
            counts=np.where(top >= (self.saturation or np.inf), top, means), colour_pattern=None
        )


def upright(counts: NDArray[Any], orientation: int) -> NDArray[Any]:
    """The frame as a viewer shows it, given TIFF's Orientation tag."""
    if orientation >= 5:
        counts = counts.swapaxes(0, 1)
    return counts[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def wavelength_in(name: str) -> float | None:
    """The wavelength in a band's name, such as `450`, `LED_450nm` or `Band 1 (0.45 Micrometers)`."""
    stated = [
        round((parse_number(number) or 0) * (1 if is_nm else 1000), 6)
        for number, is_nm in _WAVELENGTH.findall(name[:200])
    ]
    number = stated[0] if len(stated) == 1 else parse_number(name)
    return number if number and 100 <= number <= 30_000 else None
