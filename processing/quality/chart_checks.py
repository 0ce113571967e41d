"""The checks that rest on a scan's charts: the model's errors, and whether chart and references agree."""

import math
from collections.abc import Sequence

import numpy as np

from ...spectra import Floats, Spectra, delta_e2000
from ...storage import Check
from ...storage.arrays import Arrays
from ...storage.capture_records import CaptureFigures
from ...storage.painting_records import Accuracy, CameraModelRecord, ChartTest
from ..checks import at_most, not_measured, undecided
from ..imaging.accuracy import Viewing
from .limits import COLOUR_MEASURES, Limits, Requirements
from .reference_shift import reference_shift

AGAINST_WHITE, WAVELENGTHS, REFERENCE_WAVELENGTHS = "chart against white", "wavelengths", "chart's reference"
BASES = {
    "cross-validated": "left-out patches of the chart",
    "second chart": "a chart that the model has not seen",
    "recheck": "the model's own chart as this scan shows it",
}
_NEARLY_LINEAR = 0.12
LEAST_COVERAGE = 0.2
"""A chart that spans less of the frame says too little about the light on the rest."""


def colour_figures(accuracy: Accuracy) -> dict[str, tuple[float, ...]]:
    figures = accuracy.model_dump(include=set(COLOUR_MEASURES), exclude_none=True)
    return {name: (figure,) for name, figure in figures.items()}


def chart_checks(chart: ChartTest, reference: Spectra | None, limits: Limits) -> list[Check]:
    """Of the model on one chart, and of that chart's reference if it was stored."""
    suffix = ", second chart" if chart.role == "verification" else ""
    if chart.accuracy is None:
        finding = f"The {'second ' if suffix else ''}chart could not be read, so it vouches for nothing."
        return [undecided(f"colour error{suffix}", finding, chart.problem)]
    accuracy, where = chart.accuracy, BASES[chart.accuracy.basis]
    remedy = "Use the chart's own measured spectra, light it evenly, and look at the notes on each band."
    if accuracy.basis != "cross-validated":
        remedy = "The rig or its light is not as it was for the model. Calibrate on this scan."
    checks = [
        _colour_check(f"colour error{suffix}", accuracy, limits, remedy),
        at_most(
            f"spectral error{suffix}",
            accuracy.mean_rmse,
            limits.require.max_rmse,
            "RMSE",
            f"The mean spectral error is {accuracy.mean_rmse:.3f} on {where}.",
            remedy,
        ),
    ]
    if chart.gamma is not None:
        checks.append(_linearity_check(f"linearity{suffix}", chart.gamma, limits.require))
    if chart.light and chart.light.shift_nm is not None:
        checks.append(_shift_check(WAVELENGTHS + suffix, chart.light.shift_nm, limits.require))
    if reference and (shift := reference_shift(reference)):
        checks.append(
            at_most(
                REFERENCE_WAVELENGTHS + suffix,
                abs(shift.nm),
                limits.require.max_reference_shift_nm,
                "nm",
                f"By {shift.standard}, the reference's spectra lie {shift.nm:+.0f} nm from their true wavelengths.",
                "Check that the file's columns are under the right wavelengths, and the spectrophotometer that "
                "measured it. Then calibrate again.",
            )
        )
    return checks


def _shift_check(name: str, shift_nm: float, require: Requirements) -> Check:
    return at_most(
        name,
        abs(shift_nm),
        require.max_band_shift_nm,
        "nm",
        f"By the chart, the bands lie {shift_nm:+.0f} nm from their stated wavelengths.",
        "Check which filter is in which slot, and the wavelengths in the rig and in the chart's reference.",
    )


def _colour_check(name: str, accuracy: Accuracy, limits: Limits, remedy: str) -> Check:
    if accuracy.mean_de00 is None:
        return undecided(
            name,
            "The spectra span too little of the visible range to have a colour.",
            "Use a chart and wavelengths that cover 420-680 nm.",
        )
    standard, level = limits.required
    is_met = standard.is_met(level, colour_figures(accuracy))
    figure, limit = accuracy.mean_de00, level.mean_de00
    if limit is None and level.mean_de00_sl1 is not None:
        figure, limit = accuracy.mean_de00_sl1 or 0, level.mean_de00_sl1
    return Check(
        name=name,
        status="pass" if is_met else "fail",
        figure=figure,
        limit=limit,
        unit="ΔE00",
        finding=f"On {BASES[accuracy.basis]}, ΔE00 is {accuracy.mean_de00:.2f} on average and "
        f"{accuracy.max_de00:.2f} at worst, which {'meets' if is_met else 'does not meet'} the "
        f"{limits.require.level} colour limits.",
        remedy="" if is_met else remedy,
    )


