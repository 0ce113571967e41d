"""The scan, model and result files, and reading image files."""

from .angle_result import AngleResult, write_angle_result
from .files import HDF5_SUFFIXES, FilePath, StorageError, file_kind, new_file, require_new, require_space
from .image_result import ImageResult
from .image_writer import ImageResultWriter, create_image_result
from .images import CHANNELS, ImageFile, ImageStack, is_image, open_stack, read_image
from .mask import Mask
from .model import Arrays, StoredModel, group_of, read_model, write_model
from .readings import MAX_FRAME_PIXELS, REFERENCE_ROLES, Band, Reading, Role, ScanHeader, check_name
from .result import open_image_result, open_result
from .scan import Scan, open_scan
from .scan_writer import Entry, ScanWriter, claim_scan, write_scan
from .summary import describe

__all__ = [
    "CHANNELS",
    "HDF5_SUFFIXES",
    "MAX_FRAME_PIXELS",
    "REFERENCE_ROLES",
    "AngleResult",
    "Arrays",
    "Band",
    "Entry",
    "FilePath",
    "ImageFile",
    "ImageResult",
    "ImageResultWriter",
    "ImageStack",
    "Mask",
    "Reading",
    "Role",
    "Scan",
    "ScanHeader",
    "ScanWriter",
    "StorageError",
    "StoredModel",
    "check_name",
    "claim_scan",
    "create_image_result",
    "describe",
    "file_kind",
    "group_of",
    "is_image",
    "new_file",
    "open_image_result",
    "open_result",
    "open_scan",
    "open_stack",
    "read_image",
    "read_model",
    "require_new",
    "require_space",
    "write_angle_result",
    "write_model",
    "write_scan",
]
