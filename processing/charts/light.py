"""How a chart was lit, read from its patches: the light's level, its flare, and how it varies over the frame.

Each band is fitted as  light(x, y) × (sensitivity · reflectance) + flare,  with a smooth, positive sensitivity.
A model fitted to the chart absorbs all three without showing any error, and then applies them to the painting.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...spectra import Floats, Spectra
from ...spectra.optics import band_pass
from ...storage.painting_records import ChartLight
from .diagnosis import grey_exponent

_LOBE_STEP_NM, _LOBE_WIDTH_NM = 15, 30
# A reference is good to about a per cent of its value, and no better than a tenth of that near black.
_DARKEST_WEIGHT = 0.1
_STANDARD_ERRORS = 2
_ROUNDS = 3
_LEAST_FOR_UNEVENNESS = 16
# Outside this range a chart's patches change too little with wavelength to place a band.
_PLACED_NM = (420, 680)
# The mean distance from its centre of a band-pass 100 nm wide. A wider band's name says little of its centre.
_NARROW_NM = 34
_LEAST_PLACED = 3
# A band-pass up to 100 nm wide has this share of its light this near, and none twice as far.
_CORE_NM, _LEAST_IN_CORE = 55, 0.65
# Even a colour camera's channel, behind a filter, is blind over 120 nm. Three bare channels may not be (Foveon).
_STOP_BAND_LOBES, _LEAST_FILTERED = 120 // _LOBE_STEP_NM, 4
_FAR_RED_NM, _RED_BAND_NM = 715, 600
# Scatter of 2 % in the patches puts up to this share of a band's light there.
_CHANCE_INFRARED = 0.05


class _BandFit(NamedTuple):
    """`level` and `flare` are each (estimate, standard error). The rest serves to fit the light."""

    level: tuple[float, float]
    flare: tuple[float, float]
    residuals: Floats
    light_terms: Floats
    sensitivity: Floats


def chart_light(
    responses: Floats,
    reference: Spectra,
    bands_nm: Sequence[float | None],
    centres: Floats,
    shape: tuple[int, int],
) -> tuple[ChartLight, float | None]:
    """The light, and the greys' exponent, from (patches, bands) responses and the patches' (x, y) in a frame.

    Each figure is brought two standard errors nearer to no fault, so that scatter accuses nobody.
    """
    grid_nm = reference.wavelengths_nm
    lobes_nm = np.arange(grid_nm[0], grid_nm[-1] + 1, _LOBE_STEP_NM)
    lobes = np.array([band_pass(grid_nm, nm, _LOBE_WIDTH_NM) for nm in lobes_nm])
    seen = reference.values @ (lobes / lobes.sum(axis=1, keepdims=True)).T
    covered = [n for n, nm in enumerate(bands_nm) if grid_nm[0] <= (nm or grid_nm[0]) <= grid_nm[-1]]
    terms = _light_terms(centres, shape)
    middle = terms.mean(axis=0)
    terms -= middle
    tilt = np.zeros(terms.shape[1])
    tilt_covariance: Floats = np.zeros((len(tilt), len(tilt)))
    for _ in range(_ROUNDS):
        fits = [
            _fit_band(responses[:, band], seen * np.exp(terms @ tilt)[:, None], terms) for band in covered
        ]
        if fits and len(responses) >= _LEAST_FOR_UNEVENNESS:
            step, tilt_covariance = _light_step(fits)
            tilt += step

    level, flare, infrared = np.ones(len(bands_nm)), np.zeros(len(bands_nm)), np.zeros(len(bands_nm))
    for band, fit in zip(covered, fits, strict=True):
        level[band] = max(fit.level[0], 1e-12) * np.exp(_shrinkage(fit.level))
        flare[band] = _less_scatter(*fit.flare) / level[band]
        if (bands_nm[band] or 0) < _RED_BAND_NM:
            infrared[band] = _infrared_share(lobes_nm, fit.sensitivity)
    x, y = np.meshgrid(*(np.linspace(0, size, 12) for size in shape[::-1]))
    everywhere = _light_terms(np.column_stack([x.ravel(), y.ravel()]), shape) - middle
    errors = np.sqrt(np.einsum("pi,ij,pj->p", everywhere, tilt_covariance, everywhere))
    stated_nm = [bands_nm[band] for band in covered]
    light = ChartLight(
        dullness=_dullness(stated_nm, lobes_nm, [fit.sensitivity for fit in fits]),
        shift_nm=_wavelength_shift(stated_nm, lobes_nm, [fit.sensitivity for fit in fits]),
        level=tuple(level),
        flare=tuple(flare),
        infrared=tuple(infrared),
        unevenness=np.maximum(np.abs(everywhere @ tilt) - _STANDARD_ERRORS * errors, 0).mean(),
        spread=(terms @ tilt).std(),
        coverage=cv2.contourArea(cv2.convexHull(centres.astype(np.float32))) / (shape[0] * shape[1]),
    )
    # A chart's greys lie in a row, so a slope in the light along it would look like a tone curve.
    return light, grey_exponent(
        responses[:, covered or slice(None)] / np.exp(terms @ tilt)[:, None], reference
    )


def _infrared_share(lobes_nm: Floats, sensitivity: Floats) -> float:
    """The share of a band's light that comes from the far red or beyond, where it is not the band's own tail."""
    is_far = lobes_nm >= _FAR_RED_NM
    own = sensitivity[~is_far]
    if not own.any() or np.average(lobes_nm[~is_far], weights=own) > _RED_BAND_NM:
        return 0.0
    return max(float(sensitivity[is_far].sum() / sensitivity.sum()) - _CHANCE_INFRARED, 0)


def _wavelength_shift(
    stated_nm: Sequence[float | None], lobes_nm: Floats, sensitivities: list[Floats]
) -> float | None:
    """How far most of the narrow bands seem to lie from their stated wavelengths, all in one direction."""
    shifts = []
    for nm, sensitivity in zip(stated_nm, sensitivities, strict=True):
        if nm is not None and _PLACED_NM[0] <= nm <= _PLACED_NM[1] and sensitivity.any():
            centre_nm = np.average(lobes_nm, weights=sensitivity)
            if np.average(np.abs(lobes_nm - centre_nm), weights=sensitivity) < _NARROW_NM:
                shifts.append(centre_nm - nm)
    if len(shifts) < _LEAST_PLACED:
        return None
    low, high = np.percentile(shifts, [25, 75])
    return float(np.clip(0, low, high))


def _dullness(stated_nm: Sequence[float | None], lobes_nm: Floats, sensitivities: list[Floats]) -> float:
    """The share of grey that most bands seem to see, from their response where their filters block the light.

    A patch that has gone greyer than its reference looks to every band like a leak at all wavelengths.
    """
    if len(sensitivities) < _LEAST_FILTERED or len(lobes_nm) < 2 * _STOP_BAND_LOBES:
        return 0.0
    leaks = [
        _stop_band(nm, lobes_nm, sensitivity) / sensitivity.mean()
        for nm, sensitivity in zip(stated_nm, sensitivities, strict=True)
        if sensitivity.any()
    ]
    return float(np.percentile(leaks or [0], 25))


def _stop_band(stated_nm: float | None, lobes_nm: Floats, sensitivity: Floats) -> float:
    """The mean sensitivity far from a narrow band's wavelength, or over the stretch where a broad band has least."""
    distance_nm = np.abs(lobes_nm - (stated_nm or np.inf))
    is_narrow = sensitivity[distance_nm < _CORE_NM].sum() > _LEAST_IN_CORE * sensitivity.sum()
    if is_narrow and (is_far := distance_nm > 2 * _CORE_NM).any():
        return float(sensitivity[is_far].mean())
    return float(sliding_window_view(sensitivity, _STOP_BAND_LOBES).mean(axis=1).min())


