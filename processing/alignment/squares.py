"""Sub-pixel motion between two bands, from small squares that each have their own gain.

A square of 16 pixels mostly holds one edge between two paints, so there one band is a multiple of the other
plus a plane, whatever the sign. What is left over, regressed on the reference's slopes and curvature, gives
the square's shift and the difference in blur.
"""

from dataclasses import dataclass
from functools import cache
from typing import Protocol, Self, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ..rasters import Image, noise_sigma
from .motion import Matches

_SQUARE_PX = 16
_STEP_PX = 8
_SQUARES = 192
_SMOOTHING_PX = 1.2
_MAX_BLUR_PX = 7.0
_MAX_ROUNDS = 8
# Smoothing ties neighbouring pixels together, which leaves a square about this many independent values.
FREEDOM = 12
# No square is trusted to better than this, so that a few flawless ones cannot outvote the rest.
_SQUARE_FLOOR_PX = 0.05


@cache
def _offsets(side: int) -> Floats:
    return np.indices((side, side))[::-1].reshape(2, -1) - (side - 1) / 2


_PLANE = np.linalg.qr(np.vstack([_offsets(_SQUARE_PX), np.ones(_SQUARE_PX**2)]).T)[0].astype(np.float32)


class Displacement(Protocol):
    """A guess at how a band has moved, which the squares' shifts can improve."""

    @property
    def blur_variance(self) -> float: ...

    def at(self, points: Floats) -> Floats: ...

    def slopes(self, points: Floats) -> Floats: ...

    def refit(self, matches: Matches, blur_variance: float) -> Self: ...


Guess = TypeVar("Guess", bound=Displacement)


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

    def noise_energy(self, extra_variance: float) -> float:
        """The energy that noise alone leaves in a smoothed square."""
        sigma = noise_sigma(self.pixels.reshape(-1, self.pixels.shape[2]))
        return float(sigma**2 * _SQUARE_PX**2 / (4 * np.pi * (_SMOOTHING_PX**2 + extra_variance)))


class Template:
    """The most detailed squares of the reference band, spread over its windows."""

    def __init__(self, windows: Windows, count: int = _SQUARES) -> None:
        self.windows = windows
        smooth = windows.smoothed()
        self._window, self._corner = _choose_squares(smooth, count)
        self.squares_a_window = np.bincount(self._window, minlength=len(smooth))
        centres = self._corner + (_SQUARE_PX - 1) / 2
        self.points = windows.origins[self._window] + (centres + 0.5) * windows.binning - 0.5
        self._noise = windows.noise_energy(0)
        self._sharp = self._regressors(smooth)
        energies = self._sharp[1][:, 0, 0]
        self.detailed = int(np.sum(energies > 10 * self._noise + 1e-4 * energies.max()))
        """How many of the squares hold more than noise."""

    def refine(self, band: Windows, motion: Guess, tolerance_px: float) -> tuple[Guess, Matches]:
        """Gauss-Newton steps from `motion`, blurring the sharper band until the two are alike."""
        scale = band.binning
        blur, applied = motion.blur_variance / scale**2, np.inf
        for _ in range(_MAX_ROUNDS):
            # The curvature term covers a small difference in blur, so smoothing is redone only for more.
            if _differ(blur, applied):
                applied = blur if abs(blur) > 0.3 else 0.0
                smooth = band.smoothed(-applied)
                regressors = self._regressors(self.windows.smoothed(applied)) if applied > 0 else self._sharp
            matches = self._match(regressors, applied, band, smooth, motion)
            blur = float(np.clip(matches.blur_quantile(0.5) / scale**2, -(_MAX_BLUR_PX**2), _MAX_BLUR_PX**2))
            before, motion = motion, motion.refit(matches, blur * scale**2)
            has_settled = np.abs(motion.at(self.points) - before.at(self.points)).max() < tolerance_px * scale
            if has_settled and not _differ(blur, applied):
                break
        return motion, matches

    def cut(
        self, band: Windows, smooth: Image, motion: Displacement, border: int = 0
    ) -> tuple[Image, Floats, NDArray[np.bool_]]:
        """The same squares from a smoothed band, the variance that interpolating added, and which are whole."""
        _, height, width = smooth.shape
        moved = motion.at(self.points)
        centres = (self.points + moved - band.origins[self._window] + 0.5) / band.binning - 0.5
        middle = np.array([width - 1, height - 1]) / 2
        whole = np.all(np.abs(centres - middle) < middle - _SQUARE_PX / 2 - 2, axis=1)
        centres[:, 1] += self._window * height
        side = _SQUARE_PX + 2 * border
        offsets = (np.eye(2) + motion.slopes(self.points)).astype(np.float32) @ _offsets(side).astype(
            np.float32
        )
        x, y = (centres.astype(np.float32)[:, :, None] + offsets).transpose(1, 0, 2)
        # Linear interpolation blurs a little, but unlike OpenCV's cubic it never moves an edge.
        squares = np.asarray(cv2.remap(smooth.reshape(-1, width), x, y, cv2.INTER_LINEAR), np.float32)
        fractions = (centres - 0.5) % 1
        return squares.reshape(-1, side, side), (fractions * (1 - fractions)).mean(axis=1), whole

    def _regressors(self, smooth: Image) -> tuple[Image, Floats]:
        views = np.lib.stride_tricks.sliding_window_view(smooth, (_SQUARE_PX + 2,) * 2, axis=(1, 2))
        rows = derivatives(views[self._window, self._corner[:, 1] - 1, self._corner[:, 0] - 1])
        return rows, (rows @ rows.mT).astype(float)

    def _match(
        self,
        regressors: tuple[Image, Floats],
        applied: float,
        band: Windows,
        smooth: Image,
        motion: Displacement,
    ) -> Matches:
        """`applied` is the variance added to the regressors, or if negative to `smooth`, to match their blur."""
        variance = _SMOOTHING_PX**2 + max(applied, 0)
        rows, gram = regressors
        scale, moved = band.binning, motion.at(self.points)
        squares, interpolation, inside = self.cut(band, smooth, motion)
        squares = _without_plane(squares.reshape(len(squares), -1))
        products = (rows @ squares[:, :, None]).astype(float)
        energy = np.vecdot(squares, squares).astype(float) + 1e-9

        # Summed in float32, a noiseless square's products need this much to stay positive definite.
        gram = gram + (1e-6 * np.trace(gram, axis1=1, axis2=2)[:, None, None] + 1e-9) * np.eye(4)
        gain = products[:, 0, 0] / gram[:, 0, 0]
        likeness = inside * gain * products[:, 0, 0] / energy
        inverse = np.linalg.inv(gram)
        solution = (inverse @ products)[:, :, 0]
        unexplained = np.maximum(energy - np.vecdot(solution, products[:, :, 0]), 1e-5 * energy)
        steps = solution[:, 1:] / np.where(gain == 0, 1, gain)[:, None]
        noise = unexplained / FREEDOM / (gain**2 * likeness**2 + 1e-12)

        # Noise has slopes too. Left in, they would pass for information along an edge, and stall the fit.
        energies, axes = np.linalg.eigh(np.linalg.inv(inverse[:, 2:, 2:]))
        own_noise = np.minimum(self._noise * _SMOOTHING_PX**2 / variance, unexplained / (gain**2 + 1e-12))
        real = np.clip(1 - 0.75 * own_noise[:, None] / variance / energies, 0.01, 1)
        along_axes = (steps[:, None, 1:] @ axes)[:, 0] / np.maximum(real, 0.5)
        precision = 1 / (noise[:, None] / (energies * real**2) + _SQUARE_FLOOR_PX**2)
        shifts = moved + (axes @ along_axes[:, :, None])[:, :, 0] * scale

        # The fit also smooths the reference's noise away, which is no sign that the band is blurred.
        blurs = (
            steps[:, 0] - interpolation + own_noise * (inverse[:, 1, 0] - inverse[:, 1, 1] / (2 * variance))
        )
        votes = 1 / (inverse[:, 1, 1] * noise + 0.05)
        across = axes * precision[:, None] @ axes.mT / scale**2
        return Matches(self.points, shifts, across, likeness, (applied + blurs) * scale**2, votes)


