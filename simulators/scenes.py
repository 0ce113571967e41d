"""What can stand on the simulated easel. Every pixel's true spectrum is known."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ..spectra import Floats, Spectra, resample
from .optics import FINE_NM
from .pigments import GLOWS

_FELT = 0.03
WALL_PX = 4


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture of known spectra: `index` is (y, x) and picks a row of `palette`, which is (spectra, FINE_NM).

    `glow` has, for each row, the share of ultraviolet light that comes back as each of GLOWS. `margin_px` is
    the width of the wall that is shown round a painting.
    """

    index: NDArray[np.uint16]
    palette: Floats
    glow: Floats | None = None
    margin_px: int = 0

    def reflectance(self, wavelengths_nm: Floats) -> Floats:
        """The truth, as (y, x, wavelength)."""
        return resample(self.palette, FINE_NM, wavelengths_nm).astype(np.float32)[self.index]

    def fluorescence(self, response: Floats) -> Floats:
        """Each palette row's fluorescence, as seen through each row of `response`."""
        glow = np.zeros((len(self.palette), len(GLOWS))) if self.glow is None else self.glow
        return np.asarray(np.atleast_2d(response) @ GLOWS.T @ glow.T)


def on_wall(scene: Scene, canvas: NDArray[np.uint16] | None = None) -> Scene:
    """The scene against dark felt, which a camera sees past its edges.

    A scene that was painted inside the margin of a `canvas` need not be copied.
    """
    index = np.pad(scene.index, WALL_PX) if canvas is None else canvas
    index[:WALL_PX] = index[-WALL_PX:] = index[:, :WALL_PX] = index[:, -WALL_PX:] = len(scene.palette)
    palette = np.pad(scene.palette, ((0, 1), (0, 0)), constant_values=_FELT)
    return Scene(
        index, palette, None if scene.glow is None else np.pad(scene.glow, ((0, 1), (0, 0))), WALL_PX
    )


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
