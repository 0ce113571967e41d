"""Whether an object's own pixels agree with the model that is applied to them."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...estimation import Estimator
from ...spectra import Floats
from ...storage import Check
from ...storage.painting_records import ChartTest, ModelBand
from ..checks import at_most
from ..correction import ImageSource

_LEAST_PIXELS = 20
# Tints of one odd pigment look like a common pigment with one band wrong, so a painting of few hues gets more
# benefit of the doubt. About one clean painting of real paints in a hundred exceeds these limits.
_VARIETY, _LOG_ODDS = (0.06, 0.12), (3.0, 1.3)
# A band at either end has one neighbour to be compared with, and paints differ most there.
_END_BAND_ALLOWANCE = 1.5
_BLACK = 0.01
_COLOURS_STEP = 0.05

# Of white. Even a painting all in blacks has a highlight, a speck or an edge as light as this.
_DARKEST_PAINTING = 0.035
# The brighter half of a chart's patches, where its noise was measured, start about here.
_AS_LIGHT_AS_CHART = 0.25
_NOISE_WINDOWS = 32
# Texture only adds to the noise that is measured. The chart's own grain can add as much again as the sensor's.
_MOST_QUIETER = 2.0
_SAME_READ_NOISE = 0.2
# Of the picture's longer side. Changing a filter by hand moves the camera by a tenth of this.
_MOST_MOVED_PERCENT = 3.0
_NEIGHBOURS, _NEIGHBOUR_NM, _LEAST_FOR_NEIGHBOURS = 4, 65, 300
# Hundreds of real paints in one picture leave 7 % through bands that overlap, and 18 % through narrow ones.
_OVERLAP, _MOST_UNEXPLAINED_PERCENT = (0.1, 0.25), (20.0, 12.0)
# The sRGB curve lifts a black paint above this share of white.
_NO_DARKS = 0.12
_LIGHTEST_PAINT_PERCENT = 102.0

FEW_HUES_LIMIT = max(_LOG_ODDS)


def band_checks(estimator: object, responses: Floats, names: Sequence[str]) -> tuple[Check, ...]:
    """For (pixels, bands) responses. A cube has no estimator, and so nothing to contradict."""
    if not isinstance(estimator, Estimator) or len(responses) < _LEAST_PIXELS:
        return ()
    fault = estimator.band_fault(responses)
    limit = float(np.interp(_variety(estimator.scaled(responses)), _VARIETY, _LOG_ODDS))
    if fault.bands in ((0,), (len(names) - 1,)):
        limit *= _END_BAND_ALLOWANCE
    finding = "The object's bands are those of paints, as the model knows them."
    if fault.log_odds > limit:
        finding = f"The object contradicts the model: {fault.describe(names)}."
    elif fault.log_odds > min(_LOG_ODDS):
        finding = f"The object has too few hues to be sure, but {fault.describe(names)}."
    remedy = "Check the filters' order, each band's exposure and the room's light, and retake the object."
    figure = max(fault.log_odds, 0)
    return (at_most("object's bands", figure, limit, "log odds", finding, remedy, min(_LOG_ODDS)),)


def neighbour_checks(relative: Floats, bands: Sequence[ModelBand], system: Floats) -> tuple[Check, ...]:
    """Whether each inner band follows from its neighbours, as it does within one painting's few paints.

    A shadow or flicker in one band does not, whatever its shape. `relative` is as for `brightness_checks`,
    and `system` holds the bands' sensitivities.
    """
    centres_nm = np.array([band.wavelength_nm for band in bands], float)
    if len(bands) <= _NEIGHBOURS or len(relative) < _LEAST_FOR_NEIGHBOURS or np.isnan(centres_nm).any():
        return ()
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
        return ()
    name = max(unexplained, key=lambda each: unexplained[each])
    finding = f"Band '{name}' typically differs by {unexplained[name]:.0f}% from what its neighbours imply."
    remedy = "Look for a shadow, flicker or movement in that band and those beside it, and retake them."
    curves = system / np.linalg.norm(system, axis=1, keepdims=True)
    overlap = np.median(np.sort(curves @ curves.T)[:, -2])
    limit = round(float(np.interp(overlap, _OVERLAP, _MOST_UNEXPLAINED_PERCENT)))
    return (at_most("neighbouring bands", unexplained[name], limit, "%", finding, remedy),)


def brightness_checks(relative: Floats) -> tuple[Check, ...]:
    """For (pixels, bands) responses as shares of a perfect white's."""
    if len(relative) < _LEAST_PIXELS:
        return ()
    lightest = float(np.percentile(relative.max(axis=1), 99.5))
    return (
        at_most(
            "object's light",
            -np.log10(max(lightest, 1e-6)),
            -np.log10(_DARKEST_PAINTING),
            "density",
            f"The object's lightest parts reflect {lightest:.1%} in their brightest band.",
            "No painting is so dark all over. Check the light, the shutter and the exposure, and retake the object.",
        ),
    )


