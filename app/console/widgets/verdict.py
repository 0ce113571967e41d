"""A verdict of either instrument: its status, the checks behind it, and what it does not cover."""

from collections.abc import Callable, Sequence

from nicegui import ui

from ....processing.quality.judging import Verdict
from ....storage import Check
from ...summaries.painting import CheckRow, check_rows
from .basic import box, folded, hint

_DECISIVE = ("fail", "undecided")


def draw_verdict(verdict: Verdict | None, in_words: Callable[[str], str]) -> None:
    if verdict is None:
        return
    with box(f"verdict {verdict.status}"):
        ui.label(verdict.status.capitalize()).classes("status")
        hint(in_words(verdict.summary))
        draw_checks(verdict.checks, in_words)
        if verdict.blind_spots:
            with folded("What this scan cannot reveal"):
                for fault in verdict.blind_spots:
                    hint(f"{fault[0].upper()}{fault[1:]}.")
        with folded("Notes"):
            for note in verdict.notes:
                hint(in_words(note))
            if verdict.not_measured:
                hint(f"Not measured: {', '.join(verdict.not_measured)}.")


def draw_checks(checks: Sequence[Check], in_words: Callable[[str], str]) -> None:
    """Those that stand in the way of a pass are in view, and the rest are a click away."""
    rows = check_rows(checks)
    decisive = [check for check in rows if check.status in _DECISIVE]
    others = sorted((check for check in rows if check not in decisive), key=lambda c: c.status != "warn")
    _draw_rows(decisive, in_words)
    if others:
        title = f"{len(others)} other checks" if decisive else f"{len(others)} checks"
        if warnings := sum(check.status == "warn" for check in others):
            title += f", {warnings} with a warning"
        with folded(title):
            _draw_rows(others, in_words)


def _draw_rows(checks: Sequence[CheckRow], in_words: Callable[[str], str]) -> None:
    for check in checks:
        with box("check"):
            ui.label(check.name).classes("name")
            ui.label(check.status).classes(f"toned {check.status.replace(' ', '-')}")
            figures = f"{check.figure}; limit {check.limit}" if check.figure and check.limit else check.figure
            hint(in_words(f"{figures}\n{check.finding} {check.remedy}".strip()))
