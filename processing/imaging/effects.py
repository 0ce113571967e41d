"""What each fault that a chart shows would do to one object's spectra.

A chart with 1 % of flare hardly changes a pale painting, and ruins a dark one. So the verdict does not judge the
fault itself, but the colour difference that it makes to a sample of the object's own pixels.
"""

from collections.abc import Sequence

import numpy as np

from ...estimation import Noise
from ...spectra import Floats
from ...storage.arrays import Arrays, in_group
from ...storage.painting_records import ChartLight, ChartTest
from .model import CameraModel

_PIXELS = 200
# How far a painting's infrared reflectance may lie from what a chart's patches imply. No band shows it, so this is
# the worst of 200 paintings mixed from real paints; the typical one has 0.07.
_INFRARED_SURPRISE = 0.25
# A colour camera's filters really pass about this much where they should block.
_CHANCE_DULLNESS = 0.02


def effect_spectra(
    model: CameraModel, responses: Floats, charts: Sequence[ChartTest], noise: Noise
) -> Arrays:
    """Spectra of (pixels, bands) `responses`: as measured, with more `noise`, and with each fault of `charts`."""
    if not len(responses):
        return {}
    sample = responses[:: len(responses) // _PIXELS + 1]
    changed = {"measured": sample, "noise": noise.added_to(sample, np.random.default_rng(0))}
    if lights := [chart.light for chart in charts if chart.light]:
        changed |= _with_faults(sample, lights, has_white=model.record.scale == "white")
    return in_group({name: model.estimator.predict(each) for name, each in changed.items()}, "effects")


def noise_by_chart(charts: Sequence[ChartTest], read_noise: Floats) -> Noise | None:
    """The noise of a picture that has this read noise. A chart's plain patches show it better than paint does."""
    chart = next((each for each in charts if each.read_noise), None)
    if chart is None:
        return None
    # The read noise tells what one count is worth at this exposure, and the shot noise follows from that.
    worth = np.divide(read_noise, chart.read_noise, np.ones(len(read_noise)), where=read_noise > 0)
    return Noise(np.array(chart.shot_noise) * worth, read_noise)


def _with_faults(responses: Floats, lights: Sequence[ChartLight], *, has_white: bool) -> dict[str, Floats]:
    level = np.array([light.level for light in lights])
    changed = {
        # Without its flare the chart would have taught that every response stands for more reflectance.
        "flare": responses + _furthest(np.array([light.flare for light in lights]) * level),
        "unevenness": responses * (1 + max(light.unevenness for light in lights)),
    }
    if (dullness := max(light.dullness for light in lights)) > _CHANCE_DULLNESS:
        grey = (responses / level[0]).mean(axis=1, keepdims=True) * level[0]
        changed["dullness"] = grey + (responses - grey) / (1 - min(dullness, 0.5))
    if leaks := [light.infrared for light in lights if any(light.infrared)]:
        changed["infrared"] = responses + _INFRARED_SURPRISE * np.max(leaks, axis=0) * level[0]
    if has_white:
        changed["level"] = responses * (1 + _furthest(level - 1))
    return changed


def _furthest(departures: Floats) -> Floats:
    """Of (charts, bands), the value furthest from zero in each band."""
    return np.asarray(np.take_along_axis(departures, np.abs(departures).argmax(axis=0)[None], axis=0)[0])
