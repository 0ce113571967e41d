"""A scan's raw frames: their colour mosaic, and the coarse summaries that stay in memory."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...spectra import Floats
from ...storage import Band, Scan
from ...storage.images import CHANNELS, clipping_level
from ..alignment import OVERVIEW_PX
from ..rasters import binned
from ..references import Take
from ..warp import cells_around, enlarge_cells

_MANY_BANDS = 33
"""From this many bands on, as in a hyperspectral cube, they are too many to align or inspect one by one."""

# The overviews of all bands together hold at most this many values, which leaves 16 bands their full size.
# A cube's hold half as many, since its windows take more memory.
_OVERVIEW_VALUES = 7_200_000
# Noise lifts some pixels of a block to the limit well before its mean gets there.
_CLIPPED_BLOCK = 0.985
_CLIPPING_ROWS = 32
_BAYER_CODES = {
    "RGGB": cv2.COLOR_BayerRGGB2RGB,
    "GRBG": cv2.COLOR_BayerGRBG2RGB,
    "GBRG": cv2.COLOR_BayerGBRG2RGB,
    "BGGR": cv2.COLOR_BayerBGGR2RGB,
}
# OpenCV demosaics whole numbers only. These leave room for noise below the dark and for dust above the peak.
_PEDESTAL, _SPAN = 4096, 50_000


@dataclass(frozen=True, eq=False)
class TakeSummary:
    """A take's block means, as (channels, y, x). `clips_at` is its lowest count that cannot be trusted."""

    coarse: Floats
    clipped: NDArray[np.bool_]
    clips_at: float
    full_scale: float
    """The sensor's range; where that is unknown, a little more than the frames reach."""


