"""Finding varnish glare that did not clip.

Glare adds the lamp's own colour to the paint's, so a faint sheen looks exactly like a paler paint. It gives itself
away where every band is brighter than a perfect white, and from there its skirt can be followed outwards.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats

# Allows for noise, and for an impasto that faces the lamp.
_BRIGHTEST_PAINT = 1.03
# A skirt has ended where it lifts the darkest paints by less than this share of white.
_FAINTEST = 0.02
_DARKEST_PERCENT = 10
_RINGS = 24
_MOST_FOLLOWED = 16


def find_glare(overview: Floats, white: Floats) -> NDArray[np.bool_] | None:
    """Where (bands, y, x) responses hold glare, or None if nowhere. `white` is each band's brightest paint."""
    neutral = np.full(overview.shape[1:], np.inf, np.float32)
    for plane, level in zip(overview, white, strict=True):
        np.minimum(neutral, plane / np.float32(level), out=neutral)
    glare: NDArray[np.bool_] = neutral > _BRIGHTEST_PAINT
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(glare.view(np.uint8))
    # A lone bright pixel is the overshoot at an edge, or a fault of the sensor.
    areas = statistics[:, cv2.CC_STAT_AREA]
    cores = [label for label in np.argsort(-areas) if label and areas[label] > 2]
    if not cores:
        return None
    glare &= (areas > 2)[np.asarray(labels, np.intp)]
    for label in cores[:_MOST_FOLLOWED]:
        distance = cv2.distanceTransform((labels != label).view(np.uint8), cv2.DIST_L2, 3)
        glare |= distance <= _skirt_px(neutral, distance, areas[label] ** 0.5)
    return glare


def _skirt_px(neutral: Floats, distance: Floats, core_px: float) -> float:
    """How far from a core the darkest paints keep getting darker."""
    ring_px = max(core_px / 6, 1)
    near = distance < _RINGS * ring_px
    rings, values = np.ceil(distance[near] / ring_px), neutral[near]
    floor = [np.percentile(values[rings == ring], _DARKEST_PERCENT) for ring in np.unique(rings)]
    falls = np.array(floor[:-3]) - floor[3:]
    settled = np.flatnonzero(falls < _FAINTEST)
    return float((settled[0] if len(settled) else len(floor)) * ring_px)
