"""Overlaps measure the same paint twice. Their ratios give each tile's light, and any shading that the flat left."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...spectra import Floats
from ..correction.corrected import CorrectedBand
from ..rasters import quadratic_terms
from ..warp import Warp, centred, spread_over
from .layout import TileLayout
from .stage import Pair

_SAMPLES_A_SIDE = 16
_LEAST_SAMPLES = 12
_REACH_CELLS = 2
_SQUARE = np.indices((2 * _REACH_CELLS + 1,) * 2, np.float32).reshape(2, -1) - _REACH_CELLS
# At this many times one pixel's noise, a sample of single pixels is good to about one percent.
_ABOVE_NOISE = 25
# One sample's ratio is good to about this, and a tile's light is expected to be within this of the rest.
_SAMPLE_ERROR, _EXPECTED_LAMP = 0.005, 0.05
# How large each term of the shading may be: x, y, x², xy, y², r⁴. After a flat, a slope is the lamp's drift.
_WITH_FLAT = np.array([1e-6, 1e-6, 0.02, 0.02, 0.02, 0.002])
_WITHOUT_FLAT = np.array([1, 1, 1, 1, 1, 0.3])
_NEGLIGIBLE_SHADING = 0.003
_ROUNDS = 4
_ANCHOR_TILES = 3


@dataclass(frozen=True, eq=False)
class Levels:
    """One band's light: `lamp` is each tile's, and `shading` the frame's terms and a constant, both in logarithms.

    `mismatch` is the share by which each overlap still differs. `anchor_spread` is the share by which the tiles
    that set the overall level differ from it.
    """

    lamp: Floats
    shading: Floats | None
    mismatch: dict[Pair, float]
    anchor_spread: float

    def correction(self, tile: int, points: Floats, frame_shape: tuple[int, int]) -> Floats | float:
        """The factor that evens out a tile at these places in its frame."""
        if self.shading is None:
            return float(np.exp(-self.lamp[tile]))
        return np.asarray(
            np.exp(-self.lamp[tile] - _terms(points, frame_shape) @ self.shading[:-1] - self.shading[-1])
        )

    def unevenness(self, frame_shape: tuple[int, int]) -> float:
        return float(np.ptp(self.correction(0, spread_over(frame_shape), frame_shape)) * np.exp(self.lamp[0]))


def fit_levels(layout: TileLayout, frames: Sequence[CorrectedBand], warps: Sequence[Warp]) -> Levels:
    """`frames` is one band in each tile, and `warps` lead there from the tile's reference band."""
    count, shape = len(frames), layout.frame_shape
    samples = _sample_overlaps(layout, frames, warps)
    has_flat = frames[0].lighting.flat.unevenness is not None
    prior = np.diag(
        np.concatenate([np.full(count, _EXPECTED_LAMP), _WITH_FLAT if has_flat else _WITHOUT_FLAT]) ** -2.0
    )
    equations = []
    for pair, (points, values) in samples.items():
        design = np.column_stack(
            [np.tile((1, -1), (values.shape[1], 1)), _terms(points[0], shape) - _terms(points[1], shape)]
        )
        used = np.concatenate([pair, np.arange(count, len(prior))])
        equations.append((used, design, np.log(values[0] / values[1])))

    terms = np.zeros(len(prior))
    for scale in np.geomspace(0.2, _SAMPLE_ERROR, _ROUNDS):
        matrix, side = prior.copy(), np.zeros(len(prior))
        for used, design, ratios in equations:
            weighted = design.T / (_SAMPLE_ERROR**2 * (1 + ((ratios - design @ terms[used]) / scale) ** 2))
            matrix[np.ix_(used, used)] += weighted @ design
            side[used] += weighted @ ratios
        terms = np.linalg.solve(matrix, side)

    mismatch = {}
    for (pair, (_, values)), (used, design, ratios) in zip(samples.items(), equations, strict=True):
        misfits = np.abs(ratios - design @ terms[used])
        # Tiles that only the stage placed cannot be expected to agree at the odd edge between them.
        is_matched = pair in layout.matched
        mismatch[pair] = float(
            np.average(misfits, weights=values.sum(axis=0)) if is_matched else np.median(misfits)
        )
    lamp, shading = terms[:count], terms[count:]
    over_frame = _terms(spread_over(shape, 21), shape) @ shading
    level, spread = _anchor(lamp, frames)
    if np.ptp(over_frame) < _NEGLIGIBLE_SHADING:
        return Levels(lamp - level, None, mismatch, spread)
    return Levels(lamp - level, np.append(shading, -over_frame.mean()), mismatch, spread)


def _anchor(lamp: Floats, frames: Sequence[CorrectedBand]) -> tuple[float, float]:
    """The light of the tiles that were taken nearest to a white, the only light that is known, and its spread."""
    order = np.lexsort(np.array([(each.counts.take[0].row, each.counts.take[0].time_s) for each in frames]).T)
    reach = min(_ANCHOR_TILES, max(len(order) // 2, 1))
    nearest = list(order[:reach])
    if frames[order[-1]].lighting.drift is not None:
        nearest += list(order[-reach:])
    levels = np.sort(lamp[nearest])
    level = float(np.median(levels))
    # Among more than three, one stray on either side does not move the median.
    deciding = levels[1:-1] if len(levels) > _ANCHOR_TILES else levels
    return level, float(np.expm1(np.abs(deciding - level).max()))


def _terms(points: Floats, shape: tuple[int, int]) -> Floats:
    x, y = centred(points, shape).T
    return np.column_stack([quadratic_terms(x, y)[:, 1:], (x * x + y * y) ** 2])


def _sample_overlaps(
    layout: TileLayout, frames: Sequence[CorrectedBand], warps: Sequence[Warp]
) -> dict[Pair, tuple[Floats, Floats]]:
    """For each overlap, the places (2, samples, 2) in both frames, and the smoothed responses (2, samples)."""
    outlines, cell_px = layout.outlines(), frames[0].cell_px
    limits = np.array(frames[0].overview.shape[::-1]) - 1
    samples = {}
    for pair in layout.overlaps:
        shared = outlines[list(pair)]
        start, stop = shared.min(axis=1).max(axis=0), shared.max(axis=1).min(axis=0)
        grid = start + (stop - start) * (spread_over((2, 2), _SAMPLES_A_SIDE) * 0.94 + 0.03)
        points = np.array([layout.to_frame[tile](grid) for tile in pair])
        cells = np.array(
            [Warp.to_cells(cell_px)(warps[tile](places)) for tile, places in zip(pair, points, strict=True)]
        )
        values = np.array(
            [_around(frames[tile].overview, places) for tile, places in zip(pair, cells, strict=True)]
        )
        floor = max(max(_ABOVE_NOISE / cell_px, 3) * frames[pair[0]].noise, 0.02 * float(values.mean()))
        usable = ((cells >= _REACH_CELLS) & (cells <= limits - _REACH_CELLS)).all(axis=(0, 2)) & (
            values.max(axis=0) > floor
        )
        if usable.sum() >= _LEAST_SAMPLES:
            samples[pair] = points[:, usable], np.maximum(values[:, usable], floor / 2)
    return samples


def _around(picture: Floats, places: Floats) -> Floats:
    """The mean of a small square at each place, which hardly depends on how the blocks happen to fall."""
    x, y = places.T.astype(np.float32)[:, None] + _SQUARE[:, :, None]
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_LINEAR).mean(axis=0))
