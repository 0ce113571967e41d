"""Each band against a reference band: roughly on the overview, then closely on corrected windows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...base.threads import map_blocks
from ..rasters import Image
from ..warp import spread_over
from .frames import BandReader, Frames
from .joint import refine_together
from .motion import AFFINE_TERMS, TERMS, Matches, Motion
from .residuals import BLENDED_SCATTER_PX, with_residuals
from .result import CERTAIN_SHIFT_PX, UNSURE_PX, Alignment
from .squares import Template

# Standard errors: at the first no more is read, and past the second the band is not aligned.
_GOOD_ENOUGH_PX = 0.06
_USELESS_PX = 0.5
# Where paints blend, each band sees the edge at a place of its own. That is allowed for, this far, only between
# neighbouring bands whose edges correlate this well over the whole picture.
_BLENDED_PX, _ALIKE_EDGES = 3.0, 0.15
# Less motion than this, as a root mean square across the edges, does less harm than resampling would.
_NEGLIGIBLE_PX = 0.06
_SOFTEST_REFERENCE_PX = 2.5
# A filter moves the picture by less than this share of it, and unrelated pictures seldom agree so near.
_FILTER_SHIFT = 0.02
_SURVEY_SQUARES = 900
# Fitting bands together takes memory as their square.
_MOST_SURVEYED_TOGETHER = 8
# Detail beyond the outermost squares would have been in a square itself, if there were much more than this.
_BEYOND_SQUARES_PX = 64
_SIGNIFICANT = 2  # over six terms together, chance gives twice the standard error once in a thousand
_NO_DETAIL = "No band has detail to align on. Put a chart or other target in view."


class AlignmentError(InputError):
    """A band that cannot be brought onto the others."""


class Featureless(AlignmentError):
    """No band has detail to align on, so none can fringe either."""


class _Fit(NamedTuple):
    motion: Motion
    matches: Matches
    is_rough: bool = False


def fit_alignment(
    read: BandReader,
    shape: tuple[int, int],
    overview: Image,
    names: Sequence[str],
    fallback: Callable[[], Alignment | None] = lambda: None,
) -> Alignment:
    """Measure every band against one of them.

    `read(band, rows, columns)` gives a dark- and flat-corrected window, from any thread. `overview` is
    (bands, h, w): block means of the raw frames, at most `OVERVIEW_PX` of them a side. `fallback` gives the
    maps of another subject, such as the chart, for bands whose own are unsure.
    """
    if len(names) == 1:
        return Alignment.identity(1, shape)
    frames = _detailed_frames(read, shape, overview)
    alignment = _fit_all(frames, names)
    if alignment.error_px.max() > UNSURE_PX and (other := fallback()):
        alignment = alignment.steadied_by(other)
    return with_residuals(alignment, frames)


def measure_alignment(read: BandReader, overview: Image, alignment: Alignment) -> Alignment:
    """Maps that were not fitted to this subject, with the misregistration and blur that it shows under them."""
    unmeasured = replace(alignment, blur_px=np.zeros(len(overview)), error_px=np.zeros(len(overview)))
    return with_residuals(unmeasured, _detailed_frames(read, alignment.shape, overview))


def _detailed_frames(read: BandReader, shape: tuple[int, int], overview: Image) -> Frames:
    if min(shape) < 64 or min(overview.shape[1:]) < 24:
        raise Featureless(f"A frame of {shape[1]} × {shape[0]} pixels is too small or narrow to align.")
    frames = Frames(read, shape, overview)
    # Asked first, because a smooth gradient matches itself at any shift.
    if not any(map(frames.has_detail, frames.bands)):
        raise Featureless(_NO_DETAIL)
    return frames


def _fit_all(frames: Frames, names: Sequence[str]) -> Alignment:
    # The middle band has most in common with the rest. If few match it, the fault may be its own.
    attempts = []
    for band in sorted(frames.bands, key=lambda band: abs(band - (len(names) - 1) // 2))[:3]:
        reference = _Reference(frames, band)
        fits = reference.fit_others()
        if not (lost := [other for other in frames.bands if other != band and other not in fits]):
            sharpest = min(fits, key=lambda other: fits[other].motion.blur_variance)
            if fits[sharpest].motion.blur_variance < -(_SOFTEST_REFERENCE_PX**2):
                better = _Reference(frames, sharpest)
                if len(better_fits := better.fit_others()) == len(fits):
                    reference, fits, band = better, better_fits, sharpest
            return _summarise(reference.finish(fits), band, frames)
        attempts.append(lost)
        if len(lost) < len(names) / 2:
            break
    raise _failure(frames, min(attempts, key=len), names)


def _failure(frames: Frames, lost: list[int], names: Sequence[str]) -> AlignmentError:
    if all(map(frames.is_plain, frames.bands)):
        return Featureless(_NO_DETAIL)
    blank = [band for band in frames.bands if not frames.has_detail(band)]
    if len(lost) == len(names) - 1:
        # No two bands match, so only a lack of detail can say which are at fault.
        lost = blank or lost
    cause = "no detail" if set(lost) <= set(blank) else "too little detail in common with the other bands"
    return AlignmentError(
        f"Cannot align band{'s' * (len(lost) > 1)} {', '.join(names[band] for band in lost)}: {cause}. "
        "Check the filter, focus and exposure, and that nothing moved, then capture again."
    )


class _Reference:
    """One band, prepared once for comparison with each of the others."""

    def __init__(self, frames: Frames, band: int, is_lenient: bool = False) -> None:
        self._frames, self._band, self._is_lenient = frames, band, is_lenient
        self._rough = cache(lambda binning: Template(frames.whole(band, binning)))
        self._close = cache(lambda binning: Template(frames.windows(band, binning)))
        # Made now, or every thread would make its own.
        self._close(1)
        self._rough(frames.coarse)

    def fit_others(self) -> dict[int, _Fit]:
        """The bands that could be matched, directly or through a neighbour that could."""
        others = sorted(set(self._frames.bands) - {self._band}, key=lambda band: abs(band - self._band))
        fits = {band: fit for band, fit in zip(others, map_blocks(self._fit, others), strict=True) if fit}
        for band in others:
            for via in sorted([*fits, self._band], key=lambda via: abs(via - band))[:2]:
                if band not in fits and (fit := _Reference(self._frames, via, is_lenient=True)._fit(band)):
                    first = fits[via].motion if via in fits else Motion.shift(self._frames.shape)
                    fits[band] = _Fit(first.then(fit.motion), fit.matches.after(first), fit.is_rough)
        return fits

    def finish(self, fits: dict[int, _Fit]) -> dict[int, _Fit]:
        """A bend in one band is the lens's doing, so then every band is surveyed for one."""
        if any(fit.is_rough for fit in fits.values()):
            return fits
        if all(fit.motion.warp.is_affine for fit in fits.values()):
            return self._polish(fits)
        frames = self._frames
        template = Template(frames.survey(self._band), _SURVEY_SQUARES)
        windows = {self._band: template.windows}

        def survey(band: int) -> _Fit:
            windows[band] = frames.survey(band, fits[band].motion)
            fit = _Fit(*template.refine(windows[band], replace(fits[band].motion, is_radial=True), 0.02))
            return fit if _is_match(fit.matches, fit.motion, template, _USELESS_PX) else fits[band]

        fits = dict(zip(fits, map_blocks(survey, list(fits)), strict=True))
        motions = [fits[band].motion if band in fits else Motion.shift(frames.shape) for band in frames.bands]
        if 2 < len(motions) <= _MOST_SURVEYED_TOGETHER:
            motions = refine_together(template, [windows[band] for band in frames.bands], motions, self._band)
        return {band: fit._replace(motion=motions[band]) for band, fit in fits.items()}

    def _polish(self, fits: dict[int, _Fit]) -> dict[int, _Fit]:
        frames = self._frames
        motions = [fits[band].motion if band in fits else Motion.shift(frames.shape) for band in frames.bands]
        for binning in frames.binnings:
            if len(fits) == 1 or all(self._is_good(motion) for motion in motions):
                break
            windows = [frames.windows(band, binning, motion) for band, motion in enumerate(motions)]
            motions = refine_together(self._close(binning), windows, motions, self._band)
        return {band: fit._replace(motion=motions[band]) for band, fit in fits.items()}

    def _fit(self, band: int) -> _Fit | None:
        frames, last_resort = self._frames, None
        edges, reference_edges, scale = (
            frames.edges[band],
            frames.edges[self._band],
            frames.cell * frames.coarse,
        )
        for shift in edges.shifts_from(reference_edges):
            motion = start = Motion.shift(frames.shape, *shift * scale)
            # The rough fit must come within about a pixel of the frame's own, however large they are.
            for binning in [frames.coarse, 1] if frames.cell > 4 else [frames.coarse]:
                motion, _ = self._rough(binning).refine(frames.whole(band, binning), motion, 0.15)
            is_alike = self._is_lenient and edges.agreement(reference_edges, shift) > _ALIKE_EDGES
            tolerance_px = _BLENDED_PX if is_alike else _USELESS_PX
            if fit := self._fit_closely(band, replace(motion, blur_variance=0), tolerance_px):
                if (
                    is_alike
                    and fit.matches.scatter_px(fit.motion.at(fit.matches.points)) > BLENDED_SCATTER_PX
                ):
                    # The squares along one blended edge all err together, which their scatter does not show.
                    return _Fit(replace(fit.motion, covariance=9 * fit.motion.covariance), fit.matches, True)
                return fit
            if is_alike and np.hypot(*shift) * scale < _FILTER_SHIFT * frames.size.max():
                last_resort = last_resort or self._shift_alone(band, start, scale)
        return last_resort

    def _shift_alone(self, band: int, motion: Motion, error_px: float) -> _Fit:
        """For a band that shows other paints than this one, and has only the run of its edges in common."""
        _, matches = self._close(1).refine(self._frames.windows(band, 1, motion), motion, np.inf)
        variances = np.where(np.arange(TERMS) < AFFINE_TERMS, error_px**2 / 2, 0)
        return _Fit(replace(motion, covariance=np.diag(variances)), matches, True)

    def _fit_closely(self, band: int, start: Motion, tolerance_px: float) -> _Fit | None:
        """Only corrected pixels have the last word: raw ones also show the sensor's own fixed marks."""
        fit = None
        for binning in self._frames.binnings:
            start, template = fit.motion if fit else start, self._close(binning)
            motion, matches = template.refine(self._frames.windows(band, binning, start), start, 0.05)
            if not _is_match(matches, motion, template, tolerance_px):
                continue
            if fit:
                matches += fit.matches
                motion = motion.refit(matches, fit.motion.blur_variance)
            fit = _Fit(motion, matches)
            if self._is_good(motion):
                break
        return fit if fit and fit.matches.error_across_edges_px(fit.motion) < tolerance_px else None

    def _is_good(self, motion: Motion) -> bool:
        return bool(np.mean(motion.error_px(spread_over(motion.shape)) ** 2) < _GOOD_ENOUGH_PX**2)


