"""One frame as an image of responses: corrected, then aligned with a single resampling."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...storage import Mask
from ...storage.capture_records import CaptureFigures
from ..references import MAX_CORRECTED_DRIFT
from ..warp import Resampler, Warp, frame_outline
from ..windows import MaskedPlanes, enclosing, within
from .corrected import DETECTABLE_SIGMAS, CorrectedBand, by_take, read_together, sampled_places
from .source import ImageSource

# A wider window is read in parts, which stay in the cache, and need few extra rows under a turn or a bend.
_PART_COLUMNS = 1100


class AlignedBands:
    """Bands taken from one place, each with the warp that brings it into a picture."""

    def __init__(self, bands: Sequence[CorrectedBand], warps: Sequence[Warp]) -> None:
        self.bands, self.warps = bands, warps
        self._sensor, self._groups = bands[0].counts.sensor, by_take(bands)
        unlit = [not band.has_light for band in bands]
        # A cube nearly always runs on past the lamp or the sensor, and those bands must not mask the rest.
        self._ignored = [
            is_unlit and self._sensor.has_many_bands and 2 * sum(unlit) < len(bands) for is_unlit in unlit
        ]
        self._everywhere = Mask(0)
        for band, is_ignored in zip(bands, self._ignored, strict=True):
            if not band.has_light and not is_ignored:
                self._everywhere |= Mask.WEAK
            if abs(band.lighting.drift or 0) > MAX_CORRECTED_DRIFT and not is_ignored:
                self._everywhere |= Mask.DRIFT

    def read(self, rows: slice, columns: slice) -> MaskedPlanes:
        size = (rows.stop - rows.start, columns.stop - columns.start)
        planes = np.empty((len(self.bands), *size), np.float32)
        mask = np.full(size, self._everywhere, np.uint8)
        parts = math.ceil(size[1] / _PART_COLUMNS)
        for part in range(parts):
            start, stop = (size[1] * each // parts for each in (part, part + 1))
            window = rows, slice(columns.start + start, columns.start + stop)
            self._fill(planes[:, :, start:stop], mask[:, start:stop], *window)
        return planes, mask

    def _fill(self, planes: Floats, mask: NDArray[np.uint8], rows: slice, columns: slice) -> None:
        for group in self._groups:
            resamplers = [Resampler(self.warps[place], rows, columns, self._sensor.shape) for place in group]
            source = enclosing([each.source for each in resamplers])
            values, faults = read_together([self.bands[place] for place in group], *source)
            has_faults = faults.any()
            for place, resampler, plane in zip(group, resamplers, values, strict=True):
                needed = within(resampler.source, source)
                resampler.values(plane[needed], planes[place])
                if has_faults and not self._ignored[place]:
                    mask |= resampler.flags(faults[needed])
        unseen = np.ones(mask.shape, bool)
        for plane, band in zip(planes, self.bands, strict=True):
            unseen &= plane < DETECTABLE_SIGMAS * band.noise
            if not unseen.any():
                return
        mask |= Mask.WEAK.where(unseen & ~Mask.MISSING.found_in(mask))

    def shot_noise(self, centres: Floats) -> Floats:
        """In a cube it is measured in a few bands. It follows the light, as the read noise does, so they scale it."""
        noise = np.array([band.noise for band in self.bands])
        places = sampled_places(self.bands)
        shares = [self.bands[place].shot_noise(centres) / noise[place] for place in places]
        return np.asarray(noise * np.interp(np.arange(len(noise)), places, shares))

    def overview(self, rows: slice, columns: slice, cell_px: int) -> Floats:
        """A window of the picture in blocks of `cell_px`, from the bands' own overviews."""
        planes = np.empty((len(self.bands), rows.stop - rows.start, columns.stop - columns.start), np.float32)
        for plane, band, warp in zip(planes, self.bands, self.warps, strict=True):
            coarse = Warp.from_cells(cell_px).then(warp).then(Warp.to_cells(band.cell_px))
            resampler = Resampler(coarse, rows, columns, band.overview.shape[:2])
            blocks = band.overview[resampler.source]
            if (side := round(cell_px / band.cell_px)) > 1:
                blocks = np.asarray(cv2.GaussianBlur(blocks, (0, 0), side / 3), np.float32)
            resampler.values(blocks, plane)
        return planes


def seen_by_all(warps: Sequence[Warp], shape: tuple[int, int]) -> NDArray[np.intp]:
    """The left, top, right and bottom of the output pixels that every warp finds in its frame."""
    left, top, right, bottom = np.split(
        np.stack([warp.undo(frame_outline(shape)) for warp in warps], axis=1), 4
    )
    starts = np.ceil([left[..., 0].max(), top[..., 1].max()])
    return np.concatenate([starts, np.floor([right[..., 0].min(), bottom[..., 1].min()]) + 1]).astype(np.intp)


class FrameImage(ImageSource):
    """A subject that fits in one frame."""

    def __init__(self, name: str, aligned: AlignedBands, figures: CaptureFigures) -> None:
        first = aligned.bands[0]
        self._aligned, self._sensor = aligned, first.counts.sensor
        self.name, self.figures, self.scale = name, figures, first.lighting.scale
        self.shape, self.cell_px = self._sensor.shape, self._sensor.cell_px
        self.bands = tuple(each.band for each in aligned.bands)
        self.noise = np.array([each.noise for each in aligned.bands])
        self._seen = seen_by_all(aligned.warps, self.shape)

    def read(self, rows: slice, columns: slice) -> MaskedPlanes:
        planes, mask = self._aligned.read(rows, columns)
        left, top, right, bottom = np.maximum(self._seen - (columns.start, rows.start) * 2, 0)
        for outside in (mask[:top], mask[bottom:], mask[:, :left], mask[:, right:]):
            outside |= np.uint8(Mask.BORDER)
        return planes, mask

    def overview(self) -> Floats:
        return self._overview

    @cached_property
    def _overview(self) -> Floats:
        rows, columns = (slice(0, size) for size in self._sensor.coarse_shape)
        return (
            self.read(rows, columns)[0]
            if self.cell_px == 1
            else self._aligned.overview(rows, columns, self.cell_px)
        )

    def shot_noise(self, centres: Floats) -> Floats:
        return self._aligned.shot_noise(centres)
