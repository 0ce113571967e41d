"""Hyperspectral cubes, whose bands are the spectrum and need no estimator."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...estimation import Noise
from ...spectra import Floats
from ...storage import Role, Scan

CUBE_METHOD = "measured"

# So many bands, so close together, sample a paint's spectrum as finely as a spectrophotometer does.
_LEAST_BANDS, _WIDEST_STEP_NM = 25, 10.5
# Up to here it may be a tunable filter, whose broad bands a chart can still sharpen.
_MOST_BANDS_TO_FIT = 36
# No paint's mean reflectance lies outside this range.
_PLAUSIBLE = (-0.02, 1.1)
_NORMAL_90 = 1.645


def is_cube(scan: Scan) -> bool:
    """Whether the scan's bands are best taken as the spectrum itself."""
    header = scan.header
    centres_nm = sorted(band.wavelength_nm or 0 for band in header.bands if band.use == "estimate")
    if (
        len(centres_nm) < _LEAST_BANDS
        or np.median(np.diff(centres_nm)) > _WIDEST_STEP_NM
        or not centres_nm[-1]
    ):
        return header.signal == "reflectance"
    can_be_fitted = bool(scan.current(Role.CHART)) and len(centres_nm) <= _MOST_BANDS_TO_FIT
    return header.signal == "reflectance" or not can_be_fitted


@dataclass(frozen=True, eq=False)
class MeasuredSpectra:
    """Takes an estimator's place. `resampling` is (wavelengths, bands), or None where the grid is the bands'.

    Values are not clipped, and their uncertainty is the sensor's noise alone.
    """

    wavelengths_nm: Floats
    resampling: Floats | None
    noise: Noise

    @property
    def half_width_90(self) -> Floats:
        return np.full(len(self.wavelengths_nm), _NORMAL_90)

    def predict(self, responses: ArrayLike) -> Floats:
        bands = np.asarray(responses, np.float32)
        return bands if self.resampling is None else bands @ self.resampling.T

    def predict_planes(
        self, bands: Floats, out: Floats, uncertainty: Floats, unfamiliar: NDArray[np.bool_]
    ) -> None:
        out[:] = bands if self.resampling is None else self.resampling @ bands
        level = out.mean(axis=0)
        variance = np.mean(self.noise.shot) * np.maximum(level, 0) + np.mean(np.square(self.noise.read))
        uncertainty[:] = np.sqrt(variance)
        unfamiliar[:] = (level < _PLAUSIBLE[0]) | (level > _PLAUSIBLE[1])