def _linearity_check(name: str, gamma: float, require: Requirements) -> Check:
    return at_most(
        name,
        abs(gamma - 1),
        round(1 - require.min_gamma if gamma < 1 else require.max_gamma - 1, 6),
        "",
        f"The greys follow reflectance to the power {gamma:.2f}, where 1 is linear.",
        "If the frames have a gamma or tone curve, export linear ones and import those.",
        _NEARLY_LINEAR,
    )


def effect_checks(
    charts: Sequence[ChartTest],
    model: CameraModelRecord,
    capture: CaptureFigures,
    effects: Arrays,
    wavelengths_nm: Floats,
    limits: Limits,
    viewing: Viewing,
) -> list[Check]:
    """What the charts' light and the noise do to the colours of `effects`, each alone and then all together."""
    errors = [
        each.accuracy.mean_de00 for each in charts if each.accuracy and each.accuracy.mean_de00 is not None
    ]
    if not errors or not effects:
        return []
    labs = dict(zip(effects, viewing.lab(np.array(list(effects.values())), wavelengths_nm), strict=True))
    shifts = {name: float(delta_e2000(labs["measured"], lab).mean()) for name, lab in labs.items()}
    lights = [each.light for each in (*charts, *model.charts) if each.light]

    def effect(name: str, effect_name: str, cause: str, remedy: str) -> Check:
        finding = f"{cause}, which moves the colours by ΔE00 {shifts[effect_name]:.1f}."
        limit = limits.require.max_effect_de00
        return at_most(name, shifts[effect_name], limit, "ΔE00", finding, remedy, limit / 2)

    def worst(values: Sequence[Sequence[float]], neutral: float) -> tuple[float, str]:
        chart, band = divmod(int(np.abs(np.subtract(values, neutral)).argmax()), len(model.bands))
        return values[chart][band], model.bands[band].name

    checks = [not_measured(AGAINST_WHITE, "There is no white reference to compare the chart with.")]
    if "level" in shifts:
        level, band = worst([light.level for light in lights], 1)
        checks[0] = effect(
            AGAINST_WHITE,
            "level",
            f"The chart is {level:.0%} as bright as the white reference says it should be (in '{band}')",
            "Hang chart and white in the painting's plane under the same light, clean the tile, and give its "
            "certificate. Then capture both again.",
        )
    flare, band = worst([light.flare for light in lights], 0)
    black = effect(
        "black level",
        "flare",
        f"The chart's blacks are {abs(flare):.1%} of white {'darker' if flare < 0 else 'lighter'} than its "
        f"reference says (in '{band}')",
        "Shade the lens from flare, tilt the chart out of the lamp's reflection, take the darks with no light, "
        "and use the chart's own measured spectra.",
    )
    if black.status == "fail" and (other_cause := _shared_with_object(charts, capture)):
        finding = (
            f"{black.finding} It may be {other_cause}, which the object shares, or flare, which it may not."
        )
        remedy = "Give linear frames with darks, and the chart's own measured spectra."
        black = black.model_copy(update={"status": "undecided", "finding": finding, "remedy": remedy})
        del shifts["flare"]
    checks.append(black)
    if None in capture.unevenness and max(light.coverage for light in lights) < LEAST_COVERAGE:
        why = "There is no flat field, and the chart is too small to show how the light falls on the rest."
        checks.append(undecided("even light", why, "Capture a flat field."))
    else:
        checks.append(
            effect(
                "even light",
                "unevenness",
                f"The chart shows the light to vary by {max(light.unevenness for light in lights):.1%} "
                "more than was corrected",
                "Capture a flat field, and then move neither lamp nor camera.",
            )
        )
    if "dullness" in shifts:
        cause = (
            f"The chart's colours are {max(light.dullness for light in lights):.0%} duller than its reference"
        )
        remedy = "Measure the chart again, or replace it if it has faded. Check the filters for leaks."
        checks.append(effect("chart's colours", "dullness", cause, remedy))
    if "infrared" in shifts:
        share, band = worst([light.infrared for light in lights if light.infrared], 0)
        cause = f"By the chart, {share:.0%} of the light in '{band}' is infrared"
        checks.append(effect("infrared leak", "infrared", cause, "Add a filter that blocks the infrared."))
    if "noise" in shifts:
        remedy = "Give more light or a longer exposure, or average several frames."
        checks.append(effect("noise", "noise", "Each pixel carries the sensor's noise", remedy))
    combined = math.hypot(max(errors), *shifts.values())
    finding = f"The chart's error and these effects together come to ΔE00 {combined:.1f}."
    remedy = "Mend the largest of the errors and effects above."
    return [
        *checks,
        at_most("combined error", combined, limits.require.max_combined_de00, "ΔE00", finding, remedy),
    ]


def _shared_with_object(charts: Sequence[ChartTest], capture: CaptureFigures) -> str:
    """A cause of a wrong black level that would act on chart and object alike, if the scan may have one."""
    if any(abs((chart.gamma or 1) - 1) > _NEARLY_LINEAR for chart in charts):
        return "a tone curve"
    return "the sensor's offset" if "none" in capture.dark else ""
