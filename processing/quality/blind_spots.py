"""The faults that no check on a scan could have shown."""

from collections.abc import Sequence

from ...storage import Check
from ...storage.painting_records import ImageRecord
from .chart_checks import REFERENCE_WAVELENGTHS, WAVELENGTHS
from .effect_checks import AGAINST_WHITE
from .picture_checks import DRIFT, MISREGISTRATION
from .stored_checks import OBJECT_BANDS, SPOT_BRIGHTNESS


def blind_spots(picture: ImageRecord | None, checks: Sequence[Check], *, has_edge: bool) -> tuple[str, ...]:
    if picture is None:
        return ("any fault in the capture of an object, since only the chart and references were judged",)
    measured = {check.name for check in checks if check.figure is not None}
    faults = [] if SPOT_BRIGHTNESS.name in measured else _without_spots(picture, measured)
    if None in picture.capture.unevenness:
        faults.append("glare that does not clip, since there is no flat field")
    if MISREGISTRATION not in measured:
        faults.append("bands that are out of register")
    if not has_edge:
        faults.append("the object alone out of focus (a slanted edge in its plane would show it)")
    return tuple(faults)


def _without_spots(picture: ImageRecord, measured: set[str]) -> list[str]:
    faults = [
        "the object alone dimmed, brightened, veiled, tinted or given a tone curve across its bands, as by "
        "another distance from the lamp, the room's light or a sheen on the varnish (spots would show it)"
    ]
    bands = next((check for check in picture.checks if check.name == OBJECT_BANDS.name), None)
    if bands is None:
        faults.append("bands of the object that are swapped or wrongly exposed")
    elif OBJECT_BANDS.allowance(bands) > 2:
        faults.append("one band of the object wrongly exposed, since it has so few hues")
    else:
        faults.append("one band of the object wrong by less than about a quarter")
    if AGAINST_WHITE not in measured:
        faults.append("a chart that was lit more or less brightly than the object")
    if DRIFT not in measured:
        faults.append("a lamp that changed between the chart and the object")
    if not measured & {WAVELENGTHS, REFERENCE_WAVELENGTHS}:
        faults.append("a chart's reference that is shifted in wavelength")
    if picture.model and len(picture.model.bands) <= 3:
        faults.append("a chart that has faded, since there are so few bands")
    return faults
