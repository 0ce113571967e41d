"""The rows and series of masters and their histories, as the command, the reports and the console show them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base import some
from ...processing.coatings.verification import count_statuses
from ...processing.masters import History, Lot, MasterEntry, Match
from ...processing.masters.history import ControlLimits
from ...spectra import Floats
from ...storage import Check
from .coatings import figure_text
from .tables import Table

_CERTIFIED_ANGLES = 12
_CERTIFIED_CHECKS = 8
"""With the angles, as many rows as fit on one page."""


class ControlSeries(NamedTuple):
    """One figure over the latest lots. `limits` are its tolerances: one, or one on each side of zero."""

    name: str
    figures: Floats
    limits: list[float]
    control: ControlLimits | None


def master_rows(entries: Sequence[MasterEntry]) -> Table:
    header = ["master", "version", "added", "by", "angles", "tolerances", "lots", "note"]
    rows = [
        [
            _marked(each.name, each.simulated),
            str(each.version),
            each.added[:10],
            each.operator,
            str(each.geometries),
            "yes" if each.has_tolerances else "no",
            str(each.lots),
            each.note,
        ]
        for each in entries
    ]
    return Table(header, rows)


def match_rows(matches: Sequence[Match]) -> Table:
    rows = [
        [
            _marked(each.name, each.simulated),
            str(each.version),
            f"{each.mean_delta_e:.2f}",
            f"{each.max_delta_e:.2f}",
            str(each.geometries),
        ]
        for each in matches
    ]
    return Table(["master", "version", "mean ΔE*ab", "worst ΔE*ab", "angles shared"], rows)


def lot_rows(history: History, last: int) -> Table:
    """The latest lots, oldest first."""
    header = ["lot", "panel", "date (UTC)", "verdict", "limit used", "version", "operator", "instrument"]
    rows = [
        [
            _marked(lot.lot, lot.simulated),
            lot.panel,
            short_date(lot.date),
            lot.status,
            figure_text(used, ".0%"),
            str(lot.master_version),
            lot.operator,
            lot.instrument,
        ]
        for lot, used in zip(history.lots[-last:], history.used[-last:], strict=True)
    ]
    return Table(header, rows)


def history_summary(history: History) -> str:
    if not history.lots:
        return "No verdict has been recorded against it yet."
    return f"Verdicts recorded: {count_statuses(lot.status for lot in history.lots)}."


def warning_lines(history: History, most: int = 4) -> list[str]:
    """The worst warnings in full, and the others by name: one change in the paint moves dozens of figures."""
    lines = [each.finding for each in history.warnings[:most]]
    if others := [each.name for each in history.warnings[most:]]:
        lines.append(f"Also near or past a limit: {some(others)}.")
    return lines


def control_series(history: History, last: int, most: int = 4) -> list[ControlSeries]:
    """The figures that have a warning, and then those that lately came nearest to their limits."""
    lately = {name: np.nan_to_num(history.shares(name)[-last:]).mean() for name in history.series}
    names = [*(check.name for check in history.warnings), *sorted(lately, key=lambda name: -lately[name])]
    charted = []
    for name in list(dict.fromkeys(names))[:most]:
        latest_limits = {
            limit > 0: limit for limit in history.limits[name][-last:].tolist() if math.isfinite(limit)
        }
        charted.append(
            ControlSeries(
                name, history.series[name][-last:], [*latest_limits.values()], history.control_limits(name)
            )
        )
    return charted


def difference_rows(lot: Lot) -> Table:
    """Every angle, or of a dense scan those that differ most."""
    worst = sorted(lot.differences, key=lambda each: -np.nan_to_num(each.delta_e, nan=math.inf))[
        :_CERTIFIED_ANGLES
    ]
    rows = [
        [
            each.geometry,
            *(figure_text(value, "+z.2f") for value in (each.delta_l, each.delta_a, each.delta_b)),
            figure_text(each.delta_e),
            each.origin,
        ]
        for each in lot.differences
        if each in worst
    ]
    return Table(["angle", "ΔL*", "Δa*", "Δb*", "ΔE", "value"], rows)


def check_rows(lot: Lot) -> Table:
    """The checks that did not pass, and then those nearest to their limits."""

    def rank(check: Check) -> tuple[bool, float]:
        share = abs(check.figure / check.limit) if check.figure and check.limit else 0
        return check.status == "pass", -share

    rows = [
        [check.name, figure_text(check.figure), figure_text(check.limit, ".3g"), check.status]
        for check in sorted(lot.checks, key=rank)[:_CERTIFIED_CHECKS]
    ]
    return Table(["check", "figure", "limit", "result"], rows)


def short_date(date: str) -> str:
    return date[:16].replace("T", " ")


def _marked(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name
