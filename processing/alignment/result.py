"""Each band's map, and how well it holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ..warp import BEND_TERMS, Warp, spread_over

UNSURE_PX = 0.33
"""Misregistration past which fringes may show. It is FADGI's four-star limit."""
CERTAIN_SHIFT_PX = 5.0
"""A shift of the frame's centre that is real however unsure the fit: no blending of paints mimics it."""
SOFT_PX = 1.0
"""Blur, beside the sharpest band's, past which edges take on a colour of their own."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """`maps` is (bands, 2, 3), from an output pixel's (x, y, 1) to that band's (x, y); `bends` adds to it.

    The other arrays hold one value a band. `error_px` is the map's standard error in the subject's worst corner. The
    residuals are the misregistration measured at the centre, and in the worst of the corners and sides.
    `blur_px` is the sigma of the Gaussian that would make the sharpest band as soft as this one, and
    `edge_blur_px` that of the sharpest band's own edges. `smear_px` is a blur in one direction only.
    """

    shape: tuple[int, int]
    reference: int
    maps: Floats
    bends: Floats
    error_px: Floats
    centre_residual_px: Floats
    corner_residual_px: Floats
    blur_px: Floats
    smear_px: Floats
    edge_blur_px: float | None = None

    @classmethod
    def identity(cls, bands: int, shape: tuple[int, int]) -> "Alignment":
        maps, bends = np.tile(np.eye(2, 3), (bands, 1, 1)), np.zeros((bands, BEND_TERMS))
        error, centre, corner, blur, smear = np.zeros((5, bands))
        return cls(shape, (bands - 1) // 2, maps, bends, error, centre, corner, blur, smear)

    def warp(self, band: int) -> Warp:
        return Warp.bent(self.bends[band], self.shape, self.maps[band])

    @property
    def soft(self) -> NDArray[np.bool_]:
        return self.blur_px > SOFT_PX

    @property
    def shift_px(self) -> Floats:
        """Each band's largest motion in the frame."""
        return np.asarray(self._apart_px(Alignment.identity(len(self.maps), self.shape)).max(axis=1))

    def steadied_by(self, other: "Alignment") -> "Alignment":
        """Take `other`'s map for each band where that is the surer one and this fit does not contradict it."""
        if other.reference != self.reference:
            other = replace(other, reference=self.reference).borrowing(other, range(len(self.maps)))
            other.maps[self.reference], other.bends[self.reference] = np.eye(2, 3), 0
        apart_px = self._apart_px(other)
        taken = (other.error_px < self.error_px) & (apart_px.max(axis=1) < 3 * self.error_px)
        taken &= apart_px[:, apart_px.shape[1] // 2] < CERTAIN_SHIFT_PX
        return replace(
            self,
            maps=np.where(taken[:, None, None], other.maps, self.maps),
            bends=np.where(taken[:, None], other.bends, self.bends),
            error_px=np.where(taken, other.error_px, self.error_px),
        )

    def interpolated(self, places: NDArray[np.intp], wanted: NDArray[np.intp]) -> "Alignment":
        """For bands at `wanted`, given that these lie at `places` along the spectrum."""
        weights = np.array([np.interp(wanted, places, each) for each in np.eye(len(places))]).T
        arrays = {
            # As a difference, so that bands which did not move are left exactly alone.
            name: value[0] + np.tensordot(weights, value - value[0], 1)
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self, reference=int(np.abs(wanted - places[self.reference]).argmin()), **arrays)

    def borrowing(self, other: "Alignment", bands: Sequence[int]) -> "Alignment":
        """With `other`'s maps for these bands, as seen from this one's reference band."""
        maps, bends = self.maps.copy(), self.bends.copy()
        back = other.warp(self.reference).inverse(self.shape)
        for band in bands:
            warp = back.then(other.warp(band)).flattened(self.shape)
            maps[band], bends[band] = warp.matrix, 0 if warp.bend is None else warp.bend
        return replace(self, maps=maps, bends=bends)

    def _apart_px(self, other: "Alignment") -> Floats:
        """For each band, the gaps between the two maps on a grid of three by three."""
        points = spread_over(self.shape, 3)
        gaps = [self.warp(band)(points) - other.warp(band)(points) for band in range(len(self.maps))]
        return np.asarray(np.linalg.norm(gaps, axis=2))
