"""The Coatings page: colour travel, measured against predicted, and a batch's verdicts."""

import math
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from nicegui import ui

from ...base import InputError
from ...processing import coatings
from ...storage import AngleResult, read_model
from .desk import Desk
from .frame import Page
from .travel import Trace, TravelSheet
from .widgets import Readouts, Table, box, button, choice, hint, offer, offer_files, section

_DIFFERENCES = {"delta_l": "ΔL*", "delta_a": "Δa*", "delta_b": "Δb*", "delta_e": "ΔE"}
_FIRST_CELL = "(_, row) => emit(row.c0)"


class Study(NamedTuple):
    """`comparisons` gives, by panel, a comparison that holds it and the words for how fair that is."""

    result: AngleResult
    travel: coatings.ColourTravel
    comparisons: dict[str, tuple[coatings.Comparison, str]]


def _study(path: Path, model_path: Path | None) -> Study:
    """A model fills in a short scan, and is tested against a dense one."""
    model = read_model(model_path, "goniometer") if model_path else None
    result = coatings.open_angles(path, model.arrays["wavelengths_nm"] if model else None)
    comparisons: dict[str, tuple[coatings.Comparison, str]] = {}
    if model and len(result.view_deg) < len(model.details["view_deg"]):
        result = coatings.predict_angles(result, model)
    elif model:
        unseen, left_out = coatings.compare_predictions(model, result), coatings.compare_predictions(model)
        # A panel that the model learnt from would flatter it.
        new = set(unseen.names) - set(model.details["samples"])
        comparisons |= dict.fromkeys(new, (unseen, "The model has never seen this panel."))
        comparisons |= dict.fromkeys(
            left_out.names, (left_out, "From the training scan, with this panel left out.")
        )
    return Study(result, coatings.colour_travel(result), comparisons)


class CoatingsPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Coatings")
        self._study: Study | None = None
        self._verification: coatings.Verification | None = None
        with self.controls:
            with section("Panels"):
                self._file = choice("Scan or result")
                self._model = choice("Angle model")
                self._panel = choice("Panel", action=self._show_panel)
                self._notes = hint()
            with section("Against a master"):
                self._masters = choice("Master's file")
                self._master = choice("Master", action=self._forget_verdicts)
                self._tolerances = choice("Tolerances", action=self._forget_verdicts)
                self._judge = button("Judge the batch", self._verify, main=True)
        with self.stage:
            self._sheet = TravelSheet()
        with self.figures:
            with section("Batch"):
                self._counts = Readouts("Pass", "Fail", "Invalid")
                self._conditions = hint()
                self._batch = Table("Panel", "Verdict", "Flop index", text_columns=2, toned=1)
                self._batch.element.classes("batch")
                self._batch.element.on(
                    "rowClick", lambda e: self._panel.set_value(e.args), js_handler=_FIRST_CELL
                )
                self._download = button("Download CSV", self._send)
            with section("This panel") as self._of_panel:
                with box("") as self._card:
                    self._status, self._reason = ui.label().classes("status"), hint()
                self._angles = Table(
                    "Angle", "Values", *_DIFFERENCES.values(), "Within", text_columns=2, toned=6
                )

    async def open(self, name: str) -> None:
        await self.deliver()
        stored = self.folder.stored
        files = [
            each for kind in ("result", "scan") for each in await self.folder.run(stored, kind, "goniometer")
        ]
        offer_files(self._file, files, name)
        offer(self._masters, files, blank="The same file")
        offer(self._model, await self.folder.run(stored, "model", "goniometer"), blank="None")
        offer(self._tolerances, await self.folder.run(self.folder.settings, "limits", "at", "delta_flop"))
        self._file.on_value_change(self._load)
        self._model.on_value_change(self._load)
        self._masters.on_value_change(self._offer_masters)
        await self._load()

    async def _load(self) -> None:
        self._study, chosen, panel = None, (self._file.value, self._model.value), self._panel.value
        self._notes.text = ""
        self.vacancy.text = "" if chosen[0] else "No angle scan here yet. Capture one on the Bench page."
        self._judge.enabled = False
        self._forget_verdicts()
        if not chosen[0]:
            return
        with self.reporting():
            study = await self.folder.run(_study, self.folder.path(chosen[0]), self._model_path())
            if chosen == (self._file.value, self._model.value):
                self._study, self._judge.enabled = study, True
                self._notes.text = "\n".join(study.result.details.get("notes", ()))
                offer(self._panel, study.result.names, panel)
                await self._offer_masters()

    def _model_path(self) -> Path | None:
        return self.folder.path(self._model.value) if self._model.value else None

    async def _offer_masters(self) -> None:
        self._forget_verdicts()
        with self.reporting():
            names = self._study.result.names if self._study else ()
            if self._masters.value:
                names = (
                    await self.folder.run(coatings.open_angles, self.folder.path(self._masters.value))
                ).names
            offer(self._master, names, self._master.value)

    def _forget_verdicts(self) -> None:
        self._verification = None
        self._show_batch()

    def _settings(self) -> list[str]:
        return [
            each.value for each in (self._file, self._model, self._masters, self._master, self._tolerances)
        ]

    async def _verify(self) -> None:
        with self.reporting(self._judge):
            if not self._tolerances.value:
                raise InputError("No tolerances are here. `spectrarig init .` writes an example to edit.")
            path, settings = self.folder.path, self._settings()
            name, file = self._master.value, self._masters.value or self._file.value
            # A panel's name would be taken for a path if a file had it too, even one outside the folder.
            is_among_panels = file == self._file.value and not os.path.exists(name)  # noqa: PTH110 (never raises)
            verification = await self.folder.run(
                coatings.verify_panels,
                path(self._file.value),
                name if is_among_panels else path(file),
                path(self._tolerances.value),
                master_name=name,
                model=self._model_path(),
            )
            if settings == self._settings():
                self._verification = verification
                self._show_batch()

    def _verdicts(self) -> dict[str, coatings.PanelVerdict]:
        return {each.name: each for each in self._verification.verdicts} if self._verification else {}

    def _show_batch(self) -> None:
        study, verification, verdicts = self._study, self._verification, self._verdicts()
        sources = [each.result for each in (study, verification) if each]
        self.simulated.visible = any(result.simulated for result in sources)
        self._counts.element.visible = self._download.visible = verification is not None
        counts = Counter(verdict.status for verdict in verdicts.values())
        self._counts.show(str(counts["pass"]), str(counts["fail"]), str(counts["invalid"]))
        self._conditions.text = ""
        if verification:
            against = f"Against {verification.master.names[0]}: {verification.conditions}."
            self._conditions.text = "\n".join([against, *verification.result.details["notes"]])
        rows = []
        for row, name in enumerate(study.travel.names if study else ()):
            assert study is not None
            status = verdicts[name].status if name in verdicts else "master" if verification else "–"
            flop = _figure(study.travel.flop_index[row], ".1f")
            rows.append(
                (name, status, flop + " (predicted)" * (flop != "–" and not study.travel.flop_measured[row]))
            )
        self._batch.show(rows)
        self._show_panel()

    def _show_panel(self) -> None:
        study, name = self._study, self._panel.value
        self._sheet.element.visible = self._of_panel.visible = False
        if study is None or name not in study.travel.names:
            return
        self._sheet.element.visible = True
        about = "CIELAB under D65, 2° observer."
        if name in study.comparisons:
            both, fairness = study.comparisons[name]
            delta_e = both.delta_e[row := both.names.index(name)]
            known = delta_e[np.isfinite(delta_e)]
            about += f" {fairness}" + (
                f" Mean ΔE*ab {known.mean():.2f}, largest {known.max():.2f}." if known.size else ""
            )
            self._sheet.show(name, about, Trace.of_comparison(both, row), study.travel.incidence_deg, delta_e)
        else:
            faults = study.travel.faults[row := study.travel.names.index(name)]
            about += f" {np.count_nonzero(faults)} masked angles are left out." * bool(faults.any())
            self._sheet.show(name, about, Trace.of_travel(study.travel, row), study.travel.incidence_deg)
        if self._verification and (verdict := self._verdicts().get(name)):
            self._of_panel.visible = True
            self._card.classes(replace=f"verdict {verdict.status}")
            self._status.text, self._reason.text = f"{name}: {verdict.status}", verdict.reason
            self._angles.show(
                (
                    row["angle"],
                    row["faults"] or row["values"],
                    *(_figure(row[key]) for key in _DIFFERENCES),
                    row["within_limits"],
                )
                for row in self._verification.rows()
                if row["panel"] == name
            )

    def _send(self) -> None:
        if self._verification:
            self.download(f"{Path(self._file.value).stem}-verdicts.csv", self._verification.write_csv)


def _figure(value: float, form: str = ".2f") -> str:
    return "–" if math.isnan(value) else format(value, form)
