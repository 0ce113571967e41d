import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from spectrarig.estimation import builtin_reflectances, make_estimator
from spectrarig.estimation.reflectance.auto import fit as auto
from spectrarig.spectra import colorchecker_classic, read_spectra, wavelength_grid
from spectrarig.spectra.formats import write_csv
from spectrarig.spectra.optics import band_pass


def band_passes(grid, count=5, width_nm=70):
    curves = np.array(
        [band_pass(grid, nm, width_nm) for nm in np.linspace(grid[0] + 30, grid[-1] - 30, count)]
    )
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
    monkeypatch.setattr(auto, "_STEPS", 300)


@pytest.fixture(scope="session")
def real_paints(reference_data, rig):
    """319 artists' paints, none of which is in the prior."""
    names = "winsor_newton_240", "gamblin_43", "usgs_pigments_36"
    return np.vstack(
        [read_spectra(reference_data / f"paints/{n}.csv").resampled(rig.grid).values for n in names]
    )


@pytest.fixture(scope="session")
def auto_estimator(rig):
    return make_estimator("auto", rig.grid, rig.system).fit(rig.chart @ rig.system.T, rig.chart)


@pytest.fixture(scope="session")
def paintings():
    return SimpleNamespace(
        **runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/reflectance_paintings.py"))
    )


@pytest.fixture(scope="session")
def studio(paintings, reference_data, tmp_path_factory):
    return paintings.Studio(reference_data, tmp_path_factory.mktemp("studio"))


@pytest.fixture(scope="session")
def canvas(painter, studio):
    """A painting of eight conservation paints, with its scan, its result and its palette's file."""
    painting = painter("gamblin", 8, seed=3, shape=(96, 128), blending=0.6)
    painting.scan = studio.scan(painting.spectra)
    painting.result = studio.process(painting.scan)
    painting.palette_file = studio.folder / "palette.csv"
    rows = zip(painting.palette.names, painting.palette.masstones, strict=True)
    write_csv(
        painting.palette_file, ["name", *range(400, 701, 10)], [[name, *values] for name, values in rows]
    )
    return painting


@pytest.fixture(scope="session")
def painter(paintings, reference_data):
    """Makes (y, x, wavelength) paintings from real paints, by a law that the product does not assume."""

    def paint(family, count, seed=0, shape=(48, 64), **style):
        rng = np.random.default_rng(seed)
        palette = paintings.random_palette(reference_data, family, count, rng)
        amounts = paintings.random_amounts(len(palette.names) - 1, shape, rng, **style)
        return SimpleNamespace(palette=palette, amounts=amounts, spectra=palette.mixed(amounts))

    return paint
