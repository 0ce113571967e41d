"""What alignment found, as it is stored and reported."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats

UNSURE_PX = 0.33
"""A corner residual past which fringes may show."""
_SOFT_PX = 1.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """`maps` is (bands, 2, 3), from an output pixel's (x, y, 1) to that band's (x, y).

    The other arrays hold one value a band. `shift_px` is the largest motion in the frame. The residuals join
    the misfit measured at the centre, and in the worst corner, with the map's standard error there.
    `blur_px` is the sigma of the Gaussian that would make the sharpest band as soft as this one.
    """

    maps: Floats
    reference: int
    shift_px: Floats
    centre_residual_px: Floats
    corner_residual_px: Floats
    blur_px: Floats

    @property
    def soft(self) -> NDArray[np.bool_]:
        return self.blur_px > _SOFT_PX

    @classmethod
    def identity(cls, bands: int) -> "Alignment":
        return cls(np.tile(np.eye(2, 3), (bands, 1, 1)), 0, *np.zeros((4, bands)))

    def steadied_by(self, other: "Alignment", shape: tuple[int, int]) -> "Alignment":
        """Take `other`'s map for each band where that is the surer one and this fit does not contradict it."""
        if other.reference != self.reference:
            return self
        corners = np.array([(x, y, 1) for x in (0, shape[1]) for y in (0, shape[0])]).T
        apart_px = np.linalg.norm((self.maps - other.maps) @ corners, axis=1).max(axis=1)
        doubt_px = self.corner_residual_px
        taken = (other.corner_residual_px < doubt_px) & (apart_px < 3 * doubt_px)
        maps = np.where(taken[:, None, None], other.maps, self.maps)
        return replace(self, maps=maps, shift_px=np.where(taken, other.shift_px, self.shift_px))

    def to_details(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()} | {
            "soft": self.soft.tolist()
        }
