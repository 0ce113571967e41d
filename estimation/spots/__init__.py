"""Spectra measured at a few spots of a painting: where to take them, and what they teach."""

from .agreement import ProbeAgreement, compare_with_camera
from .choice import most_informative
from .guidance import MIN_SPOTS, Guidance, guide

__all__ = ["MIN_SPOTS", "Guidance", "ProbeAgreement", "compare_with_camera", "guide", "most_informative"]
