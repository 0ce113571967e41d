"""Where each pixel of one result lies in another of the same object, taken from another place or distance."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....base import InputError
from ....estimation.reflectance.maps import monomials
from ....spectra import Floats
from ....storage import ImageResult, Mask
from ...windows import reduction_step

_COARSE_PX = 1000
_LEAST_MATCHES = 12
# Of the pictures' detail, once aligned. Unrelated pictures stay far below it.
_LEAST_CORRELATION = 0.6
_PATCHES, _PATCH_PX = 8, 128
# Each round reaches about as far as its blur.
_BLURS_PX = (8, 3, 1.2)
# A patch is used if this share of it is unmasked, and its lightness changes by this much a pixel.
_LEAST_GOOD, _LEAST_SLOPE = 0.1, 1e-4
# Keeps the polynomial still where no patch has detail.
_DAMPING = 0.003
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-5)


class Resampled(NamedTuple):
    planes: Floats
    uncertainty: Floats
    mask: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Overlay:
    """A homography, and before it a small polynomial shift over a picture of `shape`."""

    homography: Floats
    shape: tuple[int, int]
    shifts: Floats
    """(2, terms), for `monomials` of the place, up to the third order."""
    residual_px: float | None = None
    """The median miss over patches of the picture, or None if too few have any detail."""

    @property
    def scale(self) -> float:
        return math.sqrt(abs(np.linalg.det(self._jacobian)))

    @property
    def rotation_deg(self) -> float:
        (xx, xy), (yx, yy) = self._jacobian
        return math.degrees(math.atan2(yx - xy, xx + yy))

    def places(self, points: Floats) -> Floats:
        """From (2, n) x and y in the first picture to those in the second."""
        moved = self.homography[:, :2] @ (points + self.shifts @ self.terms(points)) + self.homography[:, 2:]
        return np.asarray(moved[:2] / moved[2])

    def terms(self, points: Floats) -> Floats:
        return monomials(2 * points / np.array(self.shape[::-1])[:, None] - 1, 3)

    def resample(self, result: ImageResult, weights: Floats, rows: slice, columns: slice) -> Resampled:
        """The second result at a window of the first, its reflectance times `weights`."""
        y, x = np.mgrid[rows, columns]
        places = self.places(np.array([x.ravel(), y.ravel()], float)).reshape(2, *x.shape)
        # A finer picture is averaged down, so that both have the same sharpness and little aliasing.
        blur_px = 0.4 * math.sqrt(max(self.scale**2 - 1, 0))
        margin = math.ceil(3 + 3 * blur_px)
        source = _span(places[1], margin, result.shape[0]), _span(places[0], margin, result.shape[1])
        source_y = (places[1] - source[0].start).astype(np.float32)
        source_x = (places[0] - source[1].start).astype(np.float32)
        planes = np.nan_to_num(result.reflectance.project(source[0], weights, source[1]), copy=False)
        moved = np.empty((len(planes), *x.shape), np.float32)
        for plane, out in zip(planes, moved, strict=True):
            matched = cv2.GaussianBlur(plane, (0, 0), blur_px) if blur_px > 0.3 else plane
            cv2.remap(matched, source_x, source_y, cv2.INTER_LINEAR, out, cv2.BORDER_REPLICATE)
        mask = cv2.dilate(result.mask[source], np.ones((2 * margin - 3,) * 2))
        inside = (
            (places >= 0).all(axis=0)
            & (places[0] <= result.shape[1] - 1)
            & (places[1] <= result.shape[0] - 1)
        )
        uncertainty, mask = (
            cv2.remap(each, source_x, source_y, cv2.INTER_NEAREST)
            for each in (result.uncertainty[source], mask)
        )
        return Resampled(moved, np.asarray(uncertainty), np.where(inside, mask, np.uint8(Mask.BORDER)))

    @property
    def _jacobian(self) -> Floats:
        places = self.places(np.array(self.shape[::-1])[:, None] / 2 + np.eye(2, 3, 1))
        return np.asarray(places[:, 1:] - places[:, :1])


def _span(places: Floats, margin: int, size: int) -> slice:
    """The pixels along one axis that hold these places, with a margin. It is never empty."""
    start = int(np.clip(places.min() - margin, 0, size - 1))
    return slice(start, int(np.clip(places.max() + margin, start + 1, size)))


def register(before: ImageResult, after: ImageResult, greys: tuple[Floats, Floats]) -> Overlay:
    """`greys` are each result's (wavelengths, 1) weights for one and the same grey picture."""
    return _refined(
        before, after, greys, Overlay(_coarse(before, after, greys), before.shape, np.zeros((2, 10)))
    )


def _coarse(before: ImageResult, after: ImageResult, greys: tuple[Floats, Floats]) -> Floats:
    """A homography from reduced pictures: started from matched features or from the frames, then fitted."""
    (first, to_first), (second, to_second) = (
        _reduced(*each) for each in zip((before, after), greys, strict=True)
    )
    fitting_frames = np.diag([second.shape[1] / first.shape[1], second.shape[0] / first.shape[0], 1])
    for start in (_from_features(first, second), fitting_frames):
        if start is not None and (fitted := _fitted(first, second, start)) is not None:
            return np.asarray(np.linalg.inv(to_second) @ fitted @ to_first)
    raise InputError(
        f"{before.path} and {after.path} could not be laid over each other. Give two results that show much of "
        "the same painting, neither of them mirrored."
    )


def _reduced(result: ImageResult, grey: Floats) -> tuple[Floats, Floats]:
    """A small picture, and the matrix from the result's pixels to its own."""
    step = reduction_step(result.shape, _COARSE_PX)
    picture = result.reflectance.reduced(slice(None), slice(None), step, weights=grey)[0]
    offset = (1 / step - 1) / 2
    return _lightness(picture), np.array([[1 / step, 0, offset], [0, 1 / step, offset], [0, 0, 1]])


