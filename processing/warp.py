"""Maps between pictures. Band, lens and tile maps compose into one, so that pixels are resampled once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..spectra import Floats

BEND_TERMS = 8
"""Two radial terms (r³ and r⁵), then x², xy and y² across and down, for a lens off centre or tilted."""

_CUBIC_REACH_PX = 3
# A bent map is worked out on a grid this fine, between whose points it is straight to 0.005 px.
_GRID_PX = 8
_INVERSE_STEPS = 12


def centred(points: Floats, shape: tuple[int, int]) -> Floats:
    """Points (..., 2) as measured from the frame's centre, in units of the distance to its corner."""
    centre = (shape[1] - 1) / 2, (shape[0] - 1) / 2
    return np.asarray((points - centre) / math.hypot(*centre))


def bend_design(points: Floats, shape: tuple[int, int]) -> Floats:
    """(points, 2, BEND_TERMS): how far each term moves each point. A radial term of 1 moves a corner 1 px."""
    offsets = centred(points, shape)
    x, y = offsets.T
    radii_squared = (x * x + y * y)[:, None]
    design = np.zeros((len(points), 2, BEND_TERMS))
    design[:, :, 0], design[:, :, 1] = offsets * radii_squared, offsets * radii_squared**2
    design[:, 0, 2:5] = design[:, 1, 5:] = np.column_stack([x * x, x * y, y * y])
    return design


def spread_over(shape: tuple[int, int], count: int = 9) -> Floats:
    """The x, y points of a grid from corner to corner."""
    x, y = np.meshgrid(np.linspace(0, shape[1] - 1, count), np.linspace(0, shape[0] - 1, count))
    return np.column_stack([x.ravel(), y.ravel()])


def frame_outline(shape: tuple[int, int]) -> Floats:
    """The x, y of points along a frame's left, top, right and bottom edges, as many on each."""
    grid = spread_over(shape).reshape(9, 9, 2)
    return np.concatenate([grid[:, 0], grid[0], grid[:, -1], grid[-1]])


@dataclass(frozen=True, eq=False)
class Warp:
    """A map from an output pixel's (x, y) to the place in a frame that it shows.

    It is `first`, if any, then the affine `matrix` plus the `bend` of a frame of `shape`.
    """

    matrix: Floats
    bend: Floats | None = None
    shape: tuple[int, int] = (0, 0)
    first: "Warp | None" = None

    @classmethod
    def scaling(cls, scale: float = 1.0, shift: ArrayLike = (0, 0)) -> "Warp":
        return cls(np.column_stack([scale * np.eye(2), shift]))

    @classmethod
    def from_cells(cls, cell_px: float) -> "Warp":
        """From a picture of block means to the pixels at the blocks' centres."""
        return cls.scaling(cell_px, np.full(2, (cell_px - 1) / 2))

    @classmethod
    def to_cells(cls, cell_px: float) -> "Warp":
        return cls.from_cells(1 / cell_px)

    @classmethod
    def bent(cls, bend: Floats, shape: tuple[int, int], matrix: Floats | None = None) -> "Warp":
        return cls(np.eye(2, 3) if matrix is None else matrix, bend if bend.any() else None, shape)

    @property
    def is_affine(self) -> bool:
        return self.bend is None and self.first is None

    @cached_property
    def is_identity(self) -> bool:
        return self.is_affine and np.array_equal(self.matrix, np.eye(2, 3))

    @property
    def radial_px(self) -> float:
        """How far the radial terms move the frame's corners outwards."""
        return 0.0 if self.bend is None else float(self.bend[:2].sum())

    def __call__(self, points: Floats) -> Floats:
        if self.first:
            points = self.first(points)
        moved = points @ self.matrix[:, :2].T + self.matrix[:, 2]
        if self.bend is not None:
            x, y = centred(points, self.shape).T
            xx, xy, yy = x * x, x * y, y * y
            radial = (xx + yy) * (self.bend[0] + self.bend[1] * (xx + yy))
            for axis, along, (a, b, c) in zip((0, 1), (x, y), self.bend[2:].reshape(2, 3), strict=True):
                moved[:, axis] += radial * along + a * xx + b * xy + c * yy
        return moved

    def then(self, other: "Warp") -> "Warp":
        if self.is_identity or other.is_identity:
            return self if other.is_identity else other
        if self.is_affine and other.is_affine:
            return Warp(other.matrix @ np.vstack([self.matrix, (0, 0, 1)]))
        return replace(other, first=self.then(other.first) if other.first else self)

    def undo(self, points: Floats) -> Floats:
        """The output pixels that show these places."""
        affine = self._without_bends()
        inverse = np.linalg.inv(affine.matrix[:, :2]).T
        guess = (points - affine.matrix[:, 2]) @ inverse
        for _ in range(0 if self.is_affine else _INVERSE_STEPS):
            guess += (points - self(guess)) @ inverse
        return np.asarray(guess)

    def inverse(self, shape: tuple[int, int]) -> "Warp":
        """The warp that undoes this one over a frame of `shape`, as nearly as one set of terms can."""
        if self.is_affine:
            return Warp(np.asarray(cv2.invertAffineTransform(self.matrix), float))
        return Warp._fitted(self.undo, shape)

    def flattened(self, shape: tuple[int, int]) -> "Warp":
        """Nearly the same over a frame of `shape`, as one matrix and one bend."""
        return self if self.first is None else Warp._fitted(self, shape)

    @staticmethod
    def _fitted(mapping: Callable[[Floats], Floats], shape: tuple[int, int]) -> "Warp":
        points = spread_over(shape, 15)
        affine = np.kron(np.eye(2), np.column_stack([points, np.ones(len(points))])[:, None])
        design = np.concatenate([affine, bend_design(points, shape)], axis=2).reshape(2 * len(points), -1)
        terms = np.linalg.lstsq(design, mapping(points).ravel())[0]
        return Warp(terms[:6].reshape(2, 3), terms[6:], shape)

    def _without_bends(self) -> "Warp":
        return self.first._without_bends().then(Warp(self.matrix)) if self.first else Warp(self.matrix)


