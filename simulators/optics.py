"""Invented lamps, LEDs and sensors, on the wavelengths that the simulator works at."""

import numpy as np

from ..instruments.selectors import ULTRAVIOLET_BELOW_NM
from ..spectra import Floats, wavelength_grid
from ..spectra.optics import band_pass

FINE_NM = wavelength_grid(350, 1100, 2)
"""Finer than any estimator's grid, so that simulation and estimation do not share their approximations."""


def black_body(wavelengths_nm: Floats, temperature_k: float) -> Floats:
    """Planck's law, scaled to 1 at its highest."""
    power = wavelengths_nm**-5.0 / np.expm1(1.4388e7 / (wavelengths_nm * temperature_k))
    return np.asarray(power / power.max())


def rise(edge_nm: float, width_nm: float) -> Floats:
    """A smooth step from 0 to 1, half-way up at `edge_nm`."""
    return np.asarray(1 / (1 + np.exp((edge_nm - FINE_NM) / width_nm)))


def assumed_lamp() -> Floats:
    return black_body(FINE_NM, 4200)


def assumed_sensor() -> Floats:
    return band_pass(FINE_NM, 580, 380)


def led(peak_nm: float, width_nm: float = 25) -> Floats:
    """An LED's emission, which has wider skirts than a Gaussian."""
    core, skirts = (band_pass(FINE_NM, peak_nm, share * width_nm) for share in (0.92, 2))
    return 0.85 * core + 0.15 * skirts


def colour_sensor() -> Floats:
    """The red, green and blue sites of a colour camera whose infrared filter has been widened to 730 nm."""
    red = rise(585, 9) + 0.05 * band_pass(FINE_NM, 410, 60) + 0.03
    green = band_pass(FINE_NM, 532, 100) + 0.25 * rise(700, 25) + 0.03
    blue = 0.95 * band_pass(FINE_NM, 460, 90) + 0.1 * rise(720, 25) + 0.02
    return np.array([red, green, blue]) * assumed_sensor() * rise(385, 6) * (1 - rise(730, 8))


def fluorescence_response(lamp: Floats, passes: Floats) -> Floats:
    """How strongly a setup sees each wavelength of fluorescence. `passes` is filter × sensor.

    Only a lamp that peaks in the ultraviolet excites any.
    """
    is_ultraviolet = FINE_NM < ULTRAVIOLET_BELOW_NM
    return np.asarray(passes * lamp[is_ultraviolet].sum() * is_ultraviolet[lamp.argmax()])
