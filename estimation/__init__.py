"""Arrays in, arrays out: reflectance estimators, filter choice and best viewing angles."""

from .angles import AnglePredictor
from .reflectance import (
    METHODS,
    TYPICAL_NOISE,
    Comparison,
    Errors,
    Estimator,
    Exposure,
    FilterSet,
    Noise,
    builtin_reflectances,
    choose_filters,
    compare_methods,
    estimator_from_arrays,
    filter_system,
    left_out_estimates,
    make_estimator,
)

__all__ = [
    "METHODS",
    "TYPICAL_NOISE",
    "AnglePredictor",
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
