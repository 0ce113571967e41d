"""Can this capture be trusted? Asked before the painting leaves.

A verdict is a list of checks. It passes only if the scan holds the evidence for a pass, and no check fails.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...spectra import Floats, Spectra, delta_e2000
from ...spectra.colorimetry import has_colour
from ...storage import Check
from ...storage.arrays import Arrays, group_of
from ...storage.capture_records import CaptureFigures
from ...storage.painting_records import Accuracy, CameraModelRecord, ChartTest, ImageRecord
from ...storage.records import Record
from ..checks import undecided
from ..imaging.accuracy import STANDARD_VIEWING, Viewing, accuracy
from ..imaging.validation import stored_patches, stored_reference
from . import image_quality
from .blind_spots import blind_spots
from .chart_checks import BASES, chart_checks, colour_figures
from .effect_checks import LEAST_COVERAGE, effect_checks, infrared_checks
from .frame_checks import frame_checks, reference_checks
from .image_quality import Figures, Measure
from .limits import PaintingLimits
from .picture_checks import alignment_checks, drift_check, focus_checks, mask_checks
from .slanted_edge import EdgeResponse
from .spot_checks import AgreeingSpots
from .stored_checks import SPOT_ERROR, with_limits

_GOOD_RMSE = 0.02


class Verdict(Record):
    """`accuracy` is from this scan's best chart. `blind_spots` are the faults that the scan cannot reveal.

    `grades` gives each standard's best level whose colour limits are met, and `ratings` the best that every
    measure in `quality` meets. Neither is a certificate while anything is `not_measured`.
    """

    status: Literal["pass", "fail", "invalid"]
    summary: str
    simulated: bool
    viewing: str
    checks: tuple[Check, ...]
    blind_spots: tuple[str, ...]
    problems: tuple[str, ...]
    notes: tuple[str, ...]
    accuracy: Accuracy | None
    grades: dict[str, str | None]
    ratings: dict[str, str | None]
    quality: tuple[Measure, ...]
    not_measured: tuple[str, ...]
    unevenness: float | None
    drift: float | None
    masked: dict[str, float]
    capture: CaptureFigures

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


@dataclass(frozen=True, eq=False)
class VerdictInput:
    """All that is judged. `picture` is None for a model on its own, and `model` for bands without one."""

    model: CameraModelRecord | None
    picture: ImageRecord | None
    arrays: Arrays
    wavelengths_nm: Floats
    edges: Sequence[EdgeResponse] = ()

    @property
    def subject(self) -> ImageRecord | CameraModelRecord:
        subject = self.picture or self.model
        assert subject is not None
        return subject


def judge(judged: VerdictInput, limits: PaintingLimits, viewing: Viewing = STANDARD_VIEWING) -> Verdict:
    subject, picture = judged.subject, judged.picture
    charts = [_as_viewed(chart, judged, viewing) for chart in subject.charts]
    best = next((chart for chart in reversed(charts) if chart.accuracy), None)
    errors = best.accuracy if best and best.accuracy and best.accuracy.mean_de00 is not None else None
    spots = _agreeing_spots(judged, viewing)
    checks = _accuracy_checks(judged, charts, spots, limits, viewing) + _picture_checks(judged, spots, limits)
    problems = [check for check in checks if check.status == "fail"]
    gaps = [check for check in checks if check.status == "undecided"]
    figures = _quality_figures(judged, best if errors else None, viewing)
    grades = {each.name: each.grade(colour_figures(errors)) for each in limits.standards} if errors else {}
    notes = [*subject.notes, *subject.capture.notes, *(judged.model.notes if judged.model else ())]
    return Verdict(
        status="fail" if problems else "invalid" if gaps else "pass",
        summary=_summary(problems, gaps, errors, grades, limits.require.max_rmse),
        simulated=subject.simulated,
        viewing=viewing.describe(),
        checks=tuple(checks),
        blind_spots=blind_spots(picture, checks, has_edge=bool(judged.edges)),
        problems=tuple(f"{check.finding} {check.remedy}" for check in (*problems, *gaps)),
        notes=tuple(dict.fromkeys([*notes, *(note for chart in charts for note in chart.notes)])),
        accuracy=errors,
        grades=grades,
        ratings={each.name: each.grade(figures) for each in limits.standards} if errors else {},
        quality=image_quality.graded(figures, limits),
        not_measured=tuple(image_quality.unmeasured(figures, limits)),
        unevenness=_largest(subject.capture.unevenness),
        drift=_largest(subject.capture.drift),
        masked=picture.masked if picture else {},
        capture=subject.capture,
    )


def _as_viewed(chart: ChartTest, judged: VerdictInput, viewing: Viewing) -> ChartTest:
    """Stored colour errors are under the standard viewing; for another, they come from the stored patches."""
    if chart.accuracy is None or viewing == STANDARD_VIEWING:
        return chart
    patches = chart_patches(judged, chart)
    if patches is None:
        return ChartTest(role=chart.role, problem="Its patches were not kept. Process the scan again.")
    return chart.model_copy(update={"accuracy": accuracy(*patches, chart.accuracy.basis, viewing)})


def chart_patches(judged: VerdictInput, chart: ChartTest) -> tuple[Spectra, Floats] | None:
    """The reference and estimates behind a chart's figures. Format 1 kept another scan's in place of a recheck's."""
    if chart.accuracy is None or (chart.accuracy.basis == "recheck" and chart.light is None):
        return None
    return stored_patches(judged.arrays, chart.role, judged.wavelengths_nm)


