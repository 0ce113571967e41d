"""Angle scans of coatings: reflectance factors, the best angles, prediction and verdicts."""

from ...storage.coatings_records import PanelVerdict
from .appearance import draw_finishes
from .factors import process_angles, reflectance_factors
from .filling import interpolate_angles
from .models.comparison import PredictionTest, Review, compare_predictions, review_angles
from .models.model import AngleModel
from .models.paper import paper_tables
from .models.prediction import predict_angles
from .models.selection import METHOD_TITLES, select_angles
from .sources import open_angles
from .travel import ColourTravel, colour_travel, flop_index
from .verification import Verification, verify_panels

__all__ = [
    "METHOD_TITLES",
    "AngleModel",
    "ColourTravel",
    "PanelVerdict",
    "PredictionTest",
    "Review",
    "Verification",
    "colour_travel",
    "compare_predictions",
    "draw_finishes",
    "flop_index",
    "interpolate_angles",
    "open_angles",
    "paper_tables",
    "predict_angles",
    "process_angles",
    "reflectance_factors",
    "review_angles",
    "select_angles",
    "verify_panels",
]
