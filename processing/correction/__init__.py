"""From a camera's counts to responses: darks, flats, whites, and one resampling."""

from .checks import capture_checks
from .registration import Align
from .source import ImageSource, Scale

__all__ = ["Align", "ImageSource", "Scale", "capture_checks"]
