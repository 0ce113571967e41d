"""The part of a picture's result that an export covers, and which of its pixels are blanked."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from ...base.threads import Outcome, Progress, map_blocks, no_progress, stream_blocks
from ...storage import ImageResult, Layer, Mask
from ..windows import Region


@dataclass(frozen=True, eq=False)
class ExportArea:
    """A pixel is blanked if any of `masks` gives a reason that is not in `keep`."""

    result: ImageResult
    region: Region
    masks: Collection[Layer]
    keep: Mask
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        self.region.require_inside(self.result.shape, "crop")

    @property
    def shape(self) -> tuple[int, int]:
        return self.region.shape

    @cached_property
    def strips(self) -> list[slice]:
        """They count rows of the result, not of the area."""
        return self.region.strips(self.result)

    def map_strips(self, work: Callable[[slice], Outcome]) -> Iterator[Outcome]:
        return stream_blocks(work, self.strips, self.progress)

    def masked(self, rows: slice) -> NDArray[np.bool_]:
        return self.keep.removed_from(_reasons(self.masks, rows, self.region.columns)).astype(bool)

    @cached_property
    def masked_pixels(self) -> int:
        return sum(map_blocks(lambda rows: int(np.count_nonzero(self.masked(rows))), self.strips))

    def count_note(self, pixels: int, state: str) -> list[str]:
        if pixels < 2:
            return [f"1 pixel is {state}."] if pixels else []
        return [f"{pixels:,} pixels ({pixels / math.prod(self.shape):.2%}) are {state}."]


def _reasons(masks: Collection[Layer], rows: slice, columns: slice) -> NDArray[np.uint8]:
    return np.asarray(reduce(np.bitwise_or, (mask.planes(rows, columns)[0] for mask in masks)))


def inside_border(result: ImageResult, masks: Collection[Layer]) -> Region:
    """What is left once the masked border is trimmed from each side. A gap within the picture stays."""
    height, width = result.shape
    # How far the border reaches in from each side, along every row or column.
    left, right = np.full((2, height), width)
    top, bottom = np.full((2, width), height)
    for rows in result.strips():
        good = ~Mask.BORDER.found_in(_reasons(masks, rows, slice(None)))
        in_row, in_column = good.any(axis=1), good.any(axis=0)
        left[rows] = np.where(in_row, good.argmax(axis=1), width)
        right[rows] = np.where(in_row, good[:, ::-1].argmax(axis=1), width)
        # Looking down columns is slow, so it is done only in those that start or end in this strip.
        starting = in_column & (top == height)
        top[starting] = rows.start + good[:, starting].argmax(axis=0)
        ending = in_column & ~good[-1]
        bottom[good[-1]] = height - rows.stop
        bottom[ending] = height - rows.stop + good[::-1, ending].argmax(axis=0)
    trims = np.zeros(4, int)
    while trims[0] + trims[1] < width and trims[2] + trims[3] < height:
        x, y = slice(trims[0], width - trims[1]), slice(trims[2], height - trims[3])
        shares = [
            np.mean(reach > trim)
            for reach, trim in zip((left[y], right[y], top[x], bottom[x]), trims, strict=True)
        ]
        if not any(shares):
            return Region(int(x.start), int(y.start), int(x.stop - x.start), int(y.stop - y.start))
        trims[np.argmax(shares)] += 1
    return Region.whole(result.shape)
