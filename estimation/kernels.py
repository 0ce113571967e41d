"""Distances, correlations and bases of smooth curves, which several estimators share."""

import numpy as np

from ..spectra import Floats


def matern(distance: Floats) -> Floats:
    """The Matérn 5/2 correlation, at a distance given in length scales."""
    scaled = 5**0.5 * np.abs(distance)
    return np.asarray((1 + scaled + scaled**2 / 3) * np.exp(-scaled))


def distances(first: Floats, second: Floats) -> Floats:
    """(n, m) Euclidean distances between the rows of (n, features) and (m, features)."""
    squares = np.sum(first**2, axis=1)[:, None] + np.sum(second**2, axis=1) - 2 * first @ second.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def smooth_basis(wavelengths_nm: Floats, over_nm: float) -> Floats:
    """The matrix that turns white noise into a smooth curve of unit variance."""
    correlation = matern((wavelengths_nm[:, None] - wavelengths_nm) / over_nm)
    return np.linalg.cholesky(correlation + 1e-6 * np.eye(len(wavelengths_nm)))


def cosine_basis(count: int) -> Floats:
    """The orthonormal cosines (DCT-II) over `count` points as columns, from the constant to the finest ripple."""
    cosines = np.cos(np.outer(np.arange(count) + 0.5, np.arange(count)) * np.pi / count)
    return np.asarray(cosines / np.linalg.norm(cosines, axis=0))
