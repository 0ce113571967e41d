"""Choosing an exposure, and judging whether a reference reading can be used."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...instruments import Detector, Exposure
from ..config.plan import ExposurePolicy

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
    detector: Detector, policy: ExposurePolicy, start_s: float, offset: float, *, coarse: bool
) -> Exposure:
    """The first reading that is well exposed, or the last that the detector's range allows.

    `offset` is what the detector reads with no light. `coarse` keeps to exposures that double, so that a few
    darks serve hundreds of readings.
    """
    floor = policy.target * (0.45 if coarse else 0.88)
    ceiling = min(policy.target * 1.1, _CEILING)
    black = offset / detector.saturation

    def allowed_s(wanted_s: float) -> float:
        wanted_s = min(max(wanted_s, detector.exposure_range_s[0]), policy.max_s)
        if coarse:
            wanted_s = 2.0 ** math.floor(math.log2(wanted_s * 1000) + 1e-9) / 1000
        return detector.nearest_exposure_s(float(f"{wanted_s:.5g}"))

    tried: dict[float, Exposure | None] = {}
    exposure_s = allowed_s(start_s)
    while exposure_s not in tried and len(tried) < _MAX_TRIALS:
        reading = detector.expose(exposure_s)._replace(exposure_s=exposure_s)
        level = brightest(reading.values) / detector.saturation
        if floor <= level <= ceiling:
            return reading
        tried[exposure_s] = reading if level < floor else None
        # A clipped reading says only "shorter", and one lost in the noise only "much longer".
        factor = 1 / 8 if level > 0.98 else (policy.target - black) / max(level - black, 0.002)
        exposure_s = allowed_s(exposure_s * factor)
    too_dim = [each for each in tried.values() if each is not None]
    return max(too_dim, key=lambda each: each.exposure_s, default=reading)
