"""What has changed between two results of one object, beyond what either can be sure of.

A difference is judged against the scatter that the pictures show where nothing has changed. Their stated
uncertainty bounds that scatter, in case everything has.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ....base import FilePath, InputError, require_new
from ....base.threads import Progress, no_progress
from ....estimation.reflectance.maps import with_constant
from ....spectra import Floats
from ....storage import ImageResult, open_image_result
from ....storage.result.schema import LayerSpec
from ...windows import with_margin
from .difference import HALO_PX, ResultPair, WindowDifference
from .records import ChangeRecord
from .streaming import create_maps, each_window, sampled_windows, windows

_LAYERS = (
    LayerSpec("delta_e", title="Colour difference", units="ΔE00"),
    LayerSpec("spectral_difference", title="Spectral difference", units="RMSE"),
    LayerSpec("changed", title="Changed", dtype="u1"),
)
_SAMPLED_PX, _SAMPLE_STRIDE = 1_500_000, 23
# In the square root of a band: no two captures agree better than this, which is about ΔE00 0.3.
_LEAST_SCATTER = 0.0018
# Two models, or two lamps, disagree about an odd paint by this share of their uncertainty, even in the bands.
_UNCERTAINTY_IN_BANDS = 0.06
# In standard deviations, past the length that noise in so many bands usually has.
_CHANGED_FROM = 2.3
_LEAST_COMPARED = 0.05


@dataclass(frozen=True, eq=False)
class _Scatter:
    """How the bands differ where nothing has changed: by `drift` (bands, 1 + bands) of the colour, and at random."""

    drift: Floats
    covariance: Floats

    @classmethod
    def of(cls, bands: Floats, colours: Floats, uncertainty: Floats) -> "_Scatter":
        """From (bands, n) samples, of which the half or more that agree best are taken as unchanged."""
        terms = with_constant(colours)
        usual = np.ones(colours.shape[1], bool)
        for _ in range(8):
            moments = terms[:, usual] @ terms[:, usual].T + 1e-4 * usual.sum() * np.eye(len(terms))
            drift = np.linalg.solve(moments, terms[:, usual] @ bands[:, usual].T).T
            rest = bands - drift @ terms
            covariance = np.cov(rest[:, usual]) + _LEAST_SCATTER**2 * np.eye(len(bands))
            distances = np.sum(rest * np.linalg.solve(covariance, rest), axis=0)
            usual = distances <= 3 * np.median(distances)
        excess = np.sqrt(np.mean(np.diag(covariance))) / np.median(uncertainty)
        return cls(drift, covariance / max(excess, 1) ** 2)

    def exceeded(self, difference: WindowDifference) -> NDArray[np.bool_]:
        by_colour = self.drift.astype(np.float32)
        drift = np.tensordot(by_colour[:, 1:], difference.colours, 1) + by_colour[:, :1, None]
        # A drift that is larger than both results' uncertainty is a change, such as a varnish removed.
        sizes = np.sqrt(np.mean(drift**2, axis=0))
        drift *= np.minimum(difference.uncertainty / (sizes + 1e-9), 1)
        rest = difference.bands - drift
        allowed = difference.edges + _UNCERTAINTY_IN_BANDS * difference.uncertainty
        rest -= rest.clip(-allowed, allowed)
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariance)).astype(np.float32)
        distances = np.linalg.norm(np.tensordot(whitening, rest, 1), axis=0)
        marked = (distances > np.sqrt(len(rest)) + _CHANGED_FROM) & (difference.mask == 0)
        return np.asarray(cv2.morphologyEx(marked.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0)


def map_change(
    before: FilePath, after: FilePath, output: FilePath, *, progress: Progress = no_progress
) -> ChangeRecord:
    """Write, on the pixels of `before`, the ΔE00 (D50) and spectral difference of `after`, and what has changed."""
    require_new(output)
    with open_image_result(before) as first, open_image_result(after) as second:
        pair = ResultPair(first, second)
        scatter = _usual_scatter(pair, first)
        with create_maps(output, _LAYERS, first, second) as writer:

            def write(rows: slice, columns: slice) -> Floats:
                wide, core = with_margin((rows, columns), HALO_PX, first.shape)
                difference = pair.difference(*wide)
                delta_e = pair.delta_e(difference)[core]
                rmse = pair.rmse(difference)[core]
                changed = scatter.exceeded(difference)[core]
                mask = difference.mask[core]
                maps = {"delta_e": delta_e, "spectral_difference": rmse, "changed": changed, "mask": mask}
                writer.write(rows.start, columns.start, **maps)
                return np.array(
                    [np.sum(mask == 0), changed.sum(), delta_e[mask == 0].sum(), delta_e[changed].sum()]
                )

            compared, changed, total, changed_total = np.sum(
                each_window(write, windows(first.shape), progress), axis=0
            )
            writer.details = record = ChangeRecord(
                **dict(first.caption),
                simulated=first.simulated or second.simulated,
                scale=pair.overlay.scale,
                rotation_deg=pair.overlay.rotation_deg,
                residual_px=pair.overlay.residual_px,
                compared_share=compared / np.prod(first.shape),
                changed_share=changed / compared,
                mean_delta_e=total / compared,
                mean_changed_delta_e=changed_total / changed if changed else None,
            )
            writer.extras = {"picture": first.preview, "later_picture": second.preview}
    return record


def _usual_scatter(pair: ResultPair, before: ImageResult) -> _Scatter:
    def sample(rows: slice, columns: slice) -> Floats:
        difference = pair.difference(rows, columns)
        bands = difference.bands - difference.bands.clip(-difference.edges / 4, difference.edges / 4)
        planes = np.concatenate([bands, difference.colours, difference.uncertainty[None]])
        return np.asarray(planes[:, difference.mask == 0][:, ::_SAMPLE_STRIDE], float)

    samples = np.hstack(each_window(sample, sampled_windows(before.shape, _SAMPLED_PX)))
    sampled_px = min(before.shape[0] * before.shape[1], _SAMPLED_PX)
    if samples.shape[1] * _SAMPLE_STRIDE < _LEAST_COMPARED * sampled_px:
        raise InputError(f"Almost none of {before.path} is unmasked in both results. Check their verdicts.")
    bands, colours = np.split(samples[:-1], 2)
    return _Scatter.of(bands, colours, samples[-1])
