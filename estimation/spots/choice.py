"""Which places on a painting would teach the most, if their spectra were measured."""

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from .errors import SPOT_VARIANCE, Colours

# A place whose reflectance varies by this share is worth half as much: the probe never lands just on the mark.
_ROUGH = 0.12


def most_informative(
    estimates: Floats, uncertainty: Floats, roughness: Floats, overlaps: NDArray[np.bool_], count: int
) -> list[int]:
    """The rows of up to `count` places, each in turn the one that removes the most expected error from all.

    The places must sample the painting evenly. `estimates` is (places, wavelengths), `uncertainty` their
    expected RMSE, and `roughness` the relative variation within a probe's reach. `overlaps` is (places, places).
    """
    colours = Colours.of(estimates, uncertainty)
    covariances = colours.covariances(colours).astype(np.float32)
    sizes, worth = colours.sizes.mean(axis=1).astype(np.float32), 1 / (1 + (roughness / _ROUGH) ** 2)
    free = np.ones(len(estimates), bool)
    chosen: list[int] = []
    while len(chosen) < count and free.any():
        variances = np.abs(np.diag(covariances))
        remaining = variances[:, None] - covariances**2 / (variances + SPOT_VARIANCE)
        removed = sizes @ np.sqrt(variances) - sizes @ np.sqrt(
            np.abs(remaining, out=remaining), out=remaining
        )
        chosen.append(best := int(np.where(free, worth * removed, -np.inf).argmax()))
        free &= ~overlaps[best]
        covariances -= np.outer(covariances[best], covariances[best] / (variances[best] + SPOT_VARIANCE))
    return chosen
