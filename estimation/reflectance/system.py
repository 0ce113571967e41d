"""The system matrix F of v = F r + n, learnt from a chart or checked against one."""

import numpy as np

from ...spectra import Floats
from .ridge import ridge
from .training import Training

_SMOOTH_OVER_NM = 30.0


def matern(distance: Floats) -> Floats:
    """The Matérn 5/2 correlation, at a distance given in length scales."""
    scaled = np.sqrt(5) * np.abs(distance)
    return np.asarray((1 + scaled + scaled**2 / 3) * np.exp(-scaled))


def estimate_system(training: Training) -> Floats:
    """F (bands, wavelengths) from the pairs alone. Each row is a smooth curve."""
    wavelengths_nm = training.wavelengths_nm
    variances, curves = np.linalg.eigh(matern((wavelengths_nm[:, None] - wavelengths_nm) / _SMOOTH_OVER_NM))
    basis = curves * np.sqrt(np.maximum(variances, 0))
    terms = training.reflectance @ basis
    return np.hstack([basis @ ridge(terms, band[:, None])[0] for band in training.responses.T]).T


def working_system(training: Training) -> Floats:
    """The given F, with any band's gain that the pairs plainly contradict put right; or else an estimate."""
    if training.system is None:
        return estimate_system(training)
    expected = training.reflectance @ training.system.T
    power = np.sum(expected**2, axis=0)
    gain = np.sum(expected * training.responses, axis=0) / power
    standard_error = np.std(training.responses - gain * expected, axis=0) / np.sqrt(power)
    return np.asarray(training.system * np.where(np.abs(gain - 1) > 5 * standard_error, gain, 1)[:, None])
