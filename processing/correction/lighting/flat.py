"""The flat field: how unevenly one band is lit and seen."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ....spectra import Floats
from ....storage import Mask
from ..counts import NetCounts, ReducedTake
from ..sensor import Sensor

WEAK_REFERENCE = 0.01
"""A flat or white below this share of the sensor's range is too noisy to divide by."""

# In a smaller frame, one pixel already averages the board's grain away.
_SMOOTHED_FROM_PX = 400
# Light changes by less than this from one twenty-fourth of a frame to the next; a tile's edge, by more.
_EDGE_STEP = 0.15


@dataclass(frozen=True, eq=False)
class Flat:
    """`per_rate` turns counts a second into responses, and `mask` says where it cannot; both are coarse maps.

    `unevenness` is (max − min) / mean, and None where there is no flat. `by_pixel` is set where the frames
    themselves are divided out, and not the coarse map.
    """

    per_rate: Floats
    mask: NDArray[np.uint8]
    unevenness: float | None = None
    by_pixel: NetCounts | None = None

    @classmethod
    def absent(cls, sensor: Sensor, unit_counts: float) -> "Flat":
        per_rate = np.broadcast_to(np.float32(1 / unit_counts), sensor.coarse_shape)
        return cls(per_rate, np.broadcast_to(np.uint8(0), sensor.coarse_shape))

    @classmethod
    def measure(cls, board: ReducedTake, channel: int) -> "Flat":
        counts, net = board.counts, board.net[channel]
        sensor = counts.sensor
        # A line-scan camera has a gain for each column, which smoothing would leave as stripes.
        by_pixel = not sensor.pattern and (
            sensor.has_many_bands or (len(net) > 1 and not np.ptp(net, axis=0).any())
        )
        if not by_pixel:
            net = _without_grain(net, counts)
        clipped = board.clipped[channel].view(np.uint8)
        # A lone clipped block is a hot pixel, which is repaired instead.
        clipped = clipped & (cv2.boxFilter(clipped, -1, (3, 3), normalize=False) > 1)
        mask = clipped * np.uint8(Mask.SATURATED)
        mask[net < WEAK_REFERENCE * counts.full_scale] |= np.uint8(Mask.WEAK)
        areas = cv2.resize(net, (8, 8), interpolation=cv2.INTER_AREA)
        unevenness = float(np.ptp(areas) / max(areas.mean(), 1e-9))
        return cls(reciprocal_rate(net, counts), mask, unevenness, counts if by_pixel else None)

    @property
    def is_usable(self) -> bool:
        return bool(np.mean(self.mask != 0) < 0.5)


def reciprocal_rate(net: Floats, counts: NetCounts) -> Floats:
    """Seconds a count, kept finite where there is no light."""
    return np.asarray(np.float32(counts.exposure) / np.maximum(net, np.float32(1e-4 * counts.full_scale)))


def is_smoothed(sensor: Sensor) -> bool:
    return max(sensor.shape) > _SMOOTHED_FROM_PX


def fills_the_frame(net: Floats) -> bool:
    """A white with no edge in it is a flat as well."""
    areas = np.log(np.maximum(cv2.resize(net, (24, 24), interpolation=cv2.INTER_AREA), 1e-6))
    return bool(max(np.abs(np.diff(areas, axis=axis)).max() for axis in (0, 1)) < _EDGE_STEP)


def hot_blocks(counts: NetCounts) -> NDArray[np.bool_]:
    """The blocks of a coarse map that a hot pixel reaches."""
    sensor = counts.sensor
    hot = np.zeros(sensor.coarse_shape, np.uint8)
    hot[tuple(np.minimum(counts.dark.hot // sensor.cell_px, np.array(hot.shape) - 1).T)] = 1
    if sensor.is_demosaiced_whole:
        return np.asarray(cv2.dilate(hot, np.ones((3, 3), np.uint8)), bool)
    return hot.view(bool)


def _without_grain(net: Floats, counts: NetCounts) -> Floats:
    """So that the board's texture and the hot pixels are not printed on the object."""
    sensor = counts.sensor
    if sensor.is_demosaiced_whole:
        net = np.where(hot_blocks(counts), cv2.medianBlur(net, 5), net)
    elif not is_smoothed(sensor):
        net = np.where(hot_blocks(counts), cv2.medianBlur(net, 3), net)
    if not is_smoothed(sensor):
        return net
    smooth = cv2.GaussianBlur(cv2.medianBlur(net, 3), (5, 5), 1, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(smooth, np.float32)
