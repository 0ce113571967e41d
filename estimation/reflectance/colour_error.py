"""ΔE94 to first order, for the optimisers that need it as a matrix."""

import numpy as np

from ...spectra import Floats
from ...spectra.colorimetry import LAB_KNEE, ROOTS_TO_LAB, has_colour, xyz_weights

_TO_LAB = ROOTS_TO_LAB.T
_LINEAR_BELOW = LAB_KNEE**3


def relative_xyz_weights(wavelengths_nm: Floats) -> Floats:
    """(wavelengths, 3) to X/Xn, Y/Yn and Z/Zn under D65; zero for a range too narrow to have a colour."""
    if not has_colour(wavelengths_nm):
        return np.zeros((len(wavelengths_nm), 3))
    weights = xyz_weights(wavelengths_nm)
    return np.asarray(weights / weights.sum(axis=0))


def colour_error_matrices(relative_xyz: Floats) -> Floats:
    """(n, 3, 3): a small change of each colour's relative XYZ, times this, has the length ΔE94."""
    roots = np.cbrt(np.maximum(relative_xyz, _LINEAR_BELOW))
    slopes = 1 / (3 * roots**2)
    _, a, b = _TO_LAB @ (roots + slopes * np.minimum(relative_xyz - _LINEAR_BELOW, 0)).T
    chroma, hue = np.hypot(a, b)[:, None], np.arctan2(b, a)[:, None]
    along = (np.cos(hue) * _TO_LAB[1] + np.sin(hue) * _TO_LAB[2]) / (1 + 0.045 * chroma)
    across = (np.cos(hue) * _TO_LAB[2] - np.sin(hue) * _TO_LAB[1]) / (1 + 0.015 * chroma)
    rows = np.stack(np.broadcast_arrays(_TO_LAB[0], along, across), axis=1)
    return np.asarray(rows * slopes[:, None])
