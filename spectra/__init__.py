"""Wavelength grids, tables of spectra and their files, colorimetry and paint mixing."""

from ..base import InputError, SpectrarigError
from .chart_layout import Grid, arrange_reference, parse_grid
from .colorimetry import (
    Illuminant,
    delta_e76,
    delta_e94,
    delta_e2000,
    encode_srgb,
    rgb_weights,
    rmse,
    to_lab,
    xyz_to_lab,
    xyz_weights,
)
from .datasets import cie_illuminant, colorchecker_classic, illuminant_names
from .formats import read_spectra, write_csv, write_spectra
from .geometry import PAPER_VIEW_DEG, Geometry, angle_label, parse_angle, parse_geometry, specular_deg
from .grid import (
    Floats,
    describe_grid,
    parse_wavelengths,
    resample,
    resampling_matrix,
    same_grid,
    wavelength_grid,
)
from .mixing import absorption_ratio, mix_paints, opaque_reflectance
from .sources import load_illuminant, load_spectra
from .table import Spectra, join_spectra

__all__ = [
    "PAPER_VIEW_DEG",
    "Floats",
    "Geometry",
    "Grid",
    "Illuminant",
    "InputError",
    "Spectra",
    "SpectrarigError",
    "absorption_ratio",
    "angle_label",
    "arrange_reference",
    "cie_illuminant",
    "colorchecker_classic",
    "delta_e76",
    "delta_e94",
    "delta_e2000",
    "describe_grid",
    "encode_srgb",
    "illuminant_names",
    "join_spectra",
    "load_illuminant",
    "load_spectra",
    "mix_paints",
    "opaque_reflectance",
    "parse_angle",
    "parse_geometry",
    "parse_grid",
    "parse_wavelengths",
    "read_spectra",
    "resample",
    "resampling_matrix",
    "rgb_weights",
    "rmse",
    "same_grid",
    "specular_deg",
    "to_lab",
    "wavelength_grid",
    "write_csv",
    "write_spectra",
    "xyz_to_lab",
    "xyz_weights",
]