def _agreeing_spots(judged: VerdictInput, viewing: Viewing) -> AgreeingSpots | None:
    checks = judged.picture.checks if judged.picture else ()
    if not any(check.name == SPOT_ERROR.name and check.figure is not None for check in checks):
        return None
    return AgreeingSpots(group_of(judged.arrays, "spots"), judged.wavelengths_nm, viewing)


def _accuracy_checks(
    judged: VerdictInput,
    charts: list[ChartTest],
    spots: AgreeingSpots | None,
    limits: PaintingLimits,
    viewing: Viewing,
) -> list[Check]:
    if judged.model is None:
        why = "These are measured bands, with no spectra to judge."
        return [undecided("colour error", why, "For a verdict, process the scan with a chart or a model.")]
    effects = group_of(judged.arrays, "effects") if has_colour(judged.wavelengths_nm) else {}
    labs = {name: viewing.lab(spectra, judged.wavelengths_nm) for name, spectra in effects.items()}
    if charts:
        checks = [
            check
            for chart in charts
            for check in chart_checks(chart, stored_reference(judged.arrays, chart.role), limits)
        ]
        errors_de00 = [chart.accuracy.mean_de00 or 0 for chart in charts if chart.accuracy]
    elif spots and labs:
        checks, errors_de00 = spots.in_place_of_chart(labs["measured"], limits.require), [spots.error_de00]
    else:
        why = "This scan holds no chart, so nothing in it tests these spectra."
        remedy = "Capture a chart in each scan, under the object's light, or measure spots on the object."
        return [undecided("colour error", why, remedy)]
    if not labs or not errors_de00:
        return checks
    effects_de00 = {name: float(delta_e2000(labs["measured"], lab).mean()) for name, lab in labs.items()}
    checks += infrared_checks(effects, judged.wavelengths_nm, limits.require)
    return checks + effect_checks(
        effects_de00, max(errors_de00), judged.subject, judged.model, limits.require
    )


def _picture_checks(judged: VerdictInput, spots: AgreeingSpots | None, limits: PaintingLimits) -> list[Check]:
    subject, picture, require = judged.subject, judged.picture, limits.require
    captures = [subject.capture, *(chart.capture for chart in subject.charts if chart.capture)]
    checks = []
    if picture:
        as_viewed = [
            SPOT_ERROR.made(spots.error_de00, each.finding)
            if spots and each.name == SPOT_ERROR.name
            else each
            for each in picture.checks
        ]
        checks += with_limits(as_viewed, require)
        checks += mask_checks(picture.masked, require, has_model=judged.model is not None)
    checks += [drift_check(captures, require), *alignment_checks(subject.capture, require)]
    checks += focus_checks(subject.capture, captures[1:], judged.edges, require)
    raw = {
        each.name: each for each in (frame_checks if picture else reference_checks)(subject.capture, require)
    }
    # A chart may have had other references than the object. Its own frames' faults show in its errors.
    for chart in captures[1:]:
        raw |= {each.name: each for each in reference_checks(chart, require) if each.status == "fail"}
    checks += raw.values()
    if picture and not picture.complete:
        why = "The scan is unfinished, so no closing white shows that the light held."
        checks.append(undecided("finished scan", why, "Finish the capture with `resume=True`."))
    return checks


def _quality_figures(judged: VerdictInput, chart: ChartTest | None, viewing: Viewing) -> Figures:
    figures = image_quality.edge_figures(judged.edges)
    if chart and chart.accuracy:
        figures |= colour_figures(chart.accuracy)
        if patches := chart_patches(judged, chart):
            reference, estimates = patches
            wanted, got = viewing.lab(np.array([reference.values, estimates]), reference.wavelengths_nm)
            figures |= image_quality.grey_figures(
                wanted, got, judged.arrays.get(f"{chart.role}/lightness_noise")
            )
        if chart.light and chart.light.coverage >= LEAST_COVERAGE:
            figures |= image_quality.uniformity_figures(chart.light.spread)
    if alignment := judged.subject.capture.alignment:
        figures["misregistration_px"] = (max(alignment.corner_residual_px),)
    if judged.picture and judged.picture.pixels_per_inch:
        figures["pixels_per_inch"] = (judged.picture.pixels_per_inch,)
    return figures


def _largest(values: Sequence[float | None]) -> float | None:
    return max((value for value in values if value is not None), key=abs, default=None)


def _summary(
    problems: Sequence[Check],
    gaps: Sequence[Check],
    errors: Accuracy | None,
    grades: dict[str, str | None],
    poor_rmse: float,
) -> str:
    sentences = [gap.finding for gap in gaps[:1]]
    if problems:
        sentences = [f"Failed: {'; '.join(check.name for check in problems)}."]
    if errors:
        error = errors.mean_rmse
        quality = "good" if error <= min(_GOOD_RMSE, poor_rmse) else "fair" if error <= poor_rmse else "poor"
        sentences.append(
            f"Accuracy is {quality} on {BASES[errors.basis]}: spectral RMSE {error:.3f}, "
            f"mean ΔE00 {errors.mean_de00:.2f}."
        )
        met = [f"{standard} {level}" for standard, level in grades.items() if level]
        # A chart's grade beside a failure would read as the object's.
        if met and not problems and not gaps:
            sentences.append(f"It meets the colour limits of {', '.join(met)}.")
    return " ".join(sentences)
