"""Spot spectra: where on a painting to measure them, and how they guide and test its spectra."""

from .guidance import SpotGuidance, guide_by_spots
from .listing import Spot, read_spots, write_spots
from .measured import MeasuredSpots, load_spots
from .suggestion import default_radius_px, suggest_spots

__all__ = [
    "MeasuredSpots",
    "Spot",
    "SpotGuidance",
    "default_radius_px",
    "guide_by_spots",
    "load_spots",
    "read_spots",
    "suggest_spots",
    "write_spots",
]
