"""The scan, model and result files, and reading image files."""

from ..base import StorageError, new_file
from .model import StoredModel, read_model, write_model
from .records import Check, Sample
from .result.angles import AngleResult, Origin, write_angle_result
from .result.image import ImageResult
from .result.layer import Layer
from .result.mask import Mask
from .result.opening import open_image_result, open_result
from .scan.header import Band, ScanHeader
from .scan.reader import Scan, open_scan
from .scan.readings import Position, Reading, Role, Tile
from .summary import describe, identify

__all__ = [
    "AngleResult",
    "Band",
    "Check",
    "ImageResult",
    "Layer",
    "Mask",
    "Origin",
    "Position",
    "Reading",
    "Role",
    "Sample",
    "Scan",
    "ScanHeader",
    "StorageError",
    "StoredModel",
    "Tile",
    "describe",
    "identify",
    "new_file",
    "open_image_result",
    "open_result",
    "open_scan",
    "read_model",
    "write_angle_result",
    "write_model",
]
