"""Rectangular parts of a picture. Pictures are read and written a window at a time, so that memory stays flat."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..base import InputError
from ..base.threads import slices
from ..spectra import Floats
from ..storage import ImageResult

Window: TypeAlias = tuple[slice, slice]
"""Rows and columns, each with its start and stop."""
MaskedPlanes: TypeAlias = tuple[Floats, NDArray[np.uint8]]
"""Values as (plane, y, x), and their (y, x) mask."""
WindowReader: TypeAlias = Callable[[slice, slice], MaskedPlanes]


class Region(NamedTuple):
    """A rectangle as users give it, in pixels from the picture's top left corner."""

    left: int
    top: int
    width: int = 1
    height: int = 1

    @classmethod
    def whole(cls, shape: tuple[int, int]) -> "Region":
        return cls(0, 0, shape[1], shape[0])

    def __str__(self) -> str:
        return ",".join(map(str, self))

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def rows(self) -> slice:
        return slice(self.top, self.top + self.height)

    @property
    def columns(self) -> slice:
        return slice(self.left, self.left + self.width)

    def require_inside(self, shape: tuple[int, int], what: str = "region") -> None:
        is_inside = (
            0 <= self.top < self.rows.stop <= shape[0] and 0 <= self.left < self.columns.stop <= shape[1]
        )
        if not is_inside:
            raise InputError(
                f"The {what} {self} is not inside the {shape[1]} × {shape[0]} picture. "
                "Give x,y,width,height from its top left corner."
            )

    def strips(self, result: ImageResult) -> list[slice]:
        """The region's rows, cut where the result's own strips end."""
        step, stop = result.mask.tile[0], self.rows.stop
        tops = range(self.top // step * step, stop, step)
        return [slice(max(top, self.top), min(top + step, stop)) for top in tops]


def grid_windows(shape: tuple[int, int], size: tuple[int, int]) -> list[Window]:
    """Windows of `size` that cover a picture, row by row. The last in each direction may be smaller."""
    return list(product(slices(shape[0], size[0]), slices(shape[1], size[1])))


def with_margin(
    window: Window, margin_px: int, shape: tuple[int, int], step: int = 1
) -> tuple[Window, Window]:
    """A wider window that stays inside the picture and starts on a multiple of `step`, and `window` within it."""
    rows, columns = window
    top = max(rows.start - margin_px, 0) // step * step
    left = max(columns.start - margin_px, 0) // step * step
    bottom = min(rows.stop + margin_px, shape[0])
    right = min(columns.stop + margin_px, shape[1])
    wide = slice(top, bottom), slice(left, right)
    return wide, within(window, wide)


def within(window: Window, outer: Window) -> Window:
    """The place of `window` in an array that holds `outer`."""
    (rows, columns), top, left = window, outer[0].start, outer[1].start
    return slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)


def enclosing(windows: Sequence[Window]) -> Window:
    """The smallest window that holds them all."""
    rows, columns = (
        slice(min(part.start for part in parts), max(part.stop for part in parts))
        for parts in zip(*windows, strict=True)
    )
    return rows, columns


def reduction_step(shape: tuple[int, ...], most_px: int) -> int:
    """The least power of two that reduces a picture to at most `most_px` a side. Such steps read fastest."""
    return 1 << max(math.ceil(math.log2(max(shape[:2]) / most_px)), 0)
