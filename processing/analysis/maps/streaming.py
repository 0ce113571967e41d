"""Working through a picture a window at a time, so that memory stays flat."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import count
from typing import TypeAlias, TypeVar

from ....base import FilePath
from ....base.threads import Progress, map_blocks
from ....storage import ImageResult
from ....storage.result.schema import LayerSpec
from ....storage.result.writer import LayerWriter, create_layers

Window: TypeAlias = tuple[slice, slice]
Outcome = TypeVar("Outcome")

_WINDOW_PX = 65_536


def windows(result: ImageResult, at_most_px: int | None = None) -> list[Window]:
    """Windows of whole tiles that cover the picture, or an even choice of them with about `at_most_px` pixels."""
    (height, width), (tile_rows, columns) = result.shape, result.mask.tile
    rows = tile_rows * max(_WINDOW_PX // (tile_rows * columns), 1)
    tops, lefts = range(0, height, rows), range(0, width, columns)
    stride = math.ceil(height * width / at_most_px) if at_most_px else 1
    return [
        (slice(top, min(top + rows, height)), slice(left, min(left + columns, width)))
        for row, top in enumerate(tops)
        for column, left in enumerate(lefts)
        if (row + column) % stride == 0
    ]


def each_window(
    work: Callable[[slice, slice], Outcome], parts: Sequence[Window], progress: Progress | None = None
) -> list[Outcome]:
    """`work(rows, columns)` for each, on every core."""
    done = count(1)

    def run(window: Window) -> Outcome:
        outcome = work(*window)
        if progress:
            progress(next(done), len(parts))
        return outcome

    return map_blocks(run, parts)


def create_maps(
    output: FilePath, layers: Sequence[LayerSpec], *sources: ImageResult
) -> AbstractContextManager[LayerWriter]:
    """A result of the first source's size, with the sources as its parents."""
    parents, simulated = [each.as_parent for each in sources], any(each.simulated for each in sources)
    return create_layers(output, sources[0].shape, layers, parents=parents, simulated=simulated)