def tone_checks(relative: Floats) -> tuple[Check, ...]:
    """Whether a picture with no darks is also lighter than paint can be, as a gamma curve leaves it.

    Either alone is ordinary: a pale painting has no darks, and impasto has highlights.
    """
    if len(relative) < _LEAST_PIXELS or np.percentile(relative, 1) < _NO_DARKS:
        return ()
    lightest = 100 * float(np.percentile(relative, 99, axis=0).max())
    finding = f"The object has no dark in any band, and its lightest parts reach {lightest:.0f}% of white."
    remedy = "No paint is so light. Check its frames for a gamma curve, and its light and exposure."
    return (at_most("object's tones", lightest, _LIGHTEST_PAINT_PERCENT, "%", finding, remedy),)


def noise_checks(
    image: ImageSource, order: Sequence[int], chart: ChartTest, lightness: Floats
) -> tuple[Check, ...]:
    """Whether the object has the photon noise that the chart has, at the same level and exposure.

    Light cannot be quieter, whatever it shows: frames that are have been smoothed, scaled down or given a tone
    curve. `lightness` is the overview as a share of white, and zero where it is masked.
    """
    places = (_plain_light_places(lightness) + 0.5) * image.cell_px
    expected = np.array(chart.shot_noise)
    comparable = np.isclose(image.noise[list(order)], chart.read_noise, rtol=_SAME_READ_NOISE) & (
        expected > 0
    )
    if len(places) < _NOISE_WINDOWS / 2 or not comparable.any():
        return ()
    measured = image.shot_noise(places)[list(order)]
    ratio = max(float(np.median(measured[comparable] / expected[comparable])), 0.01)
    finding = f"At the same brightness, the object's noise has {ratio:.0%} of the variance of the chart's."
    remedy = "Its frames were treated otherwise. Import them linear, with no tone curve, scaling or noise reduction."
    return (at_most("object's noise", 1 / ratio, _MOST_QUIETER, "× quieter", finding, remedy),)


def movement_checks(image: ImageSource, chart: ChartTest) -> tuple[Check, ...]:
    """Whether the object's bands lay further apart than the rig alone puts them, as the chart shows."""
    own, rig = image.figures.alignment, chart.capture and chart.capture.alignment
    if not own or not rig:
        return ()
    moved_px = max(max(own.shift_px) - max(rig.shift_px), 0)
    finding = (
        f"The object's bands lay {moved_px:.1f} px further apart than the chart's, before they were aligned."
    )
    remedy = (
        "The object or the camera was knocked, which also changes light and perspective. Retake the object."
    )
    return (
        at_most("movement", 100 * moved_px / max(image.shape), _MOST_MOVED_PERCENT, "%", finding, remedy),
    )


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
    cells = np.round(np.sqrt(np.abs(responses)) / _COLOURS_STEP)
    logs = np.log(np.maximum(responses[np.unique(cells, axis=0, return_index=True)[1]], 0) + _BLACK)
    spreads = np.linalg.svd(logs - logs.mean(axis=0), compute_uv=False)
    return float(spreads[2] * np.sqrt(5 / logs.size)) if len(spreads) > 2 else 0.0
