"""A mixture of Gaussians that is a few plain arrays, so that a saved model needs NumPy alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...spectra import Floats


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    weights: Floats
    means: Floats
    """(components, dimensions)"""
    covariances: Floats

    def log_joint(self, points: Floats) -> Floats:
        """(components, points): the logarithm of each component's weighted density."""
        whitening, centres, scales = (each.astype(points.dtype) for each in self._factors)
        offsets = whitening @ points.T
        offsets -= centres
        return np.asarray(scales[:, None] - np.einsum("kin,kin->kn", offsets, offsets) / 2)

    def log_density(self, points: Floats) -> Floats:
        return normalised(self.log_joint(points))[1]

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        """Each component's whitening matrix, its whitened mean, and its weighted log density at that mean."""
        factors = np.linalg.cholesky(self.covariances)
        whitening = np.linalg.inv(factors)
        log_volumes = np.log(np.einsum("kii->ki", factors) * np.sqrt(2 * np.pi)).sum(axis=1)
        return whitening, whitening @ self.means[..., None], np.log(self.weights) - log_volumes


def fit_mixture(points: Floats, count: int, least_spread: float, steps: int = 15) -> GaussianMixture:
    """By expectation-maximisation, from the first `count` points. No spread falls below `least_spread`."""
    floor = least_spread**2 * np.eye(points.shape[1])
    pooled = np.atleast_2d(np.cov(points.T)) + floor
    mixture = GaussianMixture(np.full(count, 1 / count), points[:count], np.tile(pooled / 4, (count, 1, 1)))
    for _ in range(steps):
        shares = normalised(mixture.log_joint(points))[0] + 1e-9
        sizes = shares.sum(axis=1)
        means = shares @ points / sizes[:, None]
        moments = (shares[:, None] * points.T) @ points / sizes[:, None, None]
        mixture = GaussianMixture(
            sizes / len(points), means, moments - means[..., None] * means[:, None] + floor
        )
    return mixture


def normalised(log_weights: Floats) -> tuple[Floats, Floats]:
    """The weights as shares of each column, and the logarithm of each column's total."""
    highest = log_weights.max(axis=0)
    # Far smaller shares would be denormal numbers, on which arithmetic is many times slower.
    shares = np.exp(np.maximum(log_weights - highest, -40))
    totals = shares.sum(axis=0)
    return shares / totals, highest + np.log(totals)
