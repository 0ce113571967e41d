"""What can stand on the simulated easel. Every pixel's true spectrum is known."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ..spectra import Floats, Spectra, resample
from .pigments import FINE_NM

_FELT = 0.03


@dataclass(frozen=True, eq=False)
class Scene:
    """`index` is (y, x) and picks a row of `palette`, which is (spectra, FINE_NM)."""

    index: NDArray[np.uint16]
    palette: Floats

    def reflectance(self, wavelengths_nm: Floats) -> Floats:
        """The truth, as (y, x, wavelength)."""
        return resample(self.palette, FINE_NM, wavelengths_nm).astype(np.float32)[self.index]


def flat_board(shape: tuple[int, ...], seed: int = 0) -> Scene:
    """Light grey card, with the faint grain that must not end up printed on the painting."""
    grain = np.random.default_rng(seed).integers(0, 16, shape, dtype=np.uint16)
    return Scene(grain, np.outer(np.linspace(0.812, 0.828, 16), np.ones_like(FINE_NM)))


def white_tile(shape: tuple[int, ...], certificate: Spectra) -> Scene:
    height, width = shape
    index = np.zeros(shape, np.uint16)
    index[height // 4 : 3 * height // 4, width // 3 : 2 * width // 3] = 1
    return _on_felt(index, certificate.values[:1], certificate.wavelengths_nm)


def chart_corners(shape: tuple[int, ...], grid: tuple[int, int]) -> Floats:
    """The (x, y) centres of the corner patches in `colour_chart`, clockwise from the first."""
    size = np.array(shape[::-1])
    pitch_px = 0.8 * min(size / grid)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (np.array(grid) - 1) * pitch_px / 2
    # Nobody hangs a chart quite level.
    return np.asarray(corners @ cv2.getRotationMatrix2D((0, 0), 1.5, 1)[:, :2] + (size - 1) / 2)


def colour_chart(shape: tuple[int, ...], patches: Spectra, grid: tuple[int, int]) -> Scene:
    """`patches` are listed row by row; `grid` is (columns, rows)."""
    columns, rows = grid
    first, across, _, down = chart_corners(shape, grid)
    steps = np.array([(across - first) / (columns - 1), (down - first) / (rows - 1)])
    square = 0.42 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    index = np.zeros(shape, np.uint16)
    for patch in range(len(patches)):
        outline = first + (square + divmod(patch, columns)[::-1]) @ steps
        cv2.fillConvexPoly(index, np.rint(outline).astype(np.int32), (patch + 1,))
    return _on_felt(index, patches.values, patches.wavelengths_nm)


def _on_felt(index: NDArray[np.uint16], spectra: Floats, wavelengths_nm: Floats) -> Scene:
    fine = resample(spectra, wavelengths_nm, FINE_NM, hold_ends=True)
    return Scene(index, np.vstack([np.full_like(FINE_NM, _FELT), fine]))
