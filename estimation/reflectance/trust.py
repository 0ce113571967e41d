"""How far to trust each estimate: the size of its error, and whether its responses are like any paint's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, resample
from .prior import plausible_paints
from .system import fit_camera, working_grid
from .training import TYPICAL_NOISE, Training

_KNOWN_PAINTS = 4000
_BRIGHTEST_PAINT = 1.1
_DARK = 0.01
# In the square root of a response: no difference smaller than this is strange.
_LEAST_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class ErrorScale:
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

    def excludes(self, bands: Floats) -> NDArray[np.bool_]:
        """For (bands, n). Missing values are not strange, only missing."""
        offsets = self.to_unit_ball @ (_roots(bands) - self.centre)
        out_of_range = (bands < self.lowest) | (bands > self.highest)
        return np.asarray(out_of_range.any(axis=0) | (np.einsum("in,in->n", offsets, offsets) > 1))


def familiar_responses(training: Training) -> Familiar:
    rng = np.random.default_rng(training.seed)
    camera, noise = fit_camera(training), training.noise or TYPICAL_NOISE
    grid = working_grid(training.wavelengths_nm)
    paints = resample(plausible_paints(_KNOWN_PAINTS, grid, rng), grid, training.wavelengths_nm)
    simulated = noise.added_to(camera.strayed(camera.ideal(paints), rng), rng)
    measured = np.vstack(
        [training.responses, *([] if training.library is None else [camera.ideal(training.library)])]
    )

    roots = _roots(np.vstack([simulated, measured]).T)
    centre = roots.mean(axis=1, keepdims=True)
    covariance = np.cov(roots) + _LEAST_SPREAD**2 * np.eye(training.n_bands)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    distances = np.linalg.norm(whitening @ (roots - centre), axis=0)
    radius = max(1.3 * np.quantile(distances, 0.999), 1.1 * distances[_KNOWN_PAINTS:].max())

    white = np.maximum(camera.ideal(np.ones(len(training.wavelengths_nm))), measured.max(axis=0))
    black = np.minimum(0, measured.min(axis=0))
    lowest = black - 0.02 * white - 5 * np.sqrt(noise.variance(black))
    highest = _BRIGHTEST_PAINT * white + 3 * np.sqrt(noise.variance(white))
    return Familiar(
        *(a.astype(np.float32) for a in (lowest[:, None], highest[:, None], centre, whitening / radius))
    )


def _roots(bands: Floats) -> Floats:
    roots = np.abs(bands)
    roots += _DARK
    return np.asarray(np.sqrt(roots, out=roots))
