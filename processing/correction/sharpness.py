"""Matching soft bands to sharp ones, so that edges do not take on colours of their own.

Near an edge between two paints, any band is nearly a linear function of the others. That function is fitted
between the soft band and equally blurred copies of sharp ones, and then gives it the detail that they have.
"""

import math

import cv2
import numpy as np

from ...spectra import Floats
from ..alignment.result import SOFT_PX
from ..windows import MaskedPlanes, with_margin
from .source import ImageSource

_GUIDES = 2
# Contrast under this share of a band's own level is not enough to tell how the soft band follows it.
_FAINTEST_EDGE = 0.004


class SharpnessMatched(ImageSource):
    """The same picture, in which each soft band has the detail of its nearest sharp neighbours."""

    def __init__(self, source: ImageSource, blur_px: Floats) -> None:
        self._source, self._blur_px = source, blur_px
        self.name, self.shape, self.bands, self.scale = source.name, source.shape, source.bands, source.scale
        self.cell_px, self.noise, self.figures = source.cell_px, source.noise, source.figures
        places = np.arange(len(blur_px), dtype=float)
        if all(band.wavelength_nm for band in source.bands):
            places = np.array([band.wavelength_nm for band in source.bands], float)
        sharp = np.flatnonzero(blur_px <= SOFT_PX)
        self._guides = {
            int(soft): sharp[np.argsort(np.abs(places[sharp] - places[soft]), kind="stable")[:_GUIDES]]
            for soft in np.flatnonzero(blur_px > SOFT_PX)
        }
        self._margin = _reach_px(blur_px.max()) + 2 * _box_px(blur_px.max())

    def read(self, rows: slice, columns: slice) -> MaskedPlanes:
        wide, inner = with_margin((rows, columns), self._margin, self.shape)
        planes, mask = self._source.read(*wide)
        for soft, guides in self._guides.items():
            planes[soft] += self._lost_detail(planes, soft, guides.tolist())
        return planes[:, *inner], mask[inner]

    def overview(self) -> Floats:
        return self._source.overview()

    def shot_noise(self, centres: Floats) -> Floats:
        return self._source.shot_noise(centres)

    def _lost_detail(self, planes: Floats, soft: int, guides: list[int]) -> Floats:
        box = (2 * _box_px(self._blur_px[soft]) + 1,) * 2
        target = planes[soft] - cv2.blur(planes[soft], box)
        details, edges, energies = [], [], []
        for guide in guides:
            sigma = math.sqrt(self._blur_px[soft] ** 2 - self._blur_px[guide] ** 2)
            blurred = cv2.GaussianBlur(planes[guide], (2 * _reach_px(sigma) + 1,) * 2, sigma)
            level = cv2.blur(blurred, box)
            details.append(planes[guide] - blurred)
            edges.append(blurred - level)
            floor = np.float32(_FAINTEST_EDGE) * level + np.float32(self.noise[guide] + 1e-12)
            energies.append(cv2.blur(edges[-1] ** 2, box) + floor**2)
        shared = [cv2.blur(edge * target, box) for edge in edges]
        if len(guides) == 1:
            return np.asarray(shared[0] / energies[0] * details[0])
        # Two guides mostly show the same edge, so each counts a little less than it would alone.
        cross = cv2.blur(edges[0] * edges[1], box) * np.float32(0.98)
        first, second = (shared[n] * energies[1 - n] - shared[1 - n] * cross for n in (0, 1))
        determinant = energies[0] * energies[1] - cross**2 + np.float32(1e-30)
        return np.asarray((first * details[0] + second * details[1]) / determinant)


def _reach_px(sigma: float) -> int:
    return math.ceil(3 * sigma)


def _box_px(sigma: float) -> int:
    """The radius over which the function is fitted: enough to hold a blurred edge, and seldom two."""
    return math.ceil(1.5 * sigma)
