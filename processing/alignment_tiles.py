"""Sub-pixel motion between two bands, from small tiles that each have their own gain.

A tile of 16 pixels mostly holds one edge between two paints, so there one band is a multiple of the other
plus a plane, whatever the sign. What is left over, regressed on the reference's slopes and curvature, gives
the tile's shift and the difference in blur. One affine map is then fitted to all the tiles.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ..spectra import Floats

Image = NDArray[np.float32]

_TILE_PX = 16
_STEP_PX = 8
_MAX_TILES = 192
_SMOOTHING_PX = 1.2
_MAX_BLUR_PX = 5.0
_MAX_ROUNDS = 8
# Smoothing ties neighbouring pixels together, which leaves a tile about this many independent values.
_FREEDOM = 12
# No tile is trusted to better than this, so that a few flawless ones cannot outvote the rest.
_TILE_FLOOR_PX = 0.05

_OFFSETS = np.indices((_TILE_PX, _TILE_PX))[::-1].reshape(2, -1) - (_TILE_PX - 1) / 2
_PLANE = np.linalg.qr(np.vstack([_OFFSETS, np.ones(_TILE_PX**2)]).T)[0].astype(np.float32)


@dataclass(frozen=True)
class Windows:
    """Pieces of one band: `pixels` is (windows, h, w), and `origins` their top left x, y in the frame."""

    pixels: Image
    origins: Floats
    binning: int

    def smoothed(self, extra_variance: float = 0.0) -> Image:
        sigma = np.sqrt(_SMOOTHING_PX**2 + max(extra_variance, 0))
        size = 2 * int(3 * sigma + 0.5) + 1
        tall = self.pixels.reshape(-1, self.pixels.shape[2])
        return np.asarray(cv2.GaussianBlur(tall, (size, size), sigma), np.float32).reshape(self.pixels.shape)


@dataclass(frozen=True)
class Matches:
    """For each tile: where it is, how far it moved, the inverse covariance of that, and how alike it looks."""

    points: Floats
    shifts: Floats
    precision: Floats
    likeness: Floats

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(*(np.concatenate([mine, vars(other)[name]]) for name, mine in vars(self).items()))


@dataclass(frozen=True)
class Motion:
    """A band's displacement, `terms @ (x, y, 1)`, with the covariance of those six terms.

    `blur_variance` is in square pixels, and negative where the band is sharper than the reference.
    """

    terms: Floats
    covariance: Floats
    blur_variance: float = 0.0

    def at(self, points: Floats) -> Floats:
        return points @ self.terms[:, :2].T + self.terms[:, 2]

    def covariance_at(self, points: Floats) -> Floats:
        design = _design(points)
        return design @ self.covariance @ design.mT


class Template:
    """The most detailed tiles of the reference band, spread over its windows."""

    def __init__(self, windows: Windows) -> None:
        self.windows = windows
        smooth = windows.smoothed()
        self._window, self._corner = _choose_tiles(smooth)
        centres = self._corner + (_TILE_PX - 1) / 2
        self.points = windows.origins[self._window] + (centres + 0.5) * windows.binning - 0.5
        self._sharp = self._regressors(smooth)

    def refine(self, band: Windows, motion: Motion, tolerance_px: float) -> tuple[Motion, Matches]:
        """Gauss-Newton steps from `motion`, blurring the sharper band until the two are alike."""
        scale = band.binning
        blur, applied = motion.blur_variance / scale**2, np.inf
        for _ in range(_MAX_ROUNDS):
            if abs(blur - applied) > 0.3 + 0.15 * abs(blur):
                applied = blur if abs(blur) > 0.3 else 0.0
                smooth = band.smoothed(-applied)
                regressors = self._regressors(self.windows.smoothed(applied)) if applied > 0 else self._sharp
            matches, more_blur = self._match(regressors, smooth, band.origins, motion)
            blur = float(np.clip(applied + more_blur, -(_MAX_BLUR_PX**2), _MAX_BLUR_PX**2))
            before, motion = motion, fit_motion(matches, motion, blur * scale**2)
            if np.abs(motion.at(self.points) - before.at(self.points)).max() < tolerance_px * scale:
                break
        return motion, matches

    def _regressors(self, smooth: Image) -> tuple[Image, Floats]:
        """Each tile's values, curvature and two slopes, with any plane taken out; and their inner products."""
        views = np.lib.stride_tricks.sliding_window_view(smooth, (_TILE_PX + 2,) * 2, axis=(1, 2))
        tiles = views[self._window, self._corner[:, 1] - 1, self._corner[:, 0] - 1]
        here, left, right = tiles[:, 1:-1, 1:-1], tiles[:, 1:-1, :-2], tiles[:, 1:-1, 2:]
        up, down = tiles[:, :-2, 1:-1], tiles[:, 2:, 1:-1]
        terms = [here, (left + right + up + down) / 2 - 2 * here, (left - right) / 2, (up - down) / 2]
        rows = _without_plane(np.stack(terms, axis=1).reshape(-1, _TILE_PX**2)).reshape(len(tiles), 4, -1)
        return rows, (rows @ rows.mT).astype(float)

    def _match(
        self, regressors: tuple[Image, Floats], smooth: Image, origins: Floats, motion: Motion
    ) -> tuple[Matches, float]:
        """The tiles' shifts, and the variance by which the band is still the more blurred."""
        rows, gram = regressors
        scale, (_, height, width) = self.windows.binning, smooth.shape
        moved = motion.at(self.points)
        centres = (self.points + moved - origins[self._window] + 0.5) / scale - 0.5
        inside = np.all(
            np.abs(centres - [width / 2, height / 2]) < np.array([width, height]) / 2 - 11, axis=1
        )
        centres[:, 1] += self._window * height
        offsets = (_OFFSETS + motion.terms[:, :2] @ _OFFSETS).astype(np.float32)
        x, y = centres.T.astype(np.float32)[:, :, None] + offsets[:, None]
        # Linear interpolation blurs a little, but unlike OpenCV's cubic it never moves an edge.
        tiles = _without_plane(np.asarray(cv2.remap(smooth.reshape(-1, width), x, y, cv2.INTER_LINEAR)))
        products = (rows @ tiles[:, :, None]).astype(float)
        energy = np.vecdot(tiles, tiles).astype(float) + 1e-9

        gram = gram + (1e-6 * gram[:, :1, :1] + 1e-9) * np.eye(4)
        gain = products[:, 0, 0] / gram[:, 0, 0]
        likeness = inside * gain * products[:, 0, 0] / energy
        inverse = np.linalg.inv(gram)
        solution = (inverse @ products)[:, :, 0]
        unexplained = np.maximum(energy - np.vecdot(solution, products[:, :, 0]), 1e-5 * energy)
        steps = solution[:, 1:] / np.where(gain == 0, 1, gain)[:, None]
        noise = unexplained / _FREEDOM / (gain**2 * likeness**2 + 1e-12)

        precision = np.linalg.inv(inverse[:, 2:, 2:] * noise[:, None, None] + _TILE_FLOOR_PX**2 * np.eye(2))
        matches = Matches(self.points, moved + steps[:, 1:] * scale, precision / scale**2, likeness)
        interpolation = (centres % 1 * (1 - centres % 1)).mean(axis=1)
        weights = 1 / (inverse[:, 1, 1] * noise + 0.05)
        return matches, float(
            np.quantile(steps[:, 0] - interpolation, 0.5, weights=weights, method="inverted_cdf")
        )


