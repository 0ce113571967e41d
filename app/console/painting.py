"""The Painting page: looking at a result, and at the spectra of its pixels."""

from contextlib import suppress
from pathlib import PurePath

from nicegui import ui

from ...base import InputError
from ...processing import Region, verify
from ...processing.analysis.regions import parse_region
from ...processing.analysis.rendering import read_illuminant
from ...processing.analysis.views import colour_view, mask_view, wavelength_view
from ...spectra import illuminant_names
from ...storage import ImageResult, open_image_result
from ..report.painting_figures import MASK_COLOURS, colour_mask
from .desk import Desk
from .frame import Page
from .picks import Picks
from .viewer import Painter, Picture, Viewer
from .widgets import (
    VerdictCard,
    box,
    button,
    choice,
    css_colour,
    entry,
    hint,
    offer,
    offer_files,
    section,
    switch,
)

_USUAL_LAMPS = ("D65", "D50", "A", "FL2", "FL11", "LED-B3")


class PaintingPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Painting")
        self._result: ImageResult | None = None
        with self.controls:
            with section("Result"):
                self._file = choice("Result")
                self._title = ui.label().classes("title")
                self._about = hint()
                self._verdict = VerdictCard()
            with section("View"):
                self._illuminant = choice("Illuminant")
                self._single = switch("One wavelength", action=self._repaint)
                self._wavelength = ui.slider(min=0, max=1, value=0, on_change=self._step)
                self._wavelength.props('dense aria-label="Wavelength"').bind_enabled_from(
                    self._single, "value"
                )
                self._masked = switch("Show the mask", action=self._repaint)
                self._reasons = box("keys").bind_visibility_from(self._masked, "value")
                button("Fit to window", lambda: self._viewer.fit())
            with section("Measure"):
                hint("Click for one pixel. For an area, choose the square tool and drag.")
                with box("line"):
                    self._region = entry("x, y or x, y, width, height").on("keydown.enter", self._pick_typed)
                    button("Add", self._pick_typed)
        with self.stage:
            self._viewer = Viewer(self._pick, self.reporting, rectangles=True)
        with self.figures:
            self._picks = Picks(self, self._viewer)

    async def open(self, name: str) -> None:
        ui.context.client.on_delete(self._let_go)
        await self.deliver()
        offer_files(self._file, await self.folder.run(self.folder.stored, "result", "camera"), name)
        files = await self.folder.run(self.folder.spectra)
        offer(self._illuminant, (*_USUAL_LAMPS, *files, *illuminant_names()))
        self._picks.offer_libraries(files)
        self._file.on_value_change(self._load)
        self._illuminant.on_value_change(self._relight)
        await self._load()

    def _let_go(self) -> None:
        """A thread may still be reading the result, so its file is left to close with its last user."""
        self._result = self._picks.result = self._picks.lamp = None
        self._viewer.close()

    async def _load(self) -> None:
        self._let_go()
        self._viewer.element.visible = self.simulated.visible = False
        self._single.value = self._masked.value = False
        self._illuminant.value = "D65"  # The view that a result's preview holds.
        self._picks.clear()
        self._verdict.show(None)
        self._title.text = self._about.text = ""
        self.vacancy.text = "" if self._file.value else "No result here yet. Make one on the Process page."
        if not self._file.value:
            return
        with self.reporting():
            self._result = self._picks.result = result = open_image_result(self.folder.path(self._file.value))
            with suppress(InputError):  # Too narrow for colour: it still has spectra and wavelengths.
                self._picks.relight("D65", "D65")
            self._describe(result)
            self._viewer.element.visible = True
            await self._viewer.open(result.shape, result.preview, self._painter(result))
            self._verdict.show(await self.folder.run(verify, result.path))

    def _describe(self, result: ImageResult) -> None:
        subject, nm = result.details.get("object", {}), result.wavelengths_nm
        self.simulated.visible = result.simulated
        self._title.text = subject.get("name") or PurePath(self._file.value).stem
        credit = " · ".join(filter(None, map(subject.get, ("artist", "date", "id"))))
        self._about.text = (
            f"{credit}\n{result.shape[1]} × {result.shape[0]} px · {nm[0]:g}–{nm[-1]:g} nm".strip()
        )
        self._wavelength.props["max"], self._wavelength.value = len(nm) - 1, len(nm) // 2
        with self._reasons.clear():
            for reason, colour in reversed(MASK_COLOURS.items()):
                if share := result.details.get("masked", {}).get(reason.describe()):
                    with box("line"):
                        box("swatch").style(f"background: {css_colour(colour)}")
                        hint(f"{reason.describe()} {share:.2%}")

    def _painter(self, result: ImageResult) -> Painter:
        name, lamp = self._picks.lamp[:2] if self._picks.lamp else ("D65", "D65")
        index = int(self._wavelength.value or 0)
        single, masked = self._single.value, self._masked.value
        reflectance = f"Reflectance at {result.wavelengths_nm[index]:g} nm, from black (0) to white (1)"
        self._viewer.caption.text = reflectance if single else f"Colour under {name}"

        def paint(region: Region, step: int) -> Picture:
            if single:
                picture = wavelength_view(result, region, step, index)
            else:
                picture = colour_view(result, region, step, lamp)
            return colour_mask(mask_view(result, region, step), picture) if masked else picture

        return paint

    async def _repaint(self) -> None:
        if self._result:
            await self._viewer.repaint(self._painter(self._result))

    async def _step(self) -> None:
        if self._single.value:
            await self._repaint()

    async def _relight(self) -> None:
        name, before = self._illuminant.value, self._picks.lamp
        if before and name == before.name:
            return
        with self.reporting():
            self._picks.relight(
                name, name if name in illuminant_names() else read_illuminant(self.folder.path(name))
            )
            await self._repaint()
        # If the lamp was refused, the list must not name it while the picture shows another.
        self._illuminant.value = self._picks.lamp.name if self._picks.lamp else "D65"

    async def _pick(self, region: Region) -> None:
        with self.reporting():
            await self._picks.add(region)

    async def _pick_typed(self) -> None:
        with self.reporting():
            await self._picks.add(parse_region(self._region.value))
