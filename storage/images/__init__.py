"""Image files that other systems saved, and where their sensors clip."""

from .clipping import clipping_level

__all__ = ["clipping_level"]
