"""What a chart's patches reveal about the capture, beyond the size of the errors."""

from collections.abc import Sequence

import numpy as np

from ...base import InputError
from ...spectra import Floats, Spectra
from ...storage import Band
from ..quality.limits import shipped_limits

_GAMMAS = np.geomspace(0.2, 3, 137)
_HIGHEST_MATTE = 1.01
# Below this on the whitest patch, a dark paint is lost in the read noise.
_LEAST_SIGNAL_TO_NOISE = 50
# Further from its name than half of a wide band-pass.
_FAR_NM = 40
# A band of the usual width correlates with the reference at its own wavelength by 0.98 or more.
_CLEARLY_BETTER, _POOR_CORRELATION = 0.03, 0.9


def grey_exponent(responses: Floats, reference: Spectra) -> float | None:
    """The exponent that relates the greys' responses to their reflectance, or None if there are too few."""
    visible = reference.values[:, (reference.wavelengths_nm >= 440) & (reference.wavelengths_nm <= 680)]
    if visible.shape[1] < 2:
        return None
    level = visible.mean(axis=1)
    greys = visible.std(axis=1) < 0.1 * level
    if greys.sum() < 4 or level[greys].max() < 5 * level[greys].min():
        return None
    bands = responses[greys].T
    return float(np.median([_exponent(level[greys], band) for band in bands[:: len(bands) // 16 + 1]]))


def require_linear(gamma: float | None, where: str) -> None:
    """Refuse a gamma-encoded image: an estimator would bend to fit the chart, and be wrong everywhere else."""
    require = shipped_limits().require
    if gamma is not None and not require.min_gamma <= gamma <= require.max_gamma:
        raise InputError(
            f"{where} is not linear: its greys follow reflectance to the power {gamma:.2f}, as in a "
            "gamma-encoded image. Export linear frames (gamma 1.0, no tone curve) and import those."
        )


def _exponent(reflectance: Floats, response: Floats) -> float:
    """Fits response = a · reflectance^γ + flare, so that stray light is not mistaken for a tone curve."""
    weights = 1 / np.sqrt(np.maximum(response, 0) + 0.02 * response.max() + 1e-12)
    terms = np.stack(np.broadcast_arrays(reflectance ** _GAMMAS[:, None] * weights, weights), axis=-1)
    misfits = terms @ np.linalg.pinv(terms) @ (response * weights) - response * weights
    return float(_GAMMAS[np.argmin(np.sum(misfits**2, axis=1))])


def band_warnings(responses: Floats, reference: Spectra, bands: Sequence[Band], noise: Floats) -> list[str]:
    """Causes of error that the patches point to. `noise` is each band's read noise, as a response."""
    warnings, grid_nm = [], reference.wavelengths_nm
    if (highest := reference.values.max()) > _HIGHEST_MATTE:
        warnings.append(
            f"The chart's reference reaches {highest:.2f}, more than a matte patch can reflect. It was taken "
            "as given, and estimates stop at 1: check how it was measured."
        )
    for band, response, band_noise in zip(bands, responses.T, noise, strict=True):
        if response.max() < _LEAST_SIGNAL_TO_NOISE * band_noise:
            warnings.append(
                f"Band '{band.name}' is barely above the noise. Give it more light or a longer exposure."
            )
        if not grid_nm[0] <= (band.wavelength_nm or 0) <= grid_nm[-1] or not np.ptp(response):
            continue
        with np.errstate(invalid="ignore", divide="ignore"):
            likeness = np.nan_to_num(np.corrcoef(response, reference.values.T)[0, 1:])
        at_home, best_nm = np.interp(band.wavelength_nm or 0, grid_nm, likeness), grid_nm[likeness.argmax()]
        is_far = abs(best_nm - (band.wavelength_nm or 0)) > _FAR_NM
        if is_far and likeness.max() > at_home + _CLEARLY_BETTER:
            warnings.append(
                f"Band '{band.name}' follows the chart at {best_nm:g} nm better than at its own "
                f"{band.wavelength_nm:g} nm: its filter leaks other light, or is in another slot."
            )
        elif likeness.max() < _POOR_CORRELATION:
            warnings.append(
                f"Band '{band.name}' follows the chart's reference poorly at every wavelength (correlation "
                f"{likeness.max():.2f}): either it leaks other light, or the reference is not this chart's."
            )
    return warnings
