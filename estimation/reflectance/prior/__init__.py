"""What paints look like before any has been measured."""

from .paints import builtin_reflectances, plausible_paints, sometimes, unlike

__all__ = ["builtin_reflectances", "plausible_paints", "sometimes", "unlike"]
