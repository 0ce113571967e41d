"""Angle scans of coatings: reflectance factors, the best angles, prediction and verdicts."""

from .factors import reflectance_factors

__all__ = ["reflectance_factors"]