class Resampler:
    """One warp over one output window. `source` is the part of the frame, as rows and columns, that it needs."""

    def __init__(self, warp: Warp, rows: slice, columns: slice, frame_shape: tuple[int, int]) -> None:
        self._warp, self._window = warp, (rows, columns)
        self._size = (columns.stop - columns.start, rows.stop - rows.start)
        if warp.is_identity:
            self.source = self._window
            return
        if warp.is_affine:
            x, y = np.meshgrid([columns.start, columns.stop - 1], [rows.start, rows.stop - 1])
        else:
            x, y = np.meshgrid(
                *((cells_around(part, _GRID_PX) + 0.5) * _GRID_PX - 0.5 for part in (columns, rows))
            )
        self._reached = warp(np.column_stack([x.ravel(), y.ravel()])).T.reshape(2, *x.shape)
        size = np.array(frame_shape[::-1])
        start = np.clip(np.floor(self._reached.min(axis=(1, 2))).astype(int) - _CUBIC_REACH_PX, 0, size - 1)
        stop = np.clip(
            np.ceil(self._reached.max(axis=(1, 2))).astype(int) + _CUBIC_REACH_PX + 1, start + 1, size
        )
        self.source = (slice(int(start[1]), int(stop[1])), slice(int(start[0]), int(stop[0])))

    def values(self, pixels: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The output window, by cubic interpolation of the pixels of `source`."""
        return self._resample(pixels, cv2.INTER_CUBIC, out)

    def flags(self, mask: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A mask of bits. A bad value spoils every output pixel that the cubic draws from it."""
        if self._warp.is_identity:
            return mask
        spread = np.zeros_like(mask)
        present = int(np.bitwise_or.reduce(mask, axis=None))
        for bit in (1 << place for place in range(8) if present >> place & 1):
            spread |= np.asarray(cv2.dilate(mask & np.uint8(bit), np.ones((5, 5), np.uint8)), np.uint8)
        return self._resample(spread, cv2.INTER_NEAREST)

    def _resample(self, pixels: NDArray[Any], method: int, out: NDArray[Any] | None = None) -> NDArray[Any]:
        if self._warp.is_identity:
            if out is not None:
                out[:] = pixels
            return pixels
        origin = (self.source[1].start, self.source[0].start)
        if self._warp.is_affine:
            local = np.column_stack([self._warp.matrix[:, :2], self._reached[:, 0, 0] - origin])
            return cv2.warpAffine(
                pixels, local, self._size, out, method | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
            )
        x, y = (
            enlarge_cells((grid - start).astype(np.float32), _GRID_PX, *self._window)
            for grid, start in zip(self._reached, origin, strict=True)
        )
        return cv2.remap(pixels, x, y, method, out, cv2.BORDER_REPLICATE)


def cells_around(part: slice, cell_px: int) -> NDArray[np.intp]:
    """The blocks whose centres surround a range of pixels."""
    return np.arange((part.start - cell_px // 2) // cell_px, (part.stop - 1 + cell_px // 2) // cell_px + 1)


def enlarge_cells(
    blocks: NDArray[Any], cell_px: int, rows: slice, columns: slice, method: int = cv2.INTER_LINEAR
) -> NDArray[Any]:
    """A window of pixels, from the values at the `cells_around` it."""
    large = cv2.resize(blocks, None, fx=cell_px, fy=cell_px, interpolation=method)
    top, left = ((part.start - cell_px // 2) // cell_px * cell_px for part in (rows, columns))
    return large[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
