"""How each band was lit: its flat, its white, and the drift between whites."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...spectra import Floats, resample
from ...storage import Band, Mask, Reading, Role, Scan
from .frames import Dark, Summary, coarse_cell_px, summarise, summarise_dark

Scale: TypeAlias = Literal["white", "flat", "exposure"]
"""What a response of 1 means: a perfect white, the flat board, or a full sensor in a second."""

MAX_CORRECTED_DRIFT = 0.1
"""Beyond this, the lamp's change and a misplaced tile cannot be told apart, and the result is masked."""

_SMOOTHED_FROM_PX = 400
"""In a smaller frame, one pixel already averages the board's grain away."""
_WEAK_REFERENCE = 0.01
_SAME_SITTING_S = 1800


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


class _Lit(NamedTuple):
    summary: Summary
    dark: Dark
    net: Floats


class BandReferences:
    """One band's darks and lighting, each worked out once however many objects use it."""

    def __init__(self, scan: Scan, band: Band) -> None:
        self.scan, self.band = scan, band
        self._darks: dict[tuple[int, float], Dark] = {}
        self._lighting: dict[int, Lighting] = {}

    def frames(self, role: Role, target: str | None = None, round_: int | None = None) -> list[Reading]:
        """The frames to average: the latest take's, without leftovers of one that it cut short."""
        found = [
            each
            for each in self.scan.current(role, target)
            if each.position.setup == self.band.setup_name and round_ in (None, each.round)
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

    def _lit(self, role: Role, round_: int) -> _Lit | None:
        if not (frames := self.frames(role, round_=round_)):
            return None
        summary, dark = summarise(self.scan, frames), self.dark(frames[0])
        return _Lit(summary, dark, summary.above(dark))

    def _measure_lighting(self, round_: int) -> Lighting:
        flat, white = self._lit(Role.FLAT, round_), self._lit(Role.WHITE, round_)
        lighting = self._even_out(flat or (white if white and _fills_the_frame(white.net) else None))
        if white is None:
            return lighting
        if not (opening := self._tile_level(white, lighting)):
            return replace(lighting, scale="white", mask=lighting.mask | np.uint8(Mask.WEAK))
        scaled = replace(
            lighting,
            scale="white",
            per_rate=lighting.per_rate * np.float32(self._tile_reflectance() / opening),
        )
        if closing := self._lit(Role.CLOSING_WHITE, round_) or self._next_white(round_):
            drift = self._tile_level(closing, lighting) / opening - 1
            return replace(scaled, drift=drift, span_s=(white.summary.time_s, closing.summary.time_s))
        return scaled

    def _next_white(self, round_: int) -> _Lit | None:
        """The next round's white closes this one, unless the lab went home in between."""
        ended_s = max(each.time_s for each in self.scan.readings if each.round == round_)
        white = self._lit(Role.WHITE, round_ + 1)
        return white if white and white.summary.time_s - ended_s < _SAME_SITTING_S else None

    def _even_out(self, flat: _Lit | None) -> Lighting:
        shape, saturation = self.scan.header.shape, self.scan.header.saturation
        if flat is None:
            coarse = [size // coarse_cell_px(shape) for size in shape]
            return Lighting(
                "exposure", np.full(coarse, 1 / saturation, np.float32), np.zeros(coarse, np.uint8)
            )
        net = _without_grain(flat, shape)
        clipped = flat.summary.saturated.view(np.uint8)
        # A lone clipped block is a hot pixel, which is repaired instead.
        clipped = clipped & (cv2.boxFilter(clipped, -1, (3, 3), normalize=False) > 1)
        mask = clipped * np.uint8(Mask.SATURATED) | (net < _WEAK_REFERENCE * saturation) * np.uint8(Mask.WEAK)
        areas = cv2.resize(net, (8, 8), interpolation=cv2.INTER_AREA)
        per_rate = flat.summary.exposure_s / np.maximum(net, np.float32(1e-4 * saturation))
        return Lighting("flat", per_rate, mask, float(np.ptp(areas) / max(areas.mean(), 1e-9)))

    def _tile_level(self, white: _Lit, lighting: Lighting) -> float:
        """The response of the tile, which is the brightest plateau of its frame. Zero if there is no light."""
        response = white.net * lighting.per_rate
        response[lighting.mask & Mask.WEAK.value > 0] = 0
        # Eroded, so that a glint smaller than the tile does not set the level.
        plateau = response > 0.6 * cv2.erode(response, np.ones((3, 3), np.uint8)).max()
        inner = cv2.erode(plateau.view(np.uint8), np.ones((5, 5), np.uint8)).astype(bool)
        tile = np.flatnonzero(inner if inner.any() else plateau)
        tile = tile[:: max(1, tile.size // 10_000)]
        if not tile.size or white.net.take(tile).mean() < _WEAK_REFERENCE * self.scan.header.saturation:
            return 0.0
        if white.summary.saturated.take(tile).mean() > 0.01:
            raise InputError(
                f"The white in band '{self.band.name}' of {self.scan.path} is saturated, so it cannot set "
                "the scale. Capture it with a shorter exposure."
            )
        return float(np.median(response.take(tile))) / white.summary.exposure_s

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


def _fills_the_frame(net: Floats) -> bool:
    """A white with no edge in it is a flat as well."""
    areas = np.log(np.maximum(cv2.resize(net, (24, 24), interpolation=cv2.INTER_AREA), 1e-6))
    return bool(max(np.abs(np.diff(areas, axis=axis)).max() for axis in (0, 1)) < 0.15)


def _without_grain(flat: _Lit, shape: tuple[int, ...]) -> Floats:
    """So that the board's texture and the hot pixels are not printed on the object."""
    despeckled = np.asarray(cv2.medianBlur(flat.net, 3), np.float32)
    if max(shape) > _SMOOTHED_FROM_PX:
        return np.asarray(
            cv2.GaussianBlur(despeckled, (5, 5), 1, borderType=cv2.BORDER_REPLICATE), np.float32
        )
    repaired, hot = flat.net.copy(), tuple(flat.dark.hot.T)
    repaired[hot] = despeckled[hot]
    return repaired
