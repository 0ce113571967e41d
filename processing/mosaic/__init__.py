"""One picture from overlapping tiles: where they lie, how they were lit, and blending them."""

from .image import Mosaic
from .layout import TileLayout
from .placing import place_tiles, require_few_enough

__all__ = ["Mosaic", "TileLayout", "place_tiles", "require_few_enough"]
