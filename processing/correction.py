"""Dark, exposure, flat and white correction: from one band's counts to responses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..spectra import Floats, InputError, resample
from ..storage import Band, Mask, Reading, Role, Scan
from .references import (
    Dark,
    Scale,
    Summary,
    coarse_cell_px,
    find_tile,
    net_signal,
    reference_mask,
    summarise,
    summarise_dark,
    tile_level,
)

MAX_CORRECTED_DRIFT = 0.1
"""Beyond this, the lamp's change or a misplaced tile cannot be told apart, and the result is masked."""

_AROUND = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx])


@dataclass(frozen=True, eq=False)
class Lighting:
    """How one band was lit in one round.

    `per_rate` turns counts a second into responses, and `mask` says where it must not be trusted; both are
    coarse maps. `unevenness` is (max − min) / mean of the flat, and `drift` is closing over opening white − 1.
    """

    scale: Scale
    per_rate: Floats
    mask: NDArray[np.uint8]
    unevenness: float | None = None
    drift: float | None = None
    span_s: tuple[float, float] = (0, 0)

    def lamp_at(self, time_s: float) -> float:
        if self.drift is None or abs(self.drift) > MAX_CORRECTED_DRIFT or self.span_s[0] >= self.span_s[1]:
            return 1.0
        return float(np.interp(time_s, self.span_s, [1, 1 + self.drift]))


class BandReferences:
    """One band's darks and lighting, each worked out once however many objects use it."""

    def __init__(self, scan: Scan, band: Band) -> None:
        self.scan, self.band = scan, band
        self._darks: dict[Any, Dark] = {}
        self._lighting: dict[int, Lighting] = {}

    def frames(self, role: Role, target: str | None = None, round_: int | None = None) -> list[Reading]:
        """The frames to average: the latest take's, without leftovers of one that it cut short."""
        found = [
            each
            for each in self.scan.current(role, target)
            if each.band == self.band.name and round_ in (None, each.round)
        ]
        first = min(found, key=lambda each: each.repeat, default=None)
        return [each for each in found if first and each.row >= first.row]

    def dark(self, frame: Reading) -> Dark:
        key = (frame.round, frame.exposure_s)
        if key not in self._darks:
            self._darks[key] = summarise_dark(self.scan, *key)
        return self._darks[key]

    def lighting(self, round_: int) -> Lighting:
        if round_ not in self._lighting:
            self._lighting[round_] = self._measure_lighting(round_)
        return self._lighting[round_]

    def _lit(self, frames: Sequence[Reading]) -> tuple[Summary, Floats] | None:
        if not frames:
            return None
        summary = summarise(self.scan, same_exposure(frames))
        return summary, net_signal(summary, self.dark(frames[0]), self.scan.header.shape)

    def _measure_lighting(self, round_: int) -> Lighting:
        header = self.scan.header
        flat, white = (self._lit(self.frames(role, round_=round_)) for role in (Role.FLAT, Role.WHITE))
        if flat is None and white and (white[1] > 0.25 * np.percentile(white[1], 99)).mean() > 0.98:
            flat = white  # A white that fills the frame is a flat as well.
        shape = [size // coarse_cell_px(header.shape) for size in header.shape]
        per_rate: Floats = np.full(shape, 1 / header.saturation, np.float32)
        mask = np.zeros(shape, np.uint8)
        unevenness = None
        if flat:
            mask = reference_mask(*flat, header.saturation)
            per_rate = flat[0].exposure_s / np.maximum(flat[1], np.float32(1e-4 * header.saturation))
            areas = cv2.resize(flat[1], (8, 8), interpolation=cv2.INTER_AREA)
            unevenness = float(np.ptp(areas) / max(areas.mean(), 1e-9))
        if white is None:
            return Lighting("flat" if flat else "exposure", per_rate, mask, unevenness)

        def level(lit: tuple[Summary, Floats]) -> float:
            relative = lit[1] * per_rate * (mask != Mask.WEAK) / lit[0].exposure_s
            tile = find_tile(relative)
            if not tile.any() or lit[1][tile].mean() < 0.01 * header.saturation:
                return 0.0
            return tile_level(relative, tile, lit[0], f"band '{self.band.name}' of {self.scan.path}")

        if not (opening := level(white)):
            return Lighting("white", per_rate, mask | np.uint8(Mask.WEAK), unevenness)
        closing = self._lit(
            self.frames(Role.CLOSING_WHITE, round_=round_) or self.frames(Role.WHITE, round_=round_ + 1)
        )
        drift, span_s = (
            (level(closing) / opening - 1, (white[0].time_s, closing[0].time_s))
            if closing
            else (None, (0, 0))
        )
        return Lighting(
            "white",
            per_rate * np.float32(self._tile_reflectance() / opening),
            mask,
            unevenness,
            drift,
            span_s,
        )

    def _tile_reflectance(self) -> float:
        tile, system = (self.scan.header.spectra.get(name) for name in ("white", "system"))
        if tile is None:
            return 1.0
        if system is not None:
            weights = system.values[system.row_of(self.band.name)]
            values = resample(tile.values[0], tile.wavelengths_nm, system.wavelengths_nm, hold_ends=True)
            return float(np.average(values, weights=weights))
        bands_nm = [self.band.wavelength_nm] if self.band.wavelength_nm else np.arange(430, 680, 10)
        return float(np.interp(bands_nm, tile.wavelengths_nm, tile.values[0]).mean())


def same_exposure(frames: Sequence[Reading]) -> Sequence[Reading]:
    if len({frame.exposure_s for frame in frames}) > 1:
        raise InputError(
            f"The frames of {frames[0].describe()} have different exposures, and cannot be averaged. "
            "Import one exposure for each band."
        )
    return frames


class CorrectedBand:
    """One band of one subject. `read` is safe from any thread."""

    def __init__(self, references: BandReferences, frames: Sequence[Reading]) -> None:
        self._scan, self._frames = references.scan, same_exposure(frames)
        self.name, self.exposure_s = references.band.name, frames[0].exposure_s
        self.dark = references.dark(frames[0])
        self.lighting = references.lighting(frames[0].round)
        summary = summarise(self._scan, frames)
        self.coarse_counts = np.nan_to_num(summary.coarse - self.dark.coarse).astype(np.float32)
        self.gain = self.lighting.per_rate / np.float32(
            summary.exposure_s * self.lighting.lamp_at(summary.time_s)
        )
        self.noise = self.dark.noise * float(np.median(self.gain[::4, ::4])) / len(frames) ** 0.5
        """The read noise of one pixel, as a response."""
        self._cell = coarse_cell_px(self._scan.header.shape)
        self._has_masked_lighting = bool(self.lighting.mask.any())

    def read(self, rows: slice, columns: slice) -> tuple[Floats, NDArray[np.uint8]]:
        """A window's responses and its mask. Slices need their start and stop, inside the frame."""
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
        values *= self._enlarge(self.gain, rows, columns, cv2.INTER_LINEAR)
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
