"""Faults that show when a frame is set beside its other bands and its references, whatever it is a picture of."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from ...spectra import Floats
from ..rasters import binned, full_noise, quadratic_terms, thumbnail
from .corrected import CorrectedBand

# Light changes by less than this from one ninetieth of the frame to the next; a shadow's edge, by more.
_FLAT_STEP = 0.08
_LEAST_STEPS = 20
# A repeated frame differs by noise alone, where the picture and the other bands differ by many times that.
_ONLY_NOISE, _WELL_ABOVE_NOISE = 1.5, 20
_LEAST_STRIPES = 5
# Stripes are evenly spaced if one spacing is this many times stronger than those near it.
_STANDS_OUT = 3
_BESIDE = np.array([[1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0]], np.uint8)
_SAME_PICTURE = 0.02


def flat_shadow(band: CorrectedBand) -> float:
    """The size of steps in the flat that the frame does not have, and that dividing by it therefore prints."""
    flat = band.lighting.flat
    if flat.unevenness is None or min(band.overview.shape) < 24:
        return 0.0
    size = (min(90, band.overview.shape[1]), min(60, band.overview.shape[0]))
    gain, picture, faults = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA)
        for each in (flat.per_rate, band.overview, flat.mask.astype(np.float32))
    )
    logs = np.log(np.maximum([gain, picture], 1e-20))
    logs[:, (faults > 0) | (picture < 3 * band.noise)] = np.nan
    steps, printed = np.concatenate([np.diff(logs, axis=axis).reshape(2, -1) for axis in (1, 2)], axis=1)
    is_step = np.abs(steps) > _FLAT_STEP
    if is_step.sum() < _LEAST_STEPS:
        return 0.0
    # Where the lens made the step, the frame has it too, and it cancels.
    share = np.quantile(printed[is_step] / steps[is_step], 0.4)
    return float(np.expm1(np.quantile(np.abs(steps[is_step]), 0.75))) if share > 0.5 else 0.0


def repeated_bands(bands: Sequence[CorrectedBand]) -> list[tuple[str, str]]:
    """Pairs from different setups that show the very same light, as when the wheel did not turn."""
    if bands[0].counts.sensor.has_many_bands or min(bands[0].overview.shape) < 64:
        return []
    binning = min(bands[0].overview.shape) // 16
    small = [binned(each.overview, binning).ravel() for each in bands]
    y, x = np.indices([size // binning for size in bands[0].overview.shape]).reshape(2, -1) / 16
    light = quadratic_terms(x, y)
    repeated, has_colour = [], False
    for first, second in combinations(range(len(bands)), 2):
        # Each band has a flat of its own, so the two may differ by a smooth gain.
        design = light * small[first][:, None]
        misfit = np.std(small[second] - design @ np.linalg.lstsq(design, small[second])[0])
        if misfit > np.std(small[second]) / _WELL_ABOVE_NOISE:
            has_colour = True
        elif bands[first].counts is not bands[second].counts and small[first].sum() > 0:
            gain = np.float32(small[second].sum() / small[first].sum())
            difference = bands[second].overview - gain * bands[first].overview
            if misfit <= _ONLY_NOISE * full_noise(difference) / binning:
                repeated.append((bands[first].band.name, bands[second].band.name))
    return repeated if has_colour else []


def stripes(bands: Sequence[CorrectedBand]) -> Floats:
    """The amplitude of evenly spaced stripes that one take has and the others lack, as from a flickering lamp."""
    amplitudes = np.zeros(len(bands))
    is_other = np.array([[one.counts is not other.counts for other in bands] for one in bands])
    if not is_other.any() or bands[0].counts.sensor.has_many_bands or min(bands[0].overview.shape) < 48:
        return amplitudes
    logs = [
        cv2.log(np.maximum(each.overview, np.float32(0.05 * abs(each.overview.mean()) + 1e-20)))
        for each in bands
    ]
    for axis in (0, 1):
        profiles = np.array([each.mean(axis=axis) for each in logs])
        window = np.hanning(profiles.shape[1])
        profiles = (profiles - profiles.mean(axis=1, keepdims=True)) * window
        for band, profile in enumerate(profiles):
            # Painted stripes show in the other bands too, and are taken out with them.
            others = profiles[is_other[band]].T
            unshared = profile - others @ np.linalg.lstsq(others, profile, rcond=0.01)[0]
            whole, spectrum = 2 * np.abs(np.fft.rfft([profile, unshared])) / window.sum()
            wider, finer = (
                cv2.dilate(spectrum[None], side)[0] for side in (_BESIDE, _BESIDE[:, ::-1].copy())
            )
            # A picture's own shapes grow stronger with their size, so wider spacings count for less.
            beside = np.maximum(wider / 2, finer)
            elsewhere = np.median(2 * np.abs(np.fft.rfft(others.T)) / window.sum(), axis=0)
            lines = np.minimum(spectrum, whole - elsewhere) * (spectrum > _STANDS_OUT * beside)
            amplitudes[band] = max(amplitudes[band], lines[_LEAST_STRIPES:].max())
    return amplitudes


def reference_shown(bands: Sequence[CorrectedBand], chart: Sequence[CorrectedBand]) -> str | None:
    """The reference of which these frames are only another picture: "flat", "white" or "chart"."""
    shown = np.array([thumbnail(each.overview) for each in bands])
    references = {"chart": [thumbnail(each.overview) for each in chart]}
    lightings = [each.lighting for each in bands]
    if all(each.flat.unevenness is not None for each in lightings):
        references["flat"] = [np.full(shown.shape[1:], each.factor) for each in lightings]
    if all(each.whites and each.whites[0].picture is not None for each in lightings):
        references["white"] = [each.factor * np.asarray(each.whites[0].picture) for each in lightings]
    for name, pictures in references.items():
        if (
            pictures
            and (np.abs(shown - pictures).mean(axis=(1, 2)) < _SAME_PICTURE * shown.mean(axis=(1, 2))).all()
        ):
            return name
    return None
