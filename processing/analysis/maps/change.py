"""What has changed between two results of one object, beyond what either can be sure of.

Most of an estimate's error lies in fine spectral detail that no band sees, and two captures of one paint share
it. So the pictures are compared in a few broad bands, where both are sure, against the scatter that they show
where nothing has changed. Their stated uncertainty bounds that scatter, in case everything has.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....base import FilePath, InputError, require_new
from ....spectra import Floats, delta_e2000, describe_grid, resampling_matrix, xyz_to_lab, xyz_weights
from ....spectra.optics import band_pass
from ....storage import ImageResult, LayerSpec, open_image_result
from .records import ChangeRecord
from .registration import Registration, register
from .streaming import Progress, create_maps, each_window, windows

_LAYERS = (
    LayerSpec("delta_e", title="Colour difference", units="ΔE00"),
    LayerSpec("spectral_difference", title="Spectral difference", units="RMSE"),
    LayerSpec("changed", title="Changed", dtype="u1"),
)
# Cosines over the wavelengths. This many hold any difference between paints.
_TERMS = 14
_BAND_SPACING_NM = 50
_BLUR_PX, _HALO_PX = 1.0, 6
_SAMPLED_PX, _SAMPLE_STRIDE = 1_500_000, 23
# Bands are compared as square roots, in which noise is the same at every brightness.
_DARK = 0.01
# In those units: no two captures agree better than this, which is about ΔE00 0.3.
_LEAST_SCATTER = 0.0018
# What may remain at any edge: a shift, and a difference in focus, as the sigma of a blur.
_LEAST_SHIFT_PX, _DEFOCUS_PX = 0.12, 0.8
# Two models, or two lamps, disagree about an odd paint by this share of their uncertainty, even in broad bands.
_UNCERTAINTY_IN_BANDS = 0.15
# In standard deviations over all the bands together.
_CHANGED_FROM = 5.5
_LEAST_COMPARED = 0.05


class _Difference(NamedTuple):
    """Of a window, slightly smoothed. `bands` is after less before; `edges` and `uncertainty` are in its units."""

    bands: Floats
    colours: Floats
    edges: Floats
    uncertainty: Floats
    terms: tuple[Floats, Floats]
    mask: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class _Scatter:
    """How the bands differ where nothing has changed: by `drift` (bands, 1 + bands) of the colour, and at random."""

    drift: Floats
    covariance: Floats

    @classmethod
    def of(cls, bands: Floats, colours: Floats, uncertainty: Floats) -> "_Scatter":
        """From (bands, n) samples, of which the half or more that agree best are taken as unchanged."""
        terms, usual = np.vstack([np.ones(colours.shape[1]), colours]), np.ones(colours.shape[1], bool)
        for _ in range(8):
            moments = terms[:, usual] @ terms[:, usual].T + 1e-4 * usual.sum() * np.eye(len(terms))
            drift = np.linalg.solve(moments, terms[:, usual] @ bands[:, usual].T).T
            rest = bands - drift @ terms
            covariance = np.cov(rest[:, usual]) + _LEAST_SCATTER**2 * np.eye(len(bands))
            distances = np.sum(rest * np.linalg.solve(covariance, rest), axis=0)
            usual = distances <= 3 * np.median(distances)
        excess = np.sqrt(np.mean(np.diag(covariance))) / np.median(uncertainty)
        return cls(drift, covariance / max(excess, 1) ** 2)

    def exceeded(self, difference: _Difference) -> NDArray[np.bool_]:
        drift = (
            np.tensordot(self.drift[:, 1:].astype(np.float32), difference.colours, 1)
            + self.drift[:, :1, None]
        )
        # A drift that is larger than both results' uncertainty is a change, such as a varnish removed.
        sizes = np.sqrt(np.mean(drift**2, axis=0))
        drift *= np.minimum(difference.uncertainty / (sizes + 1e-9), 1)
        rest = difference.bands - drift
        allowed = difference.edges + _UNCERTAINTY_IN_BANDS * difference.uncertainty
        rest -= rest.clip(-allowed, allowed)
        whitened = np.tensordot(np.linalg.inv(np.linalg.cholesky(self.covariance)), rest, 1)
        marked = (np.einsum("byx,byx->yx", whitened, whitened) > _CHANGED_FROM**2) & (difference.mask == 0)
        return np.asarray(cv2.morphologyEx(marked.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0)


class _Pair:
    """Two results on the wavelengths that they share, the second laid over the first."""

    def __init__(self, before: ImageResult, after: ImageResult) -> None:
        self._before, self._after = before, after
        grid, other_nm = before.wavelengths_nm, after.wavelengths_nm
        shared_nm = grid[(grid >= other_nm[0]) & (grid <= other_nm[-1])]
        if len(shared_nm) < 2:
            raise InputError(
                f"{before.path} has {describe_grid(grid)} and {after.path} has {describe_grid(other_nm)}. "
                "Give results that share their wavelengths."
            )
        self.count = len(shared_nm)
        cosines = np.cos(
            np.outer(np.arange(self.count) + 0.5, np.arange(min(_TERMS, self.count))) * np.pi / self.count
        )
        cosines /= np.linalg.norm(cosines, axis=0)
        self._weights = [resampling_matrix(nm, shared_nm) @ cosines for nm in (grid, other_nm)]
        centres_nm = np.arange(shared_nm[0] + _BAND_SPACING_NM / 2, shared_nm[-1], _BAND_SPACING_NM)
        passes = np.array([band_pass(shared_nm, nm, _BAND_SPACING_NM) for nm in centres_nm])
        to_xyz = xyz_weights(shared_nm, "D50")
        self._to_bands = (passes / passes.sum(axis=1, keepdims=True) @ cosines).astype(np.float32)
        self._to_xyz, self._white_xyz = cosines.T @ to_xyz, to_xyz.sum(axis=0)
        first, second = (weights[:, :1] / np.sqrt(self.count) for weights in self._weights)
        self.registration: Registration = register(before, after, (first, second))

    def difference(self, rows: slice, columns: slice) -> _Difference:
        first = np.nan_to_num(self._before.reflectance.project(rows, self._weights[0], columns), copy=False)
        second, other_uncertainty, mask, _ = self.registration.resample(
            self._after, self._weights[1], rows, columns
        )
        mask |= self._before.mask[rows, columns]
        # Where the later picture is the coarser, the earlier one is blurred to match.
        coarser_px = 0.6 / min(self.registration.scale, 1)
        for planes, blur_px in ((first, np.sqrt(_BLUR_PX**2 + coarser_px**2 - 0.2)), (second, _BLUR_PX)):
            for plane in planes:
                cv2.GaussianBlur(plane, (0, 0), blur_px, plane)
        colours, later = (
            np.sqrt(np.abs(np.tensordot(self._to_bands, each, 1)) + _DARK) for each in (first, second)
        )
        shift_px = _LEAST_SHIFT_PX + 2 * (self.registration.residual_px or 0)
        edges = np.array([_edge_allowance(plane, shift_px) for plane in colours])
        uncertainty = np.hypot(self._before.uncertainty[rows, columns], other_uncertainty) / (
            2 * colours.mean(axis=0)
        )
        # The blur has spread masked values this far.
        mask = np.where(mask > 0, mask, cv2.dilate(mask, np.ones((5, 5))))
        return _Difference(later - colours, colours, edges, np.nan_to_num(uncertainty), (first, second), mask)

    def delta_e(self, difference: _Difference) -> Floats:
        labs = (
            xyz_to_lab(np.tensordot(each, self._to_xyz, (0, 0)), self._white_xyz) for each in difference.terms
        )
        return delta_e2000(*labs)


def map_change(
    before: FilePath, after: FilePath, output: FilePath, *, progress: Progress | None = None
) -> ChangeRecord:
    """Write, on the pixels of `before`, the ΔE00 (D50) and spectral difference of `after`, and what has changed."""
    require_new(output)
    with open_image_result(before) as first, open_image_result(after) as second:
        pair = _Pair(first, second)
        scatter = _usual_scatter(pair, first)
        with create_maps(output, _LAYERS, first, second) as writer:

            def write(rows: slice, columns: slice) -> Floats:
                spans = [
                    slice(max(span.start - _HALO_PX, 0), min(span.stop + _HALO_PX, size))
                    for span, size in zip((rows, columns), first.shape, strict=True)
                ]
                core = tuple(
                    slice(span.start - wide.start, span.stop - wide.start)
                    for span, wide in zip((rows, columns), spans, strict=True)
                )
                difference = pair.difference(*spans)
                delta_e, changed, mask = (
                    pair.delta_e(difference)[core],
                    scatter.exceeded(difference)[core],
                    difference.mask[core],
                )
                rmse = np.linalg.norm(np.subtract(*difference.terms), axis=0)[core] / np.sqrt(pair.count)
                writer.write(
                    rows.start,
                    columns.start,
                    delta_e=delta_e,
                    spectral_difference=rmse,
                    changed=changed,
                    mask=mask,
                )
                return np.array(
                    [np.sum(mask == 0), changed.sum(), delta_e[mask == 0].sum(), delta_e[changed].sum()]
                )

            compared, changed, total, changed_total = np.sum(
                each_window(write, windows(first), progress), axis=0
            )
            writer.details = record = ChangeRecord(
                **dict(first.caption),
                simulated=first.simulated or second.simulated,
                scale=pair.registration.scale,
                rotation_deg=pair.registration.rotation_deg,
                residual_px=pair.registration.residual_px,
                compared_share=compared / np.prod(first.shape),
                changed_share=changed / compared,
                mean_delta_e=total / compared,
                mean_changed_delta_e=changed_total / changed if changed else None,
            )
            writer.extras = {"picture": first.preview, "later_picture": second.preview}
    return record


def _edge_allowance(plane: Floats, shift_px: float) -> Floats:
    """How much a small shift and a little blur could change each pixel: by its slope, and by its curvature."""
    near = np.ones((3, 3))
    slope = cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, near) / 2
    curvature = cv2.dilate(np.abs(cv2.Laplacian(plane, -1)), near)
    return np.asarray(shift_px * slope + _DEFOCUS_PX**2 / 2 * curvature)


def _usual_scatter(pair: _Pair, before: ImageResult) -> _Scatter:
    def sample(rows: slice, columns: slice) -> Floats:
        difference = pair.difference(rows, columns)
        bands = difference.bands - difference.bands.clip(-difference.edges / 4, difference.edges / 4)
        planes = np.concatenate([bands, difference.colours, difference.uncertainty[None]])
        return np.asarray(planes[:, difference.mask == 0][:, ::_SAMPLE_STRIDE], float)

    samples = np.hstack(each_window(sample, windows(before, _SAMPLED_PX)))
    if samples.shape[1] * _SAMPLE_STRIDE < _LEAST_COMPARED * min(
        before.shape[0] * before.shape[1], _SAMPLED_PX
    ):
        raise InputError(f"Almost none of {before.path} is unmasked in both results. Check their verdicts.")
    bands, colours = np.split(samples[:-1], 2)
    return _Scatter.of(bands, colours, samples[-1])
