"""Whether an object's own pixels agree with the model that is applied to them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ...estimation import Estimator
from ...estimation.reflectance.plausibility import distinct_colours
from ...spectra import Floats
from ...storage import Check
from ...storage.painting_records import ChartTest, ModelBand
from ..correction import ImageSource
from ..imaging.model import CameraModel
from .motion_checks import filter_order_check, movement_check
from .stored_checks import (
    NEIGHBOURING_BANDS,
    OBJECT_BANDS,
    OBJECT_LIGHT,
    OBJECT_NOISE,
    OBJECT_TONES,
)

_SAMPLED_PIXELS, _LEAST_PIXELS = 1500, 20
# Tints of one odd pigment look like a common pigment with one band wrong, so a painting of few hues gets a higher
# limit. About one clean painting of real paints in a hundred exceeds it.
_VARIETY, _FEW_HUES_ALLOWANCE = (0.06, 0.12), (2.3, 1.0)
# A band at either end has one neighbour to be compared with, and paints differ most there.
_END_BAND_ALLOWANCE = 1.5
_BLACK = 0.01

# The brighter half of a chart's patches, where its noise was measured, start about here.
_AS_LIGHT_AS_CHART = 0.25
_NOISE_WINDOWS = 32
_SAME_READ_NOISE = 0.2
_NEIGHBOURS, _NEIGHBOUR_NM, _LEAST_FOR_NEIGHBOURS = 4, 65, 300
# Hundreds of real paints in one picture leave 7 % through bands that overlap, and 18 % through narrow ones.
_OVERLAP, _NARROW_ALLOWANCE = (0.1, 0.25), (5 / 3, 1.0)
# The sRGB curve lifts a black paint above this share of white.
_NO_DARKS = 0.12


class ObjectSample:
    """Some unmasked pixels of an object's (bands, y, x) `overview`, as (pixels, bands) `responses`.

    `order` gives each band's place in `image`, and `white` its response to the brightest paint, if that is known.
    """

    def __init__(
        self,
        image: ImageSource,
        order: list[int],
        overview: Floats,
        is_paint: NDArray[np.bool_],
        white: Floats | None,
    ) -> None:
        self.image, self.order, self.white = image, order, white
        self._overview, self._is_paint = overview, is_paint
        places = np.flatnonzero(is_paint)
        places = np.random.default_rng(0).choice(places, min(_SAMPLED_PIXELS, len(places)), replace=False)
        self._y, self._x = np.unravel_index(places, is_paint.shape)
        self.responses = overview[:, self._y, self._x].T

    def averaged(self) -> Floats:
        """The responses as means of 3 × 3 pixels, which have a third of the noise."""
        height, width = self._is_paint.shape
        steps = np.arange(-1, 2)
        y = (self._y + steps[:, None, None]).clip(0, height - 1)
        x = (self._x + steps[:, None]).clip(0, width - 1)
        return np.asarray(self._overview[:, y, x].mean(axis=(1, 2)).T)

    def lightness(self, white: Floats) -> Floats:
        """The overview as a share of white, and zero where it is masked."""
        weights = (1 / (len(white) * white)).astype(np.float32)
        return np.asarray(np.tensordot(weights, self._overview, 1) * self._is_paint)


def object_checks(sample: ObjectSample, model: CameraModel, chart: ChartTest | None) -> tuple[Check, ...]:
    """`chart` is this scan's, or else the model's. A cube has no estimator, and so little to contradict."""
    estimator = model.estimator if isinstance(model.estimator, Estimator) else None
    checks: list[Check | None] = []
    if chart and chart.capture and (of_chart := chart.capture.alignment):
        checks += [
            movement_check(sample.image, of_chart),
            filter_order_check(sample.image, of_chart, chart.capture.bands),
        ]
    if len(sample.responses) >= _LEAST_PIXELS:
        if estimator:
            checks.insert(0, _band_check(estimator, sample.responses, model.band_names))
        if (white := sample.white) is not None:
            checks += [_brightness_check(sample.responses / white), _tone_check(sample.responses / white)]
            if estimator:
                system = estimator.rig.camera.system
                checks.append(_neighbour_check(sample.averaged() / white, model.record.bands, system))
            if estimator and chart and chart.shot_noise:
                checks.append(_noise_check(sample.image, sample.order, chart, sample.lightness(white)))
    return tuple(filter(None, checks))


def _band_check(estimator: Estimator, responses: Floats, names: Sequence[str]) -> Check:
    """Whether (pixels, bands) responses would be far likelier as paints with one fault undone."""
    fault = estimator.band_fault(responses)
    allowance = float(np.interp(_variety(estimator.scaled(responses)), _VARIETY, _FEW_HUES_ALLOWANCE))
    if fault.bands in ((0,), (len(names) - 1,)):
        allowance *= _END_BAND_ALLOWANCE
    check = OBJECT_BANDS.made(max(fault.log_odds, 0), "", allowance, warns=True)
    finding = {
        "pass": "The object's bands are those of paints, as the model knows them.",
        "warn": f"The object has too few hues to be sure, but {fault.describe(names)}.",
        "fail": f"The object contradicts the model: {fault.describe(names)}.",
    }[check.status]
    return check.model_copy(update={"finding": finding})


def _neighbour_check(relative: Floats, bands: Sequence[ModelBand], system: Floats) -> Check | None:
    """Whether each inner band follows from its neighbours, as it does within one painting's few paints.

    A shadow or flicker in one band does not, whatever its shape. `relative` is as for `_brightness_check`,
    and `system` holds the bands' sensitivities.
    """
    centres_nm = np.array([band.wavelength_nm for band in bands], float)
    if len(bands) <= _NEIGHBOURS or len(relative) < _LEAST_FOR_NEIGHBOURS or np.isnan(centres_nm).any():
        return None
    logs = np.log(np.maximum(relative, 0) + 2 * _BLACK)
    logs -= logs.mean(axis=0)
    unexplained = {}
    for place, band in enumerate(bands):
        apart_nm = centres_nm - centres_nm[place]
        is_near = np.abs(apart_nm) <= _NEIGHBOUR_NM
        if (is_near & (apart_nm < 0)).any() and (is_near & (apart_nm > 0)).any():
            others = logs[:, [n for n in np.argsort(np.abs(apart_nm)) if n != place][:_NEIGHBOURS]]
            first, second = np.triu_indices(_NEIGHBOURS)
            terms = np.column_stack([np.ones(len(logs)), others, others[:, first] * others[:, second]])
            fitted = terms @ np.linalg.lstsq(terms, logs[:, place])[0]
            unexplained[band.name] = 100 * float(np.median(np.abs(logs[:, place] - fitted)))
    if not unexplained:
        return None
    name = max(unexplained, key=lambda each: unexplained[each])
    finding = f"Band '{name}' typically differs by {unexplained[name]:.0f}% from what its neighbours imply."
    curves = system / np.linalg.norm(system, axis=1, keepdims=True)
    overlap = np.median(np.sort(curves @ curves.T)[:, -2])
    allowance = float(np.interp(overlap, _OVERLAP, _NARROW_ALLOWANCE))
    return NEIGHBOURING_BANDS.made(unexplained[name], finding, allowance)


def _brightness_check(relative: Floats) -> Check:
    """For (pixels, bands) responses as shares of a perfect white's."""
    lightest = float(np.percentile(relative.max(axis=1), 99.5))
    finding = f"The object's lightest parts reflect {lightest:.1%} in their brightest band."
    return OBJECT_LIGHT.made(np.log10(1 / np.clip(lightest, 1e-6, 1)), finding)


