"""The simulated camera's two halves: a lens that misplaces and blurs each band, and a noisy sensor."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..base.threads import slices
from ..spectra import Floats

_FULL_WELL_E = 40_000
_READ_NOISE_E = 12
_DARK_E_PER_S = 4
_BIAS = 0.012
_HOT_SHARE = 1e-4
_STRIP_PIXELS = 65_536
_STRIP_ROWS = 64
_CUBIC_REACH_PX = 3


@dataclass(frozen=True, eq=False)
class Projection:
    """Where each pixel looks: through the affine map `inner`, a radial term, and the affine map `outer`.

    The radial term moves a point away from the frame's centre, by the share `radial` at a corner.
    """

    shape: tuple[int, int]
    inner: Floats
    radial: float
    outer: Floats

    def scene_xy(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        x, y = _affine(self.inner, x, y)
        centre_x, centre_y = (self.shape[1] - 1) / 2, (self.shape[0] - 1) / 2
        x, y = x - centre_x, y - centre_y
        stretch = 1 + self.radial / (centre_x**2 + centre_y**2) * (x * x + y * y)
        return _affine(self.outer, centre_x + stretch * x, centre_y + stretch * y)

    def pixel_xy(self) -> tuple[Floats, Floats]:
        """The coordinates of every pixel, as a row and a column."""
        y, x = np.indices(self.shape, np.float32, sparse=True)
        return x, y

    def render(self, levels: Floats, index: NDArray[np.uint16], blur_px: float) -> Floats:
        """The picture of a scene whose point (y, x) has the level `levels[index[y, x]]`."""
        height, width = self.shape
        outline = self.scene_xy(*np.meshgrid([0, width / 2, width], [0, height / 2, height]))
        margin_px = _CUBIC_REACH_PX + 4 * blur_px
        (left, right), (top, bottom) = (
            np.clip([along.min() - margin_px, along.max() + margin_px], [0, 1], [size - 1, size]).astype(int)
            for along, size in zip(outline, index.shape[::-1], strict=True)
        )
        levels, index = levels.astype(np.float32), index[top:bottom, left:right]
        seen = np.empty(index.shape, np.float32)
        for rows in slices(len(index), _STRIP_ROWS):  # `take` widens its indices to eight bytes each.
            seen[rows] = levels.take(index[rows])
        cv2.GaussianBlur(seen, (0, 0), blur_px, seen)
        outer = self.outer - np.array([[0, 0, left], [0, 0, top]])
        picture: NDArray[Any]
        if self.radial:
            picture = np.empty(self.shape, np.float32)
            moved, (x, y) = replace(self, outer=outer), self.pixel_xy()
            for rows in slices(height, _STRIP_ROWS):
                picture[rows] = cv2.remap(
                    seen, *moved.scene_xy(x, y[rows]), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
                )
        else:
            picture = cv2.warpAffine(
                seen,
                outer @ np.vstack([self.inner, [0, 0, 1]]),
                (width, height),
                flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
        return np.asarray(np.maximum(picture, 0, out=picture))


def _affine(matrix: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    (a, b, c), (d, e, f) = matrix.tolist()
    return a * x + (b * y + c), d * x + (e * y + f)


class Ccd:
    """A CCD with shot and read noise, a bias, dark current and hot pixels."""

    def __init__(self, shape: tuple[int, int], seed: int, random: np.random.Generator) -> None:
        self._shape, self._seed, self._random = shape, seed, random

    def read(
        self, e_per_s: Floats | None, lit_s: float, exposure_s: float, bit_depth: int, gain: float
    ) -> NDArray[np.uint16]:
        """The counts after `exposure_s`, in which the light was worth `lit_s` at the rates `e_per_s`, if any."""
        full_scale, size = 2**bit_depth - 1, self._shape[0] * self._shape[1]
        rates = np.broadcast_to(np.float32(0), size) if e_per_s is None else e_per_s.reshape(-1)
        # Drawing six million normal values takes longer than a real readout; a shifted pool does not.
        noise = self._noise_pool[self._random.integers(_STRIP_PIXELS) :][:size]
        counts_per_e = np.float32(gain * full_scale / _FULL_WELL_E)

        def digitised(pixels: slice | NDArray[np.intp], dark_e_per_s: Floats | np.float32) -> Floats:
            electrons = rates[pixels] * np.float32(lit_s) + dark_e_per_s * np.float32(exposure_s)
            electrons += np.sqrt(electrons + _READ_NOISE_E**2) * noise[pixels]
            return np.asarray(np.clip(electrons * counts_per_e + (_BIAS * full_scale + 0.5), 0, full_scale))

        counts = np.empty(size, np.uint16)
        for strip in slices(size, _STRIP_PIXELS):
            counts[strip] = digitised(strip, np.float32(_DARK_E_PER_S))
        hot, hot_e_per_s = self._hot_pixels
        counts[hot] = digitised(hot, hot_e_per_s)
        return counts.reshape(self._shape)

    @cached_property
    def _noise_pool(self) -> Floats:
        return self._random.standard_normal(self._shape[0] * self._shape[1] + _STRIP_PIXELS, np.float32)

    @cached_property
    def _hot_pixels(self) -> tuple[NDArray[np.intp], Floats]:
        """Their places and dark currents. They are seeded apart, so that a resumed capture meets the same ones."""
        random, size = np.random.default_rng(self._seed), self._shape[0] * self._shape[1]
        places = random.integers(size, size=round(_HOT_SHARE * size) + 1)
        return places, (10 ** random.uniform(3, 6.3, len(places))).astype(np.float32)
