from types import SimpleNamespace

import numpy as np
import pytest

from spectrarig.estimation import builtin_reflectances
from spectrarig.estimation.reflectance import auto
from spectrarig.spectra import colorchecker_classic, wavelength_grid


def band_passes(grid, count=5, width_nm=70):
    centres = np.linspace(grid[0] + 30, grid[-1] - 30, count)[:, None]
    curves = np.exp(-4 * np.log(2) * ((grid - centres) / width_nm) ** 2)
    return curves / curves.sum(axis=1, keepdims=True)


@pytest.fixture(scope="session")
def rig():
    """Five Gaussian bands, a 24-patch chart, and 182 measured surfaces."""
    grid = wavelength_grid(400, 700, 10)
    return SimpleNamespace(
        grid=grid,
        system=band_passes(grid),
        chart=colorchecker_classic().resampled(grid).values,
        surfaces=builtin_reflectances(grid).values,
        band_passes=band_passes,
    )


@pytest.fixture
def short_training(monkeypatch):
    """For tests of what `auto` does, not of how well."""
    monkeypatch.setattr(auto, "_PAINTS", 5000)
    monkeypatch.setattr(auto, "_STEPS", 250)
