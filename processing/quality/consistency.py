"""Whether an object's own pixels agree with the model that is applied to them."""

from collections.abc import Sequence

from ...estimation import Estimator
from ...estimation.reflectance.plausibility import FAULT_LIMIT
from ...spectra import Floats
from ...storage import Check
from .checks import at_most

_LEAST_PIXELS = 20


def band_checks(estimator: object, responses: Floats, names: Sequence[str]) -> tuple[Check, ...]:
    """For (pixels, bands) responses. A cube has no estimator, and so nothing to contradict."""
    if not isinstance(estimator, Estimator) or len(responses) < _LEAST_PIXELS:
        return ()
    fault = estimator.band_fault(responses)
    finding = "The object's bands are those of paints, as the model knows them."
    if fault.log_odds > FAULT_LIMIT:
        finding = f"The object contradicts the model: {fault.describe(names)}."
    remedy = "Check the filters' order, each band's exposure and the room's light, and retake the object."
    return (at_most("object's bands", max(fault.log_odds, 0), FAULT_LIMIT, "log odds", finding, remedy),)
