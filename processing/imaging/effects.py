"""What each doubt about a capture would do to one object's spectra.

A chart with 1 % of flare hardly changes a pale painting, and ruins a dark one. So the verdict does not judge the
doubt itself, but the colour difference that it makes to a sample of the object's own pixels.
"""

from collections.abc import Sequence

import numpy as np

from ...estimation import Noise
from ...spectra import Floats
from ...storage.arrays import Arrays
from ...storage.painting_records import ChartTest
from .model import CameraModel

_PIXELS = 200
# About how far a paint's infrared reflectance lies from that of a chart's patch of its colour.
_INFRARED_SURPRISE = 0.1


def spectra_in_doubt(
    model: CameraModel, responses: Floats, charts: Sequence[ChartTest], read_noise: Floats
) -> Arrays:
    """Spectra of (pixels, bands) `responses` as measured, and under each doubt that `charts` raise."""
    lights = [chart.light for chart in charts if chart.light]
    if not lights or not len(responses):
        return {}
    sample = responses[:: len(responses) // _PIXELS + 1]
    level = np.array([light.level for light in lights])
    flare = _furthest(np.array([light.flare for light in lights]) * level)
    stories = {
        "measured": sample,
        # Without its flare the chart would have taught that every response stands for more reflectance.
        "flare": sample + flare,
        "unevenness": sample * (1 + max(light.unevenness for light in lights)),
    }
    if dullness := max(light.dullness for light in lights):
        grey = (sample / level[0]).mean(axis=1, keepdims=True) * level[0]
        stories["dullness"] = grey + (sample - grey) / (1 - min(dullness, 0.5))
    if leaks := [light.infrared for light in lights if any(light.infrared)]:
        stories["infrared"] = sample + _INFRARED_SURPRISE * np.max(leaks, axis=0) * level[0]
    if model.record.scale == "white":
        stories["level"] = sample * (1 + _furthest(level - 1))
    if chart := next((each for each in charts if each.read_noise), None):
        # The read noise tells what one count is worth at this exposure, and the shot noise follows from that.
        worth = np.divide(read_noise, chart.read_noise, np.ones(len(read_noise)), where=read_noise > 0)
        noise = Noise(np.array(chart.shot_noise) * worth, read_noise)
        stories["noise"] = noise.added_to(sample, np.random.default_rng(0))
    return {f"effects/{name}": model.estimator.predict(story) for name, story in stories.items()}


def _furthest(departures: Floats) -> Floats:
    """Of (charts, bands), the value furthest from zero in each band."""
    return np.asarray(np.take_along_axis(departures, np.abs(departures).argmax(axis=0)[None], axis=0)[0])
