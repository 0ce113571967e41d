"""The Process page: calibrating on a chart, by its clicked corners if need be, and turning a scan into a result."""

from pathlib import PurePath
from typing import Any

from ...base import InputError
from ...estimation import METHODS
from ...processing import Region, calibrate, process, verify
from ...processing.analysis.views import chart_view
from ...processing.imaging.patches import read_chart
from ...spectra import parse_grid
from ...storage import describe, open_scan
from .charts import COLOURS
from .desk import Desk
from .frame import Page, go_to
from .viewer import Mark, Viewer
from .widgets import Table, VerdictCard, box, button, choice, entry, hint, offer, offer_files, section

_CORNERS = (
    "the first patch",
    "the next corner patch, clockwise",
    "the third corner patch",
    "the last corner patch",
)


class ProcessPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Process")
        self._scan: dict[str, Any] = {}
        self._corners: list[Region] = []
        with self.controls:
            with section("Scan"):
                self._file = choice("Scan")
                self._about = hint()
                self._method = choice("Method", dict.fromkeys(("auto", *METHODS)))
            with section("Result"):
                self._object = choice("Object", action=self._change_object)
                self._model = choice("Model")
                self._result_name = entry("Result file")
                self._process = button("Process", self._make_result, main=True)
        with self.stage:
            self._viewer = Viewer(self._add_corner, self.reporting, rectangles=False)
        with self.figures, box("section") as self._calibration:
            with section("Calibrate"):
                hint("Needed only to keep a model, or if the chart is not found unaided.")
                with box("line"):
                    self._chart = choice("Chart's reference")
                    self._grid = entry("Grid").props('placeholder="6x4"').classes("narrow")
                with box("line"):
                    self._clicked = hint().classes("corners")
                    self._forget = button("Clear corners", lambda: self._set_corners([]))
                self._model_name = entry("Model file")
                self._calibrate = button("Calibrate", self._make_model)
            self._verdict = VerdictCard(in_full=True)
            self._errors = Table("Method", "Left-out RMSE", "Left-out ΔE94")

    async def open(self, name: str) -> None:
        await self.deliver()
        offer_files(self._file, await self.folder.run(self.folder.stored, "scan"), name)
        offer(
            self._chart, await self.folder.run(self.folder.spectra), blank="The scan's own, or ColorChecker"
        )
        await self._offer_models()
        self._file.on_value_change(self._load)
        await self._load()

    async def _offer_models(self, wanted: str = "") -> None:
        names = await self.folder.run(self.folder.stored, "model", "camera")
        offer(self._model, names, wanted, blank="Fit one to this scan")

    async def _load(self) -> None:
        name, self._scan = self._file.value, {}
        self._about.text = ""
        self.vacancy.text = "" if name else "No scan here yet. Capture one on the Bench page."
        self._process.enabled = self._viewer.element.visible = self._calibration.visible = False
        self._set_corners([])
        self._verdict.show(None)
        self._errors.show([])
        if not name:
            return
        with self.reporting():
            self._scan = scan = await self.folder.run(describe, self.folder.path(name))
            is_camera = scan["instrument"] == "camera"
            self.simulated.visible, self._process.enabled = scan["simulated"], True
            self._calibration.visible = self._method.visible = self._model.visible = is_camera
            with open_scan(self.folder.path(name)) as opened:
                offer(self._object, opened.targets())
            self._object.visible = is_camera and len(self._object.options) > 1
            what = f"{len(scan['bands'])} bands" if is_camera else f"{len(scan['view_deg'])} angles"
            self._about.text = f"{what} · {scan['frames_done']} of {scan['frames_planned']} readings"
            self.vacancy.text = (
                "" if is_camera else "An angle scan needs no chart. Process gives its reflectance factors."
            )
            stem = str(PurePath(name).with_suffix("")).removesuffix("-scan")
            self._result_name.value = self.folder.unused_name(f"{stem}-result")
            self._model_name.value = self.folder.unused_name(f"{stem}-model")
            await self._show_chart()

    async def _change_object(self) -> None:
        if self._viewer.element.visible and self._chart_object():
            with self.reporting():
                await self._show_chart()

    async def _show_chart(self) -> None:
        name = self._file.value
        if self._scan["instrument"] == "camera":
            picture, shape = await self.folder.run(chart_view, self.folder.path(name), self._chart_object())
            if name == self._file.value:
                self._set_corners([])
                self._viewer.element.visible = True
                await self._viewer.open(shape, picture)

    def _chart_object(self) -> str | None:
        """An imported scan may hold its chart as an object."""
        return None if "chart" in self._scan["readings"] or not self._object.visible else self._object.value

    def _add_corner(self, pixel: Region) -> None:
        self._set_corners([*self._corners, pixel] if len(self._corners) < 4 else [pixel])

    def _set_corners(self, corners: list[Region]) -> None:
        self._corners, self._forget.enabled = corners, bool(corners)
        self._viewer.mark([Mark(each, COLOURS[1], number) for number, each in enumerate(corners, 1)])
        self._clicked.text = (
            f"{len(corners)} of 4 corners clicked" if corners else "No corners: it is searched for"
        )
        asked = f"Click the centre of {_CORNERS[len(corners)]}" if len(corners) < 4 else "Now press Calibrate"
        self._viewer.caption.text = f"Rough colour. {asked}."

    async def _make_model(self) -> None:
        with self.reporting(self._calibrate):
            if 0 < len(self._corners) < 4:
                raise InputError(
                    f"Only {len(self._corners)} corners were clicked. Click all four, or clear them."
                )
            name, path = self._model_name.value, self.folder.path
            model = await self.folder.run(
                calibrate,
                path(self._file.value),
                path(name),
                chart=await self.folder.run(read_chart, path(self._chart.value))
                if self._chart.value
                else None,
                grid=parse_grid(self._grid.value) if self._grid.value else None,
                corners=[corner[:2] for corner in self._corners] or None,
                method=self._method.value,
                object_name=self._chart_object(),
            )
            self._verdict.show(await self.folder.run(verify, path(name)))
            self._errors.show(
                (method, f"{each['mean_rmse']:.4f}", f"{each.get('mean_de94', float('nan')):.2f}")
                for method, each in model.details.get("left_out", {}).items()
            )
            await self._offer_models(name)
            if (overlay := model.evidence.get("chart/overlay")) is not None:
                self._set_corners([])
                self._viewer.caption.text = f"Wrote {name}, from the outlined areas."
                await self._viewer.open(tuple(self._scan["shape"]), overlay)

    async def _make_result(self) -> None:
        with self.reporting(self._process):
            if self._corners and not self._model.value:
                raise InputError(
                    "The clicked corners have not been used yet. Press Calibrate first, or clear them."
                )
            is_camera, name = self._scan["instrument"] == "camera", self._result_name.value
            model = self.folder.path(self._model.value) if is_camera and self._model.value else None
            await self.folder.run(
                process,
                self.folder.path(self._file.value),
                self.folder.path(name),
                model=model,
                method=self._method.value if is_camera and not model else None,
                object_name=self._object.value if self._object.visible else None,
            )
            go_to(
                "Painting" if is_camera else "Coatings",
                self.folder.path(name).relative_to(self.folder.root).as_posix(),
            )
