"""Whether an object's own pixels agree with the model that is applied to them."""

from collections.abc import Sequence

import numpy as np

from ...estimation import Estimator
from ...spectra import Floats
from ...storage import Check
from .checks import at_most

_LEAST_PIXELS = 20
# Tints of one odd pigment look like a common pigment with one band wrong, so a painting of few hues gets more
# benefit of the doubt. Clean paintings of real paints exceed these limits less than once in a hundred.
_VARIETY, _LOG_ODDS = (0.06, 0.12), (3.0, 1.3)
_BLACK = 0.01
_COLOURS_STEP = 0.05

FEW_HUES_LIMIT = max(_LOG_ODDS)


def band_checks(estimator: object, responses: Floats, names: Sequence[str]) -> tuple[Check, ...]:
    """For (pixels, bands) responses. A cube has no estimator, and so nothing to contradict."""
    if not isinstance(estimator, Estimator) or len(responses) < _LEAST_PIXELS:
        return ()
    fault = estimator.band_fault(responses)
    limit = float(np.interp(_variety(estimator.scaled(responses)), _VARIETY, _LOG_ODDS))
    finding = "The object's bands are those of paints, as the model knows them."
    if fault.log_odds > limit:
        finding = f"The object contradicts the model: {fault.describe(names)}."
    elif fault.log_odds > min(_LOG_ODDS):
        finding = f"The object has too few hues to be sure, but {fault.describe(names)}."
    remedy = "Check the filters' order, each band's exposure and the room's light, and retake the object."
    figure = max(fault.log_odds, 0)
    return (at_most("object's bands", figure, limit, "log odds", finding, remedy, min(_LOG_ODDS)),)


def _variety(responses: Floats) -> float:
    """The spread of the log responses in their third direction, which one pigment with white hardly has.

    No band's gain, and no order of the bands, changes it.
    """
    cells = np.round(np.sqrt(np.abs(responses)) / _COLOURS_STEP)
    logs = np.log(np.maximum(responses[np.unique(cells, axis=0, return_index=True)[1]], 0) + _BLACK)
    spreads = np.linalg.svd(logs - logs.mean(axis=0), compute_uv=False)
    return float(spreads[2] * np.sqrt(5 / logs.size)) if len(spreads) > 2 else 0.0
