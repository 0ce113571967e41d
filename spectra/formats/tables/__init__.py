"""Plain tables of spectra, from delimited text or a workbook."""

from .cells import LAYOUT_ADVICE
from .layouts import Layout, find_spectra, parse_layout

__all__ = ["LAYOUT_ADVICE", "Layout", "find_spectra", "parse_layout"]
