"""The files that labs have: spectra, tables and settings."""

from .cgats import write_cgats
from .envi import EnviFile, envi_header, envi_header_path
from .found import HEADING, FoundSpectra
from .reader import parse_spectra, read_spectra
from .records import Record, find_records, keyword
from .scale import Kind, settle_scale
from .sheet import parse_number
from .writing import write_csv

__all__ = [
    "HEADING",
    "EnviFile",
    "FoundSpectra",
    "Kind",
    "Record",
    "envi_header",
    "envi_header_path",
    "find_records",
    "keyword",
    "parse_number",
    "parse_spectra",
    "read_spectra",
    "settle_scale",
    "write_cgats",
    "write_csv",
]
