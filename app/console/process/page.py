"""The Process page: calibrating on a chart, by its clicked corners if need be, and turning a scan into a result."""

from nicegui import ui

from ....estimation import METHODS
from ....processing import Region
from ...summaries.painting import METHOD_NAMES
from ..catalogue import Catalogue
from ..jobs import Console, Job
from ..page import Page, go_to
from ..widgets.basic import DataTable, Redrawn, box, button, hint, section, set_prop
from ..widgets.plots import COLOURS
from ..widgets.verdict import draw_verdict
from ..widgets.viewer import Mark, Viewer
from .importing import ImportControls, start_import
from .state import CORNERS, ProcessState
from .view import ProcessView, load_process
from .work import start_calibration, start_processing

_CORNER_NAMES = (
    "the first patch",
    "the next corner patch, clockwise",
    "the third corner patch",
    "the last corner patch",
)
_ALIGNMENTS = {"auto": "Automatic", "chart": "On the chart", "off": "Off"}
_PURPOSE = "Process fits one with these choices. Calibrate also keeps it, and judges the chart first."
_CUBE_PURPOSE = (
    "This scan's bands are its spectra, so Process needs no model. "
    "If the picture holds a chart, these choices find it for the verdict."
)


class ProcessPage(Page[ProcessState, ProcessView]):
    def __init__(self, console: Console, state: ProcessState) -> None:
        super().__init__(console, state)
        with self.controls:
            with section("Scan"):
                self._scan = self.form.choice("Scan", "scan")
                self._about = hint()
                self._notes = hint().classes("assumed")
                self._object = self.form.choice("Object", "object")
                self._importing = ImportControls(self.form, lambda: self.start(start_import))
            with section("Result") as self._of_scan:
                with box("section") as self._of_camera:
                    self.form.choice("Alignment", "align").offer(_ALIGNMENTS)
                    self.form.switch("Bands only, with no spectra", "bands_only")
                    self._model = self.form.choice("Model", "model")
                with box("section") as self._of_spots:
                    self._spots = self.form.choice("List of spots", "spots", blank="None")
                    self._spot_spectra = self.form.choices("Spots' spectra", "spot_spectra")
                    self._spot_scale = self.form.scale("spot_scale")
                self._result_name = self.form.entry("Result file", "result_name")
                self._process = button("Process", lambda: self.start(start_processing), main=True)
        with self.stage:
            self._vacancy = ui.label().classes("vacancy")
            self._viewer = Viewer(self._add_corner, self.complain)
        with self.figures, box("sections") as self._calibration:
            self._add_calibration()

    def _add_calibration(self) -> None:
        with section("Fit a new model"):
            self._purpose = hint()
            self._method = self.form.choice("Method", "method", blank=METHOD_NAMES["auto"])
            self._method.offer({each: METHOD_NAMES[each] for each in METHODS if each != "auto"})
            with box("line"):
                self._chart = self.form.choice(
                    "Chart's reference", "chart", blank="The scan's, or ColorChecker"
                )
                self.form.entry("Grid", "grid").props("placeholder=Auto").classes("narrow")
            self._chart_scale = self.form.scale("chart_scale")
            with box("line"):
                self._clicked = hint().classes("corners")
                self._forget = button("Clear corners", lambda: self.change(corners=()))
            with box("line"):
                self._model_name = self.form.entry("Model file", "model_name")
                self._calibrate = button("Calibrate", lambda: self.start(start_calibration))
        with section("The chosen model") as self._of_model:
            self._model_about = hint().classes("model")
            self._verdict = Redrawn(draw_verdict)
            self._errors = DataTable("methods")

    def load(self, catalogue: Catalogue, state: ProcessState) -> ProcessView:
        return load_process(catalogue, state)

    def draw(self, view: ProcessView) -> None:
        state, scan, model = view.state, view.scan, view.model
        is_camera = scan is not None and scan.is_camera
        self._scan.offer(view.scans)
        self._about.text = scan.about if scan else ""
        self._notes.text = "\n".join(map(self.in_words, scan.notes if scan else ()))
        self._purpose.text = _CUBE_PURPOSE if scan and scan.is_cube else _PURPOSE
        self._object.offer(scan.objects if scan else ())
        self._object.visible = bool(state.object)
        self._of_scan.visible, self._of_camera.visible = scan is not None, is_camera
        self._calibration.visible = self._model.visible = is_camera and not state.bands_only
        self._of_spots.visible = self._model.visible and bool(
            view.spot_lists or state.spots or state.spot_spectra
        )
        self._spots.offer(view.spot_lists)
        self._spot_spectra.offer([*view.spectra_files, *view.probe_scans])
        self._spot_scale.visible = bool(state.spot_spectra)
        self._chart_scale.visible = bool(state.chart)
        unchosen = "None needed" if scan and scan.is_cube else "Fit one to this scan"
        self._model.offer({"": unchosen} | {name: name for name in view.models})
        self._chart.offer(view.spectra_files)
        set_prop(self._result_name, "placeholder", view.unused_result_name)
        set_prop(self._model_name, "placeholder", view.unused_model_name)
        self._process.enabled = self._calibrate.enabled = self.console.running(ProcessState) is None
        self._importing.draw(view, is_idle=self._process.enabled)
        self._forget.enabled = bool(state.corners)
        self._clicked.text = (
            f"{len(state.corners)} of 4 corners clicked"
            if state.corners
            else "No corners: it is searched for"
        )
        self._vacancy.text = _vacancy(view)
        marks = [Mark(each, COLOURS[1], str(number)) for number, each in enumerate(state.corner_pixels, 1)]
        self._viewer.show(view.picture, _caption(view), marks)
        self._of_model.visible = model is not None
        self._model_about.text = model.about if model else ""
        self._verdict.show(model.verdict if model else None, self.in_words)
        self._errors.show(*(model.errors if model and model.errors else ((), ())))

    def take_up(self, job: Job) -> bool:
        """What a job made is opened only if the choices are still those that it was started with."""
        if job.status != "done" or job.onward is None or not isinstance(job.inputs, ProcessState):
            return False
        if isinstance(job.onward, ProcessState):
            if job.onward.model and job.inputs.calibration == self.state.calibration:
                self.state = self.state.with_own_model(job.onward.model)
            elif job.inputs == self.state:
                self.state = job.onward
            else:
                return False
            self.change()
            return True
        if job is self.own_job and job.inputs == self.state:
            self.console.last_states[self.state.path] = self.state.changed(result_name="")
            go_to(job.onward)
            return True
        return False

    def _add_corner(self, pixel: Region) -> None:
        if not self.state.bands_only:
            self.change(corners=self.state.corners_with(pixel))


def _vacancy(view: ProcessView) -> str:
    if not view.state.scan:
        return "No scan here yet. Capture one on the Bench page, or import one."
    if view.scan and not view.scan.is_camera:
        return "An angle scan needs no chart. Process gives its reflectance factors."
    return ""


def _caption(view: ProcessView) -> str:
    clicked = len(view.state.corners)
    if view.model and view.model.overlay is not None:
        return f"{view.state.model} was fitted to the outlined areas."
    if view.state.bands_only or view.state.model or clicked == CORNERS or (view.scan and view.scan.is_cube):
        return "Rough colour."
    if not clicked:
        return "Rough colour. If the chart is not found unaided, click the centre of its first patch."
    return f"Rough colour. Click the centre of {_CORNER_NAMES[clicked]}."
