"""The tables about a painting that the command line, the report and the console all show, as plain text."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...processing.quality.judging import Verdict
from ...storage import Check
from ...storage.capture_records import CaptureFigures
from ...storage.painting_records import Accuracy
from .tables import Table

METHOD_NAMES = {
    "auto": "Automatic",
    "pce": "Principal components (PCE)",
    "we": "Wiener (WE)",
    "mre": "Multiple regression (MRE)",
    "rpce": "Regressive principal components (RPCE)",
    "plwe": "Piecewise linear Wiener (PLWE)",
    "re": "Radial-basis regression (RE)",
    "measured": "Measured bands, no estimator",
}

_MOST_BANDS = 24
_DECIMALS = {"RMSE": 3, "nm": 1, "spots": 0, "tiles": 0, "pairs": 0}


class CheckRow(NamedTuple):
    """`figure` and `limit` carry their unit. `remedy` is empty for a check that passed."""

    name: str
    status: str
    figure: str
    limit: str
    finding: str
    remedy: str


def check_rows(checks: Sequence[Check]) -> list[CheckRow]:
    return [
        CheckRow(
            each.name,
            each.status,
            _amount(each, each.figure),
            _amount(each, each.limit),
            each.finding,
            "" if each.status == "pass" else each.remedy,
        )
        for each in checks
    ]


def method_table(left_out: Mapping[str, Accuracy], used: str) -> Table:
    """Each method's errors on the left-out patches of the calibration chart."""
    rows = [
        (
            METHOD_NAMES.get(method, method) + (", used" if method == used else ""),
            f"{errors.mean_rmse:.4f}",
            f"{errors.max_rmse:.4f}",
            _fixed(errors.mean_de00),
            _fixed(errors.max_de00),
        )
        for method, errors in left_out.items()
    ]
    return Table(("Method", "Mean RMSE", "Worst RMSE", "Mean ΔE00", "Worst ΔE00"), rows)


def quality_table(verdict: Verdict) -> Table:
    """Each measure with the best level that it meets in each standard, and last the worst of those levels."""
    standards = list(dict.fromkeys(name for measure in verdict.quality for name in measure.grades))

    def levels(grades: Mapping[str, str | None]) -> list[str]:
        return [(grades[name] or "none") if name in grades else "" for name in standards]

    rows = [
        (
            each.title,
            f"{' to '.join(f'{value:.3g}' for value in _rounded(each.values))} {each.unit}".strip(),
            *levels(each.grades),
        )
        for each in verdict.quality
    ]
    if verdict.ratings:
        rows.append(("worst of these", "", *levels(verdict.ratings)))
    return Table(("Measure", "Figure", *standards), rows)


def band_table(capture: CaptureFigures) -> Table:
    """How each band was exposed, corrected and aligned. Of a cube's bands, an even choice."""
    columns = {
        "Band": list(capture.bands),
        "Exposure (s)": [f"{each:.3g}" for each in capture.exposure_s],
        "Uneven light, corrected": [_percent(each, ".1%") for each in capture.unevenness],
        "Drift": [_percent(each, "+z.2%") for each in capture.drift],
        "Hot pixels": [str(each) for each in capture.hot_pixels],
    }
    if alignment := capture.alignment:
        columns |= {
            "Moved (px)": [_fixed(each) for each in alignment.shift_px],
            "Residual, centre (px)": [_fixed(each) for each in alignment.centre_residual_px],
            "Residual, corner (px)": [_fixed(each) for each in alignment.corner_residual_px],
            "Blur (px)": [_fixed(each) for each in alignment.blur_px],
        }
    rows = list(zip(*columns.values(), strict=True))
    return Table(tuple(columns), rows[:: math.ceil(len(rows) / _MOST_BANDS)])


def masked_text(masked: Mapping[str, float]) -> str:
    """Such as "saturated 0.25%, border 1.10%"."""
    shares = {reason: f"{share:.2%}" for reason, share in masked.items() if share}
    return (
        ", ".join(f"{why} {'under 0.01%' if text == '0.00%' else text}" for why, text in shares.items())
        or "nothing"
    )


def _amount(check: Check, value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.{_DECIMALS.get(check.unit, 2)}f} {check.unit}".strip()


def _rounded(values: tuple[float, ...]) -> list[float]:
    return sorted({round(value, 2) for value in values})


def _fixed(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.2f}"


def _percent(share: float | None, form: str) -> str:
    return "not measured" if share is None else format(share, form)
