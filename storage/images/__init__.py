"""Image files that other systems saved, and where their sensors clip."""

from .clipping import clipping_level
from .frame import CHANNELS, Channel, ImageFile, Page, wavelength_in
from .opening import is_image, open_stack, read_image
from .raw import RawFile
from .stack import ImageStack

__all__ = [
    "CHANNELS",
    "Channel",
    "ImageFile",
    "ImageStack",
    "Page",
    "RawFile",
    "clipping_level",
    "is_image",
    "open_stack",
    "read_image",
    "wavelength_in",
]
