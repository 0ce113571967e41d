"""A picture of responses that is read window by window, so that memory stays flat."""

from abc import ABC, abstractmethod
from typing import Literal, TypeAlias

from ...spectra import Floats
from ...storage import Band
from ...storage.capture_records import CaptureFigures
from ..windows import MaskedPlanes

Scale: TypeAlias = Literal["white", "flat", "exposure"]
"""What a response of 1 means: a perfect white, the flat board, or a set number of counts in a second."""


class ImageSource(ABC):
    """One frame or a mosaic, corrected and aligned. `noise` is each band's read noise, as a response."""

    name: str
    shape: tuple[int, int]
    bands: tuple[Band, ...]
    scale: Scale
    cell_px: int
    noise: Floats
    figures: CaptureFigures

    @abstractmethod
    def read(self, rows: slice, columns: slice) -> MaskedPlanes:
        """Any window inside the picture, from any thread. Slices need their start and stop."""

    @abstractmethod
    def overview(self) -> Floats:
        """The whole picture in block means of `cell_px`, as (bands, y, x)."""

    @abstractmethod
    def shot_noise(self, centres: Floats) -> Floats:
        """Each band's variance for a response of 1, beyond the read noise, from small windows at these (x, y)."""