def fit_motion(matches: Matches, start: Motion, blur_variance: float) -> Motion:
    """The affine motion that most tiles agree on, by iteratively reweighted least squares."""
    design = _design(matches.points)
    weighted = design.mT @ matches.precision
    normal = (weighted @ design).reshape(-1, 36)
    target = (weighted @ matches.shifts[:, :, None])[:, :, 0]
    # Where the tiles say nothing, as along stripes, the band stays put, and neither stretches nor shears.
    centre = matches.points.mean(axis=0)
    stretch = np.array([[1, 0, 0, 0, 1, 0], [0, 1, 0, -1, 0, 0], [1, 0, 0, 0, -1, 0], [0, 1, 0, 1, 0, 0]])
    held = np.vstack([stretch / np.array([[0.04], [0.04], [0.004], [0.004]]), _design(centre[None])[0] / 30])
    prior = held.T @ held
    pull = held[4:].T @ start.at(centre) / 30

    motion = start
    for _ in range(3):
        weights = _agreement(matches, motion)
        inverse = np.linalg.inv((weights @ normal).reshape(6, 6) + prior)
        motion = Motion((inverse @ (weights @ target + pull)).reshape(2, 3), inverse)
    # The scatter of the tiles themselves sets the uncertainty; they overlap, and so count for less.
    scores = weights[:, None] * (target - normal.reshape(-1, 6, 6) @ motion.terms.ravel())
    covariance = inverse @ (4 * scores.T @ scores + prior) @ inverse
    return Motion(motion.terms, covariance, blur_variance)


