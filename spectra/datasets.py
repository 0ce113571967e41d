"""The measured spectra and CIE tables that colour-science ships.

colour-science takes a second to import, so the tables are read from it once, and then kept in the user's
cache folder.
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
from .grid import Arrays, Floats, resample, wavelength_grid
from .table import Spectra

_OBSERVERS = {2: "CIE 1931 2 Degree Standard Observer", 10: "CIE 1964 10 Degree Standard Observer"}
_REFLECTANCE_NM = wavelength_grid(380, 780, 5)
_RGB_SPACES = ("sRGB", "ProPhoto RGB")
_TRADE_NAMES = {"TL84": "FL11", "CWF": "FL2", "TL83": "FL12", "U30": "FL12", "U50": "FL10", "WWF": "FL4"}


@cache
def colour_science() -> Any:
    """The `colour` package, without its notices about optional extras or its change to NumPy's printing."""
    with warnings.catch_warnings(), np.printoptions():
        warnings.simplefilter("ignore")
        return import_module("colour")


def illuminant_names() -> tuple[str, ...]:
    return tuple(name.removeprefix("illuminant ") for name in _tables() if name.startswith("illuminant "))


@cache
def cie_illuminant(name: str) -> Spectra:
    """A CIE illuminant such as D65, A, F11 or LED-B3, or a light booth's name for one, such as TL84."""
    known = {each.upper(): each for each in illuminant_names()} | _TRADE_NAMES
    key = re.sub(r"^F(?=\d)", "FL", name.upper())
    if key not in known:
        choices = [*illuminant_names(), *_TRADE_NAMES]
        raise InputError(f"'{name}' is not a CIE illuminant. {suggest(name, choices)}")
    table = _tables()[f"illuminant {known[key]}"]
    return Spectra((name,), table[0], table[1:], f"illuminant {name}")


@cache
def colour_matching_functions(observer_deg: int) -> Spectra:
    if observer_deg not in _OBSERVERS:
        raise InputError(f"There is no {observer_deg}° standard observer. Choose 2 or 10.")
    table = _tables()[f"observer {observer_deg}"]
    return Spectra(("x", "y", "z"), table[0], table[1:], _OBSERVERS[observer_deg])


def rgb_space(name: str) -> tuple[Floats, Floats]:
    """The matrix that takes XYZ on its left to linear "sRGB" or "ProPhoto RGB", and the XYZ of that space's white."""
    table = _tables()[f"space {name}"]
    return table[:3], table[3]


@cache
def colorchecker_classic() -> Spectra:
    """The 24 patches row by row, as averaged over 30 charts by BabelColor."""
    names, table = _tables()["chart names"], _tables()["chart"]
    return Spectra(tuple(names.tolist()), table[0], table[1:], "ColorChecker Classic (BabelColor average)")


@cache
def measured_reflectances() -> Spectra:
    """The colour samples of CIE 2017, CQS and CRI, and the patches of two charts."""
    names, values = _tables()["reflectance names"], _tables()["reflectances"]
    return Spectra(tuple(names.tolist()), _REFLECTANCE_NM, values, "colour-science's reflectances")


@cache
def _tables() -> Arrays:
    from importlib.metadata import version

    from platformdirs import user_cache_path

    # The first number counts the changes to `_read_tables`.
    path = user_cache_path("spectrarig", appauthor=False) / f"tables-2-{version('colour-science')}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
        return dict(np.load(file))
    tables: dict[str, Any] = _read_tables()
    with suppress(OSError, SpectrarigError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with new_file(path, replace=True) as partial, partial.open("wb") as output:
            np.savez(output, **tables)
    return tables


def _read_tables() -> Arrays:
    """From colour-science's plain numbers: other programs may align or normalise its distributions in place."""
    colour = colour_science()
    cie, charts = colour.colorimetry.datasets, colour.characterisation.datasets.colour_checkers.sds
    lamps = dict(cie.illuminants.sds.DATA_ILLUMINANTS_CIE | cie.illuminants.sds.DATA_ILLUMINANTS_ISO)
    tables: Arrays = {f"illuminant {name}": _as_rows(curve) for name, curve in lamps.items()}
    for degrees, name in _OBSERVERS.items():
        tables[f"observer {degrees}"] = _as_rows(cie.cmfs.DATA_CMFS_STANDARD_OBSERVER[name])
    for name in _RGB_SPACES:
        space = colour.RGB_COLOURSPACES[name]
        x, y = space.whitepoint
        tables[f"space {name}"] = np.vstack([space.matrix_XYZ_to_RGB.T, [x / y, 1, (1 - x - y) / y]])

    chart_nm = wavelength_grid(380, 730, 10)
    tables["chart names"] = np.array(list(charts.DATA_BABELCOLOR_AVERAGE))
    tables["chart"] = np.vstack([chart_nm, _on_grid(charts.DATA_BABELCOLOR_AVERAGE, chart_nm)])

    cie_2017 = import_module("colour.quality.cfi2017").load_TCS_CIE2017(colour.SpectralShape(380, 780, 5))
    sets = {
        "CIE 2017": {
            name: dict(zip(cie_2017.wavelengths, values, strict=True))
            for name, values in zip(cie_2017.labels, cie_2017.values.T, strict=True)
        },
        "CQS": colour.quality.datasets.vs.DATA_VS["NIST CQS 9.0"],
        "CRI": colour.quality.datasets.tcs.DATA_TCS_CIE1995,
        "ColorChecker": charts.DATA_BABELCOLOR_AVERAGE,
        "PMC": {
            name: {nm: percent / 100 for nm, percent in curve.items()}
            for name, curve in charts.DATA_PMC.items()
        },
    }
    curves = {f"{title} {name}": curve for title, group in sets.items() for name, curve in group.items()}
    tables["reflectance names"] = np.array(list(curves))
    tables["reflectances"] = _on_grid(curves, _REFLECTANCE_NM)
    return tables


def _on_grid(curves: Mapping[str, Mapping[float, float]], wavelengths_nm: Floats) -> Floats:
    rows = map(_as_rows, curves.values())
    return np.array([resample(values, nm, wavelengths_nm, hold_ends=True) for nm, values in rows])


def _as_rows(by_wavelength: Mapping[float, Any]) -> Floats:
    """The wavelengths, and below them the values."""
    return np.column_stack([list(by_wavelength), list(by_wavelength.values())]).T.astype(float)
