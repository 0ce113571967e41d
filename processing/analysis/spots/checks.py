"""What spots say about a capture: the only evidence that comes from the painting's own paint."""

import numpy as np
from numpy.typing import NDArray

from ....base import some
from ....estimation.spots import MIN_SPOTS, Guidance, ProbeAgreement
from ....spectra import Floats, delta_e2000, rmse, to_lab
from ....spectra.colorimetry import has_colour
from ....storage import Check
from ...checks import not_measured
from ...quality.stored_checks import SPOT_BRIGHTNESS, SPOT_ERROR, SPOT_FLARE, SPOT_GLOSS

_MOST_NAMED = 12


def spot_checks(
    names: NDArray[np.str_],
    masked: NDArray[np.str_],
    agreement: ProbeAgreement,
    guidance: Guidance | None,
    wavelengths_nm: Floats,
) -> tuple[Check, ...]:
    """`names` are those of the spots in `agreement`."""
    identity = _identity(names, masked, agreement)
    if guidance is None:
        return (identity,)
    measured = agreement.spectra[~agreement.wrong]
    return (
        identity,
        _brightness(agreement),
        _glare(names[agreement.veiled].tolist()) or _black(agreement),
        _error(measured, guidance, wavelengths_nm),
    )


def _identity(names: NDArray[np.str_], masked: NDArray[np.str_], agreement: ProbeAgreement) -> Check:
    wrong = names[agreement.wrong].tolist()
    findings = [f"{len(names) - len(wrong)} of {len(names) + len(masked)} spots agree with the camera."]
    if wrong:
        findings.append(f"Left out as misplaced or mislabelled: {some(wrong, _MOST_NAMED)}.")
    if len(masked):
        findings.append(f"Left out as masked: {some(masked.tolist(), _MOST_NAMED)}.")
    check = Check(
        name="spots agree", status="pass", figure=len(wrong), unit="spots", finding=" ".join(findings)
    )
    if not agreement.is_sound:
        remedy = (
            "So many disagree that none was used. Check that the list is for this picture and that the names "
            "match. If so, a band, the light or the probe's white is wrong: capture or measure again."
        )
        return check.model_copy(update={"status": "fail", "remedy": remedy})
    if findings[1:]:
        remedy = "Check those spots' names and places, or measure them again."
        return check.model_copy(update={"status": "warn", "remedy": remedy})
    return check


def _brightness(agreement: ProbeAgreement) -> Check:
    percent = 100 * (agreement.gain - 1)
    finding = (
        f"The painting is {abs(percent):.1f} % {'lighter' if percent > 0 else 'darker'} in the picture "
        "than its spots measure."
    )
    return SPOT_BRIGHTNESS.made(abs(percent), finding)


def _black(agreement: ProbeAgreement) -> Check:
    """Light added to the picture is flare or glare. Light added to the probe is mostly the varnish's reflection."""
    offset, darkest = agreement.offset, agreement.spectra[~agreement.wrong].mean(axis=1).min()
    # Pale spots can hardly tell an offset from a gain, so whatever the two cancel at the darkest spot does not count.
    at_darkest = offset + (agreement.gain - 1) * darkest
    percent = 100 * float(np.clip(at_darkest, min(offset, 0), max(offset, 0)))
    rule, brighter, other = (
        (SPOT_GLOSS, "probe", "picture") if percent < 0 else (SPOT_FLARE, "picture", "probe")
    )
    finding = f"In the darks, the {brighter} has {abs(percent):.1f} % of white more light than the {other}."
    return rule.made(abs(percent), finding)


def _glare(veiled: list[str]) -> Check | None:
    # One veiled spot may be a light grey with a dark grey's name.
    if len(veiled) < 2:
        return None
    finding = f"The picture is veiled by glare at {some(veiled, _MOST_NAMED)}."
    remedy = "Move the lamps or cross polarisers until the varnish reflects nothing, and capture again."
    return Check(name=SPOT_FLARE.name, status="fail", finding=finding, remedy=remedy)


def _error(measured: Floats, guidance: Guidance, wavelengths_nm: Floats) -> Check:
    before, after = (rmse(measured, each).mean() for each in (guidance.unguided, guidance.left_out))
    if guidance.weight:
        finding = f"Each left out in turn, the spots are estimated to an RMSE of {after:.4f}; with none, {before:.4f}."
    else:
        why = "they are too noisy" if len(measured) >= MIN_SPOTS else f"that takes {MIN_SPOTS} or more"
        finding = (
            f"The spots are estimated to an RMSE of {before:.4f}. They did not guide the spectra: {why}."
        )
    if not has_colour(wavelengths_nm):
        return not_measured(SPOT_ERROR.name, finding)
    labs = to_lab(np.array([measured, guidance.left_out]), wavelengths_nm, "D50")
    return SPOT_ERROR.made(float(delta_e2000(*labs).mean()), finding)
