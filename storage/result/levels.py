"""Reduced copies of a large picture's layers, so that a view of any part reads about a screenful.

A level is stored tile after tile, as (tile row, tile column, plane, y, x).
"""

import math
from functools import reduce
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats

_FACTORS = (4, 8, 16)
_NARROWEST_PX = 64
_REDUCED_FROM_PIXELS = 4_000_000
"""A smaller picture is read whole in a fraction of a second."""


def is_large(shape: tuple[int, ...]) -> bool:
    return shape[0] * shape[1] >= _REDUCED_FROM_PIXELS and min(shape[:2]) >= _NARROWEST_PX


def level_factors(shape: tuple[int, ...]) -> tuple[int, ...]:
    return _FACTORS if is_large(shape) else ()


def shrink(planes: NDArray[Any], factor: int) -> NDArray[Any]:
    """Each `factor` × `factor` block as one pixel: its mean, or for flags, every flag in it."""
    if factor == 1:
        return planes
    overhang = [(0, -size % factor) for size in planes.shape[1:]]
    if any(extra for _, extra in overhang):
        planes = np.pad(planes, [(0, 0), *overhang], "edge")
    if planes.dtype == np.uint8:
        rows = reduce(np.bitwise_or, (planes[:, start::factor] for start in range(factor)))
        return reduce(np.bitwise_or, (rows[:, :, start::factor] for start in range(factor)))
    import cv2

    tall = planes.reshape(-1, planes.shape[2])
    # OpenCV halves a picture several times faster than it shrinks it by any other factor.
    while factor > 1:
        step = factor if factor % 2 else 2
        tall = cv2.resize(tall, (tall.shape[1] // step, len(tall) // step), interpolation=cv2.INTER_AREA)
        factor //= step
    return tall.reshape(len(planes), -1, tall.shape[1])


def view_of_level(
    level: h5py.Dataset,
    factor: int,
    rows: range,
    columns: range,
    step: int,
    bands: slice,
    weights: Floats | None,
) -> NDArray[Any]:
    """A window of the picture reduced by `step`, from its level that is reduced by `factor`, which is no more."""
    y, x = (range(span.start // factor, math.ceil(span.stop / factor)) for span in (rows, columns))
    planes = _read_level(level, y, x, bands)
    if planes.dtype == np.float16:
        planes = planes.astype(np.float32)
    if weights is not None:
        planes = np.tensordot(weights.astype(np.float32), planes, (0, 0))
    planes = _combine_runs(planes, np.array(rows[::step]) // factor - y.start, 1)
    return _combine_runs(planes, np.array(columns[::step]) // factor - x.start, 2)


def _combine_runs(planes: NDArray[Any], starts: NDArray[np.intp], axis: int) -> NDArray[Any]:
    """The runs that begin at `starts` along one axis, each as its mean, or for flags as every flag in it."""
    if len(starts) == planes.shape[axis]:
        return planes
    if planes.dtype == np.uint8:
        return np.bitwise_or.reduceat(planes, starts, axis)
    counts = np.diff(starts, append=planes.shape[axis]).astype(np.float32)
    return np.asarray(np.add.reduceat(planes, starts, axis) / (counts[:, None] if axis == 1 else counts))


def _read_level(level: h5py.Dataset, rows: range, columns: range, bands: slice) -> NDArray[Any]:
    """Some of a level's own pixels, as (plane, y, x)."""
    if level.ndim == 3:
        # The one reduced copy that a format 1 result may have is plain planes, without the last part-blocks.
        planes = level[bands, min(rows.start, level.shape[1] - 1) : rows.stop]
        planes = planes.take(np.arange(len(rows)), axis=1, mode="clip")
        return np.asarray(planes.take(columns, axis=2, mode="clip"))
    tile_rows, tile_columns = level.shape[3:]
    (first_row, top), (first_column, left) = (
        divmod(rows.start, tile_rows),
        divmod(columns.start, tile_columns),
    )
    tiles = level[
        first_row : math.ceil(rows.stop / tile_rows),
        first_column : math.ceil(columns.stop / tile_columns),
        bands,
    ]
    planes = tiles.transpose(2, 0, 3, 1, 4).reshape(tiles.shape[2], len(tiles) * tile_rows, -1)
    return np.asarray(planes[:, top : top + len(rows), left : left + len(columns)])
