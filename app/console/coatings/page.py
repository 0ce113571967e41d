"""The Coatings page: colour travel, measured against predicted, and a batch's verdicts."""

from collections import Counter
from pathlib import Path, PurePath
from typing import get_args

from nicegui import ui

from ....acquisition import write_short_plan
from ....base import InputError
from ....processing.coatings import draw_finishes
from ....storage.coatings_records import PanelVerdict, Status
from ...report.uris import image_uri
from ...summaries.coatings import angle_table, describe_flop, judged_flop
from ..bench.state import BenchState
from ..catalogue import Catalogue
from ..folder import stem_of
from ..jobs import Console, Job, ProgressMeter
from ..masters.state import MastersState
from ..page import Page, go_to
from ..widgets.basic import DataTable, Readouts, Redrawn, box, button, hint, section, set_prop
from ..widgets.verdict import draw_checks
from .sheet import TravelSheet
from .state import CoatingsState, CoatingsView, load_coatings, record_lots

_STATUSES = get_args(Status)


class CoatingsPage(Page[CoatingsState, CoatingsView]):
    def __init__(self, console: Console, state: CoatingsState) -> None:
        super().__init__(console, state)
        form = self.form
        with self.controls:
            with section("Panels"):
                self._file = form.choice("Scan or result", "file")
                self._model = form.choice("Model", "model", blank="None")
                self._panel = form.choice("Panel", "panel")
            with section("Against a master"):
                self._master_file = form.choice("Master's file", "master_file", blank="The same file")
                self._master = form.choice("Master", "master", blank="Choose one")
                self._tolerances = form.choice("Tolerances", "tolerances")
                self._judge = button("Judge the batch", lambda: self.change(judged=True), main=True)
            with section("History") as self._recording:
                with box("line"):
                    form.entry("Lot", "lot").props('placeholder="As scanned"')
                    form.entry("Operator", "operator").props('placeholder="As scanned"')
                button("Record these verdicts", self._record)
            with box("line even") as self._downloads:
                self._csv = button("Download CSV", self._send_csv)
                button("Save the report", self._send_report)
            self._settle = button("Plan the angles that settle it", self._write_plan)
            self._notes = hint()
        with self.stage:
            self._vacancy = ui.label().classes("vacancy")
            self._sheet = TravelSheet()
        with self.figures:
            with section("Batch"):
                self._counts = Readouts(*map(str.capitalize, _STATUSES))
                self._conditions = hint()
                self._batch = DataTable("batch", text_columns=2, toned=1, choose=self._choose_panel)
            with section("This panel") as self._of_panel:
                self._verdict = Redrawn(self._draw_verdict)
                self._finish = box("finish", "img").props('alt="The finish on a ball"')
                self._finish_about = hint().classes("centred")

    def load(self, catalogue: Catalogue, state: CoatingsState) -> CoatingsView:
        return load_coatings(catalogue, state)

    def draw(self, view: CoatingsView) -> None:
        review, verification = view.review, view.judged.verification if view.judged else None
        self._file.offer(view.files)
        self._model.offer(view.models)
        self._panel.offer(review.travel.names if review else ())
        self._master_file.offer(name for name in (*view.databases, *view.files) if name != view.state.file)
        self._master.offer(view.masters)
        unchosen = "The master's own" if view.uses_database else "Choose them"
        self._tolerances.offer({"": unchosen} | {name: name for name in view.tolerances})
        self._recording.visible = verification is not None and view.uses_database
        self._vacancy.text = (
            "" if view.state.file else "No angle scan here yet. Capture one on the Bench page."
        )
        self._judge.enabled = self._downloads.visible = self._of_panel.visible = review is not None
        self._csv.visible = self._counts.element.visible = verification is not None
        self._settle.visible = verification is not None and bool(verification.settling_plan()[1])
        notes = verification.notes if verification else review.result.record.notes if review else ()
        self._notes.text = "\n\n".join(map(self.in_words, notes))

        verdicts = {each.name: each for each in verification.verdicts} if verification else {}
        counts = Counter(each.status for each in verdicts.values())
        self._counts.show(*(str(counts[status]) for status in _STATUSES))
        record = verification.record if verification else None
        if record:
            self._conditions.text = f"Against {record.master}: {record.conditions}. {record.limits}"
        else:
            self._conditions.text = review.travel.conditions if review else ""
        self._batch.show(("Panel", "Verdict", "Lot", "Flop index"), batch_rows(view))
        self._verdict.show(verdict := verdicts.get(view.state.panel))
        self._sheet.draw(view)
        self._sheet.angles.show(
            *(angle_table(verification, verdict.name) if verification and verdict else ((), ()))
        )
        self._draw_finish(view)

    def _draw_finish(self, view: CoatingsView) -> None:
        name, judged = view.state.panel, view.judged
        if judged and name in judged.travel.names:
            finishes = [(judged.verification.master, 0), (judged.travel, judged.travel.names.index(name))]
            self._finish_about.text = f"The master on the left, and {name} on the right."
        elif view.review:
            finishes = [(view.review.travel, view.review.travel.names.index(name))]
            self._finish_about.text = "The finish on a ball, without sparkle or gloss."
        else:
            return
        set_prop(self._finish, "src", image_uri(draw_finishes(finishes)))

    def _draw_verdict(self, verdict: PanelVerdict | None) -> None:
        if verdict:
            with box(f"verdict {verdict.status}"):
                ui.label(f"{verdict.name}: {verdict.status}").classes("status")
                hint(self.in_words(verdict.reason))
                draw_checks(verdict.checks, self.in_words)

    def _choose_panel(self, name: str) -> None:
        """A master from another file has a row, but is no panel of this one."""
        if self.view and self.view.review and name in self.view.review.travel.names:
            self.change(panel=name)

    def _record(self) -> None:
        state = self.state
        job = Job(
            self.folder,
            "Recording",
            state,
            onward=MastersState(database=state.master_file, master=state.master),
        )
        with self.reporting():
            self.console.start(job, lambda: record_lots(self.folder, state, job.meter))

    async def _send_csv(self) -> None:
        if judged := (await self.refresh()).judged:
            await self.download(
                f"{PurePath(self.state.file).stem}-verdicts.csv",
                lambda path, _: judged.verification.write_csv(path),
            )

    async def _send_report(self) -> None:
        view = await self.refresh()

        def write(path: Path, _: ProgressMeter) -> None:
            from ...report.coatings import angle_result_page

            if (shown := view.judged.verification if view.judged else view.review) is None:
                raise InputError("No scan is open. Choose one.")
            path.write_text(angle_result_page(shown.result), "utf-8")

        await self.download(f"{PurePath(view.state.file).stem}-report.html", write)

    async def _write_plan(self) -> None:
        if judged := (await self.refresh()).judged:
            verification = judged.verification
            geometries, panels = verification.settling_plan()
            name = self.folder.unused_name(f"{stem_of(self.state.file)}-settle", ".toml")
            with self.reporting():
                details = verification.result.record.scan_details
                await self.folder.run(write_short_plan, self.folder.path(name), geometries, details, panels)
                go_to(BenchState(plan=name, dry_run=verification.result.simulated))


def batch_rows(view: CoatingsView) -> list[tuple[str, ...]]:
    """Once the batch is judged, each flop index is the one that was judged."""
    if view.judged:
        verification = view.judged.verification
        master = verification.master
        rows: list[tuple[str, ...]] = [
            (each.name, each.status, each.lot, judged_flop(each)) for each in verification.verdicts
        ]
        return [
            (master.names[0], "master", "", describe_flop(master.flop_index[0], master.flop_origin[0])),
            *rows,
        ]
    if view.review is None:
        return []
    travel = view.review.travel
    return [
        (sample.name, "–", sample.batch, describe_flop(flop, origin))
        for sample, flop, origin in zip(
            view.review.result.samples, travel.flop_index, travel.flop_origin, strict=True
        )
    ]