def leftover_px(matches: Matches, motion: Motion, chosen: NDArray[np.bool_]) -> float:
    """How far the chosen tiles, taken together, still lie from the fitted motion."""
    precision = (chosen * _agreement(matches, motion))[:, None, None] * matches.precision
    errors = matches.shifts - motion.at(matches.points)
    # The added precision keeps a few poor tiles from passing for a misfit.
    mean = np.linalg.solve(
        precision.sum(axis=0) + 25 * np.eye(2), (precision @ errors[:, :, None]).sum(axis=0)
    )
    return float(np.linalg.norm(mean))


def misfit(matches: Matches, motion: Motion) -> Floats:
    """Each tile's squared distance from the motion, in units of its own uncertainty."""
    errors = matches.shifts - motion.at(matches.points)
    return np.asarray(np.einsum("ni,nij,nj->n", errors, matches.precision, errors))


def _agreement(matches: Matches, motion: Motion) -> Floats:
    """Cauchy weights, on a scale that shrinks as the informative tiles come to agree."""
    squares = misfit(matches, motion)
    trust = np.trace(matches.precision, axis1=1, axis2=2)
    return np.asarray(1 / (1 + squares / (3 * max(np.median(squares[trust >= np.median(trust)]), 0.1))))


def _design(points: Floats) -> Floats:
    design = np.zeros((len(points), 2, 6))
    design[:, 0, :2] = design[:, 1, 3:5] = points
    design[:, 0, 2] = design[:, 1, 5] = 1
    return design


def _without_plane(tiles: Image) -> Image:
    return tiles - (tiles @ _PLANE) @ _PLANE.T


def _choose_tiles(smooth: Image) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The window and top left x, y of each tile: the most curved, but not all from one neighbourhood."""
    count, height, width = smooth.shape
    rows, columns = height // _STEP_PX, width // _STEP_PX
    tall = smooth[:, : rows * _STEP_PX, : columns * _STEP_PX].reshape(count * rows * _STEP_PX, -1)
    curvature = np.abs(cv2.Laplacian(tall, -1))
    blocks = cv2.resize(curvature, (columns, count * rows), interpolation=cv2.INTER_AREA)
    # Tiles are centred on blocks, and keep clear of the window's edge, where smoothing is one-sided.
    edge = 2 if min(rows, columns) > 9 else 1
    detail = blocks.reshape(count, rows, columns)[:, edge:-edge, edge:-edge]
    window, row, column = np.indices(detail.shape).reshape(3, -1)
    zone = (window * rows + row // 6) * columns + column // 6
    order = np.lexsort((-detail.ravel(), zone))
    rank = np.arange(len(order)) - np.searchsorted(zone[order], zone[order])
    best = order[np.argsort(-detail.ravel()[order] / (2 + rank))[:_MAX_TILES]]
    corners = (np.column_stack([column, row])[best] + edge) * _STEP_PX - (_TILE_PX - _STEP_PX) // 2
    return window[best], corners
