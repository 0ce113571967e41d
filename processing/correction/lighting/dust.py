"""Specks in the flat that smoothing takes out of it.

One on the sensor shades the object too, and must be divided out pixel by pixel. One on the board must not.
Only the object can tell which it is.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....spectra import Floats
from ....storage import Mask
from ..counts import NetCounts, ReducedTake
from .flat import Flat, hot_blocks, is_smoothed

# A speck's block is darker than the smoothed flat by this share, and by this many times the board's grain.
_FAINTEST, _GRAIN_SIGMAS = 0.025, 6
# Each speck is read from the file again, so only the darkest are followed up.
_MOST_SPECKS = 400
# Under a speck that passes less than this, there is too little light left to restore.
_OPAQUE = 0.15
# Smoothing spreads a speck over this many blocks on each side.
_HALO_CELLS = 2


class Speck(NamedTuple):
    """The share of the light that each pixel of a small window gets."""

    rows: slice
    columns: slice
    passes: Floats


def find_specks(board: ReducedTake, flats: Mapping[int, Flat]) -> list[Speck]:
    """`flats` are by channel."""
    counts, sensor = board.counts, board.counts.sensor
    if not is_smoothed(sensor) or any(flat.by_pixel for flat in flats.values()):
        return []
    lit = np.mean([board.net[channel] * flat.per_rate for channel, flat in flats.items()], axis=0)
    shade = 1 - lit / counts.exposure
    shade[hot_blocks(counts)] = 0
    for flat in flats.values():
        shade[flat.mask != 0] = 0
    grain = 1.48 * float(np.median(np.abs(shade[::3, ::3])))
    is_dark = shade > max(_FAINTEST, _GRAIN_SIGMAS * grain)
    if not is_dark.any():
        return []
    halos = cv2.dilate(is_dark.view(np.uint8), np.ones((2 * _HALO_CELLS + 1,) * 2, np.uint8))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(halos)
    depth = np.bincount(labels[is_dark], shade[is_dark], count)

    specks = []
    for label in 1 + np.argsort(-depth[1:])[:_MOST_SPECKS]:
        left, top, width, height = (int(each) * sensor.cell_px for each in boxes[label, :4])
        rows, columns = slice(top, top + height), slice(left, left + width)
        passes = counts.read(rows, columns)[0] / np.float32(counts.exposure)
        for channel, sites in sensor.sites(rows, columns):
            if channel in flats:
                passes[sites] *= sensor.enlarge(flats[channel].per_rate, rows, columns)[sites]
            else:
                passes[sites] = 1
        passes[sensor.enlarge(labels, rows, columns, cv2.INTER_NEAREST) != label] = 1
        specks.append(Speck(rows, columns, passes))
    return specks


class Dust:
    """The specks that one take shows too: those whose removal leaves it smoother."""

    def __init__(self, specks: Sequence[Speck], counts: NetCounts) -> None:
        step = 2 if counts.sensor.pattern else 1

        def roughness(values: Floats) -> float:
            down, across = values[step:] - values[:-step], values[:, step:] - values[:, :-step]
            return float(np.abs(down).sum() + np.abs(across).sum())

        def is_shown(speck: Speck) -> bool:
            # In logarithms, so that restoring the light does not count as restoring the noise or the texture.
            values = np.log(np.maximum(counts.read(speck.rows, speck.columns)[0], 3 * counts.noise))
            shade = np.log(np.maximum(speck.passes, _OPAQUE))
            shade[np.abs(shade) < np.abs(shade).max() / 4] = 0
            return roughness(values - shade) < roughness(values)

        self.specks = [speck for speck in specks if is_shown(speck)]
        edges = [
            (each.rows.start, each.columns.start, each.rows.stop, each.columns.stop) for each in self.specks
        ]
        self._edges = np.array(edges, np.intp).reshape(-1, 2, 2)

    def remove(self, values: Floats, mask: NDArray[np.uint8], rows: slice, columns: slice) -> None:
        if not self.specks:
            return
        origin = np.array([rows.start, columns.start])
        starts = np.maximum(self._edges[:, 0], origin)
        stops = np.minimum(self._edges[:, 1], (rows.stop, columns.stop))
        for index in np.flatnonzero((stops > starts).all(axis=1)):
            here, there = (
                tuple(map(slice, starts[index] - corner, stops[index] - corner))
                for corner in (origin, self._edges[index, 0])
            )
            passes = self.specks[index].passes[there]
            values[here] /= np.maximum(passes, np.float32(_OPAQUE))
            mask[here] |= Mask.WEAK.where(passes < _OPAQUE)
