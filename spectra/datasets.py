"""The measured spectra and CIE tables that colour-science ships.

colour-science takes a second to import, so nothing here loads it until asked, and the CIE tables are kept
in the user's cache folder after their first use.
"""

import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..base import InputError, SpectrarigError, new_file, suggest
from .grid import Floats, resample, wavelength_grid
from .table import Spectra

_OBSERVERS = {2: "CIE 1931 2 Degree Standard Observer", 10: "CIE 1964 10 Degree Standard Observer"}
_TRADE_NAMES = {"TL84": "FL11", "CWF": "FL2", "TL83": "FL12", "U30": "FL12", "U50": "FL10", "WWF": "FL4"}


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
    return tuple(name for name in _cie_tables() if name not in _OBSERVERS.values())


@cache
def cie_illuminant(name: str) -> Spectra:
    """A CIE illuminant such as D65, A, F11 or LED-B3, or a light booth's name for one, such as TL84."""
    known = {each.upper(): each for each in illuminant_names()} | _TRADE_NAMES
    key = re.sub(r"^F(?=\d)", "FL", name.upper())
    if key not in known:
        choices = [*illuminant_names(), *_TRADE_NAMES]
        raise InputError(f"'{name}' is not a CIE illuminant. {suggest(name, choices)}")
    table = _cie_tables()[known[key]]
    return Spectra((name,), table[0], table[1:], f"illuminant {name}")


@cache
def colour_matching_functions(observer_deg: int) -> Spectra:
    if observer_deg not in _OBSERVERS:
        raise InputError(f"There is no {observer_deg}° standard observer. Choose 2 or 10.")
    table = _cie_tables()[_OBSERVERS[observer_deg]]
    return Spectra(("x", "y", "z"), table[0], table[1:], _OBSERVERS[observer_deg])


@cache
def colorchecker_classic() -> Spectra:
    """The 24 patches row by row, as averaged over 30 charts by BabelColor."""
    patches = colour_science().characterisation.datasets.colour_checkers.sds.DATA_BABELCOLOR_AVERAGE
    grid = wavelength_grid(380, 730, 10)
    rows = [resample(table[1], table[0], grid) for table in map(_as_rows, patches.values())]
    return Spectra(tuple(patches), grid, np.array(rows), "ColorChecker Classic (BabelColor average)")


@cache
def _cie_tables() -> dict[str, Floats]:
    """The illuminants and the two observers by name, each as rows: the wavelengths, then the values."""
    from importlib.metadata import version

    from platformdirs import user_cache_path

    path = user_cache_path("spectrarig", appauthor=False) / f"cie-tables-{version('colour-science')}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
        return dict(np.load(file))
    # From colour-science's plain numbers: other programs may align or normalise its distributions in place.
    datasets = colour_science().colorimetry.datasets
    curves = dict(
        datasets.illuminants.sds.DATA_ILLUMINANTS_CIE | datasets.illuminants.sds.DATA_ILLUMINANTS_ISO
    )
    curves |= {name: datasets.cmfs.DATA_CMFS_STANDARD_OBSERVER[name] for name in _OBSERVERS.values()}
    tables: dict[str, Any] = {name: _as_rows(curve) for name, curve in curves.items()}
    with suppress(OSError, SpectrarigError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with new_file(path, replace=True) as partial, partial.open("wb") as output:
            np.savez(output, **tables)
    return tables


def _as_rows(by_wavelength: Mapping[float, Any]) -> Floats:
    return np.column_stack([list(by_wavelength), list(by_wavelength.values())]).T.astype(float)
