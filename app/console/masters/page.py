"""The Masters page: keeping a master, finding the nearest, and following its lots."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from nicegui import ui

from ....base import InputError
from ....base.settings import load_settings
from ....base.text import slug
from ....processing.coatings.tolerances import Tolerances
from ....processing.coatings.verification.lots import check_instrument
from ....processing.masters import History, open_masters
from ...summaries.masters import (
    ControlSeries,
    control_series,
    history_summary,
    lot_rows,
    master_rows,
    match_rows,
    warning_lines,
)
from ..catalogue import Catalogue
from ..jobs import Console, Job, ProgressMeter
from ..page import Page
from ..widgets.basic import DataTable, Redrawn, box, button, hint, section, set_prop
from ..widgets.plots import COLOURS, Plot, dots, line
from .state import MastersState, MastersView, load_masters

_SHOWN_LOTS = 30
_OFFERED_LOTS = 1000
_LOT_COLUMNS = 5
_STATUS_COLOURS = {"pass": "#7fcfa8", "fail": "#f08a80", "undecided": "#f2b45a", "invalid": "#b0b0b0"}


class MastersPage(Page[MastersState, MastersView]):
    def __init__(self, console: Console, state: MastersState) -> None:
        super().__init__(console, state)
        form = self.form
        with self.controls:
            with section("Master"):
                self._database = form.choice("Database", "database")
                self._master = form.choice("Master", "master")
                self._limits = hint()
                self._versions = DataTable("versions", text_columns=3)
            with section("Lots") as self._of_lots:
                self._lot = form.choice("Lot", "lot")
                button("Save its certificate", self._send_certificate)
                button("Save the history", self._send_history)
        with self.stage:
            self._vacancy = ui.label().classes("vacancy")
            with box("history") as self._history:
                self._title, self._summary = ui.label().classes("title"), hint()
                self._warnings = ui.label().classes("warnings")
                self._charts = Redrawn(_draw_charts, "charts")
                self._lots = DataTable("lots", text_columns=4, toned=3)
        with self.figures:
            self._add_panel_controls()

    def _add_panel_controls(self) -> None:
        form = self.form
        with section("A measured panel"):
            self._scan = form.choice("Scan or result", "scan", blank="Choose one")
            self._panel = form.choice("Panel", "panel")
        with section("Nearest masters") as self._nearest:
            self._matches = DataTable("matches")
            self._no_match = hint("No master shares three good angles with it.")
        with section("Keep it as a master") as self._keeping:
            with box("line"):
                self._name = form.entry("Name", "name")
                form.entry("Operator", "operator")
            self._tolerances = form.choice("Its tolerances", "tolerances", blank="Its last version's, if any")
            button("Add the master", lambda: self._start("Adding a master", self._add), main=True)
        with section("Instrument") as self._checking:
            hint("This needs a scan of the black glass and the stable tile.")
            button("Check the instrument", lambda: self._start("Checking the instrument", self._check))

    def load(self, catalogue: Catalogue, state: MastersState) -> MastersView:
        return load_masters(catalogue, state)

    def draw(self, view: MastersView) -> None:
        master, history = view.master, view.history
        self._database.offer(view.databases)
        self._master.offer(each.name for each in view.entries)
        self._master.visible = self._history.visible = master is not None
        self._vacancy.text = (
            "" if master else "No master yet. Choose a measured panel on the right, and add it."
        )
        self._limits.text = ""
        if master:
            self._limits.text = master.tolerances.describe() if master.tolerances else "It has no tolerances."
        header, rows = master_rows(view.versions)
        self._versions.show(header[1:4], (row[1:4] for row in rows))
        self._of_lots.visible = bool(history and history.lots)
        if history:
            self._draw_history(history)

        self._scan.offer(view.scans)
        self._panel.offer(view.panel_names)
        self._tolerances.offer(view.tolerances)
        set_prop(self._name, "placeholder", view.state.panel)
        self._panel.visible = self._keeping.visible = self._checking.visible = view.panel is not None
        self._nearest.visible, self._no_match.visible = view.matches is not None, not view.matches
        self._matches.show(*match_rows(view.matches or ()))

    def _draw_history(self, history: History) -> None:
        self._title.text, self._summary.text = history.master, history_summary(history)
        self._warnings.text = "\n".join(warning_lines(history))
        self._lot.offer(each.lot for each in reversed(history.lots[-_OFFERED_LOTS:]))
        self._charts.show(history)
        header, rows = lot_rows(history, _SHOWN_LOTS)
        self._lots.show(header[:_LOT_COLUMNS], (row[:_LOT_COLUMNS] for row in reversed(rows)))

    async def _start(self, title: str, work: Callable[[MastersView], str]) -> None:
        with self.reporting():
            view = await self.refresh()
            self.console.start(Job(self.folder, title, view.state), lambda: work(view))

    def _add(self, view: MastersView) -> str:
        state, path = view.state, self.folder.path
        if view.panel is None:
            raise InputError("No panel is open. Choose a “Scan or result”.")
        tolerances = load_settings(path(state.tolerances), Tolerances) if state.tolerances else None
        with open_masters(path(state.database), create=True) as database:
            master = database.add(view.panel, state.name.strip() or None, tolerances, state.operator)
        return f"Added {master.name}, version {master.version}, to {state.database}."

    def _check(self, view: MastersView) -> str:
        state, path = view.state, self.folder.path
        check = check_instrument(path(state.scan), path(state.database), operator=state.operator or None)
        if check.status == "fail":
            faults = (f"{each.finding} {each.remedy}" for each in check.checks if each.status == "fail")
            raise InputError("\n".join(["The failure is recorded, and counts in later verdicts.", *faults]))
        return f"{check.instrument} passes, until {check.valid_until[:16].replace('T', ' ')} UTC."

    async def _send_certificate(self) -> None:
        state = self.state

        def write(path: Path, _: ProgressMeter) -> None:
            from ...report.masters import certificate_page

            with open_masters(self.folder.path(state.database)) as database:
                path.write_text(certificate_page(*database.certified(state.master, state.lot)), "utf-8")

        await self.download(f"{slug(state.master)}-{slug(state.lot)}.html", write)

    async def _send_history(self) -> None:
        from ...report.masters import history_page

        if history := (await self.refresh()).history:
            await self.download(
                f"{slug(history.master)}-history.html",
                lambda path, _: path.write_text(history_page(history), "utf-8"),
            )


def _draw_charts(history: History) -> None:
    for series in control_series(history, _SHOWN_LOTS) if history.lots else ():
        _draw_chart(history, series)


def _draw_chart(history: History, series: ControlSeries) -> None:
    count = len(series.figures)
    numbers = np.arange(len(history.lots) - count, len(history.lots)) + 1
    statuses = np.array([lot.status for lot in history.lots[-count:]])
    ends = [numbers[0] - 1, numbers[-1] + 1]
    drawn = [line("", numbers, series.figures, "#8c8c8c", width=1)]
    drawn += [
        dots(status, numbers[rows], series.figures[rows], colour)
        for status, colour in _STATUS_COLOURS.items()
        if (rows := statuses == status).any()
    ]
    drawn += [line("limit", ends, [limit] * 2, _STATUS_COLOURS["fail"]) for limit in series.limits]
    if control := series.control:
        drawn += [
            line("± 3 σ", ends, [each] * 2, COLOURS[0], type="dashed")
            for each in (control.lower, control.upper)
        ]
    chart = Plot(f"Control chart of {series.name}", "Lots, in order", series.name, legend=True)
    chart.show(drawn, {"minInterval": 1})
