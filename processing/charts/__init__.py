"""Where a chart's patches are in an image, checked against the chart's reference spectra."""

from .locate import checked_corners, locate_chart
from .overlay import draw_overlay

__all__ = ["checked_corners", "draw_overlay", "locate_chart"]
