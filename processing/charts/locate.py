"""Laying a chart's grid over an image, by search or from given corners, and saying why it does not fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ...base import InputError
from ...spectra import Floats, Spectra
from ...spectra.chart_layout import Grid
from ..rasters import Image
from .agreement import Agreement
from .lattice import Lattice, find_lattices, homography, project

# The sampled square, in patch pitches: clear of wide gaps, of flare from neighbours and of inexact corners.
_QUAD = 0.2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_PROBES = np.stack(np.meshgrid(*[np.linspace(-0.2, 0.2, 6)] * 2), axis=-1).reshape(-1, 2)
_AGREES = 0.93
# One reading of a chart beats another when it leaves this many times less unexplained.
_CLEARLY = 2.0
_TURNS = [np.roll(order, -start) for order in ([0, 1, 2, 3], [0, 3, 2, 1]) for start in range(4)]


@dataclass(frozen=True, eq=False)
class ChartLocation:
    """`corners` (4, 2) are the x, y centres of the corner patches, from the first patch along its row.

    `quads` (patches, 4, 2) are the areas to sample. `outliers` are the patches that disagree grossly with
    the reference: damaged, glaring or swapped.
    """

    corners: Floats
    quads: Floats
    outliers: tuple[int, ...]


def locate_chart(
    image: Image, reference: Spectra, grid: tuple[int, int], corners: Floats | None = None
) -> ChartLocation:
    """Find the chart in a (bands, h, w) image, or confirm (4, 2) `corners`. `reference` is row by row."""
    grid = Grid(*grid)
    chart = _Chart(np.nan_to_num(image, posinf=0, neginf=0).astype(np.float32), reference, grid)
    found = chart.find() if corners is None else chart.confirm(corners)
    quads = project(homography(grid.corner_cells, found), grid.cells[:, None] + _QUAD)
    return ChartLocation(found, quads, chart.agreement.outliers(np.median(chart.probe(found), axis=1)))


class _Chart:
    """One reference, to be tried at many places in one image."""

    def __init__(self, image: Image, reference: Spectra, grid: Grid) -> None:
        self._image, self._reference, self._grid = image, reference, grid
        self.agreement = Agreement(reference, grid)

    def probe(self, corners: Floats) -> Floats:
        """(patches, points, bands): the image at points spread over each sampled area."""
        points = project(homography(self._grid.corner_cells, corners), self._grid.cells[:, None] + _PROBES)
        where = points.astype(np.float32)
        bands = [cv2.remap(band, where[..., 0], where[..., 1], cv2.INTER_LINEAR) for band in self._image]
        return np.stack(bands, axis=-1).astype(float)

    def score(self, corners: Floats) -> float:
        return self.agreement.score(np.median(self.probe(corners), axis=1))

    def find(self) -> Floats:
        found, seen, misfits = None, 0, []
        for lattice in find_lattices(self._image, max(4, self._grid.patches // 4)):
            if len(lattice.cells) <= seen:
                continue
            if (corners := self._best(lattice)) is None:
                misfits.append(lattice)
                continue
            # A few patches settle where the chart is, but more place its corners better.
            found, seen = corners, len(lattice.cells)
            if seen >= 0.8 * self._grid.patches:
                break
        if found is None:
            charts = filter(self._looks_like_chart, misfits)
            raise InputError(self._why_not_found(max(charts, key=lambda each: len(each.cells), default=None)))
        return found

    def confirm(self, corners: Floats) -> Floats:
        scores = [self.score(corners[turn]) for turn in _TURNS]
        best = int(np.argmax(scores))
        if scores[0] >= _AGREES and 1 - scores[0] <= _CLEARLY * (1 - scores[best]) + 1e-3:
            if not self._straddles(corners):
                return corners
            cause = "With these corners the sampled areas cross the edges of the patches."
        else:
            cause = f"With these corners the patches do not match {self._reference.source}."
        if best and scores[best] >= _AGREES:
            if best < 4:
                raise InputError(
                    f"{cause} They do if corner {best + 1} is the first patch: start from there."
                )
            raise InputError(f"{cause} Their mirror image does: leave out `corners=`.")
        try:
            self.find()
            remedy = (
                "The chart is found without them: leave out `corners=`, or give the corner patches' centres."
            )
        except InputError as error:
            remedy = str(error)
        raise InputError(f"{cause} {remedy}")

    def _best(self, lattice: Lattice) -> Floats | None:
        placements = list(self._placements(lattice))
        scores = np.array([self.score(corners) for corners in placements])
        if not len(scores) or scores.max() < _AGREES:
            return None
        best = placements[scores.argmax()]
        if self._straddles(best):
            return None
        if np.sum(1 - scores < _CLEARLY * (1 - scores.max()) + 1e-3) > 1:
            raise InputError(
                f"The chart matches {self._reference.source} in more than one position or orientation. "
                "Give `corners=`: the centres of the corner patches, clockwise from the first."
            )
        return best

    def _placements(self, lattice: Lattice) -> Iterator[Floats]:
        """Every way to lay the grid over most of the lattice. Dark patches may have gone unseen."""
        grid, size = self._grid, np.array(self._image.shape[:0:-1])
        for cells in (lattice.cells, lattice.cells[:, ::-1]):
            spare = np.array([grid.columns, grid.rows]) - 1 - cells.max(axis=0).astype(int)
            for offset in product(*(range(min(n, 0), max(n, 0) + 1) for n in spare)):
                placed = cells + offset
                covered = np.all((placed >= 0) & (placed <= grid.corner_cells[2]), axis=1)
                if covered.mean() < 0.85:
                    continue
                corners = project(homography(placed, lattice.centres), grid.corner_cells)
                if np.all((corners >= 0) & (corners <= size - 1)):
                    yield from corners[[[0, 1, 2, 3], [2, 3, 0, 1], [1, 0, 3, 2], [3, 2, 1, 0]]]

    def _straddles(self, corners: Floats) -> bool:
        """Whether many sampled areas differ from one quarter to another nearly as the patches do."""
        quarters = self.probe(corners).reshape(self._grid.patches, 2, 3, 2, 3, -1).mean(axis=(2, 4))
        levels = np.sqrt(np.maximum(quarters, 0))
        within = np.ptp(levels, axis=(1, 2)) / (levels.mean(axis=(1, 2)).std(axis=0) + 1e-30)
        return bool(np.mean(np.median(within, axis=1) > 0.5) > 0.15)

    def _looks_like_chart(self, lattice: Lattice) -> bool:
        """Tiles and perforated benches are lattices of one colour, and clutter makes ragged ones."""
        if len(lattice.cells) < max(0.6 * lattice.extent.prod(), 9) or lattice.scatter > 0.04:
            return False
        x, y = np.rint(lattice.centres).astype(int).T
        values = self._image[:, y, x]
        return bool(np.median(values.std(axis=1) / (np.abs(values).mean(axis=1) + 1e-30)) > 0.35)

    def _why_not_found(self, lattice: Lattice | None) -> str:
        grid, source = self._grid, self._reference.source
        if lattice is None:
            return (
                f"No chart of {grid} patches was found. Check that all of it is in view, or give `corners=`: "
                "the centres of the corner patches, clockwise from the first."
            )
        # Read with rows and columns exchanged, a reference listed column by column is a mirror image.
        other = _Chart(self._image, self._reference, Grid(grid.rows, grid.columns))
        if (corners := other._best(lattice)) is not None:
            if _is_clockwise(corners):
                return f'The chart matches {source} with `grid="{other._grid}"`, not {grid}.'
            return (
                f"{source} lists the patches column by column. List them row by row, or name them A1, B1, …"
            )
        short, long = sorted(lattice.extent.astype(int))
        if [short, long] != sorted([grid.columns, grid.rows]):
            return (
                f"The chart in view shows {long}x{short} patches, which do not match the {grid} of {source}. "
                "Check the reference, `grid=`, and that all of the chart is in view; or give `corners=`."
            )
        return (
            f"A chart of {grid} patches was found, but its colours do not match {source} in any orientation. "
            "Give this chart's own reference, with the patches row by row."
        )


def checked_corners(corners: ArrayLike, shape: tuple[int, int]) -> Floats:
    """A user's eight numbers as (4, 2) points, which lie inside an image of this shape and run clockwise."""
    points = np.asarray(corners, float)
    if points.size != 8:
        raise InputError("`corners=` needs eight numbers: x and y of the centre of each corner patch.")
    points = points.reshape(4, 2)
    for x, y in points:
        if not (0 <= x < shape[1] and 0 <= y < shape[0]):
            raise InputError(
                f"`corners=`: ({x:g}, {y:g}) is outside the image. Give x from 0 to {shape[1] - 1} "
                f"and y from 0 to {shape[0] - 1}."
            )
    if _is_clockwise(points[::-1]):
        raise InputError("`corners=` run anticlockwise. Give them clockwise, starting from the first patch.")
    if not _is_clockwise(points):
        raise InputError(
            "`corners=` cross or lie in a line. Give them clockwise, starting from the first patch."
        )
    return points


def _is_clockwise(corners: Floats) -> bool:
    sides = np.roll(corners, -1, axis=0) - corners
    return bool(np.all(np.linalg.det(np.stack([sides, np.roll(sides, -1, axis=0)], axis=1)) > 1))
