"""An invented palette. The curves are drawn to resemble artists' paints, and are not measurements."""

from collections.abc import Mapping

import numpy as np

from ..spectra import Floats, Spectra, mix_paints, wavelength_grid
from .bench import bell

FINE_NM = wavelength_grid(380, 780, 2)
"""Finer than any estimator's grid, so that simulation and estimation do not share their approximations."""

_SURFACE_REFLECTION = 0.015


def _rise(edge_nm: float, width_nm: float) -> Floats:
    return np.asarray(1 / (1 + np.exp((edge_nm - FINE_NM) / width_nm)))


_MASSTONES = {
    "white": 0.12 + 0.80 * _rise(402, 7),
    "black": 0.012 + 0.004 * _rise(650, 80),
    "yellow": 0.025 + 0.83 * _rise(512, 11),
    "ochre": 0.04 + 0.05 * bell(FINE_NM, 460, 50) + 0.40 * _rise(548, 20) - 0.05 * bell(FINE_NM, 660, 90),
    "red": 0.02 + 0.76 * _rise(603, 10),
    "madder": 0.015 + 0.05 * bell(FINE_NM, 410, 70) + 0.60 * _rise(642, 18),
    "umber": 0.02 + 0.09 * _rise(590, 45),
    "green": 0.012 + 0.17 * bell(FINE_NM, 508, 75) + 0.20 * _rise(740, 25),
    "ultramarine": 0.012 + 0.30 * bell(FINE_NM, 450, 72) + 0.38 * _rise(735, 20),
    "cerulean": 0.04 + 0.42 * bell(FINE_NM, 470, 115) + 0.55 * _rise(712, 16),
}
PAINTS = Spectra(tuple(_MASSTONES), FINE_NM, np.array(list(_MASSTONES.values())), "simulated paints")


def recipe(parts: Mapping[str, float]) -> Floats:
    return np.array([parts.get(name, 0.0) for name in PAINTS.names])


def mix(amounts: Floats) -> Floats:
    """(..., paints) to (..., wavelengths), by Kubelka-Munk under a faint surface reflection."""
    return _SURFACE_REFLECTION + (1 - _SURFACE_REFLECTION) * mix_paints(PAINTS.values, amounts)


def paint_chart() -> Spectra:
    """A simulated 6 × 4 chart: each paint, two rows of tints and mixtures, and a row of greys."""
    colours = PAINTS.names[2:]
    patches: list[dict[str, float]] = [{name: 1} for name in colours]
    patches += [{name: 1, "white": 5} for name in colours]
    patches += [{"yellow": 4, "green": 1}, {"yellow": 4, "red": 1}]
    patches += [{"white": parts, "black": 1} for parts in (4000, 250, 60, 18, 4, 0)]
    names = tuple(
        " + ".join(f"{parts:g} {name}" for name, parts in patch.items() if parts) for patch in patches
    )
    return Spectra(
        names, FINE_NM, mix(np.array([recipe(patch) for patch in patches])), "simulated paint chart"
    )
