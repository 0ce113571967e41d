"""Choosing an exposure, and judging whether a reference reading can be used."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..instruments import Detector, Exposure
from .plan import ExposurePolicy

_MAX_TRIALS = 8
_CEILING = 0.93
"""Detectors bend before they clip, and a lamp may yet brighten."""
_SAMPLED_VALUES = 40_000


def brightest(values: NDArray[Any]) -> float:
    """The level of the brightest part of a reading. Hot pixels and small glints do not decide it."""
    if values.ndim == 1:
        # The median of each three neighbours: a lamp's line is wider than that, a hot pixel is not.
        before, here, after = values[:-2], values[1:-1], values[2:]
        return float(np.maximum(np.minimum(before, here), np.minimum(np.maximum(before, here), after)).max())
    step = max(1, math.isqrt(values.size // _SAMPLED_VALUES))
    sample = values[::step, ::step].ravel()
    rank = int(0.997 * sample.size)
    return float(np.partition(sample, rank)[rank])


def find_exposure(
    expose: Callable[[float], Exposure],
    detector: Detector,
    policy: ExposurePolicy,
    start_s: float,
    *,
    coarse: bool,
) -> Exposure:
    """The first reading that is well exposed, or the best that the detector's range allows.

    `coarse` keeps to exposures that double, so that a few darks serve hundreds of readings.
    """
    floor = policy.target * (0.45 if coarse else 0.88)
    ceiling = min(policy.target * 1.1, _CEILING)
    shortest_s = detector.exposure_range_s[0]

    def allowed_s(wanted_s: float) -> float:
        wanted_s = min(max(wanted_s, shortest_s), policy.max_s)
        if coarse:
            wanted_s = 2.0 ** math.floor(math.log2(wanted_s * 1000) + 1e-9) / 1000
        return detector.nearest_exposure_s(float(f"{wanted_s:.5g}"))

    tried: dict[float, float] = {}
    exposure_s = allowed_s(start_s)
    best: Exposure | None = None
    while exposure_s not in tried and len(tried) < _MAX_TRIALS:
        reading = expose(exposure_s)._replace(exposure_s=exposure_s)
        tried[exposure_s] = level = brightest(reading.values) / detector.saturation
        if floor <= level <= ceiling:
            return reading
        if best is None or _merit(level, ceiling, exposure_s) > _merit(
            tried[best.exposure_s], ceiling, best.exposure_s
        ):
            best = reading
        exposure_s = allowed_s(_next_s(tried, policy.target))
    assert best is not None
    return best


def _merit(level: float, ceiling: float, exposure_s: float) -> float:
    """The longest exposure under the ceiling is best; failing that, the shortest."""
    return exposure_s if level <= ceiling else -exposure_s


def _next_s(tried: dict[float, float], target: float) -> float:
    usable = [(exposure_s, level) for exposure_s, level in tried.items() if level < 0.98]
    clipped_s = min((exposure_s for exposure_s, level in tried.items() if level >= 0.98), default=math.inf)
    if not usable:
        return clipped_s / 8
    exposure_s, level = usable[-1]
    rate = level / exposure_s
    if len(usable) > 1:
        # Two points also give the detector's offset, which a dim first trial mostly consists of.
        slope = (level - usable[-2][1]) / (exposure_s - usable[-2][0])
        rate = slope if slope > 0.02 * rate else 0.02 * rate
    return min(exposure_s + (target - level) / max(rate, 1e-3 / exposure_s), 0.8 * clipped_s)
