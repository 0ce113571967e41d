"""Frames and darks, reduced to what correcting a band needs.

Frames are streamed once, which also checks their checksums. Only coarse summaries stay in memory.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...spectra import Floats
from ...storage import Reading, Role, Scan
from ..alignment import OVERVIEW_PX, binned


def coarse_cell_px(shape: tuple[int, ...]) -> int:
    return min(math.ceil(max(shape) / OVERVIEW_PX), *shape)


@dataclass(frozen=True, eq=False)
class Summary:
    """Averaged frames. `coarse` holds block means; `saturated` is true where a block is clipped."""

    coarse: Floats
    saturated: NDArray[np.bool_]
    exposure_s: float
    time_s: float

    def above(self, dark: "Dark") -> Floats:
        net = np.subtract(self.coarse, dark.coarse, dtype=np.float32)
        net[~np.isfinite(net)] = 0
        return net


def summarise(scan: Scan, frames: Sequence[Reading]) -> Summary:
    if len({frame.exposure_s for frame in frames}) > 1:
        raise InputError(
            f"The frames of {frames[0].describe()} have different exposures, and cannot be averaged. "
            "Import one exposure for each band."
        )
    cell = coarse_cell_px(scan.header.shape)
    height, width = (size // cell for size in scan.header.shape)
    total = np.zeros((height, width), np.float32)
    for frame in frames:
        top = 0
        for strip in scan.strips(frame, cell):
            if rows := len(strip) // cell:
                total[top : top + rows] += _block_means(strip, cell)
            top += rows
    coarse = total / len(frames)
    # Noise lifts some pixels of a block to the limit well before its mean gets there.
    margin = 1 if cell == 1 and len(frames) == 1 else 0.985
    time_s = float(np.mean([frame.time_s for frame in frames]))
    return Summary(coarse, coarse >= margin * scan.header.saturation, frames[0].exposure_s, time_s)


def _block_means(strip: NDArray[Any], cell: int) -> Floats:
    # OpenCV halves an image several times faster than it shrinks it by any other factor.
    while cell % 2 == 0:
        rows, columns = (size // 2 for size in strip.shape)
        strip, cell = (
            cv2.resize(strip[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA),
            cell // 2,
        )
    return binned(strip, cell)


@dataclass(frozen=True, eq=False)
class Dark:
    """The dark for one exposure, as a weighted sum of frames. `hot` lists (y, x) pixels; `noise` is in counts."""

    frames: tuple[tuple[Reading, float], ...]
    coarse: Floats | float
    hot: NDArray[np.intp]
    noise: float
    is_exact: bool = True


def _choose_darks(scan: Scan, round_: int, exposure_s: float) -> tuple[tuple[Reading, float], ...]:
    """The darks at this exposure; failing those, a straight line through the two nearest exposures."""
    by_exposure: dict[float, list[Reading]] = {}
    for dark in scan.current(Role.DARK):
        if dark.round == round_:
            by_exposure.setdefault(dark.exposure_s, []).append(dark)
    nearest = sorted(by_exposure, key=lambda other_s: abs(other_s - exposure_s))[:2]
    weights = dict.fromkeys(nearest[:1], 1.0)
    if len(nearest) == 2 and not math.isclose(nearest[0], exposure_s, rel_tol=0.01):
        # Far beyond both, the nearest two would magnify their noise; the widest pair does so least.
        low_s = max((each for each in by_exposure if each < exposure_s), default=min(by_exposure))
        high_s = min((each for each in by_exposure if each > exposure_s), default=max(by_exposure))
        low_s, high_s = (min(by_exposure), max(by_exposure)) if low_s == high_s else (low_s, high_s)
        share = (exposure_s - low_s) / (high_s - low_s)
        weights = {low_s: 1 - share, high_s: share}
    return tuple((dark, weights[key] / len(by_exposure[key])) for key in weights for dark in by_exposure[key])


def summarise_dark(scan: Scan, round_: int, exposure_s: float) -> Dark:
    frames = _choose_darks(scan, round_, exposure_s)
    if not frames:
        return Dark((), 0.0, np.empty((0, 2), np.intp), 0.5)
    longest = max((frame for frame, _ in frames), key=lambda frame: frame.exposure_s)
    sample = scan.read(longest, slice(0, 16)).astype(np.float32)
    noise = max(robust_noise(sample), 0.5)
    threshold = max(10 * noise, 0.005 * scan.header.saturation)
    bright = np.array(min(np.median(sample) + threshold, scan.header.saturation - 1), scan.header.dtype)
    hot, top = [], 0
    for strip in scan.strips(longest):
        y, x = np.divmod(np.flatnonzero(strip > bright), strip.shape[1])
        # A warm corner is bright all over and subtracts well; a hot pixel stands out from a neighbour.
        beside = np.minimum(strip[y, np.maximum(x - 2, 0)], strip[y, np.minimum(x + 2, strip.shape[1] - 1)])
        hot.append(np.column_stack([y + top, x])[strip[y, x] > beside + threshold])
        top += len(strip)
    coarse = sum(weight * summarise(scan, [frame]).coarse for frame, weight in frames)
    return Dark(
        frames, coarse, np.concatenate(hot), noise, math.isclose(longest.exposure_s, exposure_s, rel_tol=0.01)
    )


def robust_noise(window: Floats) -> float:
    """One pixel's standard deviation, from neighbours' differences, so that gradients and edges do not count."""
    steps = np.abs(np.diff(window, axis=1)).ravel()
    if not steps.size:
        return 0.0
    # With noise under one count most steps are zero, and the median alone would call the rest outliers.
    median, high = np.percentile(steps, [50, 95])
    typical = steps[steps <= (5 * median or high)]
    return float(np.sqrt(np.mean(typical**2) / 2))
