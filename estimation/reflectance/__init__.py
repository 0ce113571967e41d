"""A spectrum from a few camera bands: the estimators and their comparison."""

from .comparison import Errors, compare_methods
from .estimator import Estimator, estimator_from_arrays, left_out_estimates, make_estimator
from .fitting import METHODS
from .prior import builtin_reflectances
from .training import TYPICAL_NOISE, Noise

__all__ = [
    "METHODS",
    "TYPICAL_NOISE",
    "Errors",
    "Estimator",
    "Noise",
    "builtin_reflectances",
    "compare_methods",
    "estimator_from_arrays",
    "left_out_estimates",
    "make_estimator",
]
