"""Simulated metallic, pearl and solid paints."""

from .model import Coating, Flakes, Pigment
from .recipes import coating_named, paper_panels

__all__ = ["Coating", "Flakes", "Pigment", "coating_named", "paper_panels"]
