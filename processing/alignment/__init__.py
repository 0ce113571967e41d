"""The map that brings each band onto a reference band, measured on the subject itself, and the lens's own."""

from .fit import AlignmentError, Featureless, fit_alignment, measure_alignment
from .frames import OVERVIEW_PX
from .overview import binned
from .result import UNSURE_PX, Alignment
from .squares import Image
from .warp import Resampler, Warp

__all__ = [
    "OVERVIEW_PX",
    "UNSURE_PX",
    "Alignment",
    "AlignmentError",
    "Featureless",
    "Image",
    "Resampler",
    "Warp",
    "binned",
    "fit_alignment",
    "measure_alignment",
]
