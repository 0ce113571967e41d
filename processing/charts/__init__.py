"""Where a chart's patches are in an image, checked against the chart's reference spectra."""

from .locate import ChartLocation, locate_chart
from .overlay import draw_overlay

__all__ = ["ChartLocation", "draw_overlay", "locate_chart"]
