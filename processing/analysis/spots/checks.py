"""What spots say about a capture: the only evidence that comes from the painting's own paint."""

import numpy as np
from numpy.typing import NDArray

from ....base import InputError, some
from ....estimation.spots import MIN_SPOTS, Guidance, ProbeAgreement
from ....spectra import Floats, delta_e2000, rmse, to_lab
from ....storage import Check

# A probe's geometry and white can explain a difference in brightness up to this. It is about ΔE00 3.
_MAX_GAIN_PERCENT = 12.0
# In per cent of white. Light added to the picture is flare or glare. Light added to the probe is the varnish's
# reflection, at most about 5 %, which some probes collect.
_MAX_VEIL_PERCENT, _MAX_PROBE_GLOSS_PERCENT = 1.8, 6.0
# One veiled spot may be a light grey with a dark grey's name.
_MAX_VEILED_SPOTS = 1
_MAX_MEAN_DE00 = 3.0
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
        _veil(names, agreement),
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
    is_off = abs(percent) > _MAX_GAIN_PERCENT
    return Check(
        name="brightness at spots",
        status="fail" if is_off else "pass",
        figure=abs(percent),
        limit=_MAX_GAIN_PERCENT,
        unit="%",
        finding=f"The painting is {abs(percent):.1f} % {'lighter' if percent > 0 else 'darker'} in the picture "
        "than its spots measure.",
        remedy="Light the painting as the white and chart were lit, in the same plane, and check the probe's white."
        if is_off
        else "",
    )


def _veil(names: NDArray[np.str_], agreement: ProbeAgreement) -> Check:
    percent, veiled = 100 * agreement.offset, names[agreement.veiled].tolist()
    limit = _MAX_VEIL_PERCENT if percent > 0 else _MAX_PROBE_GLOSS_PERCENT
    brighter, other = ("picture", "probe") if percent > 0 else ("probe", "picture")
    finding = f"On black, the {brighter} has {abs(percent):.1f} % of white more light than the {other}."
    remedy = ""
    if len(veiled) > _MAX_VEILED_SPOTS:
        finding += f" The picture is veiled by glare at {some(veiled, _MOST_NAMED)}."
        remedy = "Move the lamps or cross polarisers until the varnish reflects nothing, and capture again."
    elif percent > limit:
        remedy = "Shade the lens from flare, keep the varnish from reflecting the lamps, and capture again."
    elif -percent > limit:
        remedy = (
            "Shield the probe from the room's light and take its dark again, or check the camera's darks."
        )
    return Check(
        name="flare at spots",
        status="fail" if remedy else "pass",
        figure=abs(percent),
        limit=limit,
        unit="%",
        finding=finding,
        remedy=remedy,
    )


def _error(measured: Floats, guidance: Guidance, wavelengths_nm: Floats) -> Check:
    name = "error at spots"
    before, after = (rmse(measured, each).mean() for each in (guidance.unguided, guidance.left_out))
    if guidance.weight:
        finding = f"Each left out in turn, the spots are estimated to an RMSE of {after:.4f}; with none, {before:.4f}."
    else:
        why = "they are too noisy" if len(measured) >= MIN_SPOTS else f"that takes {MIN_SPOTS} or more"
        finding = (
            f"The spots are estimated to an RMSE of {before:.4f}. They did not guide the spectra: {why}."
        )
    try:
        labs = to_lab(np.array([measured, guidance.left_out]), wavelengths_nm, "D50")
    except InputError:  # The wavelengths do not span enough of the visible to have a colour.
        return Check(name=name, status="not measured", finding=finding)
    figure = float(delta_e2000(*labs).mean())
    check = Check(
        name=name, status="pass", figure=figure, limit=_MAX_MEAN_DE00, unit="mean ΔE00", finding=finding
    )
    if figure > _MAX_MEAN_DE00:
        remedy = (
            "Check the probe's white, and that the painting was lit as the chart was. Then capture again."
        )
        return check.model_copy(update={"status": "fail", "remedy": remedy})
    return check
