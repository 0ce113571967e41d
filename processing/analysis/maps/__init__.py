"""Maps made from a result, and stored as the layers of another: paints, components, likeness and change."""

from .change import map_change
from .components import map_components
from .pigments import map_pigments
from .similarity import map_similarity

__all__ = ["map_change", "map_components", "map_pigments", "map_similarity"]