def _lightness(reflectance: Floats) -> Floats:
    return np.asarray(np.sqrt(np.nan_to_num(reflectance).clip(0, 1)), np.float32)


def _from_features(first: Floats, second: Floats) -> Floats | None:
    detector = cv2.SIFT.create(3000, contrastThreshold=0.01)
    (points, features), (other_points, other_features) = (
        detector.detectAndCompute((255 * each / max(each.max(), 1e-6)).astype(np.uint8), None)
        for each in (first, second)
    )
    if min(len(points), len(other_points)) < _LEAST_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(features, other_features, k=2)
    # Lowe's test: a match counts if it is clearly better than the next.
    matches = [best for best, second_best in pairs if best.distance < 0.8 * second_best.distance]
    if len(matches) < _LEAST_MATCHES:
        return None
    sources = np.array([points[match.queryIdx].pt for match in matches])
    targets = np.array([other_points[match.trainIdx].pt for match in matches])
    homography, _ = cv2.findHomography(sources, targets, cv2.USAC_MAGSAC, 3.0)
    return None if homography is None else np.asarray(homography)


def _fitted(first: Floats, second: Floats, start: Floats) -> Floats | None:
    """The map that best correlates the pictures' detail, which uneven light does not move. None if none does."""
    blur_px = min(first.shape) / 20
    template, image = (each - cv2.GaussianBlur(each, (0, 0), blur_px) for each in (first, second))
    try:
        correlation, fitted = cv2.findTransformECC(
            template, image, start.astype(np.float32), cv2.MOTION_HOMOGRAPHY, _CRITERIA
        )
    except cv2.error:  # OpenCV's way of saying that the fit did not converge.
        return None
    return np.asarray(fitted, float) if correlation > _LEAST_CORRELATION else None


def _refined(
    before: ImageResult, after: ImageResult, greys: tuple[Floats, Floats], overlay: Overlay
) -> Overlay:
    """With the shifts that remain at full size, fitted to all of some patches at once (Lucas and Kanade)."""
    size = min(_PATCH_PX, max(min(before.shape) // 5, 16), *before.shape)
    tops, lefts = (np.linspace(0, each - size, _PATCHES).astype(int).tolist() for each in before.shape)
    windows = [(slice(top, top + size), slice(left, left + size)) for top in tops for left in lefts]
    patches = [
        _lightness(before.reflectance.project(rows, greys[0], columns)[0]) for rows, columns in windows
    ]
    for blur_px in _BLURS_PX:
        fits = []
        for (rows, columns), patch in zip(windows, patches, strict=True):
            moved = overlay.resample(after, greys[1], rows, columns)
            if fit := _patch_fit(
                patch, _lightness(moved.planes[0]), moved.mask == 0, min(blur_px, size / 16)
            ):
                curvature, pull, centre = fit
                fits.append((curvature, pull, centre + np.array([columns.start, rows.start])))
        if len(fits) < _LEAST_MATCHES:
            break
        curvatures, pulls, centres = map(np.array, zip(*fits, strict=True))
        change, misses = _smooth_shifts(curvatures, pulls, overlay.terms(centres.T).T)
        overlay = replace(overlay, shifts=overlay.shifts + change, residual_px=float(np.median(misses)))
    return overlay


def _smooth_shifts(curvatures: Floats, pulls: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """The (2, terms) polynomial that best meets the patches' normal equations, and each patch's miss in pixels."""
    # Every patch counts about alike, and one with a single straight edge counts only across it.
    sizes = np.trace(curvatures, axis1=1, axis2=2)
    weights = balanced = 1 / (sizes + np.median(sizes))
    damping = _DAMPING * np.eye(2 * terms.shape[1])
    for _ in range(5):
        normal = np.einsum("p,pab,ps,pt->asbt", weights, curvatures, terms, terms).reshape(damping.shape)
        target = np.einsum("p,pa,ps->as", weights, pulls, terms).ravel()
        shifts = np.linalg.solve(normal + damping, target).reshape(2, -1)
        unmet = pulls - np.einsum("pab,pb->pa", curvatures, terms @ shifts.T)
        misses = 2 * np.linalg.norm(unmet, axis=1) / sizes
        # A retouched patch has little say.
        weights = balanced / (1 + (misses / (2 * np.median(misses) + 1e-3)) ** 2)
    return shifts, misses


def _patch_fit(
    first: Floats, second: Floats, good: NDArray[np.bool_], blur_px: float
) -> tuple[Floats, Floats, Floats] | None:
    """The normal equations for a patch's shift, whatever its light, and where its detail lies as x and y."""
    reach = 2 * math.ceil(2 * blur_px) + 1
    good = cv2.erode(good.astype(np.uint8), np.ones((reach, reach)), borderValue=(0,)) > 0
    if good.mean() < _LEAST_GOOD:
        return None
    first, second = (
        np.asarray(cv2.GaussianBlur(each, (0, 0), blur_px), np.float64) for each in (first, second)
    )
    down, across = np.gradient((first + second) / 2)
    values: Floats = np.stack([across, down, first - second])[:, good]
    lighting = np.array([np.ones(good.sum()), (first + second)[good]])
    values -= np.linalg.lstsq(lighting.T, values.T)[0].T @ lighting
    detail = np.sum(values[:2] ** 2, axis=0)
    if detail.mean() < _LEAST_SLOPE**2:
        return None
    moments = values[:2] @ values.T
    return moments[:, :2], moments[:, 2], np.average(np.argwhere(good)[:, ::-1], axis=0, weights=detail)
