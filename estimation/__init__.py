"""Arrays in, arrays out: reflectance estimators, filter choice and best viewing angles."""

from .angles import AnglePredictor
from .filters import ExposureLimits, choose_filters
from .reflectance import (
    METHODS,
    TYPICAL_NOISE,
    Estimator,
    Noise,
    builtin_reflectances,
    estimator_from_arrays,
    left_out_estimates,
    make_estimator,
)

__all__ = [
    "METHODS",
    "TYPICAL_NOISE",
    "AnglePredictor",
    "Estimator",
    "ExposureLimits",
    "Noise",
    "builtin_reflectances",
    "choose_filters",
    "estimator_from_arrays",
    "left_out_estimates",
    "make_estimator",
]
