"""How sharp a band's own detail is, judged by how much more smoothing flattens it."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...spectra import Floats
from ..rasters import Image, full_noise

_RIM_PX = 8
# Second differences across, down and along both diagonals, so that opposite directions are two places apart.
_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
# A smear can be told only where detail is this sharp along it in the other bands, and across it in its own.
_SHARP_PX = 1.5
_SOFTEST_PX = 12.0


def edge_blur_px(windows: Image) -> float | None:
    """The Gaussian sigma of the sharpest strong edges, or in busy paint where none stands alone, of its detail."""
    fine, coarse = 1.0, 2.5
    edges: list[float] = []
    detail: list[float] = []
    for window in windows:
        steep, gentle = (_slope(window, sigma)[6:-6, 6:-6] for sigma in (fine, coarse))
        steepest = cv2.dilate(steep, np.ones((3, 3), np.uint8))
        ridge = (gentle >= 0.8 * gentle.max()) & (steep >= 0.9 * steepest)
        if ridge.any() and gentle.max() > 5 * np.median(steep):
            edges.append(np.median(steep[ridge] / gentle[ridge]) ** 2)
        if gentle.max() > 3 * full_noise(window):
            ridge = (gentle >= 0.5 * gentle.max()) & (steep >= 0.98 * steepest)
            detail.extend((steep[ridge] / gentle[ridge]) ** 2)
    if not (ratios := edges or detail):
        return None
    # An edge's slope falls as one over its whole blur, of which taking differences adds a third of a pixel².
    ratio = max(float(np.quantile(ratios, 0.75)), 1.01)
    return float(np.sqrt(max((coarse**2 - ratio * fine**2) / (ratio - 1) - 1 / 3, 0)))


def _slope(window: Image, sigma: float) -> Image:
    smooth = cv2.GaussianBlur(window, (0, 0), sigma)
    return np.asarray(
        cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1))
    )


def smear_px(bands: Sequence[Image]) -> Floats:
    """For each band's windows, the sigma of a blur in one direction only, as from a shake during its exposure."""
    variances = np.array([_variances_by_direction(windows) for windows in bands])
    smears = np.zeros(len(bands))
    for band, of_band in enumerate(variances):
        others = np.median(np.delete(variances, band, axis=0), axis=0)
        across = np.roll(of_band, 2)
        is_clear = (others < _SHARP_PX**2) & (across < _SHARP_PX**2)
        smears[band] = np.sqrt(np.max(of_band - np.maximum(others, across), where=is_clear, initial=0))
    return smears


def _variances_by_direction(windows: Image) -> Floats:
    sigmas, energies = np.array([1.5, 3.0]), np.empty((2, len(_DIRECTIONS)))
    tall = windows.reshape(-1, windows.shape[2])
    noise = full_noise(tall)
    for scale, sigma in enumerate(sigmas):
        smooth = np.asarray(cv2.GaussianBlur(tall, (0, 0), sigma), np.float32).reshape(windows.shape)
        for direction, (down, across) in enumerate(_DIRECTIONS):
            before, here, after = (
                smooth[
                    :,
                    _RIM_PX + step * down : step * down - _RIM_PX,
                    _RIM_PX + step * across : step * across - _RIM_PX,
                ]
                for step in (-1, 0, 1)
            )
            curvature = (before + after - 2 * here) / (down**2 + across**2)
            energies[scale, direction] = np.mean(curvature**2) - 3 * noise**2 / (16 * np.pi * sigma**6)
    # An edge's energy falls as the cube of its whole blur.
    ratios = (np.maximum(energies[0], 0) / np.maximum(energies[1], 1e-30)) ** (2 / 3)
    variances = (sigmas[1] ** 2 - ratios * sigmas[0] ** 2) / np.maximum(ratios - 1, 1e-6)
    return np.asarray(np.clip(variances, 0, _SOFTEST_PX**2))