def _light_terms(points: Floats, shape: tuple[int, int]) -> Floats:
    """A slope each way, and a lens's fall-off from the centre."""
    offsets = (points - np.array(shape[::-1]) / 2) / (max(shape) / 2)
    return np.column_stack([offsets, np.sum(offsets**2, axis=1)])


def _fit_band(response: Floats, seen: Floats, terms: Floats) -> _BandFit:
    from scipy.optimize import nnls

    weights = 1 / (np.abs(response) + _DARKEST_WEIGHT * np.abs(response).max() + 1e-30)[:, None]
    target = response * weights[:, 0]
    # Flare may have either sign: a dark frame that saw light leaves it negative.
    solution = nnls(
        np.column_stack([seen * weights, weights, -weights]), target, maxiter=100 * seen.shape[1]
    )[0]
    sensitivity, flare = solution[:-2], solution[-2] - solution[-1]
    design = np.column_stack([seen[:, sensitivity > 0] * weights, weights])
    lit = (seen @ sensitivity)[:, None]
    residuals = target - ((lit + flare) * weights)[:, 0]
    light_terms = lit * terms * weights
    variance = residuals @ residuals / max(len(response) - design.shape[1] - terms.shape[1], 1)
    joint = np.column_stack([design, light_terms])
    covariance = variance * np.linalg.pinv(joint.T @ joint, hermitian=True)
    lobes = design.shape[1] - 1
    return _BandFit(
        (sensitivity.sum(), abs(covariance[:lobes, :lobes].sum()) ** 0.5),
        (flare, abs(covariance[lobes, lobes]) ** 0.5),
        residuals,
        light_terms - design @ np.linalg.lstsq(design, light_terms)[0],
        sensitivity,
    )


def _light_step(fits: Sequence[_BandFit]) -> tuple[Floats, Floats]:
    """The Gauss-Newton step of the light that all bands share, and its covariance."""
    terms = np.vstack([fit.light_terms for fit in fits])
    residuals = np.concatenate([fit.residuals for fit in fits])
    inverse = np.linalg.pinv(terms.T @ terms, hermitian=True)
    step = inverse @ terms.T @ residuals
    # A patch that is off is off in every band, so more bands are not more evidence.
    return step, inverse * np.var(residuals - terms @ step) * len(fits)


def _shrinkage(level: tuple[float, float]) -> float:
    """The logarithm of the factor that brings a level as near to 1 as its error allows."""
    estimate = max(level[0], 1e-12)
    return _less_scatter(np.log(estimate), min(level[1] / estimate, 0.1)) - float(np.log(estimate))


def _less_scatter(estimate: float, standard_error: float) -> float:
    """The estimate, brought as near to zero as its error allows."""
    return float(np.sign(estimate) * max(abs(estimate) - _STANDARD_ERRORS * standard_error, 0))
