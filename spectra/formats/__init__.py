"""The files that labs have: spectra, tables and settings."""

from .reader import Kind, read_spectra
from .toml import read_toml
from .writing import write_csv

__all__ = ["Kind", "read_spectra", "read_toml", "write_csv"]
