"""Roughly how two tiles overlap, from small pictures of them."""

from typing import NamedTuple

import cv2
import numpy as np

from ...spectra import Floats
from ..rasters import binned

_SIDE_PX = 200
# A smaller overlap than this share of the frame, or a narrower one than this, matches something by chance.
_LEAST_OVERLAP, _NARROWEST_PX = 0.035, 7
# Dust and shading stay with the camera, and match in any two frames laid on top of each other.
_MOST_OVERLAP = 0.92
_PEAKS = 8
_SPIKE = 3


class Peak(NamedTuple):
    """`offset` is the x, y of the second tile's corner in the first, in the frames' own pixels."""

    offset: Floats
    correlation: float


class Thumbnail:
    """A tile's detail without its shading, as the spectrum that correlation needs."""

    def __init__(self, overview: Floats, cell_px: int) -> None:
        binning = max(round(max(overview.shape) / _SIDE_PX), 1)
        self._cell_px = cell_px * binning
        small = np.maximum(binned(overview, binning), 0)
        level = np.log(small + np.float32(0.1 * small.mean() + 1e-30))
        detail = cv2.GaussianBlur(level, (0, 0), 0.8) - cv2.GaussianBlur(level, (0, 0), 3)
        detail = _without_weave(np.asarray(detail, np.float32))
        # Strong edges are played down, so that one long edge cannot match another all alone.
        self._detail = np.tanh(detail / np.float32(2 * np.abs(detail).mean() + 1e-4))

    def peaks(self, other: "Thumbnail") -> list[Peak]:
        """The likeliest overlaps, in order, by normalised correlation over whatever the two would share."""
        height, width = self._detail.shape
        size = (cv2.getOptimalDFTSize(2 * height), cv2.getOptimalDFTSize(2 * width))
        first, second = (
            cv2.dft(np.pad(each._detail, ((0, size[0] - height), (0, size[1] - width))))
            for each in (self, other)
        )
        products = cv2.idft(
            cv2.mulSpectrums(first, second, 0, conjB=True), flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT
        )
        down, across = np.arange(1 - height, height), np.arange(1 - width, width)
        tall, wide = height - np.abs(down), width - np.abs(across)
        area = np.outer(tall * (tall >= _NARROWEST_PX), wide * (wide >= _NARROWEST_PX)).astype(np.float32)
        energy = _shared_energy(self._detail) * _shared_energy(other._detail)[::-1, ::-1]
        correlation = products[down][:, across] / (np.sqrt(np.maximum(energy, 0)) + 1e-3 * area + 1e-6)
        correlation[(area < _LEAST_OVERLAP * height * width) | (area > _MOST_OVERLAP * height * width)] = 0
        # Chance falls with the area, so the same correlation over more of it counts for more.
        scores = np.asarray(correlation * np.sqrt(np.sqrt(area)), np.float32)
        y, x = np.nonzero((scores == cv2.dilate(scores, np.ones((7, 7), np.uint8))) & (scores > 0))
        return [
            Peak(np.array([across[x[n]], down[y[n]]], float) * self._cell_px, float(correlation[y[n], x[n]]))
            for n in np.argsort(-scores[y, x])[:_PEAKS]
        ]


def _without_weave(detail: Floats) -> Floats:
    """A canvas matches itself a thread further on. It is a few spikes in the spectrum, which are cut down."""
    spectrum = np.fft.fft2(detail)
    sizes = np.fft.fftshift(np.abs(spectrum)).astype(np.float32) + np.float32(1e-12)
    usual = np.exp(cv2.blur(np.log(sizes), (21, 21)))
    return np.fft.ifft2(spectrum * np.fft.ifftshift(np.minimum(_SPIKE * usual / sizes, 1))).real.astype(
        np.float32
    )


def _shared_energy(detail: Floats) -> Floats:
    """For each offset, the sum of squares of the part that another frame at that offset would cover."""
    sums = detail * detail
    for _ in range(2):
        running = np.cumsum(sums, axis=0)
        sums = np.concatenate([running, running[-1] - running[:-1]]).T
    return np.asarray(sums)
