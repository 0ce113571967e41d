"""A master's control chart, and a lot's certificate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...processing.coatings.verification import count_statuses
from ...processing.masters import History, Lot
from ..summaries import masters as summaries
from ..summaries.masters import ControlSeries
from .page import MEASURED, MUTED, PLOT_IN, figure_uri, render_page, styled_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHARTED_LOTS = 60
_LIMIT = "#b3261e"
_MARKS = {
    "pass": ("o", MEASURED),
    "fail": ("X", _LIMIT),
    "undecided": ("s", "#a86800"),
    "invalid": ("v", MUTED),
}
_LABEL_CHARACTERS = 12


def history_page(history: History, last: int = _CHARTED_LOTS) -> str:
    """HTML, with the `last` lots."""
    charts, charted = [], summaries.control_series(history, last)
    if history.lots:
        overall = ControlSeries("Largest share of any limit", history.used[-last:], [1.0], None)
        charts = [_chart(history, overall, as_share=True)]
        charts += [_chart(history, series) for series in charted]
    return render_page(
        "masters_history.html",
        title=f"History of {history.master}",
        simulated=any(lot.simulated for lot in history.lots[-last:]),
        summary=summaries.history_summary(history),
        warnings=summaries.warning_lines(history),
        remedy=history.warnings[0].remedy if history.warnings else "",
        charts=charts,
        has_control_limits=any(series.control for series in charted),
        lots=summaries.lot_rows(history, last),
    )


def certificate_page(lot: Lot, others: Sequence[Lot] = ()) -> str:
    """HTML that prints on one page. `others` are the lot's other verdicts, which a certificate must not hide."""
    facts = {
        "Master": f"{lot.master}, version {lot.master_version}",
        "Panel": lot.panel,
        "Date": f"{summaries.short_date(lot.date)} UTC",
        "Operator": lot.operator,
        "Instrument": lot.instrument,
        "Conditions": lot.conditions,
        "Scan": lot.scan,
        "Fingerprint": lot.fingerprint,
    }
    return render_page(
        "masters_certificate.html",
        title=f"Colour certificate: lot {lot.lot}",
        simulated=lot.simulated,
        lot=lot,
        facts={name: text or "not recorded" for name, text in facts.items()},
        differences=summaries.difference_rows(lot),
        checks=summaries.check_rows(lot),
        cautions=[
            check.finding
            for check in lot.checks
            if check.limit is None and check.status != "pass" and check.finding not in lot.reason
        ],
        others=count_statuses(other.status for other in others),
    )


def _chart(history: History, series: ControlSeries, *, as_share: bool = False) -> tuple[str, str]:
    """A plot's title and picture."""
    from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

    lots = history.lots[-len(series.figures) :]
    statuses = np.array([lot.status for lot in lots])
    with styled_figure(*PLOT_IN) as figure:
        axes = figure.subplots()
        axes.plot(series.figures, color=MUTED, linewidth=0.8)
        for status, (marker, colour) in _MARKS.items():
            if len(rows := np.flatnonzero(statuses == status)):
                axes.plot(
                    rows, series.figures[rows], marker, color=colour, markersize=4.5, label=f"lot: {status}"
                )
        _lines(axes, series.limits, "tolerance", color=_LIMIT)
        if control := series.control:
            _lines(axes, [control.centre], "first lots' mean", color=MUTED, linestyle=":")
            _lines(axes, [control.lower, control.upper], "± 3 σ", color=MUTED, linestyle="--")
        changes = [
            row - 0.5
            for row in range(1, len(lots))
            if lots[row].master_version != lots[row - 1].master_version
        ]
        for index, place in enumerate(changes):
            axes.axvline(place, color="#3b6ea5", linewidth=1, label=None if index else "new version")
        names = {row: lot.lot[-_LABEL_CHARACTERS:] for row, lot in enumerate(lots)}
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda row, _: names.get(row, "")))
        axes.set(xlabel="lot", ylabel="limit used" if as_share else "panel minus master", title=series.name)
        if as_share:
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside lower center", ncols=3, fontsize=8)
        return series.name, figure_uri(figure)


def _lines(axes: "Axes", heights: Sequence[float], label: str, **style: Any) -> None:
    for index, height in enumerate(heights):
        axes.axhline(height, linewidth=1, label=None if index else label, **style)
