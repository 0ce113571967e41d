"""The checks of a model on one chart, and of that chart's reference."""

from ...spectra import Spectra
from ...storage import Check
from ...storage.painting_records import Accuracy, ChartTest
from ..charts.reference_shift import reference_shift
from ..checks import at_most, undecided
from .limits import COLOUR_MEASURES, PaintingLimits, Requirements

WAVELENGTHS, REFERENCE_WAVELENGTHS = "wavelengths", "chart's reference"
BASES = {
    "cross-validated": "left-out patches of the chart",
    "second chart": "a chart that the model has not seen",
    "recheck": "the model's own chart as this scan shows it",
}
NEARLY_LINEAR = 0.12


def colour_figures(accuracy: Accuracy) -> dict[str, tuple[float, ...]]:
    figures = accuracy.model_dump(include=set(COLOUR_MEASURES), exclude_none=True)
    return {name: (figure,) for name, figure in figures.items()}


def chart_checks(chart: ChartTest, reference: Spectra | None, limits: PaintingLimits) -> list[Check]:
    suffix = ", second chart" if chart.role == "verification" else ""
    if chart.accuracy is None:
        finding = f"The {'second ' if suffix else ''}chart could not be read, so it tests nothing."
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
                f"By {shift.standard}, the reference's spectra lie {_offset(shift.nm)} their true wavelengths.",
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
        f"By the chart, the bands lie {_offset(shift_nm)} their stated wavelengths.",
        "Check which filter is in which slot, and the wavelengths in the rig and in the chart's reference.",
    )


def _offset(shift_nm: float) -> str:
    if abs(shift_nm) < 1:
        return "at"
    return f"{abs(shift_nm):.0f} nm {'above' if shift_nm > 0 else 'below'}"


def _colour_check(name: str, accuracy: Accuracy, limits: PaintingLimits, remedy: str) -> Check:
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
        f"required colour limits, those of {limits.require.level}.",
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
        NEARLY_LINEAR,
    )
