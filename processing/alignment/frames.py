"""Reading as little of each band as alignment needs."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base.threads import map_blocks
from ...spectra import Floats
from ..rasters import Image, binned
from ..warp import Resampler, Warp, spread_over
from .motion import Motion
from .overview import Edges, detailed_places, has_detail, places_near
from .squares import Windows

BandReader = Callable[[int, slice, slice], Image]

OVERVIEW_PX = 768
_WINDOW_PX = 128
_SMALLEST_WINDOW_PX = 48
_WINDOWS = 12
_SURVEY_PX, _SURVEY_SIDE = 112, 6
_PLAIN_SLOPE = 0.02
# Soft or noisy detail shows better in binned pixels. Each binning reads new windows, and only if needed.
_BINNINGS = (1, 2, 4)


class Frames:
    """The bands as alignment sees them: small pictures of the whole, and corrected windows on demand."""

    def __init__(self, read: BandReader, shape: tuple[int, int], overview: Image) -> None:
        self._read, self.shape, self.size = read, shape, np.array(shape[::-1])
        self.cell = max(shape) // max(overview.shape[1:])
        self.bands = range(len(overview))
        if self.cell == 1:
            overview = np.array([self._window(band, np.zeros(2, int), self.size) for band in self.bands])
            self._read = lambda band, rows, columns: overview[band, rows, columns]
        self._overview = overview
        self._latest: dict[tuple[int, int], Windows] = {}
        self.coarse = 2 if max(overview.shape) > OVERVIEW_PX / 2 and min(overview.shape[1:]) >= 96 else 1
        self.edges = map_blocks(lambda band: Edges(self.whole(band, self.coarse).pixels[0]), self.bands)
        scale = self.cell * self.coarse
        self._places = scale * detailed_places(self.edges, _WINDOW_PX / scale, _WINDOWS * len(_BINNINGS))

    def whole(self, band: int, binning: int) -> Windows:
        pixels = _scaled(binned(self._overview[band], binning))
        return Windows(pixels[None], np.zeros((1, 2)), self.cell * binning)

    def windows(self, band: int, binning: int, motion: Motion | None = None) -> Windows:
        """The same pieces of the subject in any band, given roughly how it has moved."""
        if self.cell == 1:
            return self.whole(band, binning)
        centres = self._places[_BINNINGS.index(binning) * _WINDOWS :][:_WINDOWS]
        origins = self._origins(centres, _WINDOW_PX * binning, motion)
        windows = self._latest.get((band, binning))
        if windows is None or np.abs(windows.origins - origins).max() > 2 * binning:
            windows = self._latest[band, binning] = self._cut(band, origins, _WINDOW_PX * binning, binning)
        return windows

    def survey(self, band: int, motion: Motion | None = None) -> Windows:
        """Many windows, right into the corners, which is what it takes to pin down a bend."""
        if self.cell == 1:
            return self.whole(band, 1)
        return self._cut(band, self._origins(self._survey_places, _SURVEY_PX, motion), _SURVEY_PX, 1)

    @cached_property
    def _survey_places(self) -> Floats:
        scale, grid = self.cell * self.coarse, spread_over(self.shape, _SURVEY_SIDE)
        # A bend grows fastest towards the corners, so each gets two more windows.
        corners = spread_over(self.shape, 2)
        inward = np.sign(self.size / 2 - corners) * _SURVEY_PX
        targets = np.concatenate([grid, corners + inward * (1.5, 0), corners + inward * (0, 1.5)])
        return np.asarray(
            scale * places_near(self.edges, _SURVEY_PX / scale, targets / scale, np.empty((0, 2)))
        )

    def _origins(self, centres: Floats, side: int, motion: Motion | None) -> NDArray[np.intp]:
        size = np.minimum(side, self.size)
        centres = np.clip(centres, size / 2, self.size - size / 2)
        if motion:
            centres = centres + motion.at(centres)
        return np.asarray(np.clip(np.rint(centres - size / 2), 0, self.size - size), np.intp)

    def _cut(self, band: int, origins: NDArray[np.intp], side: int, binning: int) -> Windows:
        size = np.minimum(side, self.size)
        pixels = np.array([binned(self._window(band, origin, size), binning) for origin in origins])
        return Windows(_scaled(pixels), origins.astype(float), binning)

    def test_windows(self, band: int, warp: Warp) -> Windows:
        """Aligned pieces that the fit did not use: one near the centre, then one near each corner and side."""
        pixels = []
        for left, top in self._test_origins.tolist():
            window = slice(top, top + self._test_side), slice(left, left + self._test_side)
            resampler = Resampler(warp, *window, self.shape)
            pixels.append(resampler.values(self._filled(band, *resampler.source)))
        return Windows(_scaled(np.array(pixels)), self._test_origins.astype(float), 1)

    @property
    def _test_side(self) -> int:
        return int(np.clip(self.size.min() // 7, _SMALLEST_WINDOW_PX, _WINDOW_PX))

    @cached_property
    def _test_origins(self) -> NDArray[np.intp]:
        scale, side = self.cell * self.coarse, self._test_side
        targets: Floats = np.roll(spread_over(self.shape, 3), -4, axis=0)
        taken = self._places[: _WINDOWS if self.cell > 1 else 0]
        centres = scale * places_near(self.edges, side / scale, targets / scale, taken / scale)
        # Clear of the rim, where a band that has moved has no pixels.
        margin = self.size.min() // 50
        origins = np.clip(np.rint(centres - side / 2), margin, self.size - side - margin)
        return np.asarray(origins, np.intp)

    @property
    def binnings(self) -> list[int]:
        return [binning for binning in _BINNINGS if binning == 1 or self.size.min() >= 64 * binning]

    def has_detail(self, band: int) -> bool:
        return any(has_detail(pixels) for each in self.binnings for pixels in self.windows(band, each).pixels)

    def is_plain(self, band: int) -> bool:
        """Whether a shift of a pixel would hardly change the band, but for a few specks."""
        smooth = cv2.GaussianBlur(self._overview[band], (0, 0), 1.5)
        slope = np.hypot(*np.gradient(smooth))
        return bool(np.quantile(slope, 0.99) < _PLAIN_SLOPE * np.abs(smooth).mean())

    def _window(self, band: int, origin: NDArray[np.intp], size: NDArray[np.intp]) -> Image:
        (left, top), (right, bottom) = origin.tolist(), (origin + size).tolist()
        return self._filled(band, slice(top, bottom), slice(left, right))

    def _filled(self, band: int, rows: slice, columns: slice) -> Image:
        pixels = self._read(band, rows, columns)
        known = np.isfinite(pixels)
        if known.all():
            return pixels
        # A hole would be an edge that stays still while the subject moves.
        total, share = (cv2.blur(a, (5, 5)) for a in (np.where(known, pixels, 0), known.astype(np.float32)))
        return np.where(known, pixels, total / np.maximum(share, 0.01))


def _scaled(pixels: Image) -> Image:
    """Near 1, whatever the band's gain, so that the guards against division by zero are always small."""
    return pixels / np.float32(np.abs(pixels[..., ::5, ::5]).mean() + 1e-30)
