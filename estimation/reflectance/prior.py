"""What paints look like before any has been measured."""

from functools import cache
from importlib import import_module

import numpy as np

from ...spectra import Floats, Spectra, wavelength_grid
from ...spectra.datasets import colour_science, tabulate

_GRID_NM = wavelength_grid(380, 780, 5)


def builtin_reflectances(wavelengths_nm: Floats) -> Spectra:
    """The measured reflectances that colour-science ships: CIE 2017 and CQS samples, and two charts."""
    return _measured().resampled(np.asarray(wavelengths_nm, dtype=float), hold_ends=True)


@cache
def _measured() -> Spectra:
    colour = colour_science()
    samples = import_module("colour.quality.cfi2017").load_TCS_CIE2017(colour.SpectralShape(380, 780, 5))
    sets = {
        "CIE 2017": {curve.name: curve for curve in samples.to_sds()},
        "CQS": colour.quality.SDS_VS["NIST CQS 9.0"],
        "CRI": colour.quality.SDS_TCS["CIE 1995"],
        "ColorChecker": colour.SDS_COLOURCHECKERS["BabelColor Average"],
        "PMC": colour.SDS_COLOURCHECKERS["PMC"],
    }
    curves = {f"{title} {name}": curve for title, group in sets.items() for name, curve in group.items()}
    return tabulate(curves, _GRID_NM, "colour-science's reflectances")
