"""Arrays in, arrays out: reflectance estimators, filter choice and best viewing angles."""

from .angles import AnglePredictor
from .reflectance import (
    METHODS,
    Estimator,
    Noise,
    builtin_reflectances,
    estimator_from_arrays,
    left_out_estimates,
    make_estimator,
)

__all__ = [
    "METHODS",
    "AnglePredictor",
    "Estimator",
    "Noise",
    "builtin_reflectances",
    "estimator_from_arrays",
    "left_out_estimates",
    "make_estimator",
]
