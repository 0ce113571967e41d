"""From scan files to results: corrections, estimation, verdicts and exports."""

from .coatings import reflectance_factors

__all__ = [
    "reflectance_factors",
]
