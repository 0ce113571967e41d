"""From scan files to results: corrections, estimation, verdicts and exports."""

from .archive import Outcome, process_archive
from .calibration import calibrate, read_chart
from .camera_model import CameraModel
from .coatings import reflectance_factors
from .pigments import PIGMENT_CAUTION, Candidate, match_pigments
from .process import Recipe, as_result, process
from .regions import Region, RegionSpectrum, parse_region, region_spectrum
from .rendering import lamp_difference, read_illuminant, render
from .verdict import Verdict, verify

__all__ = [
    "PIGMENT_CAUTION",
    "CameraModel",
    "Candidate",
    "Outcome",
    "Recipe",
    "Region",
    "RegionSpectrum",
    "Verdict",
    "as_result",
    "calibrate",
    "lamp_difference",
    "match_pigments",
    "parse_region",
    "process",
    "process_archive",
    "read_chart",
    "read_illuminant",
    "reflectance_factors",
    "region_spectrum",
    "render",
    "verify",
]
