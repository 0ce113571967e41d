"""ENVI image cubes."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...base.units import SECONDS_PER_UNIT
from ...spectra.formats import EnviFile, parse_number
from ...spectra.grid import MAX_WAVELENGTHS
from .frame import ImageFile, ImagePage, wavelength_in
from .stack import SIMULATED_MARK, ImageStack

_GROUP_BYTES = 128_000_000
_EXPOSURE_KEYS = ("tint", "shutter", "integration time", "exposure time", "exposure")
"""Specim's, Resonon's and others'. They are in milliseconds, unless a unit follows."""


class Cube(ImageStack):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._envi = envi = EnviFile(path)
        count, self.line_count, width = envi.shape
        self._check_size(self.line_count * width)
        if count > MAX_WAVELENGTHS:
            raise InputError(
                f"{path} claims {count:,} bands; the limit is {MAX_WAVELENGTHS:,}. Check its header."
            )
        names = envi.items("band names", count) or [""] * count
        stated_nm = envi.wavelengths_nm(count)
        wavelengths_nm = list(map(wavelength_in, names)) if stated_nm is None else stated_nm.tolist()
        good = envi.numbers("bbl", count) or [1.0] * count
        exposure_s, gain_db = self._exposure_s(), parse_number(envi.text("gain"))
        # Resonon gives the gain in decibels, beside `shutter`. Others' gains have no stated unit.
        self._gain = 10 ** (gain_db / 20) if gain_db is not None and envi.text("shutter") else None
        kind = "data reflectance" if envi.text("data reflectance gain values") else "data"
        factors = envi.numbers(f"{kind} gain values", count) or [1.0] * count
        offsets = envi.numbers(f"{kind} offset values", count) or [0.0] * count
        self.pages = [
            ImagePage(
                band,
                names[band],
                wavelengths_nm[band],
                exposure_s,
                rescaling=(factors[band], offsets[band]),
                is_bad=not good[band] or factors[band] <= 0,
            )
            for band in range(count)
        ]
        self.notes += envi.notes
        self.stored_dtype = envi.dtype.newbyteorder("=")
        self._ignored = parse_number(envi.text("data ignore value"))
        self._bit_depth = int(parse_number(envi.text("bit depth")) or 0) or None
        self.has_floats = self._ignored is not None or set(factors) != {1} or any(offsets)
        self.full_reflectance = 1.0 if kind != "data" else parse_number(envi.text("reflectance scale factor"))
        said = [envi.path.stem, *map(envi.text, ("description", "z plot titles", "data units"))]
        self.is_reflectance = bool(self.full_reflectance or re.search(r"(?i)reflectance", " ".join(said)))
        self.is_simulated = SIMULATED_MARK in envi.text("description")
        self._group: tuple[int, NDArray[Any]] | None = None

    def close(self) -> None:
        self._group = None

    def colour(self, index: int = 0) -> None:
        return None

    def _exposure_s(self) -> float | None:
        for key in _EXPOSURE_KEYS:
            if match := re.fullmatch(r"([\d.,]+) ?(|[muµ]?s)", self._envi.text(key)):
                return (
                    float(f"{(parse_number(match[1]) or 0) * SECONDS_PER_UNIT[match[2] or 'ms']:.9g}") or None
                )
        return None

    def _read(self, index: int) -> ImageFile:
        stored = self._band(index)
        factor, offset = self.pages[index].rescaling
        if not self.has_floats:
            return ImageFile(stored.copy(), bit_depth=self._bit_depth, gain=self._gain)
        counts = stored.astype(np.float32)
        counts[counts == np.float32(math.nan if self._ignored is None else self._ignored)] = np.nan
        bit_depth = self._bit_depth or (8 if stored.dtype == np.uint8 else None)
        return ImageFile(counts * factor + offset, bit_depth=bit_depth, gain=self._gain)

    def _band(self, index: int) -> NDArray[Any]:
        """Interleaved bands are gathered several at a time, so that the file is not read once for each."""
        count, height, width = self._envi.shape
        line_bytes = width * self._envi.dtype.itemsize
        size = max(_GROUP_BYTES // (height * line_bytes), 1)
        first = index - index % size
        if self._group is None or self._group[0] != first:
            self._group = None
            group = np.empty((min(size, count - first), height, width), self.stored_dtype)
            step = max(_GROUP_BYTES // (8 * count * line_bytes), 1)
            for top in range(0, height, step):
                group[:, top : top + step] = self._envi.read(
                    slice(first, first + size), slice(top, top + step)
                )
            self._group = first, group
        band: NDArray[Any] = self._group[1][index - first]
        return band
