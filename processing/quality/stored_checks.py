"""The checks that need the object's pixels, and so are made while it is processed and stored in its result.

They are stored with the shipped limits. A verdict then puts the user's limits in their place.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...storage import Check
from ..checks import at_most
from .limits import Requirements, shipped_limits


class StoredCheck(NamedTuple):
    name: str
    limit: Callable[[Requirements], float]
    unit: str
    remedy: str

    def made(self, figure: float, finding: str, allowance: float = 1, *, warns: bool = False) -> Check:
        """The limit is multiplied by `allowance`. With `warns`, a figure that needs the allowance is a warning."""
        limit = self.limit(shipped_limits().require)
        warn_above = limit if warns else math.inf
        return at_most(self.name, figure, limit * allowance, self.unit, finding, self.remedy, warn_above)

    def allowance(self, stored: Check) -> float:
        return (stored.limit or 0) / self.limit(shipped_limits().require)


OBJECT_BANDS = StoredCheck(
    "object's bands",
    lambda require: require.max_band_log_odds,
    "log odds",
    "Check the filters' order, each band's exposure and the room's light, and retake the object.",
)
NEIGHBOURING_BANDS = StoredCheck(
    "neighbouring bands",
    lambda require: 100 * require.max_unexplained,
    "%",
    "Look for a shadow, flicker or movement in that band and those beside it, and retake them.",
)
MOVEMENT = StoredCheck(
    "movement",
    lambda require: 100 * require.max_movement,
    "%",
    "The object or the camera was knocked, which also changes light and perspective. Retake the object.",
)
OBJECT_LIGHT = StoredCheck(
    "object's light",
    lambda require: require.max_highlight_density,
    "density",
    "No painting is so dark all over. Check the light, the shutter and the exposure, and retake the object.",
)
OBJECT_TONES = StoredCheck(
    "object's tones",
    lambda require: 100 * require.max_lightest,
    "%",
    "No paint is so light. Check its frames for a gamma curve, and its light and exposure.",
)
OBJECT_NOISE = StoredCheck(
    "object's noise",
    lambda require: require.max_quieter,
    "× quieter",
    "Its frames were treated otherwise. Import them linear, with no tone curve, scaling or noise reduction.",
)
SPOT_BRIGHTNESS = StoredCheck(
    "brightness at spots",
    lambda require: 100 * require.max_spot_gain,
    "%",
    "Light the painting as the white and chart were lit, in the same plane, and check the probe's white.",
)
SPOT_FLARE = StoredCheck(
    "flare at spots",
    lambda require: 100 * require.max_spot_flare,
    "%",
    "Shade the lens from flare, keep the varnish from reflecting the lamps, and capture again.",
)
SPOT_GLOSS = StoredCheck(
    "probe's black",
    lambda require: 100 * require.max_probe_gloss,
    "%",
    "Shield the probe from the room's light and take its dark again, or check the camera's darks.",
)
SPOT_ERROR = StoredCheck(
    "error at spots",
    lambda require: require.max_spot_de00,
    "mean ΔE00",
    "Check the probe's white, and that the painting was lit as the chart was. Then capture again.",
)

_BY_NAME = {
    each.name: each
    for each in (
        *(OBJECT_BANDS, NEIGHBOURING_BANDS, MOVEMENT, OBJECT_LIGHT, OBJECT_TONES, OBJECT_NOISE),
        *(SPOT_BRIGHTNESS, SPOT_FLARE, SPOT_GLOSS, SPOT_ERROR),
    )
}


def with_limits(checks: Sequence[Check], require: Requirements) -> list[Check]:
    """Each stored check under these limits, with the allowance that it was given."""
    return [_with_limit(check, require) for check in checks]


def _with_limit(check: Check, require: Requirements) -> Check:
    rule = _BY_NAME.get(check.name)
    if rule is None or check.figure is None or check.limit is None:
        return check
    if rule.limit(require) == rule.limit(shipped_limits().require):
        return check
    # What did not pass the shipped limit stays a warning under a looser one.
    warn_above = math.inf if check.status == "pass" else -math.inf
    limit = rule.limit(require) * rule.allowance(check)
    return at_most(check.name, check.figure, limit, check.unit, check.finding, rule.remedy, warn_above)
