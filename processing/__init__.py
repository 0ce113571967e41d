"""From scan files to results: corrections, estimation, verdicts and exports."""

from .analysis.regions import Region, region_spectrum
from .analysis.rendering import lamp_difference, render
from .analysis.views import colour_view, mask_view, wavelength_view
from .archive import process_archive
from .coatings import (
    colour_travel,
    compare_predictions,
    flop_index,
    interpolate_angles,
    open_angles,
    paper_tables,
    predict_angles,
    reflectance_factors,
    select_angles,
    verify_panels,
)
from .exporting import export
from .imaging.calibration import calibrate
from .pipeline import Recipe, process
from .quality.verdict import verify

__all__ = [
    "Recipe",
    "Region",
    "calibrate",
    "colour_travel",
    "colour_view",
    "compare_predictions",
    "export",
    "flop_index",
    "interpolate_angles",
    "lamp_difference",
    "mask_view",
    "open_angles",
    "paper_tables",
    "predict_angles",
    "process",
    "process_archive",
    "reflectance_factors",
    "region_spectrum",
    "render",
    "select_angles",
    "verify",
    "verify_panels",
    "wavelength_view",
]
