"""Sharpness from a slanted edge, by the method of ISO 12233:2023."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from ...base import InputError
from ...spectra import Floats

NYQUIST = 0.5
"""In cycles per pixel."""

_BINS_PER_PX = 4
_EDGE_ORDER = 5
_LEAST_SIDE_PX = 16
# Michelson contrast. The standard asks for at least this.
_LEAST_CONTRAST = 0.2
_MOST_SCATTER_PX = 1.5


class EdgeResponse(NamedTuple):
    """The spatial frequency response, up to twice Nyquist. `angle_deg` is from the nearest axis."""

    cycles_per_px: Floats
    sfr: Floats
    angle_deg: float

    def falls_to(self, level: float) -> float:
        """The frequency at which the response first falls to `level`, or the highest measured."""
        below = np.flatnonzero(self.sfr <= level)
        if not len(below):
            return float(self.cycles_per_px[-1])
        around = [below[0], below[0] - 1]
        return float(np.interp(level, self.sfr[around], self.cycles_per_px[around]))

    @property
    def blur_px(self) -> float:
        """The sigma of the Gaussian blur that has the same SFR50."""
        return float(np.sqrt(np.log(2) / 2) / np.pi / self.falls_to(0.5))

    def at(self, cycles_per_px: float) -> float:
        return float(np.interp(cycles_per_px, self.cycles_per_px, self.sfr))


def edge_response(image: Floats) -> EdgeResponse:
    """`image` is linear, and holds one straight edge that crosses it a few degrees from an axis."""
    image = np.asarray(image, float)
    if min(image.shape) < _LEAST_SIDE_PX or not np.isfinite(image).all():
        raise InputError(f"An edge's region needs {_LEAST_SIDE_PX} whole pixels each way. Give a larger one.")
    if abs(image[:3].mean() - image[-3:].mean()) > abs(image[:, :3].mean() - image[:, -3:].mean()):
        image = image.T
    left, right = image[:, :3].mean(), image[:, -3:].mean()
    if abs(right - left) <= _LEAST_CONTRAST * abs(right + left):
        raise InputError(
            "The region holds no edge of enough contrast. Give one that is half dark, half light."
        )
    if left > right:
        image = image[:, ::-1]

    (height, width), edge = image.shape, _find_edge(image)
    slope = float(np.polyfit(np.arange(height), edge, 1)[0])
    if abs(slope) * height < 1:
        raise InputError("The edge runs along the pixels, so it cannot be measured. Turn it by about 5°.")
    # Whole cycles of the edge's place within a pixel fill every bin alike.
    rows = round(int(height * abs(slope)) / abs(slope))
    profile = _binned(image[:rows], np.arange(width) - edge[:rows, None] + width / 2)

    spread = np.gradient(profile)
    spread *= _hann(np.arange(len(spread), dtype=float), len(spread) / 2, len(spread))
    frequency = np.fft.rfftfreq(len(spread), 1 / _BINS_PER_PX)[: width + 1]
    sfr = np.abs(np.fft.rfft(spread))[: width + 1] / np.sinc(2 * frequency / _BINS_PER_PX)
    return EdgeResponse(
        frequency * np.hypot(1, slope), sfr / sfr[0], float(np.degrees(np.arctan(abs(slope))))
    )


def _find_edge(image: Floats) -> Floats:
    """Its x in each row: the centroid of the row's derivative, smoothed by a polynomial."""
    height, width = image.shape
    steps, x, y = np.diff(image, axis=1), np.arange(width - 1) + 0.5, np.arange(height)
    edge = np.full(height, width / 2)
    for _ in range(2):
        weighted = steps * (0.05 + 0.95 * _hann(x, edge[:, None], width))
        centroids = weighted @ x / np.maximum(weighted.sum(axis=1), 1e-30)
        edge = Polynomial.fit(y, np.clip(centroids, 0, width), _EDGE_ORDER)(y)
    if np.std(centroids - edge) > _MOST_SCATTER_PX or not 2 < edge.min() <= edge.max() < width - 2:
        raise InputError("The region does not hold one clean edge from side to side. Give one that does.")
    return edge


def _binned(image: Floats, position_px: Floats) -> Floats:
    """The mean of the pixels in each quarter-pixel of `position_px`."""
    count = _BINS_PER_PX * image.shape[1]
    bins = np.floor(position_px * _BINS_PER_PX).astype(int)
    inside = (bins >= 0) & (bins < count)
    pixels, sums = np.bincount(bins[inside], minlength=count), np.bincount(bins[inside], image[inside], count)
    filled = np.flatnonzero(pixels)
    return np.asarray(np.interp(np.arange(count), filled, sums[filled] / pixels[filled]))


def _hann(x: Floats, centre: Floats | float, size: int) -> Floats:
    """The standard's Tukey window at its widest taper, reaching zero at the further end."""
    return np.asarray(0.5 + 0.5 * np.cos(np.pi * (x - centre) / np.maximum(centre, size - centre)))
