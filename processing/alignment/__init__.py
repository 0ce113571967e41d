"""The map that brings each band onto a reference band, measured on the subject itself."""

from .fit import AlignmentError, Featureless, fit_alignment, measure_alignment
from .frames import OVERVIEW_PX
from .result import UNSURE_PX, Alignment

__all__ = [
    "OVERVIEW_PX",
    "UNSURE_PX",
    "Alignment",
    "AlignmentError",
    "Featureless",
    "fit_alignment",
    "measure_alignment",
]
