"""The same points of the painting in two tiles, to a small part of a pixel."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ..rasters import binned, noise_sigma, quadratic_terms
from ..warp import Warp

FrameReader: TypeAlias = Callable[[slice, slice], Floats]

_POINTS = 160
_WINDOW_PX = 19
_MARGIN_PX = _WINDOW_PX // 2 + 1
_NARROWEST_PX = 2 * _MARGIN_PX + 4
# A point needs slopes in both directions of this many times the noise's energy.
_ABOVE_NOISE = 5
_FAINTEST_SLOPE = 0.3
_RETURN_PX = 0.3
# A few points, or a small share of those tried, can agree by chance.
_LEAST_POINTS, _LEAST_SHARE = 8, 0.3
_DETAILED_POINTS = 24


class Tracks(NamedTuple):
    """Each point's x, y in either frame. If there are none, `has_detail` says whether there should have been."""

    first: Floats
    second: Floats
    has_detail: bool = False

    @property
    def is_match(self) -> bool:
        return len(self.first) > 0

    @property
    def offset(self) -> Floats:
        return np.asarray(np.median(self.first - self.second, axis=0))


_NO_POINTS = np.empty((0, 2))


def track(first: FrameReader, second: FrameReader, offset: Floats, shape: tuple[int, int]) -> Tracks:
    """Follow corners across the overlap that the second frame has if its corner is at `offset` in the first."""
    shift = np.rint(offset).astype(int)
    size = np.array(shape[::-1]) - np.abs(shift)
    if size.min() < _NARROWEST_PX:
        return Tracks(_NO_POINTS, _NO_POINTS)
    origins = np.maximum(shift, 0), np.maximum(-shift, 0)
    overlaps = [
        np.nan_to_num(read(slice(y, y + size[1]), slice(x, x + size[0])), copy=False)
        for read, (x, y) in zip((first, second), origins, strict=True)
    ]
    has_detail = False
    # Soft or noisy detail shows better in larger pixels.
    for binning in (each for each in (1, 2, 4) if size.min() >= each * _NARROWEST_PX):
        one, other = _as_bytes(binned(overlaps[0], binning), binned(overlaps[1], binning))
        starts = _corners(one)
        # The lens bends an overlap by a few thousandths of the frame, beyond what is affine.
        if points := _agreeing(one, other, starts, 1 + 0.003 * max(shape) / binning):
            to_pixels = Warp.from_cells(binning)
            return Tracks(to_pixels(points[0]) + origins[0], to_pixels(points[1]) + origins[1], True)
        has_detail |= min(len(starts), len(_corners(other))) >= _DETAILED_POINTS
    return Tracks(_NO_POINTS, _NO_POINTS, has_detail)


def _agreeing(
    one: NDArray[np.uint8], other: NDArray[np.uint8], starts: NDArray[np.float32], reach_px: float
) -> tuple[Floats, Floats] | None:
    """The points that move together, at their starts and their ends, if there are enough."""
    if len(starts) < _LEAST_POINTS:
        return None
    ends, is_followed = _follow(one, other, starts)
    if is_followed.sum() < _LEAST_POINTS:
        return None
    _, inliers = cv2.estimateAffine2D(starts[is_followed], ends[is_followed], ransacReprojThreshold=reach_px)
    kept = np.flatnonzero(is_followed)[inliers.ravel() > 0]
    return (starts[kept], ends[kept]) if len(kept) >= max(_LEAST_POINTS, _LEAST_SHARE * len(starts)) else None


def _as_bytes(one: Floats, other: Floats) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Both in the 8 bits that OpenCV tracks in, as square roots, with any smooth difference in light removed."""
    one, other = (np.sqrt(np.maximum(each, 0)) for each in (one, other))
    small = [cv2.resize(each[::2, ::2], (12, 12), interpolation=cv2.INTER_AREA) for each in (one, other)]
    floor = 0.05 * small[0].mean() + 1e-15
    ratios = np.log((small[0] + floor) / (small[1] + floor)).ravel()
    y, x = np.indices((12, 12)).reshape(2, -1) / 5.5 - 1
    design = quadratic_terms(x, y)
    weights = np.ones(len(x))
    for _ in range(3):
        smooth = design @ np.linalg.lstsq(design * weights[:, None], ratios * weights)[0]
        weights = 1 / np.hypot(ratios - smooth, 0.01)
    other = other * np.asarray(cv2.resize(np.exp(smooth).reshape(12, 12), other.shape[::-1]), np.float32)
    low, high = np.quantile(one[::5, ::5], [0.002, 0.998])
    gain = 235 / max(high - low, 0.2 * high, 1e-15)
    first, second = (
        cv2.addWeighted(each, gain, each, 0, 10 - gain * low, dtype=cv2.CV_8U) for each in (one, other)
    )
    return np.asarray(first, np.uint8), np.asarray(second, np.uint8)


def _corners(picture: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The x, y of the best corner in each part of the picture that has one."""
    binning = 1 if min(picture.shape) < 200 else 2
    small = binned(picture.astype(np.float32), binning)
    # Noise shows in full only between larger pixels, where demosaicing or compression has smoothed it.
    noise = max(noise_sigma(small), 2 * noise_sigma(binned(small, 2)) / 1.5)
    strength = cv2.cornerMinEigenVal(cv2.GaussianBlur(small, (5, 5), 1), 7)
    # OpenCV's eigenvalue is four times the mean square slope, of which smoothed noise has a fortieth of its own.
    threshold = 4 * (_ABOVE_NOISE * noise**2 / 40 + _FAINTEST_SLOPE**2)
    margin = -(-_MARGIN_PX // binning)
    inner = strength[margin:-margin, margin:-margin]
    side = min(max(round(np.sqrt(inner.size / _POINTS)), 7), *inner.shape)
    rows, columns = (length // side for length in inner.shape)
    blocks = inner[: rows * side, : columns * side].reshape(rows, side, columns, side).swapaxes(1, 2)
    parts = blocks.reshape(rows, columns, -1)
    row, column = np.nonzero(parts.max(axis=2) > threshold)
    y, x = np.divmod(parts.argmax(axis=2)[row, column], side)
    return np.asarray((np.column_stack([column * side + x, row * side + y]) + margin) * binning, np.float32)


def _follow(
    one: NDArray[np.uint8], other: NDArray[np.uint8], starts: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Lucas-Kanade there and back. A point counts if it returns to its start, and stays clear of the rim."""
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 0.003)

    def flow(source: NDArray[np.uint8], target: NDArray[np.uint8], points: Floats) -> NDArray[np.float32]:
        moved, _, _ = cv2.calcOpticalFlowPyrLK(
            source,
            target,
            points,
            points.copy(),
            winSize=(_WINDOW_PX,) * 2,
            maxLevel=4,
            criteria=stop,
            minEigThreshold=0,
        )
        return np.asarray(moved, np.float32)

    ends = flow(one, other, starts)
    has_returned = np.linalg.norm(flow(other, one, ends) - starts, axis=1) < _RETURN_PX
    limits = np.array(other.shape[::-1]) - 1
    is_inside = ((ends >= _MARGIN_PX - 1) & (ends <= limits - _MARGIN_PX + 1)).all(axis=1)
    return ends, has_returned & is_inside
