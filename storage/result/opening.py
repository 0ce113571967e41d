"""Opening a result of either instrument."""

from contextlib import ExitStack

from ...base import FilePath, InputError
from ..checksums import require_intact
from ..hdf5 import open_hdf5, read_details, reporting_damage
from .angles import AngleResult, read_angle_result
from .image import ImageResult


def open_result(path: FilePath) -> ImageResult | AngleResult:
    """Use it in a `with` block. An image's spectra stay on the disk until they are sliced."""
    with ExitStack() as stack, reporting_damage(path):
        file = stack.enter_context(open_hdf5(path, "result"))
        require_intact(file)
        if read_details(file)["instrument"] == "goniometer":
            return read_angle_result(file)
        result = ImageResult(file)
        stack.pop_all()
        return result


def open_image_result(path: FilePath) -> ImageResult:
    result = open_result(path)
    if isinstance(result, AngleResult):
        raise InputError(f"{path} holds an angle scan, not an image. Give the result of a camera scan.")
    return result
