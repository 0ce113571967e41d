"""The affine map that brings each band onto a reference band, measured on the subject itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..estimation.threads import map_blocks
from ..spectra import Floats, InputError
from .alignment_overview import Edges, binned, detailed_places, has_detail
from .alignment_tiles import Image, Matches, Motion, Template, Windows, fit_motion, leftover_px, misfit

Reader = Callable[[int, slice, slice], Image]

OVERVIEW_PX = 768
_WINDOW_PX = 128
_WINDOWS = 12
# Soft or noisy detail shows better in binned pixels. Each binning reads new windows, and only if needed.
_BINNINGS = (1, 2, 4)
_GOOD_ENOUGH_PX = 0.04
_USELESS_PX = 0.5
_NEGLIGIBLE_PX = 0.1
_SIGNIFICANT = 22.5  # chi-squared with six degrees of freedom, exceeded once in a thousand
_SOFT_PX = 1.0


class AlignmentError(InputError):
    """A band that cannot be brought onto the others."""


class Featureless(AlignmentError):
    """No band has detail to align on, so none can fringe either."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """`maps` is (bands, 2, 3), from an output pixel's (x, y, 1) to that band's (x, y).

    The other arrays hold one value a band. `shift_px` is the largest motion in the frame. The residuals join
    the misfit measured at the centre, and in the worst corner, with the map's standard error there.
    `blur_px` is the sigma of the Gaussian that would make the sharpest band as soft as this one.
    """

    maps: Floats
    reference: int
    shift_px: Floats
    centre_residual_px: Floats
    corner_residual_px: Floats
    blur_px: Floats

    @property
    def soft(self) -> NDArray[np.bool_]:
        return self.blur_px > _SOFT_PX

    @classmethod
    def identity(cls, bands: int) -> "Alignment":
        return cls(np.tile(np.eye(2, 3), (bands, 1, 1)), 0, *np.zeros((4, bands)))

    def to_details(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()} | {
            "soft": self.soft.tolist()
        }

    @classmethod
    def from_details(cls, details: dict[str, Any]) -> "Alignment":
        arrays = {f.name: np.array(details[f.name], float) for f in fields(cls) if f.name != "reference"}
        return cls(reference=details["reference"], **arrays)


def fit_alignment(read: Reader, shape: tuple[int, int], overview: Image, names: Sequence[str]) -> Alignment:
    """Measure every band against one of them.

    `read(band, rows, columns)` gives a dark- and flat-corrected window, from any thread. `overview` is
    (bands, h, w): block means of the raw frames, `ceil(max(shape) / OVERVIEW_PX)` pixels a side.
    """
    bands = range(len(names))
    if len(names) == 1:
        return Alignment.identity(1)
    if min(shape) < 32 or min(overview.shape[1:]) < 32:
        raise Featureless(f"A frame of {shape[1]} × {shape[0]} pixels is too small or narrow to align.")
    frames = _Frames(read, shape, overview)
    # The middle band has most in common with the rest. If few match it, the fault may be its own.
    attempts = []
    for reference in sorted(bands, key=lambda band: abs(band - (len(names) - 1) // 2))[:3]:
        fits = _Reference(frames, reference).fit_others()
        lost = [band for band, fit in fits.items() if fit is None]
        if not lost:
            return _summarise({band: fit for band, fit in fits.items() if fit}, reference, shape)
        attempts.append(lost)
        if len(attempts) == 1:
            blank = [band for band in bands if not frames.has_detail(band)]
            if len(blank) == len(names):
                raise Featureless("No band has detail to align on. Put a chart or other target in view.")
    lost = min(attempts, key=len)
    if blank and len(lost) == len(names) - 1:
        lost = blank
    cause = "no detail" if set(lost) <= set(blank) else "too little detail in common with the other bands"
    raise AlignmentError(
        f"Cannot align band{'s' * (len(lost) > 1)} {', '.join(names[band] for band in lost)}: {cause}. "
        "Check the filter, focus and exposure, and that nothing moved, then capture again."
    )


class _Frames:
    """The bands as alignment sees them: small pictures of the whole, and corrected windows on demand."""

    def __init__(self, read: Reader, shape: tuple[int, int], overview: Image) -> None:
        self._read, self.size = read, np.array(shape[::-1])
        self.cell = -(-max(shape) // OVERVIEW_PX)
        self.bands = range(len(overview))
        if self.cell == 1:
            overview = np.array([self._window(band, np.zeros(2, int), self.size) for band in self.bands])
        self._overview = overview
        self._units = np.abs(overview[:, ::8, ::8]).mean(axis=(1, 2)) + 1e-30
        self.coarse = 2 if max(overview.shape) > OVERVIEW_PX / 2 and min(overview.shape[1:]) >= 96 else 1
        self.edges = map_blocks(lambda band: Edges(self.whole(band, self.coarse).pixels[0]), self.bands)
        scale = self.cell * self.coarse
        self._places = scale * detailed_places(self.edges, _WINDOW_PX / scale, _WINDOWS * len(_BINNINGS))

    def whole(self, band: int, binning: int) -> Windows:
        pixels = binned(self._overview[band], binning) / self._units[band]
        return Windows(pixels[None], np.zeros((1, 2)), self.cell * binning)

    def windows(self, band: int, binning: int, motion: Motion | None = None) -> Windows:
        """The same pieces of the subject in any band, given roughly how it has moved."""
        if self.cell == 1:
            return self.whole(band, binning)
        size = np.minimum(_WINDOW_PX * binning, self.size)
        centres = self._places[_BINNINGS.index(binning) * _WINDOWS :][:_WINDOWS]
        centres = np.clip(centres, size / 2, self.size - size / 2)
        if motion:
            centres = centres + motion.at(centres)
        origins = np.clip(np.rint(centres - size / 2), 0, self.size - size).astype(int)
        pixels = np.array([binned(self._window(band, origin, size), binning) for origin in origins])
        return Windows(pixels / (np.abs(pixels[:, ::8, ::8]).mean() + 1e-30), origins.astype(float), binning)

    @property
    def binnings(self) -> list[int]:
        return [binning for binning in _BINNINGS if binning == 1 or self.size.min() >= 64 * binning]

    def has_detail(self, band: int) -> bool:
        return any(has_detail(pixels) for each in self.binnings for pixels in self.windows(band, each).pixels)

    def _window(self, band: int, origin: NDArray[np.intp], size: NDArray[np.intp]) -> Image:
        (left, top), (right, bottom) = origin.tolist(), (origin + size).tolist()
        pixels = self._read(band, slice(top, bottom), slice(left, right))
        known = np.isfinite(pixels)
        if known.all():
            return pixels
        # A hole would be an edge that stays still while the subject moves.
        total, share = (cv2.blur(a, (5, 5)) for a in (np.where(known, pixels, 0), known.astype(np.float32)))
        return np.where(known, pixels, total / np.maximum(share, 0.01))


class _Reference:
    """One band, prepared once for comparison with each of the others."""

    def __init__(self, frames: _Frames, band: int) -> None:
        self._frames, self._band = frames, band
        self._templates: dict[tuple[str, int], Template] = {}

    def fit_others(self) -> dict[int, tuple[Motion, Matches] | None]:
        others = [band for band in self._frames.bands if band != self._band]
        map_blocks(lambda key: self._template(*key), [("windows", 1), ("whole", self._frames.coarse)])
        return dict(zip(others, map_blocks(self._fit, others), strict=True))

    def _template(self, view: str, binning: int) -> Template:
        if (view, binning) not in self._templates:
            self._templates[view, binning] = Template(getattr(self._frames, view)(self._band, binning))
        return self._templates[view, binning]

    def _fit(self, band: int) -> tuple[Motion, Matches] | None:
        frames = self._frames
        for shift in frames.edges[band].shifts_from(frames.edges[self._band]):
            terms = np.column_stack([np.zeros((2, 2)), shift * frames.cell * frames.coarse])
            motion = Motion(terms, np.zeros((6, 6)))
            for binning in [frames.coarse, 1][: 1 + (frames.cell > 4)]:
                motion, _ = self._template("whole", binning).refine(frames.whole(band, binning), motion, 0.15)
            if fit := self._fit_closely(band, Motion(motion.terms, motion.covariance)):
                return fit
        return None

    def _fit_closely(self, band: int, motion: Motion) -> tuple[Motion, Matches] | None:
        """Only corrected pixels have the last word: raw ones also show the sensor's own fixed marks."""
        fit = None
        for binning in self._frames.binnings:
            windows = self._frames.windows(band, binning, motion)
            refined, matches = self._template("windows", binning).refine(windows, motion, 0.05)
            if not _is_match(matches, refined, binning):
                continue
            if fit:
                matches += fit[1]
                refined = fit_motion(matches, refined, fit[0].blur_variance)
            fit = motion, _ = refined, matches
            if _error_across_edges_px(*fit) < _GOOD_ENOUGH_PX:
                break
        return fit if fit and _error_across_edges_px(*fit) < _USELESS_PX else None


