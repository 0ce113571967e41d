"""Finding a chart's patches in an image, and what they show of the light, the camera and their own reference."""

from .locate import checked_corners, locate_chart
from .overlay import draw_overlay

__all__ = ["checked_corners", "draw_overlay", "locate_chart"]
