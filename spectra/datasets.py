"""The measured spectra and CIE tables that colour-science ships.

colour-science takes a second to import, so nothing here loads it until asked.
"""

import warnings
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ..base import InputError, suggest
from .grid import Floats, resample, wavelength_grid
from .table import Spectra

_OBSERVERS = {2: "CIE 1931 2 Degree Standard Observer", 10: "CIE 1964 10 Degree Standard Observer"}


@cache
def colour_science() -> Any:
    """The `colour` package, without its notices about optional extras or its change to NumPy's printing."""
    with warnings.catch_warnings(), np.printoptions():
        warnings.simplefilter("ignore")
        return import_module("colour")


def tabulate(distributions: Mapping[str, Any], wavelengths_nm: Floats, source: str) -> Spectra:
    """colour-science spectral distributions as one table."""
    rows = [
        resample(curve.values, curve.wavelengths, wavelengths_nm, hold_ends=True)
        for curve in distributions.values()
    ]
    return Spectra(tuple(distributions), wavelengths_nm, np.array(rows), source)


def illuminant_names() -> tuple[str, ...]:
    return tuple(colour_science().SDS_ILLUMINANTS)


@cache
def cie_illuminant(name: str) -> Spectra:
    """A CIE illuminant such as D65, A, FL11 or LED-B3."""
    curve = colour_science().SDS_ILLUMINANTS.get(name)
    if curve is None:
        raise InputError(f"'{name}' is not a CIE illuminant. {suggest(name, illuminant_names())}")
    return Spectra((name,), curve.wavelengths, curve.values[None], f"illuminant {name}")


@cache
def colour_matching_functions(observer_deg: int) -> Spectra:
    if observer_deg not in _OBSERVERS:
        raise InputError(f"There is no {observer_deg}° standard observer. Choose 2 or 10.")
    curves = colour_science().MSDS_CMFS[_OBSERVERS[observer_deg]]
    return Spectra(("x", "y", "z"), curves.wavelengths, curves.values.T, _OBSERVERS[observer_deg])


@cache
def colorchecker_classic() -> Spectra:
    """The 24 patches row by row, as averaged over 30 charts by BabelColor."""
    patches = colour_science().SDS_COLOURCHECKERS["BabelColor Average"]
    return tabulate(patches, wavelength_grid(380, 730, 10), "ColorChecker Classic (BabelColor average)")