def _tone_check(relative: Floats) -> Check | None:
    """Whether a picture with no darks is also lighter than paint can be, as a gamma curve leaves it.

    Either alone is ordinary: a pale painting has no darks, and impasto has highlights.
    """
    if np.percentile(relative, 1) < _NO_DARKS:
        return None
    lightest = 100 * float(np.percentile(relative, 99, axis=0).max())
    finding = f"The object has no dark in any band, and its lightest parts reach {lightest:.0f}% of white."
    return OBJECT_TONES.made(lightest, finding)


def _noise_check(
    image: ImageSource, order: Sequence[int], chart: ChartTest, lightness: Floats
) -> Check | None:
    """Whether the object has the photon noise that the chart has, at the same level and exposure.

    Light cannot be quieter, whatever it shows: frames that are have been smoothed, scaled down or given a tone
    curve.
    """
    places = (_plain_light_places(lightness) + 0.5) * image.cell_px
    expected = np.array(chart.shot_noise)
    comparable = np.isclose(image.noise[list(order)], chart.read_noise, rtol=_SAME_READ_NOISE) & (
        expected > 0
    )
    if len(places) < _NOISE_WINDOWS / 2 or not comparable.any():
        return None
    measured = image.shot_noise(places)[list(order)]
    ratio = max(float(np.median(measured[comparable] / expected[comparable])), 0.01)
    finding = f"At the same brightness, the object's noise has {ratio:.0%} of the variance of the chart's."
    return OBJECT_NOISE.made(max(1 / ratio, 1), finding)


def _plain_light_places(lightness: Floats) -> Floats:
    """The (x, y) of the plainest small areas in the lighter part of a picture."""
    size = max(max(lightness.shape) // 64, 4) + 3
    kernel = np.ones((size, size), np.uint8)
    # Smoothed first, or the areas chosen would be those where the noise happens to be low.
    smooth = cv2.GaussianBlur(lightness, (0, 0), 1.2)
    lowest, highest = (each(smooth, kernel)[::2, ::2] for each in (cv2.erode, cv2.dilate))
    y, x = np.nonzero(lowest > max(_AS_LIGHT_AS_CHART, np.percentile(lowest, 85)))
    plainest = np.argsort((highest - lowest)[y, x])
    cells = np.column_stack([x, y])[plainest] * 2 // size
    one_a_cell = plainest[np.sort(np.unique(cells @ [1, 1 << 16], return_index=True)[1])][:_NOISE_WINDOWS]
    return 2.0 * np.column_stack([x[one_a_cell], y[one_a_cell]])


def _variety(responses: Floats) -> float:
    """The spread of the log responses in their third direction, which one pigment with white hardly has.

    No band's gain, and no order of the bands, changes it.
    """
    logs = np.log(np.maximum(distinct_colours(responses), 0) + _BLACK)
    spreads = np.linalg.svd(logs - logs.mean(axis=0), compute_uv=False)
    return float(spreads[2] * np.sqrt(5 / logs.size)) if len(spreads) > 2 else 0.0
