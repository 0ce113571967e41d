"""Results in the formats that other tools open."""

from .formats import Exported, export

__all__ = ["Exported", "export"]
