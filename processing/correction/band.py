"""Dark, exposure, flat and white correction: from one band's counts to responses."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...storage import Mask, Reading
from .frames import coarse_cell_px, summarise
from .lighting import BandReferences

_AROUND = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx])


class CorrectedBand:
    """One band of one subject. `read` is safe from any thread."""

    def __init__(self, references: BandReferences, frames: Sequence[Reading]) -> None:
        self._scan, self._frames = references.scan, frames
        self.name, self.exposure_s = references.band.name, frames[0].exposure_s
        self.dark = references.dark(frames[0])
        self.lighting = references.lighting(frames[0].round)
        summary = summarise(self._scan, frames)
        self.coarse_counts = summary.above(self.dark)
        self.per_count = 1 / (summary.exposure_s * self.lighting.lamp_at(summary.time_s))
        """Turns counts into counts a second, at the brightness that the lamp had for the white."""
        typical = float(np.median(self.lighting.per_rate[::4, ::4]))
        self.noise: float = self.dark.noise * self.per_count * typical / len(frames) ** 0.5
        """The read noise of one pixel, as a response."""
        self._cell = coarse_cell_px(self._scan.header.shape)
        self._has_masked_lighting = bool(self.lighting.mask.any())

    def read(self, rows: slice, columns: slice) -> tuple[Floats, NDArray[np.uint8]]:
        """A window's responses and its mask. Slices need their start and stop, inside the frame."""
        # One pixel more all round gives a hot pixel on the edge the same neighbours as in any other window.
        sizes = zip((rows, columns), self._scan.header.shape, strict=True)
        wider = [slice(max(part.start - 1, 0), min(part.stop + 1, size)) for part, size in sizes]
        values, mask = self._correct(*wider)
        top, left = wider[0].start, wider[1].start
        inner = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        return values[inner], mask[inner]

    def _correct(self, rows: slice, columns: slice) -> tuple[Floats, NDArray[np.uint8]]:
        raw = [self._scan.read(frame, rows, columns) for frame in self._frames]
        limit = raw[0].dtype.type(self._scan.header.saturation)
        # Judged frame by frame: an average would hide one clipped frame among the others.
        mask = (raw[0] >= limit).view(np.uint8)
        values = raw[0].astype(np.float32)
        for other in raw[1:]:
            mask |= other >= limit
            values += other
        if len(raw) > 1:
            values /= len(raw)
        for frame, weight in self.dark.frames:
            dark = self._scan.read(frame, rows, columns)
            cv2.addWeighted(values, 1, dark, -weight, 0, dst=values, dtype=cv2.CV_32F)
        if raw[0].dtype.kind == "f":
            mask[~np.isfinite(values)] |= np.uint8(Mask.MISSING)
            np.nan_to_num(values, copy=False, posinf=0, neginf=0)
        cv2.multiply(
            values,
            self._enlarge(self.lighting.per_rate, rows, columns, cv2.INTER_LINEAR),
            values,
            self.per_count,
        )
        self._repair(values, mask, rows, columns)
        if self._has_masked_lighting:
            mask |= self._enlarge(self.lighting.mask, rows, columns, cv2.INTER_NEAREST)
        return values, mask

    def _enlarge(self, coarse: NDArray[Any], rows: slice, columns: slice, interpolation: int) -> NDArray[Any]:
        cell = self._cell
        if cell == 1:
            return coarse[rows, columns]
        y, x = (np.arange(part.start // cell - 1, part.stop // cell + 2) for part in (rows, columns))
        blocks = coarse.take(y, 0, mode="clip").take(x, 1, mode="clip")
        large = cv2.resize(blocks, None, fx=cell, fy=cell, interpolation=interpolation)
        top, left = y[0] * cell, x[0] * cell
        return large[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]

    def _repair(self, values: Floats, mask: NDArray[np.uint8], rows: slice, columns: slice) -> None:
        """A hot pixel takes the median of its neighbours, and their saturation too."""
        hot = self.dark.hot[slice(*np.searchsorted(self.dark.hot[:, 0], [rows.start, rows.stop]))]
        hot = hot[(hot[:, 1] >= columns.start) & (hot[:, 1] < columns.stop)] - (rows.start, columns.start)
        if len(hot):
            last = np.array(values.shape) - 1
            y, x = np.clip(last - np.abs(last - np.abs(hot[:, None] + _AROUND)), 0, last).T
            values[tuple(hot.T)] = np.median(values[y, x], axis=0)
            mask[tuple(hot.T)] = np.sort(mask[y, x], axis=0)[len(_AROUND) // 2]
