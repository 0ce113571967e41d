"""How uncertain each estimate is: the size of its error, and whether its responses are like any paint's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from .training import Noise

# Of a perfect white. A glossy or slightly fluorescent white paint reaches this.
_BRIGHTEST_PAINT = 1.1
# A dark frame that was a little too bright takes black this far below zero, as a share of white.
_DARKEST_PAINT = -0.02
_DARK_OFFSET = 0.01
# In the square root of a response: no difference smaller than this is strange.
_LEAST_SPREAD = 0.01
# How far the ellipsoid reaches past nearly all simulated paints, and past every measured one.
_SIMULATED_MARGIN, _MEASURED_MARGIN = 1.3, 1.1


@dataclass(frozen=True, eq=False)
class ErrorScale:
    """From a map's spread to the size of its errors."""

    per_spread: Floats
    """The expected RMSE, in units of the map's spread."""
    half_width_90: Floats
    """(wavelengths,), in units of the expected RMSE."""

    @classmethod
    def of(cls, relative_errors: Floats) -> "ErrorScale":
        """From (samples, wavelengths) errors on unseen samples, each divided by its spread."""
        per_spread = np.sqrt(np.mean(relative_errors**2, axis=1)).mean() + 1e-9
        half_width = np.quantile(np.abs(relative_errors), 0.9, axis=0, method="weibull") / per_spread
        return cls(np.array(per_spread, np.float32), half_width.astype(np.float32))


@dataclass(frozen=True, eq=False)
class Familiar:
    """The responses that paints give: a range for each band, and an ellipsoid in their square roots."""

    lowest: Floats
    highest: Floats
    centre: Floats
    to_unit_ball: Floats
    dark_offset: Floats

    @classmethod
    def of(cls, simulated: Floats, measured: Floats, white: Floats, noise: Noise) -> "Familiar":
        """From (samples, bands) responses of paints, and those of a perfect white."""
        dark_offset = np.array(_DARK_OFFSET)
        roots = _roots(np.vstack([simulated, measured]).T, dark_offset)
        centre = roots.mean(axis=1, keepdims=True)
        whitening = np.linalg.inv(np.linalg.cholesky(np.cov(roots) + _LEAST_SPREAD**2 * np.eye(len(white))))
        distances = np.linalg.norm(whitening @ (roots - centre), axis=0)
        radius = max(
            _SIMULATED_MARGIN * np.quantile(distances, 0.999),
            _MEASURED_MARGIN * distances[len(simulated) :].max(),
        )
        white, black = np.maximum(white, measured.max(axis=0)), np.minimum(0, measured.min(axis=0))
        lowest = black + _DARKEST_PAINT * white - 5 * np.sqrt(noise.variance(black))
        highest = _BRIGHTEST_PAINT * white + 3 * np.sqrt(noise.variance(white))
        parts = lowest[:, None], highest[:, None], centre, whitening / radius, dark_offset
        return cls(*(part.astype(np.float32) for part in parts))

    def excludes(self, bands: Floats) -> NDArray[np.bool_]:
        """For (bands, n). Missing values are not strange, only missing."""
        offsets = self.to_unit_ball @ (_roots(bands, self.dark_offset) - self.centre)
        out_of_range = (bands < self.lowest) | (bands > self.highest)
        return np.asarray(out_of_range.any(axis=0) | (np.einsum("in,in->n", offsets, offsets) > 1))


def _roots(bands: Floats, dark_offset: Floats) -> Floats:
    roots = np.abs(bands)
    roots += dark_offset
    return np.asarray(np.sqrt(roots, out=roots))
