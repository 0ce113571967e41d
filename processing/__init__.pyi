from .analysis.maps import map_change, map_components, map_pigments, map_similarity
from .analysis.regions import region_spectrum
from .analysis.rendering import lamp_difference, render
from .analysis.spots import Spot, read_spots, suggest_spots, write_spots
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
from .coatings.verification.lots import check_instrument, verify_lots
from .exporting import export
from .imaging.calibration import calibrate
from .masters import open_masters
from .pipeline import Recipe, process
from .verdicts import verify
from .windows import Region

__all__ = [
    "Recipe",
    "Region",
    "Spot",
    "calibrate",
    "check_instrument",
    "colour_travel",
    "colour_view",
    "compare_predictions",
    "export",
    "flop_index",
    "interpolate_angles",
    "lamp_difference",
    "map_change",
    "map_components",
    "map_pigments",
    "map_similarity",
    "mask_view",
    "open_angles",
    "open_masters",
    "paper_tables",
    "predict_angles",
    "process",
    "process_archive",
    "read_spots",
    "reflectance_factors",
    "region_spectrum",
    "render",
    "select_angles",
    "suggest_spots",
    "verify",
    "verify_lots",
    "verify_panels",
    "wavelength_view",
    "write_spots",
]
