"""How far to trust each estimate: its expected error, and whether its responses are like any paint's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, rmse
from .system import working_system
from .training import Training


@dataclass(frozen=True, eq=False)
class Trust:
    error_weights: Floats
    half_width_90: Floats
    white: Floats

    def uncertainty(self, bands: Floats, terms: Floats, out: Floats) -> None:
        out[:] = self.error_weights[0] + 0 * bands[0]

    def unfamiliar(self, bands: Floats, out: NDArray[np.bool_]) -> None:
        relative = bands / self.white[:, None]
        out[:] = (relative.max(axis=0) > 1.15) | (relative.min(axis=0) < -0.05)


def trust_from_left_out(training: Training, left_out: Floats) -> Trust:
    error = rmse(training.reflectance, left_out).mean() + 1e-6
    half_width = np.quantile(np.abs(left_out - training.reflectance), 0.9, axis=0) / error
    return Trust(np.array([error]), half_width, working_system(training).sum(axis=1))
