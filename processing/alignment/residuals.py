"""How far the bands still lie apart once they are aligned.

The fit's own misfit cannot show what its terms cannot describe. So other windows are resampled just as the
result will be, and each is given a shift of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...base.threads import map_blocks
from ...spectra import Floats
from .blur import edge_blur_px, smear_px
from .frames import Frames
from .motion import SCATTER_FACTOR, Matches
from .overview import Edges
from .result import Alignment
from .squares import Template, Windows

BLENDED_SCATTER_PX = 0.3
"""Squares that differ among themselves by more than this lie on blended paint, where each band has its own edge."""

_SQUARES = 288
_TOLERANCE_PX = 0.03
# Along a lone straight edge no shift can be seen, so a window there is taken not to have moved.
_STAYING_PRECISION = 1.0
_ALIKE = 0.7
_LEAST_ALIKE_SQUARES = 3
_LEAST_WINDOWS = 5
_SIGNIFICANT = 4
_WORTH_CONFIRMING_PX = 0.15
# The windows stop short of the very corners, where a map typically errs by this share of its cautious standard error.
_TYPICAL_ERROR = 0.6


@dataclass(frozen=True)
class _WindowShifts:
    """A shift for each window, with its standard error, and how many of its squares then look alike."""

    centres: Floats
    shifts: Floats
    error_px: Floats
    alike: NDArray[np.intp]
    blur_variance: float
    scatter_px: float = 0.0

    def at(self, points: Floats) -> Floats:
        return self.shifts[self._nearest(points)]

    def slopes(self, points: Floats) -> Floats:
        return np.zeros((2, 2))

    @property
    def is_measured(self) -> NDArray[np.bool_]:
        return self.alike >= _LEAST_ALIKE_SQUARES

    def sizes_px(self) -> Floats:
        """A shift within its own error is no evidence, and counts for no more than the best window's error."""
        sizes = np.linalg.norm(self.shifts, axis=1)
        sizes = np.where(
            sizes > _SIGNIFICANT * self.error_px,
            sizes,
            np.minimum(sizes, self.error_px.min()),
        )
        return np.where(self.is_measured, sizes, 0)

    def common_px(self) -> float:
        """What the windows share: a shift, a spreading or a turn. A rig gives those, and blended paint does not."""
        shifts = self.shifts[self.is_measured]
        if len(shifts) < _LEAST_WINDOWS:
            return 0.0
        common = np.median(shifts, axis=0)
        size = max(float(np.linalg.norm(common) - np.median(np.linalg.norm(shifts - common, axis=1))), 0.0)
        outward = (self.centres - self.centres.mean(axis=0))[1:] @ (1, 1j)
        turned = (self.shifts[1:] @ (1, 1j) * np.abs(outward) / (outward + 1e-9))[self.is_measured[1:]]
        for part in (turned.real, turned.imag):
            if len(part) > _LEAST_WINDOWS and (part * np.median(part) > np.median(part) ** 2 / 4).all():
                size = max(size, float(np.quantile(np.abs(part), 0.75)))
        return size

    def refit(self, matches: Matches, blur_variance: float) -> "_WindowShifts":
        window = self._nearest(matches.points)
        members = window == np.arange(len(self.centres))[:, None]
        shifts = self.shifts
        for _ in range(3):
            weights = members * matches.agreement(shifts[window])
            pulls = (matches.precision @ (matches.shifts - shifts[window])[:, :, None])[:, :, 0]
            inverse = np.linalg.inv(
                np.tensordot(weights, matches.precision, 1) + _STAYING_PRECISION * np.eye(2)
            )
            shifts = shifts + (inverse @ (weights @ pulls)[:, :, None])[:, :, 0]
        scatter = SCATTER_FACTOR * np.tensordot(weights**2, pulls[:, :, None] * pulls[:, None], 1)
        variance = np.trace(inverse @ scatter @ inverse + inverse, axis1=1, axis2=2)
        alike = members @ (matches.likeness > _ALIKE).astype(np.intp)
        return _WindowShifts(
            self.centres, shifts, np.sqrt(variance), alike, blur_variance, matches.scatter_px(shifts[window])
        )

    def _nearest(self, points: Floats) -> NDArray[np.intp]:
        across, down = (np.abs(points[:, axis, None] - self.centres[:, axis]) for axis in (0, 1))
        return np.asarray(np.maximum(across, down).argmin(axis=1))