def _is_match(matches: Matches, motion: Motion, template: Template, tolerance_px: float) -> bool:
    """Whether more squares look alike, within the tolerance of the motion, than chance would give."""
    information = matches.information * template.windows.binning**2
    agree = (
        (matches.likeness > 0.4)
        & (information > 1)
        & (matches.misfit(motion.at(matches.points)) < tolerance_px**2 * information)
    )
    return bool(agree.sum() >= 0.2 * max(template.detailed, min(len(agree), 35)))


def _summarise(fits: dict[int, _Fit], reference: int, frames: Frames) -> Alignment:
    result = Alignment.identity(len(frames.bands), frames.shape)
    variances = np.zeros(len(frames.bands))
    for band, (fitted, matches, _) in fits.items():
        motion = matches.visible_part(fitted)
        chance_px = _SIGNIFICANT * matches.error_across_edges_px(motion)
        is_certain = np.linalg.norm(motion.at(frames.size[None] / 2)) > CERTAIN_SHIFT_PX
        if is_certain or matches.size_across_edges_px(motion) > max(chance_px, _NEGLIGIBLE_PX):
            result.maps[band], result.bends[band] = motion.warp.matrix, motion.terms[AFFINE_TERMS:]
        seen = matches.points[matches.information >= np.median(matches.information) / 4]
        extent = seen.min(axis=0) - _BEYOND_SQUARES_PX, seen.max(axis=0) + _BEYOND_SQUARES_PX
        result.error_px[band] = motion.error_px(np.clip(spread_over(frames.shape, 2), *extent)).max()
        variances[band] = matches.clear_blur(motion.blur_variance)
    return replace(result, reference=reference, blur_px=np.sqrt(variances - variances.min()))
