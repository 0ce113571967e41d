"""Small measurements on one plane of pixels, shared by correction, alignment, mosaics and chart finding."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..spectra import Floats

Image: TypeAlias = NDArray[np.float32]


def binned(image: NDArray[Any], binning: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Block means, without the last partial blocks."""
    if binning == 1:
        return image
    height, width = image.shape[0] // binning, image.shape[1] // binning
    whole = image[: height * binning, : width * binning]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), dtype)


def thumbnail(picture: Floats) -> Floats:
    """12 × 8 means: enough to tell one subject from another."""
    return np.asarray(cv2.resize(picture, (12, 8), interpolation=cv2.INTER_AREA))


def subpixel_peak(scores: NDArray[Any]) -> tuple[Floats, float]:
    """The x, y of the highest score, by a parabola along each axis, and that score. On the rim it counts as 0."""
    y, x = (int(each) for each in np.unravel_index(scores.argmax(), scores.shape))
    if not (0 < y < scores.shape[0] - 1 and 0 < x < scores.shape[1] - 1):
        return np.array([x, y], float), 0.0
    before, peak, after = np.column_stack([scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x]])
    return (x, y) + (after - before) / (2 * (2 * peak - before - after) + 1e-12), float(peak[0])


def noise_sigma(image: Image) -> float:
    """A quick figure for the noise, from diagonal differences, of which edges and smooth detail have few."""
    diagonal = image[:-1:3, :-1:3] - image[1::3, :-1:3] - image[:-1:3, 1::3] + image[1::3, 1::3]
    return float(1.48 * np.median(np.abs(diagonal)) / 2)


def full_noise(window: Image) -> float:
    """`noise_sigma` where demosaicing or resampling may have smoothed it, so that only larger pixels show all."""
    return max(noise_sigma(window), 2 * noise_sigma(binned(window, 2)))


def robust_noise(window: Floats) -> float:
    """The noise of raw counts, from neighbours' differences. Unlike a median, it holds below one count."""
    steps = np.abs(np.diff(window, axis=1)).ravel()
    steps = steps[np.isfinite(steps)]
    if not steps.size:
        return 0.0
    # With noise under one count most steps are zero, and the median alone would call the rest outliers.
    median, high = np.percentile(steps, [50, 95])
    typical = steps[steps <= (5 * median or high)]
    return float(np.sqrt(np.mean(typical**2) / 2))


def quadratic_terms(x: Floats, y: Floats) -> Floats:
    """(points, 6): 1, x, y, x², xy and y², to fit a smooth change of light."""
    return np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])
