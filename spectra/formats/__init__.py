"""The files that labs have: spectra and tables."""

from .dialects import EnviFile, envi_header, envi_header_path
from .parsed import HEADING, ParsedSpectra
from .quantities import Kind
from .reader import parse_spectra, read_spectra
from .records import Row, find_rows, keyword
from .scale import Scale, settle_scale
from .sheet import parse_number
from .writing import write_cgats, write_csv, write_labelled_values, write_spectra

__all__ = [
    "HEADING",
    "EnviFile",
    "Kind",
    "ParsedSpectra",
    "Row",
    "Scale",
    "envi_header",
    "envi_header_path",
    "find_rows",
    "keyword",
    "parse_number",
    "parse_spectra",
    "read_spectra",
    "settle_scale",
    "write_cgats",
    "write_csv",
    "write_labelled_values",
    "write_spectra",
]
