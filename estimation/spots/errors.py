"""A Gaussian process of an estimator's errors on one painting: paints of like hue share their error."""

from dataclasses import dataclass

import numpy as np

from ...spectra import Floats
from ...spectra.mixing import absorption_ratio
from ..kernels import distances, matern

SPOT_VARIANCE = 0.02
"""What a spot's error has of its own, as a share of what all colours have."""

_WAVELENGTHS = 16
_HUE_LENGTH, _STRENGTH_LENGTH = 0.8, 4.0
# In log K/S: a spectrum flatter than this is more grey than coloured.
_GREY = 0.3
_COMMON_VARIANCE, _LINEAR_VARIANCE = 0.05, 0.15


@dataclass(frozen=True, eq=False)
class Colours:
    """Estimated spectra, as the process sees them."""

    places: Floats
    """(n, features), in length scales."""
    sizes: Floats
    """(n, wavelengths): how large an error each can have, but for a common factor."""

    @classmethod
    def of(cls, estimates: Floats, uncertainty: Floats) -> "Colours":
        # Adding white lowers the logarithm of K/S and keeps its shape, so a paint's tints lie together.
        columns = np.linspace(0, estimates.shape[1] - 1, _WAVELENGTHS).round().astype(int)
        log_ratio = np.log(absorption_ratio(estimates[:, columns] + 0.03) + 0.002)
        strength = log_ratio.mean(axis=1, keepdims=True)
        shape = log_ratio - strength
        chroma = np.sqrt(np.mean(shape**2, axis=1, keepdims=True) + _GREY**2)
        hue = shape / np.sqrt(chroma * _WAVELENGTHS)
        # Near black and near white, a change of absorption hardly shows.
        room = np.sqrt((estimates.clip(0, 1) + 0.02) * (1.05 - estimates.clip(0, 1)))
        sizes = room * np.cbrt(uncertainty / room.mean(axis=1))[:, None]
        return cls(np.hstack([hue / _HUE_LENGTH, strength / _STRENGTH_LENGTH]), sizes)

    @property
    def variances(self) -> Floats:
        return np.asarray(1 + _COMMON_VARIANCE + _LINEAR_VARIANCE * np.sum(self.places[:, :-1] ** 2, axis=1))

    def covariances(self, other: "Colours") -> Floats:
        linear = self.places[:, :-1] @ other.places[:, :-1].T
        return np.asarray(
            matern(distances(self.places, other.places)) + _COMMON_VARIANCE + _LINEAR_VARIANCE * linear
        )


class ErrorProcess:
    """Fitted to `errors`, the (spots, wavelengths) measured spectra less the estimated ones."""

    def __init__(self, spots: Colours, errors: Floats) -> None:
        self._spots = spots
        self._precision = np.linalg.inv(spots.covariances(spots) + SPOT_VARIANCE * np.eye(len(errors)))
        self._weights = self._precision @ (errors / spots.sizes)
        # Rasmussen and Williams, "Gaussian Processes for Machine Learning", Eq. 5.12.
        diagonal = np.diag(self._precision)[:, None]
        self.left_out: Floats = errors - spots.sizes * self._weights / diagonal
        """Each spot's error, as predicted by the other spots."""
        self.standardised: Floats = self._weights / np.sqrt(diagonal)
        """What those predictions missed, in standard deviations."""

    def predict(self, colours: Colours) -> tuple[Floats, Floats]:
        """The errors expected, and their standard deviations in the units of `standardised`."""
        cross = colours.covariances(self._spots)
        variances = colours.variances + SPOT_VARIANCE - np.einsum("ns,ns->n", cross @ self._precision, cross)
        return colours.sizes * (cross @ self._weights), colours.sizes * np.sqrt(variances)[:, None]
