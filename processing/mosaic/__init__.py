"""One picture from overlapping tiles: where they lie, how they were lit, and blending them."""

from .image import Mosaic
from .layout import Layout
from .placing import place_tiles, require_few_enough

__all__ = ["Layout", "Mosaic", "place_tiles", "require_few_enough"]
