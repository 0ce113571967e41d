"""The lens's own distortion, from the rows and columns of a chart or a grid target."""

import cv2
import numpy as np

from ...spectra import Floats
from ..charts.lattice import Lattice, find_lattices, homography, project
from ..rasters import subpixel_peak
from ..warp import BEND_TERMS, Warp, bend_design, centred

_LEAST_MARKS = 18
# A chart that is small in the frame says little about the corners, and a wrong correction is worse than none.
_SIGNIFICANT = 6
_NEGLIGIBLE_PX = 0.5
# No mark is printed, or found, more exactly than this share of the pitch.
_MARK_FLOOR = 0.0007


def fit_lens(overview: Floats, cell_px: int, shape: tuple[int, int]) -> Warp | None:
    """The map from a perfect lens's picture to this one, if the target in one band's `overview` clearly shows one."""
    if not (lattice := next(find_lattices(overview[None], _LEAST_MARKS), None)):
        return None
    cells, centres, pitch = _exact_centres(overview, lattice)
    centres = Warp.from_cells(cell_px)(centres)
    lens, kept = Warp.scaling(), np.ones(len(cells), bool)
    bend = np.zeros(BEND_TERMS)
    for _ in range(4):
        if kept.sum() < _LEAST_MARKS:
            return None
        ideal = project(homography(cells[kept], lens.undo(centres[kept])), cells)
        errors = centres - lens(ideal)
        design = _design(ideal[kept], shape)
        inverse = np.linalg.pinv(design.T @ design)
        step = inverse @ design.T @ errors[kept].ravel()
        misfit = np.linalg.norm(errors - (_design(ideal, shape) @ step).reshape(-1, 2), axis=1)
        scatter = max(
            float(np.sqrt(np.sum(misfit[kept] ** 2) / (len(design) - len(step)))),
            _MARK_FLOOR * pitch * cell_px,
        )
        kept = misfit < max(4 * np.median(misfit), scatter)
        bend[0] += step[0]
        lens = Warp.bent(bend.copy(), shape)
    error_px = scatter * np.sqrt(inverse[0, 0])
    return lens if abs(bend[0]) > max(_SIGNIFICANT * error_px, _NEGLIGIBLE_PX) else None


def _design(points: Floats, shape: tuple[int, int]) -> Floats:
    """How the radial term, and then the eight of a change of perspective, would move each x and y."""
    x, y = centred(points, shape).T
    zero, one = np.zeros(len(x)), np.ones(len(x))
    across, down = [x, y, one, zero, zero, zero, x * x, x * y], [zero, zero, zero, x, y, one, x * y, y * y]
    perspective = np.array([across, down]).transpose(2, 0, 1)
    return np.concatenate([bend_design(points, shape)[:, :, :1], perspective], axis=2).reshape(2 * len(x), -1)


def _exact_centres(picture: Floats, lattice: Lattice) -> tuple[Floats, Floats, float]:
    """The cells, their marks' centres, and the pitch. A mark's edges match themselves turned half round."""
    matrix = homography(lattice.cells, lattice.centres)
    middle = lattice.cells.mean(axis=0)
    pitch = float(np.linalg.norm(project(matrix, middle + np.eye(2)) - project(matrix, middle), axis=1).min())
    smooth = cv2.GaussianBlur(picture, (0, 0), 1)
    edges = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    # Edges of any contrast count much alike, so that a bright neighbour does not outweigh a dark mark.
    edges = np.sqrt(edges, dtype=np.float32)
    half, search = round(0.55 * pitch), max(round(0.1 * pitch), 3)
    cells, centres = [], []
    for cell, (x, y) in zip(lattice.cells, np.rint(lattice.centres).astype(int), strict=True):
        reach = half + search
        if min(x, y) < reach or x + reach >= edges.shape[1] or y + reach >= edges.shape[0]:
            continue
        around = edges[y - reach : y + reach + 1, x - reach : x + reach + 1]
        turned = np.ascontiguousarray(around[search:-search, search:-search][::-1, ::-1])
        scores = cv2.matchTemplate(around, turned, cv2.TM_CCOEFF_NORMED)
        peak, score = subpixel_peak(scores)
        if score > 0.7:
            cells.append(cell)
            centres.append((x, y) + (peak - search) / 2)
    return np.array(cells).reshape(-1, 2), np.array(centres).reshape(-1, 2), pitch
