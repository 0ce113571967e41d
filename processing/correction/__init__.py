"""From a camera's counts to responses: darks, flats, whites, and one resampling."""

from .registration import Align
from .source import ImageSource, Scale

__all__ = ["Align", "ImageSource", "Scale"]