def _is_match(matches: Matches, motion: Motion, binning: int) -> bool:
    """Whether the tiles that look alike also agree on the motion, as tiles alike by chance do not."""
    alike = matches.likeness > 0.6
    trust = np.trace(matches.precision, axis1=1, axis2=2) * binning**2
    agree = alike & (misfit(matches, motion) < 0.3**2 * trust) & (trust > 4)
    return bool(agree.sum() >= max(0.08 * len(alike), 0.4 * alike.sum(), 4))


def _error_across_edges_px(motion: Motion, matches: Matches) -> float:
    """The map's standard error where and in the direction that the subject would show it."""
    variance = np.sum(motion.covariance_at(matches.points) * matches.precision)
    return float(np.sqrt(2 * variance / np.trace(matches.precision.sum(axis=0))))


def _summarise(fits: dict[int, tuple[Motion, Matches]], reference: int, shape: tuple[int, int]) -> Alignment:
    result = Alignment.identity(len(fits) + 1)
    size = np.array(shape[::-1])
    # The centre and the four corners, as positions and as zones of a frame cut three by three.
    zones = np.array([[1, 1], [0, 0], [2, 0], [2, 2], [0, 2]])
    places = zones / 2 * (size - 1)
    variances = np.zeros(len(fits) + 1)
    for band, (motion, matches) in fits.items():
        terms = motion.terms.ravel()
        largest = np.linalg.norm(motion.at(places), axis=1).max()
        errors = np.sqrt(np.trace(motion.covariance_at(places), axis1=1, axis2=2))
        if largest > _NEGLIGIBLE_PX and terms @ np.linalg.solve(motion.covariance, terms) > _SIGNIFICANT:
            result.maps[band] += motion.terms
            result.shift_px[band] = largest
        else:
            motion = Motion(np.zeros((2, 3)), motion.covariance, motion.blur_variance)
        in_zone = np.all(matches.points * 3 // size == zones[:, None], axis=2)
        residuals = np.hypot([leftover_px(matches, motion, chosen) for chosen in in_zone], errors)
        result.centre_residual_px[band], result.corner_residual_px[band] = residuals[0], residuals[1:].max()
        variances[band] = motion.blur_variance
    return replace(result, reference=reference, blur_px=np.sqrt(variances - variances.min()))
