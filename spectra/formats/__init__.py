"""The files that labs have: spectra, tables and settings."""

from .cgats import write_cgats
from .envi import EnviFile, envi_header, envi_header_path
from .parsed import HEADING, ParsedSpectra
from .reader import parse_spectra, read_spectra
from .records import Row, find_rows, keyword
from .scale import Kind, settle_scale
from .sheet import parse_number
from .writing import write_csv

__all__ = [
    "HEADING",
    "EnviFile",
    "Kind",
    "ParsedSpectra",
    "Row",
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
]
FoundSpectra, Record, find_records = ParsedSpectra, Row, find_rows  # TEMPORARY
__all__ += ["FoundSpectra", "Record", "find_records"]
