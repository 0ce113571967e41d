"""A camera's spectral sensitivity: filter × lamp × sensor, the matrix F of v = F r."""

import numpy as np

from ..base import InputError
from .grid import Floats, resampling_matrix, wavelength_grid
from .table import Spectra

OPTICS_NM = wavelength_grid(350, 1100, 1)
"""All that a silicon sensor sees through glass, finely enough for a fluorescent lamp's lines."""


def band_pass(wavelengths_nm: Floats, centre_nm: float, width_nm: float) -> Floats:
    """A Gaussian of height 1 and the given full width at half height."""
    return np.asarray(np.exp(-4 * np.log(2) * ((wavelengths_nm - centre_nm) / width_nm) ** 2))


def band_sensitivities(
    bands: Spectra, *factors: Spectra | None, wavelengths_nm: Floats | None = None, hold_ends: bool = False
) -> Spectra:
    """Each curve of `bands` times every factor, such as a lamp and a sensor, with negative values as 0.

    A factor holds one curve, or one for each band. By default the result covers the part of `OPTICS_NM`
    that all the curves share. Other `wavelengths_nm` must be covered too, unless `hold_ends` is set.
    """
    given = [each for each in factors if each is not None]
    if wavelengths_nm is None:
        wavelengths_nm = _shared_wavelengths([bands, *given])
    product = np.maximum(bands.resampled(wavelengths_nm, hold_ends=hold_ends).values, 0)
    for factor in given:
        if len(factor) not in (1, len(bands)):
            raise InputError(f"{factor.source} holds {len(factor)} curves. Give a file with just one.")
        product *= np.maximum(factor.resampled(wavelengths_nm, hold_ends=hold_ends).values, 0)
    return Spectra(bands.names, wavelengths_nm, product, bands.source, bands.notes)


def system_matrix(sensitivities: Spectra, wavelengths_nm: Floats) -> Floats:
    """F (bands, wavelengths) for reflectance on this grid, scaled so that a white gives 1 in each band.

    Light from beyond the grid counts towards its ends. A band that sees no light is refused.
    """
    curves_nm = sensitivities.wavelengths_nm
    light = sensitivities.values * np.gradient(curves_nm)
    system = light @ resampling_matrix(wavelengths_nm, curves_nm, hold_ends=True).T
    whites = system.sum(axis=1, keepdims=True)
    if len(blind := np.flatnonzero(~(whites > 0))):
        raise InputError(
            f"{sensitivities.source}: '{sensitivities.names[blind[0]]}' sees nothing of the lamp's light. "
            "Check its curve, or leave it out."
        )
    return np.asarray(system / whites)


def _shared_wavelengths(curves: list[Spectra]) -> Floats:
    first_nm = max(each.wavelengths_nm[0] for each in curves)
    last_nm = min(each.wavelengths_nm[-1] for each in curves)
    shared_nm = OPTICS_NM[(first_nm <= OPTICS_NM) & (last_nm >= OPTICS_NM)]
    if len(shared_nm) < 2:
        raise InputError(
            f"{', '.join(each.source for each in curves)} share no wavelengths within "
            f"{OPTICS_NM[0]:g}-{OPTICS_NM[-1]:g} nm. Check that each is in nanometres."
        )
    return np.asarray(shared_nm)
