"""Finding rows and columns of plain four-sided patches in an image, whatever their colours."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ...spectra import Floats
from ..rasters import Image, binned

# Edges are not flat, and take about this much from the length of a patch's side.
_EDGE_PX = 3
_MAX_PATCHES = 4000
_MAX_ROUNDS = 60


@dataclass(frozen=True)
class Lattice:
    """The patches that were seen: `cells` holds their column and row, and `centres` their x and y.

    `scatter` is how far a typical centre lies from its place, in cells.
    """

    cells: Floats
    centres: Floats
    scatter: float

    @property
    def extent(self) -> Floats:
        """Columns and rows, not counting outer ones that hold only a stray patch or two."""
        counts = [np.bincount(axis) for axis in self.cells.T.astype(int)]
        return np.array([np.ptp(np.flatnonzero(each > each.max() / 3)) + 1 for each in counts])


def homography(cells: Floats, points: Floats) -> Floats:
    return np.asarray(cv2.findHomography(cells, points)[0], float)


def project(matrix: Floats, cells: Floats) -> Floats:
    """Where (..., 2) grid positions fall in the image."""
    mapped = cells @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def find_lattices(image: Image, least: int) -> Iterator[Lattice]:
    """Lattices of at least `least` patches. Small copies of the image come first: they have less noise."""
    for binning in (8, 4, 2, 1):
        if binning > 1 and min(image.shape[1:]) < 100 * binning:
            continue
        # Tiny patches are placed poorly, and are left to the next larger copy while there is one.
        centres, sides = _patches(
            np.array([binned(band, binning) for band in image]), 4 if binning == 1 else 25
        )
        centres, sides = (centres + 0.5) * binning - 0.5, sides * binning
        # A tiny or round patch does not show which way its sides run, so its diagonals are tried too.
        for turned in (sides, np.sqrt(0.5) * np.array([[1, 1], [-1, 1]]) @ sides):
            unused = np.ones(len(centres), bool)
            for seed in range(len(centres)):
                if unused[seed] and len(members := _grow(seed, centres, turned)) >= least:
                    unused[list(members.values())] = False
                    lattice = _pruned(np.array(list(members), float), centres[list(members.values())])
                    if lattice and len(lattice.cells) >= least:
                        yield lattice


def _pruned(cells: Floats, centres: Floats) -> Lattice | None:
    """Without the clutter that fell in step by chance, and so less exactly than the patches."""
    kept = np.ones(len(cells), bool)
    for _ in range(3):
        if not _is_spread(cells[kept]):
            return None
        matrix = homography(centres[kept], cells[kept])
        errors = np.linalg.norm(project(matrix, centres) - cells, axis=1)
        kept = errors < max(2.5 * np.median(errors), 0.03)
    if not _is_spread(cells[kept]):
        return None
    return Lattice(cells[kept] - cells[kept].min(axis=0), centres[kept], float(np.median(errors)))


def _edge_strength(image: Image) -> Image:
    """The slope over all bands, each in units of its own noise, lest a dim band drown the rest."""
    total = np.zeros(image.shape[1:], np.float32)
    for band in image:
        # Photon noise is even in the square root, and dark patches part from a black frame.
        level = np.sqrt(np.maximum(band, 0) / (np.abs(band).mean() + 1e-30) + 0.02, dtype=np.float32)
        level = cv2.medianBlur(level, 3)
        squared = (
            cv2.Scharr(level, -1, 1, 0, scale=1 / 32) ** 2 + cv2.Scharr(level, -1, 0, 1, scale=1 / 32) ** 2
        )
        total += squared / (np.quantile(squared[::3, ::3], 0.3) + 0.002**2)
    return np.sqrt(total / len(image))


def _patches(image: Image, least_area: int) -> tuple[Floats, Floats]:
    """The centres (n, 2) and side vectors (n, 2, 2) of flat parallelograms, largest first."""
    strength = _edge_strength(image)
    found = []
    for threshold in (1.5, 2.5, 4, 7, 12, 22, 40, 70):
        flat = cv2.morphologyEx((strength < threshold).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
        outlines, hierarchy = cv2.findContours(flat, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        for index, outline in enumerate(outlines):
            area = cv2.contourArea(outline)
            is_hole = hierarchy[0, index, 3] >= 0
            if (
                not is_hole
                and least_area <= area < strength.size / 4
                and (shape := _parallelogram(outline, area))
            ):
                found.append((area, *shape))
    found = sorted(found, key=lambda patch: -patch[0])[: 5 * _MAX_PATCHES]
    centres = np.array([patch[1] for patch in found]).reshape(-1, 2)
    # Each threshold finds most patches again; the largest outline of each is the most complete.
    lengths = np.sqrt([patch[0] for patch in found]) + _EDGE_PX
    kept, repeated = [], np.zeros(len(found), bool)
    for index, (centre, length) in enumerate(zip(centres, lengths, strict=True)):
        if not repeated[index]:
            kept.append(index)
            repeated |= (np.hypot(*(centres - centre).T) < 0.25 * length) & (lengths > 0.75 * length)
    kept = kept[:_MAX_PATCHES]
    return centres[kept], np.array([found[index][2] for index in kept]).reshape(-1, 2, 2)


def _parallelogram(outline: cv2.typing.MatLike, area: float) -> tuple[Floats, Floats] | None:
    hull = cv2.convexHull(outline)
    if area < 0.85 * cv2.contourArea(hull):
        return None
    # Stretched until it is as wide as it is long, a parallelogram is a square, and a round patch a circle.
    moments = cv2.moments(hull)
    variances, axes = np.linalg.eigh([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    if variances[1] > 12 * variances[0]:
        return None
    stretch = axes * np.sqrt(variances / moments["m00"]) @ axes.T
    square = cv2.boxPoints(cv2.minAreaRect((hull[:, 0] @ np.linalg.inv(stretch)).astype(np.float32)))
    sides = (square[1:3] - square[:2]) @ stretch
    sides *= 1 + _EDGE_PX / np.linalg.norm(sides, axis=1, keepdims=True)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"], sides


def _grow(seed: int, centres: Floats, sides: Floats) -> dict[tuple[int, int], int]:
    """The patches in step with one patch and its two nearest like neighbours, by their cells."""
    areas = np.abs(sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0])
    offsets = (centres - centres[seed]) @ np.linalg.inv(sides[seed])
    alike = np.abs(np.log(areas / areas[seed])) < 0.6
    steps = []
    for along, across in (offsets.T, offsets.T[::-1]):
        beside = np.flatnonzero(
            alike & (np.abs(across) < 0.25 * np.abs(along)) & (np.abs(np.abs(along) - 1.6) < 0.9)
        )
        if not len(beside):
            return {}
        steps.append(centres[beside[np.argmin(np.abs(along[beside]))]] - centres[seed])
    matrix = np.vstack([np.column_stack([*steps, centres[seed]]), [0, 0, 1]])
    members = {(0, 0): seed}
    for _ in range(_MAX_ROUNDS):
        positions = project(np.linalg.inv(matrix), centres)
        cells = np.rint(positions)
        # Under perspective a patch's area follows its cell's.
        depth = (cells @ matrix[2, :2] + matrix[2, 2]) / matrix[2, 2]
        in_step = (np.abs(positions - cells).max(axis=1) < 0.18) & (
            np.abs(areas * depth**3 / areas[seed] - 1.1) < 0.7
        )
        known = np.array(list(members))
        near = np.all((cells >= known.min(axis=0) - 1) & (cells <= known.max(axis=0) + 1), axis=1)
        new = {(int(cells[i, 0]), int(cells[i, 1])): int(i) for i in np.flatnonzero(in_step & near)[::-1]}
        # Members are judged afresh each time, so that clutter taken in early does not skew the rest.
        if new.keys() == members.keys() or len(new) < 3:
            break
        members = new
        known, points = np.array(list(members), float), centres[list(members.values())]
        if len(known) >= 8 and _is_spread(known):
            matrix = homography(known, points)
        elif np.linalg.matrix_rank(known) == 2:
            matrix[:2] = np.linalg.lstsq(np.column_stack([known, np.ones(len(known))]), points)[0].T
    return members


def _is_spread(cells: Floats) -> bool:
    """Whether the cells fix a homography, which all but one in a line do not."""
    x, y = cells.T
    zero, one = np.zeros(len(x)), np.ones(len(x))
    rows = [[x, y, one, zero, zero, zero, x * x, x * y], [zero, zero, zero, x, y, one, x * y, y * y]]
    return bool(np.linalg.matrix_rank(np.hstack(rows)) == 8)
