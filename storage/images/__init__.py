"""Image files that other systems saved, and where their sensors clip."""

from ..scan.readings import CHANNELS, Channel
from .clipping import clipping_level
from .frame import ImageFile, ImagePage, wavelength_in
from .opening import IMAGE_SUFFIXES, is_image, open_stack, read_image
from .raw import RawFile
from .stack import ImageStack

__all__ = [
    "CHANNELS",
    "IMAGE_SUFFIXES",
    "Channel",
    "ImageFile",
    "ImagePage",
    "ImageStack",
    "RawFile",
    "clipping_level",
    "is_image",
    "open_stack",
    "read_image",
    "wavelength_in",
]
