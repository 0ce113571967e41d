"""Counts above the dark, with hot pixels repaired and clipped or missing ones masked."""

import math
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...storage import Mask, Reading
from ..rasters import robust_noise
from ..references import Dark, Take
from .sensor import Sensor

_AROUND = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx])
_SAMPLED_ROWS = 16
# Rounding to whole counts is noise too. Where the values are not counts, a 16-bit sensor is assumed.
_LEAST_NOISE_COUNTS = 0.5
_ASSUMED_COUNTS = 65_535
# A hot pixel stands this far above the dark, in standard deviations and as a share of the range.
_HOT_SIGMAS, _HOT_SHARE = 10, 0.005


@dataclass(frozen=True, eq=False)
class DarkFrame:
    """A dark, ready to subtract: `level` plus a weighted sum of `frames`, of which `coarse` is the block means.

    `hot` lists (y, x) pixels, and `noise` is in counts. `relief` is how far its areas differ.
    """

    kind: Literal["exact", "estimated", "black level", "none"]
    level: float = 0.0
    frames: tuple[tuple[Reading, float], ...] = ()
    coarse: Floats | float = 0.0
    hot: NDArray[np.intp] = field(default_factory=lambda: np.empty((0, 2), np.intp))
    noise: float = 0.0
    relief: float = 0.0


def measure_dark(sensor: Sensor, dark: Dark) -> DarkFrame:
    scan = sensor.scan
    if not dark.terms:
        level = scan.header.black_level
        return DarkFrame("none") if level is None else DarkFrame("black level", level, coarse=level)
    frames = sorted((frame for frame, _ in dark.terms), key=lambda frame: -frame.exposure_s)
    samples = {
        frame: np.nan_to_num(scan.read(frame, slice(_SAMPLED_ROWS)).astype(np.float32)) for frame in frames
    }
    noise, typical = robust_noise(samples[frames[0]]), float(np.median(samples[frames[0]]))
    saturation = scan.header.saturation
    excess = max(_HOT_SIGMAS * noise, _HOT_SHARE * saturation if math.isfinite(saturation) else abs(typical))
    hot = _hot_pixels(sensor, frames[0], min(typical + excess, saturation - 1), excess)
    coarse = np.nan_to_num(sum(weight * sensor.block_means((frame,)) for frame, weight in dark.terms))
    relief = float(np.ptp([cv2.resize(each, (8, 8), interpolation=cv2.INTER_AREA) for each in coarse]))
    kind: Literal["exact", "estimated"] = "exact" if dark.is_exact else "estimated"

    if sensor.cell_px > 1 and len(frames) > 1 and dark.is_exact and relief < noise / 2:
        # Frames with less pattern in common than noise of their own would only add that noise.
        cool = np.array(list(samples.values()))[:, samples[frames[0]] < typical + excess]
        if np.cov(cool[0], cool[1])[0, 1] < noise**2 / len(frames) / 2:
            return DarkFrame(kind, float(cool.mean()), (), coarse, hot, noise, relief)
    return DarkFrame(kind, 0.0, dark.terms, coarse, hot, noise, relief)


def _hot_pixels(sensor: Sensor, frame: Reading, bright: float, excess: float) -> NDArray[np.intp]:
    hot, top = [], 0
    for strip in sensor.scan.strips(frame):
        limit = bright if strip.dtype.kind == "f" else math.floor(bright)
        y, x = np.divmod(np.flatnonzero(strip > limit), strip.shape[1])
        # A warm corner is bright all over and subtracts well; a hot pixel stands out from a neighbour.
        beside = np.minimum(strip[y, np.maximum(x - 2, 0)], strip[y, np.minimum(x + 2, strip.shape[1] - 1)])
        hot.append(np.column_stack([y + top, x])[strip[y, x] > beside + excess])
        top += len(strip)
    return np.concatenate(hot)


class NetCounts:
    """One take, less its dark, on the sensor's own sites. `read` is safe from any thread."""

    def __init__(
        self, sensor: Sensor, take: Take, dark: DarkFrame, clips_at: float, full_scale: float
    ) -> None:
        self.sensor, self.take, self.dark = sensor, take, dark
        self.clips_at, self.full_scale = clips_at, full_scale
        header = sensor.scan.header
        least = _LEAST_NOISE_COUNTS * (
            1 if math.isfinite(header.saturation) else full_scale / _ASSUMED_COUNTS
        )
        self.noise = max(dark.noise, least)
        """Of one frame."""
        self.exposure = take[0].exposure_s * take[0].gain if header.signal == "counts" else 1.0
        """In seconds at a gain of 1."""

    def read(self, rows: slice, columns: slice) -> tuple[Floats, NDArray[np.uint8]]:
        """A hot pixel on the window's edge has fewer neighbours, so ask for a margin where that matters."""
        scan = self.sensor.scan
        raw = [scan.read(frame, rows, columns) for frame in self.take]
        is_float = raw[0].dtype.kind == "f"
        limit = self.clips_at if is_float or math.isinf(self.clips_at) else math.ceil(self.clips_at)
        # Judged frame by frame: an average would hide one clipped frame among the others.
        mask = (raw[0] >= limit).view(np.uint8)
        values = raw[0].astype(np.float32)
        for other in raw[1:]:
            mask |= other >= limit
            values += other
        if len(raw) > 1:
            values /= len(raw)
        if self.dark.level:
            values -= np.float32(self.dark.level)
        for frame, weight in self.dark.frames:
            cv2.addWeighted(values, 1, scan.read(frame, rows, columns), -weight, 0, values, cv2.CV_32F)
        if is_float and not (known := np.isfinite(values)).all():
            mask[~known], values[~known] = Mask.MISSING, 0
        self._repair(values, mask, rows, columns)
        return values, mask

    def _repair(self, values: Floats, mask: NDArray[np.uint8], rows: slice, columns: slice) -> None:
        """A hot pixel takes the median of its neighbours of the same colour, and their saturation too."""
        hot = self.dark.hot[slice(*np.searchsorted(self.dark.hot[:, 0], [rows.start, rows.stop]))]
        hot = hot[(hot[:, 1] >= columns.start) & (hot[:, 1] < columns.stop)] - (rows.start, columns.start)
        if len(hot):
            last = np.array(values.shape) - 1
            around = hot[:, None] + _AROUND * (2 if self.sensor.pattern else 1)
            y, x = np.clip(last - np.abs(last - np.abs(around)), 0, last).T
            middle = len(_AROUND) // 2
            values[tuple(hot.T)] = np.sort(values[y, x], axis=0)[middle - 1 : middle + 1].mean(axis=0)
            mask[tuple(hot.T)] = np.sort(mask[y, x], axis=0)[middle]


@dataclass(frozen=True, eq=False)
class ReducedTake:
    """A take with its block means above the dark, as (channels, y, x), and the blocks that are clipped."""

    counts: NetCounts
    net: Floats
    clipped: NDArray[np.bool_]

    @classmethod
    def measure(cls, sensor: Sensor, take: Take, dark: DarkFrame) -> "ReducedTake":
        summary = sensor.summarise(take)
        net = np.subtract(summary.coarse, dark.coarse, dtype=np.float32)
        net[~np.isfinite(net)] = 0
        return cls(NetCounts(sensor, take, dark, summary.clips_at, summary.full_scale), net, summary.clipped)

    def below_dark(self, channel: int) -> float:
        """How far the deepest shadows lie below the dark, beyond their noise, as a share of the range."""
        counts = self.counts
        below = -float(np.quantile(self.net[channel, ::2, ::2], 0.005))
        return max(below - 4 * counts.noise, 0) / counts.full_scale
