"""The scan, model and result files, and reading image files."""

from ..base import StorageError, new_file
from .arrays import Arrays, group_of
from .hdf5 import HDF5_SUFFIXES, file_kind
from .images import is_image, open_stack, read_image
from .model import StoredModel, read_model, write_model
from .records import Caption, Check, Parent, Record, Sample
from .result.angles import AngleResult, Origin, write_angle_result
from .result.image import ImageResult
from .result.layer import Layer
from .result.mask import Mask
from .result.opening import open_image_result, open_result
from .result.schema import LayerSpec
from .result.writer import LayerWriter, create_layers
from .scan.header import Band, ScanHeader
from .scan.reader import Scan, open_scan
from .scan.readings import REFERENCE_ROLES, Position, Reading, Role, Step, Tile, check_name
from .scan.writer import Entry, ScanWriter, claim_scan, write_scan
from .summary import describe, identify

__all__ = [
    "HDF5_SUFFIXES",
    "REFERENCE_ROLES",
    "AngleResult",
    "Arrays",
    "Band",
    "Caption",
    "Check",
    "Entry",
    "ImageResult",
    "Layer",
    "LayerSpec",
    "LayerWriter",
    "Mask",
    "Origin",
    "Parent",
    "Position",
    "Reading",
    "Record",
    "Role",
    "Sample",
    "Scan",
    "ScanHeader",
    "ScanWriter",
    "Step",
    "StorageError",
    "StoredModel",
    "Tile",
    "check_name",
    "claim_scan",
    "create_layers",
    "describe",
    "file_kind",
    "group_of",
    "identify",
    "is_image",
    "new_file",
    "open_image_result",
    "open_result",
    "open_scan",
    "open_stack",
    "read_image",
    "read_model",
    "write_angle_result",
    "write_model",
    "write_scan",
]