class Sensor:
    """The frames of a camera scan, which have one channel or, under a colour mosaic, three."""

    def __init__(self, scan: Scan) -> None:
        header = scan.header
        self.scan, self.shape = scan, (header.shape[0], header.shape[1])
        self.has_many_bands = len(header.bands) >= _MANY_BANDS
        has_colour = header.colour_pattern and any(band.channel for band in header.bands)
        self.pattern = "".join(header.colour_pattern or ()) if has_colour else ""
        if self.pattern and self.pattern not in _BAYER_CODES:
            raise InputError(
                f"{scan.path} has the colour mosaic {self.pattern}, and only Bayer mosaics can be demosaiced. "
                "Convert the raw files to linear 16-bit TIFF, and import those."
            )
        self.cell_px = overview_cell_px(self.shape, len(header.bands))
        if self.pattern and self.cell_px > 1:
            self.cell_px = min(self.cell_px + 1, *self.shape) // 2 * 2
        self.coarse_shape = (self.shape[0] // self.cell_px, self.shape[1] // self.cell_px)
        self.is_demosaiced_whole = bool(self.pattern) and self.cell_px == 1
        """A small colour frame's coarse maps are its demosaiced pixels, in which a hot one reaches its neighbours."""

    def channel(self, band: Band) -> int:
        return CHANNELS.index(band.channel or "green") if self.pattern else 0

    def summarise(self, take: Take) -> TakeSummary:
        """Streams the frames once, which also checks their checksums."""
        if len({(frame.exposure_s, frame.gain) for frame in take}) > 1:
            raise InputError(
                f"The frames of {take[0].describe()} differ in exposure or gain, and cannot be averaged. "
                "Import one exposure for each band."
            )
        coarse = self.block_means(take)
        clips_at = self._clipping_level(take, coarse)
        margin = 1 if self.cell_px == 1 and len(take) == 1 and not self.pattern else _CLIPPED_BLOCK
        stated = self.scan.header.saturation
        full_scale = stated if math.isfinite(stated) else 1.25 * float(np.nanmax(coarse, initial=0)) or 1.0
        return TakeSummary(coarse, coarse >= margin * clips_at, clips_at, full_scale)

    def block_means(self, take: Take) -> Floats:
        """NaN where a block has no known pixel."""
        total = np.zeros((3 if self.pattern else 1, *self.coarse_shape), np.float32)
        for frame in take:
            if self.is_demosaiced_whole:
                whole = np.nan_to_num(np.concatenate(list(self.scan.strips(frame))).astype(np.float32))
                total += self.demosaic(whole, float(whole.max()) or 1.0)
                continue
            top = 0
            for strip in self.scan.strips(frame, self.cell_px):
                if rows := len(strip) // self.cell_px:
                    total[:, top : top + rows] += self._strip_means(strip)
                top += rows
        return total / len(take)

    def demosaic(self, counts: Floats, peak: float) -> list[Floats]:
        """Red, green and blue at full size, from a window that starts on the mosaic's cell.

        Bilinear, so that each band stays linear in its own sites, and takes nothing from another colour's.
        """
        unit = _SPAN / peak
        whole = cv2.addWeighted(counts, unit, counts, 0, _PEDESTAL, dtype=cv2.CV_16U)
        return [
            np.asarray(cv2.addWeighted(plane, 1 / unit, plane, 0, -_PEDESTAL / unit, dtype=cv2.CV_32F))
            for plane in cv2.split(cv2.demosaicing(whole, _BAYER_CODES[self.pattern]))
        ]

    def sites(self, rows: slice, columns: slice) -> list[tuple[int, tuple[slice, slice]]]:
        """Each kind of site in a window: its channel, and the index that picks it out."""
        if not self.pattern:
            return [(0, np.s_[:, :])]
        return [
            ("RGB".index(letter), np.s_[(site // 2 - rows.start) % 2 :: 2, (site - columns.start) % 2 :: 2])
            for site, letter in enumerate(self.pattern)
        ]

    def enlarge(
        self, coarse: NDArray[Any], rows: slice, columns: slice, method: int = cv2.INTER_LINEAR
    ) -> NDArray[Any]:
        """A window of pixels from a coarse map."""
        if self.cell_px == 1:
            return coarse[rows, columns]
        y, x = (cells_around(part, self.cell_px) for part in (rows, columns))
        blocks = coarse.take(y, 0, mode="clip").take(x, 1, mode="clip")
        return enlarge_cells(blocks, self.cell_px, rows, columns, method)

    def _strip_means(self, strip: NDArray[Any]) -> Floats:
        if not self.pattern:
            return _block_means(strip, self.cell_px)
        height, width = (size // self.cell_px * self.cell_px for size in strip.shape)
        means = np.zeros((3, height // self.cell_px, width // self.cell_px), np.float32)
        for row in (0, 1):
            pairs = _block_means(strip[row:height:2, :width].reshape(height // 2, -1, 2), self.cell_px // 2)
            for column, letter in enumerate(self.pattern[2 * row : 2 * row + 2]):
                means["RGB".index(letter)] += pairs[:, :, column] / self.pattern.count(letter)
        return means

    def _clipping_level(self, take: Take, coarse: Floats) -> float:
        """Looked for in the brightest rows, where it would show first."""
        header = self.scan.header
        if header.signal != "counts":
            return header.saturation
        brightest = cv2.blur(np.nan_to_num(coarse.max(axis=0)), (3, 3)).max(axis=1).argmax()
        middle = int(brightest) * self.cell_px + self.cell_px // 2
        rows = slice(max(middle - _CLIPPING_ROWS, 0), middle + _CLIPPING_ROWS)
        levels = [header.saturation]
        for frame in take:
            window = self.scan.read(frame, rows)
            level = clipping_level(window, header.saturation)
            if level < header.saturation and _is_noisy(window[::2, ::2], level):
                levels.append(level)
        return min(levels)


def overview_cell_px(shape: tuple[int, int], bands: int) -> int:
    """The side of the blocks that a picture's overview averages."""
    values = _OVERVIEW_VALUES / 2 if bands >= _MANY_BANDS else _OVERVIEW_VALUES
    cell_px = max(max(shape) / OVERVIEW_PX, math.sqrt(bands * math.prod(shape) / values))
    return min(math.ceil(cell_px), *shape)


def _block_means(strip: NDArray[Any], cell_px: int) -> Floats:
    if strip.dtype.kind == "f" and not (known := np.isfinite(strip)).all():
        share = _block_means(known.astype(np.float32), cell_px)
        return _block_means(np.where(known, strip, 0), cell_px) / np.where(share > 0, share, np.nan)
    if strip.dtype not in (np.uint16, np.float32):
        strip = strip.astype(np.float32)
    # OpenCV halves an image several times faster than it shrinks it by any other factor.
    while cell_px % 2 == 0:
        strip, cell_px = binned(strip, 2, strip.dtype), cell_px // 2
    return binned(strip, cell_px)


def _is_noisy(sites: NDArray[Any], below: float) -> bool:
    """Whether a sensor made these counts. A computed gradient also ends in a plateau, yet is not clipped."""
    usable = np.where(sites < below, sites, np.nan)
    twists = np.abs(np.diff(np.diff(usable, axis=0), axis=1))
    twists = twists[np.isfinite(twists)]
    return not twists.size or bool(np.mean(twists > 1) > 0.25)
