import numpy as np
import pytest
from numpy.testing import assert_allclose

from spectrarig.base import InputError
from spectrarig.spectra import Spectra, read_spectra, wavelength_grid
from spectrarig.spectra.datasets import cie_illuminant
from spectrarig.spectra.optics import OPTICS_NM, band_pass, band_sensitivities, system_matrix


def passes(*centres_nm, width_nm=70):
    curves = np.array([band_pass(OPTICS_NM, nm, width_nm) for nm in centres_nm])
    return Spectra(tuple(map(str, centres_nm)), OPTICS_NM, curves)


def test_the_product_is_the_benchmark_camera(reference_data):
    known = read_spectra(reference_data / "optics/five_band_system.csv", "emission")
    sensor = read_spectra(reference_data / "optics/ccd_sensitivity.csv", "emission")
    grid = known.wavelengths_nm
    curves = band_sensitivities(passes(430, 490, 550, 610, 670), cie_illuminant("D65"), sensor).resampled(
        grid
    )
    # That file samples D65 every 10 nm, where this averages it.
    assert_allclose(system_matrix(curves, grid), known.values, atol=5e-3)


def test_a_ramp_is_read_at_each_bands_centre_however_the_curves_are_sampled():
    grid = wavelength_grid(400, 1000, 20)
    uneven_nm = np.r_[350:940:1, 940:1100:4].astype(float)
    curves = passes(500, 940, width_nm=20).resampled(uneven_nm)
    assert_allclose(system_matrix(curves, grid) @ grid, [500, 940], atol=0.2)


def test_curves_that_cannot_make_a_camera_are_refused():
    micrometres = Spectra(("lamp",), np.array([0.4, 0.7]), np.ones((1, 2)), "lamp.csv")
    with pytest.raises(InputError, match="nanometres"):
        band_sensitivities(passes(500), micrometres)
    with pytest.raises(InputError, match="just one"):
        band_sensitivities(passes(500), passes(500, 600))
    with pytest.raises(InputError, match="'400' sees nothing"):
        system_matrix(band_sensitivities(passes(400, width_nm=5), passes(900, width_nm=5)), OPTICS_NM[::10])
