"""Angle scans of coatings: reflectance factors, the best angles, prediction and verdicts."""

from .factors import process_angles, reflectance_factors
from .prediction import Comparison, compare_predictions, predict_angles
from .selection import METHOD_TITLES, STANDARD_ASPECULAR_DEG, paper_tables, select_angles
from .sources import open_angles
from .travel import ColourTravel, colour_travel, flop_index
from .verdicts import PanelVerdict, Verification
from .verification import verify_panels

__all__ = [
    "METHOD_TITLES",
    "STANDARD_ASPECULAR_DEG",
    "ColourTravel",
    "Comparison",
    "PanelVerdict",
    "Verification",
    "colour_travel",
    "compare_predictions",
    "flop_index",
    "open_angles",
    "paper_tables",
    "predict_angles",
    "process_angles",
    "reflectance_factors",
    "select_angles",
    "verify_panels",
]
