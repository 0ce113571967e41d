"""What alignment found, as it is stored and reported."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats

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

    def to_details(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()} | {
            "soft": self.soft.tolist()
        }

    @classmethod
    def from_details(cls, details: dict[str, Any]) -> "Alignment":
        arrays = {f.name: np.array(details[f.name], float) for f in fields(cls) if f.name != "reference"}
        return cls(reference=details["reference"], **arrays)