def _differ(variance: float, other: float) -> bool:
    return abs(variance - other) > 0.3 + 0.15 * abs(variance)


def derivatives(squares: Image) -> Image:
    """(squares, 4, pixels): the values, curvature and two slopes of bordered squares, less any plane."""
    here, left, right = squares[:, 1:-1, 1:-1], squares[:, 1:-1, :-2], squares[:, 1:-1, 2:]
    up, down = squares[:, :-2, 1:-1], squares[:, 2:, 1:-1]
    terms: list[Floats] = [
        here,
        (left + right + up + down) / 2 - 2 * here,
        (left - right) / 2,
        (up - down) / 2,
    ]
    return _without_plane(np.stack(terms, axis=1).reshape(-1, _SQUARE_PX**2)).reshape(len(squares), 4, -1)


def _without_plane(squares: Image) -> Image:
    return squares - (squares @ _PLANE) @ _PLANE.T


def _choose_squares(smooth: Image, most: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The window and top left x, y of each square: the most curved, but not all from one neighbourhood."""
    count, height, width = smooth.shape
    rows, columns = height // _STEP_PX, width // _STEP_PX
    tall = smooth[:, : rows * _STEP_PX, : columns * _STEP_PX].reshape(count * rows * _STEP_PX, -1)
    curvature = np.abs(cv2.Laplacian(tall, -1))
    blocks = cv2.resize(curvature, (columns, count * rows), interpolation=cv2.INTER_AREA)
    # Squares are centred on blocks, and keep clear of the window's edge, where smoothing is one-sided.
    edge = 2 if min(rows, columns) > 9 else 1
    detail = blocks.reshape(count, rows, columns)[:, edge:-edge, edge:-edge]
    window, row, column = np.indices(detail.shape).reshape(3, -1)
    zone = (window * rows + row // 6) * columns + column // 6
    order = np.lexsort((-detail.ravel(), zone))
    rank = np.arange(len(order)) - np.searchsorted(zone[order], zone[order])
    best = order[np.argsort(-detail.ravel()[order] / (2 + rank))[:most]]
    corners = (np.column_stack([column, row])[best] + edge) * _STEP_PX - (_SQUARE_PX - _STEP_PX) // 2
    return window[best], corners
