"""The best viewing angles for a family of coatings, and every other angle predicted from them."""

from .checks import checked_design, checked_panels, describe_angles, supported_angles
from .methods import ANGLE_METHODS, Design, left_out_trials
from .panels import Panels, blocks, left_out_rows
from .paper import candidate_angles, error_curve, fidelity, reconstruct
from .predictor import AnglePredictor

__all__ = [
    "ANGLE_METHODS",
    "AnglePredictor",
    "Design",
    "Panels",
    "blocks",
    "candidate_angles",
    "checked_design",
    "checked_panels",
    "describe_angles",
    "error_curve",
    "fidelity",
    "left_out_rows",
    "left_out_trials",
    "reconstruct",
    "supported_angles",
]
