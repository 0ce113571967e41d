"""A spectrum from a few camera bands: the estimators, their comparison, and the choice of filters."""

from .estimator import Estimator, estimator_from_arrays, left_out_estimates, make_estimator
from .fitting import METHODS
from .prior import builtin_reflectances
from .training import Noise

__all__ = [
    "METHODS",
    "Estimator",
    "Noise",
    "builtin_reflectances",
    "estimator_from_arrays",
    "left_out_estimates",
    "make_estimator",
]
