"""Wavelength grids, tables of spectra and their files, colorimetry and paint mixing."""

from ..base import InputError, SpectrarigError
from .colorimetry import Illuminant, to_lab
from .datasets import colorchecker_classic
from .differences import delta_e76, delta_e94, delta_e2000, rmse
from .formats import read_spectra, write_spectra
from .geometry import Geometry, parse_geometry
from .grid import Floats, resample, wavelength_grid
from .mixing import mix_paints
from .sources import load_illuminant, load_spectra
from .table import Spectra, join_spectra

__all__ = [
    "Floats",
    "Geometry",
    "Illuminant",
    "InputError",
    "Spectra",
    "SpectrarigError",
    "colorchecker_classic",
    "delta_e76",
    "delta_e94",
    "delta_e2000",
    "join_spectra",
    "load_illuminant",
    "load_spectra",
    "mix_paints",
    "parse_geometry",
    "read_spectra",
    "resample",
    "rmse",
    "to_lab",
    "wavelength_grid",
    "write_spectra",
]