def with_residuals(alignment: Alignment, frames: Frames) -> Alignment:
    """The same maps, with the misregistration and the blur that the subject shows under them."""
    aligned = [frames.test_windows(band, alignment.warp(band)) for band in frames.bands]
    template = Template(aligned[alignment.reference], _SQUARES)
    known = alignment.blur_px**2 - alignment.blur_px[alignment.reference] ** 2

    others = [band for band in frames.bands if band != alignment.reference]
    shifts = map_blocks(lambda band: _window_shifts(template, aligned[band], known[band]), others)
    direct = dict(zip(others, shifts, strict=True))

    is_blended = bool(shifts) and np.median([each.scatter_px for each in shifts]) > BLENDED_SCATTER_PX

    def residuals_px(band: int) -> Floats:
        sizes = direct[band].sizes_px() if band in direct else np.zeros(len(template.windows.origins))
        if band in direct and is_blended:
            return np.full(len(sizes), direct[band].common_px())
        if sizes.max() < _WORTH_CONFIRMING_PX or len(others) < 2:
            return sizes
        # Soft edges between several paints can seem to move between two bands. A true shift shows by any route.
        via = min((other for other in others if other != band), key=lambda other: abs(other - band))
        step = _window_shifts(Template(aligned[via], _SQUARES), aligned[band], known[band] - known[via])
        is_clear = step.is_measured & direct[via].is_measured
        around = np.linalg.norm(direct[via].shifts + step.shifts, axis=1)
        return np.where(is_clear, np.minimum(sizes, around), sizes)

    residuals = np.array(map_blocks(residuals_px, frames.bands))
    measured = np.array([direct[band].blur_variance if band in direct else 0 for band in frames.bands])
    variances = known if known.any() else measured
    return replace(
        alignment,
        centre_residual_px=residuals[:, 0],
        corner_residual_px=np.hypot(residuals[:, 1:].max(axis=1), _TYPICAL_ERROR * alignment.error_px),
        blur_px=np.sqrt(variances - variances.min()),
        smear_px=smear_px([each.pixels for each in aligned]) if others else alignment.smear_px,
        edge_blur_px=edge_blur_px(aligned[int(variances.argmin())].pixels),
    )


def _window_shifts(template: Template, band: Windows, blur_variance: float) -> _WindowShifts:
    count, height, width = band.pixels.shape
    centres = band.origins + np.array([width - 1, height - 1]) / 2
    still = _WindowShifts(
        centres, np.zeros((count, 2)), np.zeros(count), np.zeros(count, np.intp), blur_variance
    )
    near, matches = template.refine(band, still, _TOLERANCE_PX)
    near = replace(near, blur_variance=matches.clear_blur(near.blur_variance))
    lost = np.flatnonzero(near.alike < template.squares_a_window / 3)
    if not len(lost):
        return near
    # The squares follow a shift of a few pixels only, so a window that was lost is searched more widely.
    starts = near.shifts.copy()
    for window in lost:
        starts[window] = Edges(band.pixels[window]).shifts_from(Edges(template.windows.pixels[window]))[0]
    far, _ = template.refine(band, replace(still, shifts=starts), _TOLERANCE_PX)
    better = far.alike > np.maximum(2 * near.alike, template.squares_a_window / 2)
    if better.sum() < 2:
        return near  # One window alone may well have found a look-alike.
    return replace(
        near,
        shifts=np.where(better[:, None], far.shifts, near.shifts),
        error_px=np.where(better, far.error_px, near.error_px),
        alike=np.where(better, far.alike, near.alike),
    )
