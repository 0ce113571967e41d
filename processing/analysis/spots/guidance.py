"""A painting's spots put to work: an estimator adapted to it, and checks made on the object itself."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....base import InputError
from ....estimation import Estimator
from ....estimation.spots import compare_with_camera, guide
from ....spectra import Floats, Spectra, resample
from ....spectra.grid import describe_grid
from ....storage import Check, Mask
from ....storage.arrays import Arrays, in_group
from ...windows import WindowReader
from .checks import spot_checks
from .listing import Spot
from .measured import MeasuredSpots

_STRIPS = 40
# Means of this many pixels each way have a third of the noise, and seldom straddle two paints.
_BLOCK = 3
_LEAST_UNMASKED = 0.5
_LEAST_COVERED = 0.5
_MAX_REFLECTANCE = 1.5
# A spot can show that glare is there, and drift has its own check.
_STILL_COMPARED = Mask.GLARE | Mask.UNFAMILIAR | Mask.DRIFT


class SpotGuidance(NamedTuple):
    """`arrays` holds each spot's name, place, state and spectra, for the report."""

    estimator: Estimator
    checks: tuple[Check, ...]
    notes: tuple[str, ...]
    arrays: Arrays


def guide_by_spots(
    estimator: Estimator, measured: MeasuredSpots, read: WindowReader, shape: tuple[int, int]
) -> SpotGuidance:
    """Spots that disagree with the camera are named and left out. If many do, none is followed.

    `read` gives the picture's responses, with the bands in the estimator's order.
    """
    responses = np.array([_mean_response(spot, read, shape) for spot in measured.spots])
    unguided = estimator.predict(responses).astype(float)
    spectra = np.array(
        [
            np.mean([_on_grid(each, estimator.wavelengths_nm, estimate) for each in repeats], axis=0)
            for repeats, estimate in zip(measured.spectra, unguided, strict=True)
        ]
    )
    seen = np.isfinite(responses).all(axis=1)
    if not seen.any():
        raise InputError("Every spot lies on masked pixels. Check that the list was made for this picture.")
    names = np.array([spot.name for spot in measured.spots])
    agreement = compare_with_camera(estimator.rig.camera, estimator.scaled(responses[seen]), spectra[seen])
    right = np.flatnonzero(seen)[~agreement.wrong]
    spectra[right] = agreement.spectra[~agreement.wrong]
    left_out = unguided.copy()
    guidance = None
    if agreement.is_sound:
        pixels = np.vstack([_sample(read, shape), responses[right]])
        covered = [
            _covered(each, estimator.wavelengths_nm) for row in right for each in measured.spectra[row]
        ]
        guidance = guide(estimator, pixels, responses[right], spectra[right], np.mean(covered, axis=0) < 0.5)
        left_out[right] = guidance.left_out

    states = np.where(seen, "disagrees", "masked")
    states[right] = "agrees"
    arrays: Arrays = {
        "name": names,
        "place": np.array([spot[1:] for spot in measured.spots], float),
        "state": states,
        "measured": spectra,
        "unguided": unguided,
        "left_out": left_out,
    }
    return SpotGuidance(
        guidance.estimator if guidance else estimator,
        spot_checks(names[seen], names[~seen], agreement, guidance, estimator.wavelengths_nm),
        measured.notes,
        in_group(arrays, "spots"),
    )


def _mean_response(spot: Spot, read: WindowReader, shape: tuple[int, int]) -> Floats:
    """NaN if much of the spot is masked."""
    if not (-0.5 <= spot.x < shape[1] - 0.5 and -0.5 <= spot.y < shape[0] - 0.5):
        raise InputError(
            f"The spot '{spot.name}', at {spot.x:g}, {spot.y:g}, is outside the {shape[1]} × {shape[0]} picture. "
            "Give x and y in pixels from its top left corner."
        )
    radius_px = max(spot.radius_px, 0.75)
    rows, columns = (
        slice(max(math.ceil(centre - radius_px), 0), min(math.floor(centre + radius_px) + 1, size))
        for centre, size in zip((spot.y, spot.x), shape, strict=True)
    )
    planes, mask = read(rows, columns)
    y, x = np.ogrid[rows, columns]
    inside = np.hypot(x - spot.x, y - spot.y) <= radius_px
    good = inside & (_STILL_COMPARED.removed_from(mask) == 0)
    if good.sum() < _LEAST_UNMASKED * inside.sum():
        return np.full(len(planes), np.nan)
    return np.asarray(planes[:, good].mean(axis=1, dtype=float))


def _on_grid(probe: Spectra, wavelengths_nm: Floats, estimate: Floats) -> Floats:
    """Past the ends of the probe's spectrum, the estimate carries it on."""
    covered = _covered(probe, wavelengths_nm)
    if covered.mean() < _LEAST_COVERED:
        raise InputError(
            f"{probe.source}: '{probe.names[0]}' covers too little of {describe_grid(wavelengths_nm)}. "
            "Measure it again, or leave it out."
        )
    known = np.isfinite(probe.values[0])
    values = resample(probe.values[0, known], probe.wavelengths_nm[known], wavelengths_nm[covered])
    if np.median(values) > _MAX_REFLECTANCE:
        raise InputError(
            f"{probe.source}: '{probe.names[0]}' is far above 1. Give reflectance as a fraction."
        )
    return np.asarray(
        estimate + np.interp(wavelengths_nm, wavelengths_nm[covered], values - estimate[covered])
    )


def _covered(probe: Spectra, wavelengths_nm: Floats) -> NDArray[np.bool_]:
    """Which wavelengths lie between the ends of the probe's spectrum."""
    known_nm = probe.wavelengths_nm[np.isfinite(probe.values[0])]
    return np.asarray(
        (wavelengths_nm >= known_nm.min(initial=np.inf)) & (wavelengths_nm <= known_nm.max(initial=0))
    )


def _sample(read: WindowReader, shape: tuple[int, int]) -> Floats:
    """(n, bands) means of small unmasked blocks, along evenly spread strips."""
    block = min(_BLOCK, *shape)
    width, means = shape[1] // block * block, []
    for top in np.unique(np.linspace(0, shape[0] - block, _STRIPS).astype(int)).tolist():
        planes, mask = read(slice(top, top + block), slice(0, width))
        good = ~Mask.DRIFT.removed_from(mask).reshape(block, -1, block).any(axis=(0, 2))
        means.append(planes.reshape(len(planes), block, -1, block).mean(axis=(1, 3)).T[good])
    return np.vstack(means)
