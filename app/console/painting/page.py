"""The Painting page: looking at a result, and at the spectra of its pixels."""

import re
from pathlib import Path, PurePath

from nicegui import ui

from ....base.threads import Progress
from ....processing import Region
from ....processing.analysis.regions import parse_region
from ....processing.analysis.spots import Spot
from ....processing.analysis.views import MASK_COLOURS
from ....processing.quality.judging import Verdict
from ..catalogue import Catalogue
from ..jobs import Console, Job
from ..page import Page
from ..widgets.basic import Redrawn, box, button, css_colour, hint, section, set_prop, swatch, text_box
from ..widgets.verdict import draw_verdict
from ..widgets.viewer import Mark, Viewer
from .analysis_pane import AnalysisPane
from .facts import ResultFacts, is_checked_whole, kept_open
from .picks import paint_finder
from .pictures import Legend
from .spectra_pane import SpectraPane, colour_of
from .state import PaintingState
from .view import PaintingView, load_painting, read_lamp

_NOT_CHECKED_WHOLE = (
    "This file is too large to check for damage on opening. Each spectrum is checked as it is read, "
    "and the command “spectrarig verify” checks it all."
)


class PaintingPage(Page[PaintingState, PaintingView]):
    def __init__(self, console: Console, state: PaintingState) -> None:
        super().__init__(console, state)
        with self.controls:
            with section("Result"):
                self._file = self.form.choice("Result", "file")
                self._title = ui.label().classes("title")
                self._about = hint()
                self._verdict = Redrawn(self._draw_verdict)
                self._limits = self.form.choice("Limits", "limits", blank="The usual ones")
            with box("sections") as self._of_result:
                self._add_view_controls()
                self._analysis = AnalysisPane(self)
                with section("Pick by its place"), box("line"):
                    self._region = text_box("x, y or x, y, width, height").on(
                        "keydown.enter", self._pick_typed
                    )
                    button("Add", self._pick_typed)
                with section("Report"):
                    with box("line"):
                        self._report_light = self.form.choice("Its illuminant", "report_illuminant")
                        self.form.choice("Observer", "report_observer").offer({"2": "2°", "10": "10°"})
                    button("Save the report", self._send_report)
        with self.stage:
            self._vacancy = ui.label().classes("vacancy")
            self._viewer = Viewer(self._pick, self.complain)
            self._tools = self.form.toggle("Tool", "tool", {"pixel": "Pixel", "area": "Area", "spot": "Spot"})
            self._tools.classes("tools")
            self._legend = Redrawn(_draw_legends, "legends")
        with self.figures:
            self._spectra = SpectraPane(self)

    def _add_view_controls(self) -> None:
        with section("View"):
            self._shows = self.form.choice("Show", "show")
            self._wavelength = self.form.slider("Wavelength", "wavelength", 1)
            self._band = self.form.choice("Band", "band")
            with box("section") as self._of_three:
                self._three = [self.form.choice(name.capitalize(), name) for name in ("red", "green", "blue")]
            self._illuminant = self.form.choice("Illuminant", "illuminant")
            self.form.switch("Show the mask", "mask")

    async def open(self) -> None:
        ui.context.client.on_delete(_let_files_go)
        await super().open()

    def load(self, catalogue: Catalogue, state: PaintingState) -> PaintingView:
        return load_painting(catalogue, state)

    def draw(self, view: PaintingView) -> None:
        state, painting, picture = view.state, view.painting, view.picture
        self._file.offer(view.results)
        self._vacancy.text = "" if state.file else "No result here yet. Make one on the Process page."
        self._title.text = painting.caption.object.name if painting else ""
        self._about.text = _about(painting) if painting else ""
        self._verdict.show(view.verdict, painting is not None and is_checked_whole(painting.file))
        self._limits.offer(view.limits_files)
        self._limits.visible = painting is not None and bool(view.limits_files or state.limits)
        self._of_result.visible = painting is not None
        self._tools.visible = painting is not None and painting.wavelengths_nm is not None
        if painting:
            self._draw_controls(view, painting)
        marks = [Mark(pick.region, colour_of(pick), str(pick.number)) for pick in view.picks]
        marks += map(_spot_mark, view.spots)
        self._viewer.show(picture, view.title, marks, picks_areas=state.tool == "area")
        self._legend.show(
            _mask_legend(painting) if painting and state.mask else None,
            picture.map.legend if picture and picture.map else None,
        )
        self._spectra.draw(view)

    def take_up(self, job: Job) -> bool:
        """A new map or list is shown at once, if its result still is."""
        made = job.onward
        if (
            job.status != "done"
            or not isinstance(job.inputs, PaintingState)
            or not isinstance(made, PaintingState)
        ):
            return False
        if made.file == self.state.file:
            self.change(
                **{"map": made.map} if made.map != job.inputs.map else {"spots_file": made.spots_file}
            )
        return made.file == self.state.file

    def _draw_controls(self, view: PaintingView, painting: ResultFacts) -> None:
        show, nm = view.state.show, painting.wavelengths_nm
        self._shows.offer(painting.shows)
        self._wavelength.visible = show == "wavelength"
        set_prop(self._wavelength, "max", 1 if nm is None else len(nm) - 1)
        self._band.visible, self._of_three.visible = show == "band", show == "three bands"
        for choice in (self._band, *self._three):
            choice.offer(painting.bands)
        self._illuminant.offer(view.lamps)
        self._report_light.offer(view.lamps)
        self._illuminant.visible = "colour" in painting.shows
        self._analysis.draw(view)

    def _draw_verdict(self, verdict: Verdict | None, is_checked: bool) -> None:
        draw_verdict(verdict, self.in_words)
        if verdict and not is_checked:
            hint(_NOT_CHECKED_WHOLE)

    def _pick(self, region: Region) -> None:
        if self.state.tool == "spot" and self.view:
            self.change(spots=self.view.spots_with(region), spots_file="")
        else:
            self.change(picks=self.state.picks_with(region), chosen=0)

    def _pick_typed(self) -> None:
        with self.reporting():
            self._pick(parse_region(self._region.value))

    async def _send_report(self) -> None:
        state = self.state

        def write(path: Path, progress: Progress) -> None:
            from ...report.write import write_report

            light = read_lamp(self.folder, state.report_illuminant)
            write_report(
                self.folder.path(state.file),
                path,
                illuminant=light,
                observer_deg=int(state.report_observer),
                progress=progress,
                limits=self.folder.path(state.limits) if state.limits else None,
            )

        await self.download(f"{PurePath(state.file).stem}-report.html", write)


