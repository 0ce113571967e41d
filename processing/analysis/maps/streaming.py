"""Working through a picture a window at a time, so that memory stays flat."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

import numpy as np

from ....base import FilePath
from ....base.threads import Progress, map_blocks, no_progress, slices
from ....storage import ImageResult
from ....storage.result.schema import LayerSpec
from ....storage.result.tiles import tile_shape
from ....storage.result.writer import LayerWriter, create_layers
from ...windows import Window, grid_windows

Outcome = TypeVar("Outcome")

_WINDOW_PX = 65_536


def windows(shape: tuple[int, int]) -> list[Window]:
    """Windows that cover a picture, each made of whole tiles of a new result."""
    rows, columns = tile_shape(shape)
    return grid_windows(shape, (rows * max(_WINDOW_PX // (rows * columns), 1), columns))


def sampled_windows(shape: tuple[int, int], pixels: int) -> list[Window]:
    """Windows from all over a picture, with about this many pixels in all."""
    every, rng = windows(shape), np.random.default_rng(0)
    runs = slices(len(every), math.ceil(math.prod(shape) / pixels))
    return [every[rng.integers(run.start, run.stop)] for run in runs]


def each_window(
    work: Callable[[slice, slice], Outcome], parts: Sequence[Window], progress: Progress = no_progress
) -> list[Outcome]:
    """`work(rows, columns)` for each, on every core."""
    return map_blocks(lambda window: work(*window), parts, progress=progress)


def create_maps(
    output: FilePath, layers: Sequence[LayerSpec], *sources: ImageResult
) -> AbstractContextManager[LayerWriter]:
    """A result of the first source's size, with the sources as its parents."""
    parents = [each.as_parent for each in sources]
    simulated = any(each.simulated for each in sources)
    return create_layers(output, sources[0].shape, layers, parents=parents, simulated=simulated)
