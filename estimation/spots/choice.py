"""Which places on a painting would teach the most, if their spectra were measured."""

import numpy as np

from ...spectra import Floats
from .errors import SPOT_VARIANCE, Colours

# A place whose reflectance varies by this share teaches half as much: the probe never lands just on the mark.
_ROUGH = 0.1


def most_informative(estimates: Floats, uncertainty: Floats, roughness: Floats, count: int) -> list[int]:
    """The rows of `count` places, each in turn the one that removes the most expected error from all.

    The places must sample the painting evenly. `estimates` is (places, wavelengths), `uncertainty` their
    expected RMSE, and `roughness` the relative variation within a probe's reach.
    """
    colours = Colours.of(estimates, uncertainty)
    covariances, sizes = colours.covariances(colours).astype(np.float32), colours.sizes.mean(axis=1)
    own_variances = (SPOT_VARIANCE + (roughness / _ROUGH) ** 2).astype(np.float32)
    chosen: list[int] = []
    for _ in range(count):
        variances = np.diag(covariances)
        remaining = variances[:, None] - covariances**2 / (variances + own_variances)
        errors = sizes @ np.sqrt(np.abs(remaining, out=remaining), out=remaining)
        errors[chosen] = np.inf
        chosen.append(best := int(errors.argmin()))
        covariances = (
            covariances - np.outer(covariances[best], covariances[best]) / (variances + own_variances)[best]
        )
    return chosen