def _let_files_go() -> None:
    """Windows can neither move nor delete a file that is open."""
    kept_open.cache_clear()
    paint_finder.cache_clear()


def _about(painting: ResultFacts) -> str:
    sample, nm = painting.caption.object, painting.wavelengths_nm
    credit = " · ".join(filter(None, (sample.artist, sample.date, sample.id)))
    holds = f"{len(painting.bands)} bands" if nm is None else f"{nm[0]:g}–{nm[-1]:g} nm"
    return f"{credit}\n{painting.shape[1]} × {painting.shape[0]} px · {holds}".strip()


def _spot_mark(spot: Spot) -> Mark:
    """A suggested name, such as spot-03, is shortened to S3."""
    label = re.sub(r"^spot-0*(?=\d)", "S", spot.name)
    return Mark(Region(round(spot.x), round(spot.y)), "#ffffff", label, spot.radius_px)


def _mask_legend(painting: ResultFacts) -> Legend:
    colours = {
        f"{reason.describe()} {share:.2%}": colour
        for reason, colour in reversed(MASK_COLOURS.items())
        if (share := painting.masked.get(reason.describe()))
    }
    return Legend(tuple(colours), tuple(colours.values()), is_scale=False)


def _draw_legends(*legends: Legend | None) -> None:
    for legend in legends:
        if legend and legend.is_scale:
            with box("legend"):
                ui.label(legend.names[0])
                box("scale").style(
                    f"background: linear-gradient(90deg, {', '.join(map(css_colour, legend.colours))})"
                )
                ui.label(legend.names[-1])
        elif legend and legend.names:
            with box("legend"):
                for name, colour in zip(legend.names, legend.colours, strict=True):
                    with box("line"):
                        swatch(colour)
                        ui.label(name)
