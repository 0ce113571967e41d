"""Can this capture be trusted? Asked before the painting leaves.

A verdict is a list of checks. It passes only if the scan holds the evidence for a pass, and no check fails.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...spectra import Floats, Spectra
from ...storage import Check
from ...storage.arrays import Arrays, group_of
from ...storage.capture_records import CaptureFigures
from ...storage.painting_records import Accuracy, CameraModelRecord, ChartTest, ImageRecord
from ...storage.records import Record
from ..checks import not_measured, undecided
from ..correction.checks import capture_checks
from ..imaging.accuracy import STANDARD_VIEWING, Viewing, accuracy
from ..imaging.validation import stored_patches
from . import image_quality
from .chart_checks import BASES, chart_checks, colour_figures, effect_checks
from .consistency import FEW_HUES_LIMIT
from .image_quality import Figures, Measure
from .limits import Limits
from .picture_checks import alignment_checks, drift_check, focus_checks, mask_checks
from .slanted_edge import EdgeResponse

_GOOD_RMSE = 0.02
# A smaller chart says too little about the light over the rest of the frame.
_UNIFORMITY_FROM_COVERAGE = 0.2
_LEAST_SPOTS_ALONE = 8
_SHOWN_ONLY_BY = {
    "chart against white": "a chart that was lit more or less brightly than the object",
    "drift": "a lamp that changed between the chart and the object",
    "wavelengths": "a chart that has faded, or whose reference is shifted in wavelength",
}
# A chart may have had other references than the object. Its own frames' faults show in its errors.
_REFERENCE_CHECKS = ("darks", "light pattern", "flat field")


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
class Case:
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


def judge(case: Case, limits: Limits, viewing: Viewing = STANDARD_VIEWING) -> Verdict:
    subject, picture = case.subject, case.picture
    charts = [_as_viewed(chart, case, viewing) for chart in subject.charts]
    best = next((chart for chart in reversed(charts) if chart.accuracy), None)
    errors = best.accuracy if best and best.accuracy and best.accuracy.mean_de00 is not None else None
    checks = [*_accuracy_checks(case, charts, limits, viewing), *_picture_checks(case, limits)]
    problems = [check for check in checks if check.status == "fail"]
    gaps = [check for check in checks if check.status == "undecided"]
    figures = _quality_figures(case, best if errors else None, viewing)
    grades = {each.name: each.grade(colour_figures(errors)) for each in limits.standards} if errors else {}
    notes = [*subject.notes, *subject.capture.notes, *(case.model.notes if case.model else ())]
    return Verdict(
        status="fail" if problems else "invalid" if gaps else "pass",
        summary=_summary(problems, gaps, errors, grades, limits.require.max_rmse),
        simulated=subject.simulated,
        viewing=viewing.describe(),
        checks=tuple(checks),
        blind_spots=_blind_spots(case, checks),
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


def _as_viewed(chart: ChartTest, case: Case, viewing: Viewing) -> ChartTest:
    """Stored colour errors are under the standard viewing; for another, they come from the stored patches."""
    if chart.accuracy is None or viewing == STANDARD_VIEWING:
        return chart
    patches = chart_patches(case, chart)
    if patches is None:
        return ChartTest(role=chart.role, problem="Its patches were not kept. Process the scan again.")
    return chart.model_copy(update={"accuracy": accuracy(*patches, chart.accuracy.basis, viewing)})


def chart_patches(case: Case, chart: ChartTest) -> tuple[Spectra, Floats] | None:
    """The reference and estimates behind a chart's figures. Format 1 kept another scan's in place of a recheck's."""
    if chart.accuracy is None or (chart.accuracy.basis == "recheck" and chart.light is None):
        return None
    return stored_patches(case.arrays, chart.role, case.wavelengths_nm)


