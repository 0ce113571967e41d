"""What a chart's patches reveal about the capture, beyond the size of the errors."""

from collections.abc import Sequence

import numpy as np

from ...base import InputError
from ...spectra import Floats, Spectra
from ...storage import Band

_LINEAR_GAMMA = (0.72, 1.4)
_GAMMAS = np.geomspace(0.2, 3, 137)


def check_linearity(responses: Floats, reference: Spectra, where: str) -> float | None:
    """The exponent that relates the greys' responses to their reflectance, or None if there are too few.

    A gamma-encoded image is refused: an estimator would bend to fit the chart, and be wrong everywhere else.
    """
    visible = reference.values[:, (reference.wavelengths_nm >= 440) & (reference.wavelengths_nm <= 680)]
    if visible.shape[1] < 2:
        return None
    level = visible.mean(axis=1)
    greys = visible.std(axis=1) < 0.1 * level
    if greys.sum() < 4 or level[greys].max() < 5 * level[greys].min():
        return None
    gamma = float(np.median([_exponent(level[greys], band) for band in responses[greys].T]))
    if not _LINEAR_GAMMA[0] <= gamma <= _LINEAR_GAMMA[1]:
        raise InputError(
            f"{where} is not linear: its greys follow reflectance to the power {gamma:.2f}, as in a "
            "gamma-encoded image. Export linear frames (gamma 1.0, no tone curve) and import those."
        )
    return gamma


def _exponent(reflectance: Floats, response: Floats) -> float:
    """Fits response = a · reflectance^γ + flare, so that stray light is not mistaken for a tone curve."""
    weights = 1 / np.sqrt(np.maximum(response, 0) + 0.02 * response.max() + 1e-12)
    misfits = []
    for gamma in _GAMMAS:
        terms = np.column_stack([reflectance**gamma, np.ones_like(reflectance)]) * weights[:, None]
        fitted = terms @ np.linalg.lstsq(terms, response * weights)[0]
        misfits.append(np.sum((fitted - response * weights) ** 2))
    return float(_GAMMAS[np.argmin(misfits)])


def doubts(responses: Floats, reference: Spectra, bands: Sequence[Band], noise: Floats) -> list[str]:
    """Causes of error that the patches point to. `noise` is each band's read noise, as a response."""
    found = []
    if (highest := reference.values.max()) > 1.01:
        found.append(
            f"The chart's reference reaches {highest:.2f}, more than a matte patch can reflect. It was taken "
            "as given, and estimates stop at 1: check how it was measured."
        )
    for band, response, band_noise in zip(bands, responses.T, noise, strict=True):
        if response.max() < 50 * band_noise:
            found.append(
                f"Band '{band.name}' is barely above the noise. Give it more light or a longer exposure."
            )
        if band.wavelength_nm is None or not np.ptp(response):
            continue
        with np.errstate(invalid="ignore", divide="ignore"):
            likeness = np.nan_to_num(np.corrcoef(response, reference.values.T)[0, 1:])
        at_home = np.interp(band.wavelength_nm, reference.wavelengths_nm, likeness)
        best_nm = reference.wavelengths_nm[likeness.argmax()]
        if abs(best_nm - band.wavelength_nm) > 40 and likeness.max() > at_home + 0.03:
            found.append(
                f"Band '{band.name}' follows the chart at {best_nm:g} nm better than at its own "
                f"{band.wavelength_nm:g} nm: its filter leaks other light, or is in another slot."
            )
        elif likeness.max() < 0.9:
            found.append(
                f"Band '{band.name}' follows the chart poorly at every wavelength (correlation "
                f"{likeness.max():.2f}): it probably leaks other light, such as infrared."
            )
    return found
