"""The checks on a picture itself: its masked pixels, the lamp's drift, and how well its bands agree."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...storage import Check, Mask
from ...storage.capture_records import CaptureFigures
from ..alignment import UNSURE_PX
from ..checks import at_most, not_measured, undecided
from ..references import NOTABLE_DRIFT
from .limits import Requirements
from .slanted_edge import EdgeResponse

DRIFT, MISREGISTRATION = "drift", "misregistration"

_NOTABLE_UNFAMILIAR = 0.01
_NOTABLE_BLUR_PX = 1.5
_REMEDIES = {
    Mask.SATURATED: "Shorten the exposure, or move the lamps out of the reflection, and retake the object.",
    Mask.WEAK: "Check that the light is on and the shutter opens, and retake the object.",
    Mask.MISSING: "Import frames that have a value in every pixel.",
    Mask.GLARE: "Move the lamps further to the side, or cross two polarisers, and retake the object.",
}


def mask_checks(masked: Mapping[str, float], require: Requirements, *, has_model: bool) -> list[Check]:
    shares = {reason: masked.get(reason.describe(), 0) for reason in _REMEDIES}
    listed = ", ".join(
        f"{share:.1%} {reason.describe()}" for reason, share in shares.items() if share >= 5e-4
    )
    checks = [
        at_most(
            "masked pixels",
            100 * min(sum(shares.values()), 1),
            100 * require.max_masked,
            "%",
            f"Masked: {listed}." if listed else "Next to no pixels are saturated, weak, missing or glaring.",
            _REMEDIES[max(shares, key=lambda reason: shares[reason])],
        )
    ]
    if has_model:
        share = masked.get(Mask.UNFAMILIAR.describe(), 0)
        checks.append(
            at_most(
                "unfamiliar pixels",
                100 * share,
                100 * require.max_unfamiliar,
                "%",
                f"{share:.1%} of the pixels are unlike any paint that the model knows.",
                "Check that the object had the chart's light and exposure. If it is gilded or fluorescent, "
                "its spectra there are not to be trusted.",
                100 * _NOTABLE_UNFAMILIAR,
            )
        )
    return checks


def drift_check(captures: Sequence[CaptureFigures], require: Requirements) -> Check:
    """Of the first picture's readings, and of the others' that it rests on."""
    if all(drift is None for drift in captures[0].drift):
        return not_measured(
            DRIFT, "No white followed these readings.", "End each session with a closing white."
        )
    measured = [
        (drift, band) for each in captures for drift, band in zip(each.drift, each.bands, strict=True)
    ]
    drift, band = max(((each or 0, band) for each, band in measured), key=lambda pair: abs(pair[0]))
    return at_most(
        DRIFT,
        100 * abs(drift),
        100 * require.max_drift,
        "%",
        f"The white changed by {drift:+z.1%} around the readings (in '{band}').",
        "Let the lamp warm up, then capture the chart and the object again in a new scan.",
        100 * NOTABLE_DRIFT,
    )


def alignment_checks(capture: CaptureFigures, require: Requirements) -> list[Check]:
    alignment = capture.alignment
    if alignment is None:
        why = "The picture has no detail to measure it on."
        return [not_measured(MISREGISTRATION, why), not_measured("blur", why)]
    residual_px, blur_px = np.array(alignment.corner_residual_px), np.array(alignment.blur_px)
    return [
        at_most(
            MISREGISTRATION,
            residual_px.max(),
            require.max_misregistration_px,
            "px",
            f"The bands lie up to {residual_px.max():.2f} px apart ('{capture.bands[residual_px.argmax()]}').",
            "Align on the object, make sure that nothing moves between bands, and look for coloured fringes.",
            UNSURE_PX,
        ),
        at_most(
            "blur",
            blur_px.max(),
            require.max_blur_px,
            "px",
            f"The softest band ('{capture.bands[blur_px.argmax()]}') is {blur_px.max():.1f} px softer "
            "than the sharpest.",
            "Refocus for that band, and retake it.",
            _NOTABLE_BLUR_PX,
        ),
    ]


def focus_checks(
    capture: CaptureFigures,
    charts: Sequence[CaptureFigures],
    edges: Sequence[EdgeResponse],
    require: Requirements,
) -> list[Check]:
    """A chart's edges are sharp, as slanted `edges` are, so their width is the lens's. Paint may be soft."""
    limit_px, remedy = require.max_defocus_px, "Focus again, in the painting's plane, and capture again."
    if edges:
        blur_px = max(edge.blur_px for edge in edges)
        finding = f"The softest slanted edge is blurred by {blur_px:.1f} px."
        return [at_most("focus", blur_px, limit_px, "px", finding, remedy)]
    of_charts = [each.alignment.edge_blur_px for each in charts if each.alignment]
    chart_px = min((each for each in of_charts if each is not None), default=None)
    object_px = capture.alignment.edge_blur_px if capture.alignment else None
    if object_px is not None and object_px > limit_px >= (chart_px or 0):
        finding = (
            f"The object's sharpest edges are blurred by {object_px:.1f} px: it is soft, or out of focus."
        )
        remedy = "Look at its detail at full size, or measure a slanted edge in its plane."
        if chart_px is None:
            return [undecided("focus", f"{finding} No chart shows that the lens was focused.", remedy)]
        return [Check(name="focus", status="warn", finding=finding, remedy=remedy)]
    if chart_px is None:
        return []
    # Where the object itself has far sharper edges, only the chart was soft, which does no harm.
    blur_px = object_px if object_px is not None and object_px < chart_px / 2 else chart_px
    return [
        at_most(
            "focus", blur_px, limit_px, "px", f"The sharpest edges are blurred by {blur_px:.1f} px.", remedy
        )
    ]