def _accuracy_checks(case: Case, charts: list[ChartTest], limits: Limits, viewing: Viewing) -> list[Check]:
    if case.model is None:
        why = "These are measured bands, with no spectra to judge."
        return [undecided("colour error", why, "For a verdict, process the scan with a chart or a model.")]
    if not charts and _spots_vouch(case):
        return [not_measured("colour error", "This scan holds no chart. Its spots vouch for it instead.")]
    if not charts:
        why = "This scan holds no chart, so nothing in it vouches for these spectra."
        return [undecided("colour error", why, "Capture a chart in each scan, under the object's light.")]
    effects = group_of(case.arrays, "effects")
    return [
        *(check for chart in charts for check in chart_checks(chart, limits)),
        *effect_checks(
            charts, case.model, case.subject.capture, effects, case.wavelengths_nm, limits, viewing
        ),
    ]


def _spots_vouch(case: Case) -> bool:
    is_tested = case.picture is not None and any(
        check.name == "error at spots" for check in case.picture.checks
    )
    return is_tested and np.sum(case.arrays["spots/state"] == "agrees") >= _LEAST_SPOTS_ALONE


def _picture_checks(case: Case, limits: Limits) -> list[Check]:
    subject, picture, require = case.subject, case.picture, limits.require
    captures = [subject.capture, *(chart.capture for chart in subject.charts if chart.capture)]
    checks = []
    if picture:
        checks += [*picture.checks, *mask_checks(picture.masked, require, has_model=case.model is not None)]
    checks += [drift_check(captures, require), *alignment_checks(subject.capture, require)]
    checks += focus_checks(subject.capture, captures[1:], require)
    own = capture_checks(subject.capture)
    raw = {check.name: check for check in own if picture or check.name in _REFERENCE_CHECKS}
    for check in (check for chart in captures[1:] for check in capture_checks(chart)):
        if check.name in _REFERENCE_CHECKS and check.status == "fail":
            raw[check.name] = check
    checks += raw.values()
    if picture and not picture.complete:
        why = "The scan is unfinished, so no closing white shows that the light held."
        checks.append(undecided("finished scan", why, "Finish the capture with `resume=True`."))
    return checks


def _quality_figures(case: Case, chart: ChartTest | None, viewing: Viewing) -> Figures:
    figures = image_quality.edge_figures(case.edges)
    if chart and chart.accuracy:
        figures |= colour_figures(chart.accuracy)
        if patches := chart_patches(case, chart):
            reference, estimates = patches
            wanted, got = viewing.lab(np.array([reference.values, estimates]), reference.wavelengths_nm)
            figures |= image_quality.grey_figures(
                wanted, got, case.arrays.get(f"{chart.role}/lightness_noise")
            )
        if chart.light and chart.light.coverage >= _UNIFORMITY_FROM_COVERAGE:
            figures |= image_quality.uniformity_figures(chart.light.spread)
    if alignment := case.subject.capture.alignment:
        figures["misregistration_px"] = (np.nan_to_num(alignment.corner_residual_px).max(),)
    if case.picture and case.picture.pixels_per_inch:
        figures["pixels_per_inch"] = (case.picture.pixels_per_inch,)
    return figures


def _blind_spots(case: Case, checks: Sequence[Check]) -> tuple[str, ...]:
    """The faults that no check could have shown. Spots would show most of them."""
    if case.picture is None:
        return ("any fault in the capture of an object, since only the chart and references were judged",)
    made = {check.name: check for check in checks if check.figure is not None}
    faults = []
    if "brightness at spots" not in made:
        faults.append(
            "the object alone dimmed, brightened, veiled, tinted or given a tone curve across its bands, as by "
            "another distance from the lamp, the room's light or a sheen on the varnish (spots would show it)"
        )
        if "object's bands" not in made:
            faults.append("bands of the object that are swapped or wrongly exposed")
        elif (made["object's bands"].limit or 0) >= FEW_HUES_LIMIT:
            faults.append("one band of the object wrongly exposed, since it has so few hues")
        else:
            faults.append("one band of the object wrong by less than about a quarter")
        faults += [fault for name, fault in _SHOWN_ONLY_BY.items() if name not in made]
    if None in case.picture.capture.unevenness:
        faults.append("glare that does not clip, since there is no flat field")
    if "misregistration" not in made:
        faults.append("bands that are out of register")
    if not case.edges:
        faults.append("the object alone out of focus (a slanted edge in its plane would show it)")
    return tuple(faults)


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
