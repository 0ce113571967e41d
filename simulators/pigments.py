"""An invented palette. The curves are drawn to resemble artists' paints, and are not measurements."""

from collections.abc import Mapping

import numpy as np

from ..spectra import Floats, Spectra, mix_paints
from ..spectra.optics import band_pass
from .optics import FINE_NM, rise

_SURFACE_REFLECTION = 0.015

# In the infrared most paints turn pale. Carbon stays black, and iron earths dip near 900 nm.
_MASSTONES = {
    "white": 0.12 + 0.80 * rise(402, 7) - 0.04 * rise(1000, 40),
    "black": 0.012 + 0.004 * rise(650, 80),
    "yellow": 0.025 + 0.83 * rise(512, 11),
    "ochre": 0.04
    + 0.05 * band_pass(FINE_NM, 460, 50)
    + 0.40 * rise(548, 20)
    - 0.05 * band_pass(FINE_NM, 660, 90)
    - 0.12 * band_pass(FINE_NM, 920, 120),
    "red": 0.02 + 0.76 * rise(603, 10) + 0.06 * rise(880, 25),
    "madder": 0.015 + 0.05 * band_pass(FINE_NM, 410, 70) + 0.60 * rise(642, 18) + 0.2 * rise(860, 20),
    "umber": 0.02 + 0.09 * rise(590, 45) + 0.08 * rise(980, 40),
    "green": 0.012 + 0.17 * band_pass(FINE_NM, 508, 75) + 0.20 * rise(740, 25) + 0.35 * rise(870, 18),
    "ultramarine": 0.012 + 0.30 * band_pass(FINE_NM, 450, 72) + 0.38 * rise(735, 20) + 0.25 * rise(870, 18),
    "cerulean": 0.04 + 0.42 * band_pass(FINE_NM, 470, 115) + 0.55 * rise(712, 16) - 0.3 * rise(1070, 30),
}
PAINTS = Spectra(tuple(_MASSTONES), FINE_NM, np.array(list(_MASSTONES.values())), "simulated paints")

GLOWS: Floats = np.array([band_pass(FINE_NM, 490, 130), band_pass(FINE_NM, 600, 70)])
"""The fluorescence of aged varnish and of madder, each of area 1."""
GLOWS /= GLOWS.sum(axis=1, keepdims=True)


def recipe(parts: Mapping[str, float]) -> Floats:
    return np.array([parts.get(name, 0.0) for name in PAINTS.names], float)


def mix(amounts: Floats) -> Floats:
    """(..., paints) to (..., wavelengths), by Kubelka-Munk under a faint surface reflection."""
    body = mix_paints(PAINTS.values.astype(amounts.dtype), amounts)
    return _SURFACE_REFLECTION + (1 - _SURFACE_REFLECTION) * body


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
