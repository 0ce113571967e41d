"""Exposing a detector well: how bright a reading is, where it clips, and how long to expose."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...instruments import Detector
from ...storage.images import clipping_level
from ..config.plan import ExposurePolicy

_MAX_TRIALS = 8
_CEILING = 0.93
"""Detectors bend before they clip, and a lamp may yet brighten."""
_CLIPPED = 0.98
_LOST_IN_NOISE = 0.002
_SAMPLED_VALUES = 40_000
_BRIGHTEST_RANK = 0.997
"""Hot pixels and glints cover less of a frame than the rest of this, and a white tile more."""


def brightest(values: NDArray[Any]) -> float:
    """The level of the brightest part of a reading, and of a colour mosaic's brightest colour."""
    if values.ndim == 1:
        # The median of each three neighbours: a lamp's line is wider than that, a hot pixel is not.
        before, here, after = values[:-2], values[1:-1], values[2:]
        medians = np.maximum(np.minimum(before, here), np.minimum(np.maximum(before, here), after))
        return float(medians[medians.argmax()])
    # An odd step visits every colour of a mosaic.
    step = math.isqrt(values.size // _SAMPLED_VALUES) | 1
    sample = values[::step, ::step].ravel()
    rank = int(_BRIGHTEST_RANK * sample.size)
    return float(np.partition(sample, rank)[rank])


class Metered(NamedTuple):
    """A lit frame or spectrum, and the `level` of its brightest part."""

    values: NDArray[Any]
    exposure_s: float
    level: float


class Meter:
    """Takes a detector's lit readings. `saturation` falls to the level at which they are seen to clip."""

    def __init__(self, detector: Detector, policy: ExposurePolicy) -> None:
        self._detector, self._policy = detector, policy
        self.saturation = detector.saturation
        self.allow: Callable[[float], None] = lambda exposure_s: None
        """Called before each exposure, which it may refuse by raising."""
        self._offered_s = cache(self._nearest_offered_s)

    def expose(self, exposure_s: float) -> Metered:
        self.allow(exposure_s)
        values, used_s = self._detector.expose(exposure_s)
        if self._detector.signal != "counts":
            return Metered(values, used_s, math.nan)
        level = brightest(values)
        # Spectra come by the thousand, and few have the flat top that is worth a closer look.
        if values.ndim > 1 or np.count_nonzero(values == level) > 2:
            self.saturation = clipping_level(values, self.saturation, from_sensor=True)
        return Metered(values, exposure_s, level)

    def find(self, start_s: float, offset: float, *, coarse: bool = False) -> Metered:
        """The first reading that is well exposed, or the best that the detector's range allows.

        `offset` is what the detector reads with no light. `coarse` keeps to exposures that double, so that a
        few darks serve hundreds of readings.
        """
        target = self._policy.target
        floor, ceiling = target * (0.45 if coarse else 0.88), min(target * 1.1, _CEILING)
        longest_dim: Metered | None = None
        tried: set[float] = set()
        exposure_s = self._offered_s(start_s, coarse)
        while exposure_s not in tried and len(tried) < _MAX_TRIALS:
            reading = self.expose(exposure_s)
            level, black = reading.level / self.saturation, offset / self.saturation
            if floor <= level <= ceiling:
                return reading
            tried.add(exposure_s)
            if level < floor and (longest_dim is None or exposure_s > longest_dim.exposure_s):
                longest_dim = reading
            # A clipped reading says only "shorter", and one lost in the noise only "much longer".
            factor = 1 / 8 if level > _CLIPPED else (target - black) / max(level - black, _LOST_IN_NOISE)
            exposure_s = self._nearest_offered_s(exposure_s * factor, coarse)
        return longest_dim or reading

    def _nearest_offered_s(self, wanted_s: float, coarse: bool) -> float:
        wanted_s = min(max(wanted_s, self._detector.exposure_range_s[0]), self._policy.max_s)
        if coarse:
            wanted_s = 2.0 ** math.floor(math.log2(wanted_s * 1000) + 1e-9) / 1000
        return self._detector.nearest_exposure_s(float(f"{wanted_s:.5g}"))
