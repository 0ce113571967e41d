"""From scan files to results: corrections, estimation, verdicts and exports."""

from .archive import Outcome, process_archive
from .calibration import calibrate
from .camera_model import CameraModel
from .coatings import (
    ColourTravel,
    Comparison,
    PanelVerdict,
    Verification,
    colour_travel,
    compare_predictions,
    flop_index,
    open_angles,
    paper_tables,
    predict_angles,
    reflectance_factors,
    select_angles,
    verify_panels,
)
from .export import Exported, export
from .patches import read_chart
from .pigments import PIGMENT_CAUTION, Candidate, match_pigments
from .process import Recipe, as_result, process
from .regions import Region, RegionSpectrum, parse_region, region_spectrum
from .rendering import lamp_difference, read_illuminant, render
from .verdict import Verdict, verify
from .views import colour_view, mask_view, wavelength_view

__all__ = [
    "PIGMENT_CAUTION",
    "CameraModel",
    "Candidate",
    "ColourTravel",
    "Comparison",
    "Exported",
    "Outcome",
    "PanelVerdict",
    "Recipe",
    "Region",
    "RegionSpectrum",
    "Verdict",
    "Verification",
    "as_result",
    "calibrate",
    "colour_travel",
    "colour_view",
    "compare_predictions",
    "export",
    "flop_index",
    "lamp_difference",
    "mask_view",
    "match_pigments",
    "open_angles",
    "paper_tables",
    "parse_region",
    "predict_angles",
    "process",
    "process_archive",
    "read_chart",
    "read_illuminant",
    "reflectance_factors",
    "region_spectrum",
    "render",
    "select_angles",
    "verify",
    "verify_panels",
    "wavelength_view",
]
