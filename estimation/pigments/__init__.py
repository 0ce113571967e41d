"""Which paints of a palette could have given a spectrum. A few bands suggest a paint; they never prove one."""

from .classifier import NONE_OF_THESE, PaintClassifier
from .palette import MAX_PAINTS, Palette
from .scattering import Scattering, fit_scattering

__all__ = ["MAX_PAINTS", "NONE_OF_THESE", "PaintClassifier", "Palette", "Scattering", "fit_scattering"]
