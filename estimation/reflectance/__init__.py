"""A spectrum from a few camera bands: the estimators, their comparison, and the choice of filters."""

from .comparison import Comparison, Errors, compare_methods
from .estimator import Estimator, estimator_from_arrays, left_out_estimates, make_estimator
from .filters import Exposure, FilterSet, choose_filters, filter_system
from .fitting import METHODS
from .prior import builtin_reflectances
from .training import TYPICAL_NOISE, Noise

__all__ = [
    "METHODS",
    "TYPICAL_NOISE",
    "Comparison",
    "Errors",
    "Estimator",
    "Exposure",
    "FilterSet",
    "Noise",
    "builtin_reflectances",
    "choose_filters",
    "compare_methods",
    "estimator_from_arrays",
    "filter_system",
    "left_out_estimates",
    "make_estimator",
]
