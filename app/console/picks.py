"""The spectra picked from a painting: their chart, their colours, pigment candidates, and the download."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from nicegui import ui

from ...base import InputError
from ...processing import Region, region_spectrum
from ...processing.analysis.pigments import PIGMENT_CAUTION, match_pigments
from ...processing.analysis.regions import RegionSpectrum
from ...spectra import (
    Floats,
    Illuminant,
    Spectra,
    delta_e2000,
    encode_srgb,
    read_spectra,
    rgb_weights,
    write_csv,
    xyz_to_lab,
    xyz_weights,
)
from ...storage import ImageResult
from .charts import COLOURS, Chart, band, line
from .frame import Page
from .viewer import Mark, Viewer
from .widgets import Table, box, button, choice, close_button, css_colour, hint, offer, section


class Lamp(NamedTuple):
    name: str
    illuminant: Illuminant
    to_xyz: Floats
    to_rgb: Floats


class Pick:
    """One spectrum, with its row in the table and its curves. Built once, so that a click adds little work."""

    def __init__(self, mark: Mark, spectrum: RegionSpectrum, remove: Callable[["Pick"], None]) -> None:
        self.mark, self.spectrum = mark, spectrum
        left, top, width, height = mark.region
        self.where = f"{left}, {top}" + f" ({width} × {height})" * (width * height > 1)
        self.series = [
            band(spectrum.wavelengths_nm, spectrum.reflectance, spectrum.half_width_90, mark.colour),
            line(str(mark.number), spectrum.wavelengths_nm, spectrum.reflectance, mark.colour),
        ]
        with box("pick") as self.row:
            ui.label(str(mark.number)).classes("number").style(f"background: {mark.colour}")
            self._swatch = box("swatch")
            ui.label(self.where.replace(" (", "\n(") + f"\n{spectrum.masked} masked" * bool(spectrum.masked))
            *self._lab_cells, self.difference = (ui.label() for _ in range(4))
            ui.label(f"{spectrum.uncertainty:.3f}")
            close_button(f"Remove {mark.number}", lambda: remove(self))

    def light(self, lamp: Lamp) -> None:
        reflectance = self.spectrum.reflectance
        self.lab = xyz_to_lab(reflectance @ lamp.to_xyz, lamp.to_xyz.sum(axis=0))
        self._swatch.style(f"background: {css_colour(encode_srgb(reflectance @ lamp.to_rgb))}")
        for cell, value in zip(self._lab_cells, self.lab, strict=True):
            cell.text = f"{value:.1f}"


class Picks:
    """Holds as many as there are colours to tell them apart. One more replaces the oldest."""

    def __init__(self, page: Page, viewer: Viewer) -> None:
        self._page, self._viewer = page, viewer
        self._picks: list[Pick] = []
        self._numbers = count(1)
        self._in_order = asyncio.Lock()
        self.result: ImageResult | None = None
        self._library: Spectra | None = None
        self.lamp: Lamp | None = None
        with section("Spectra"):
            self._chart = Chart("Reflectance of the picked regions", "Wavelength (nm)", "Reflectance")
            with box("picks") as self._rows, box("pick"):
                for name in ("", "", "x, y", "L*", "a*", "b*", "ΔE00", "RMSE", ""):
                    hint(name)
            self._legend = hint()
            with box("line even"):
                self._download = button("Download CSV", self._send)
                self._clear = button("Clear", self.clear)
        with section("Pigment candidates"):
            self._libraries = choice("Library of paints", blank="None")
            self._matched = hint()
            self._candidates = Table("Paint", "Distance", "Strength", "Match")
            self._caution = hint(PIGMENT_CAUTION)
        self._show()

    def offer_libraries(self, names: Sequence[str]) -> None:
        offer(self._libraries, names, blank="None")
        self._libraries.on_value_change(self._read_library)

    async def add(self, region: Region) -> None:
        if (result := self.result) is None:
            raise InputError("No result is open. Choose one.")
        async with self._in_order:
            spectrum = await self._page.folder.run(region_spectrum, result, region)
        if result is not self.result:
            return
        if len(self._picks) == len(COLOURS):
            self._picks.pop(0).row.delete()
        colour = next(each for each in COLOURS if each not in {pick.mark.colour for pick in self._picks})
        with self._rows:
            self._picks.append(Pick(Mark(region, colour, next(self._numbers)), spectrum, self._remove))
        if self.lamp:
            self._picks[-1].light(self.lamp)
        self._show()

    def clear(self) -> None:
        while self._picks:
            self._picks.pop().row.delete()
        self._numbers = count(1)
        self._show()

    def relight(self, name: str, illuminant: Illuminant) -> None:
        """Refuses, with nothing changed, a lamp or a result that is too narrow to give a colour."""
        if self.result:
            nm = self.result.wavelengths_nm
            self.lamp = Lamp(name, illuminant, xyz_weights(nm, illuminant), rgb_weights(nm, illuminant))
            for pick in self._picks:
                pick.light(self.lamp)
            self._show()

    def _remove(self, pick: Pick) -> None:
        self._picks.remove(pick)
        self._show()
        pick.row.delete()

    def _show(self) -> None:
        picks = self._picks
        self._viewer.mark([pick.mark for pick in picks])
        first_nm, last_nm = self.result.wavelengths_nm[[0, -1]].tolist() if self.result else (400, 700)
        series = [each for pick in picks for each in pick.series]
        self._chart.show(series, {"min": first_nm, "max": last_nm}, {"min": 0, "max": None if picks else 1})
        self._rows.visible = self._download.enabled = self._clear.enabled = bool(picks)
        legend = "Shaded: 90 % interval. RMSE is the expected error."
        if self.lamp:
            legend += f" CIELAB under {self.lamp.name}, 2°; ΔE00 is from the first row."
            for pick in picks:
                pick.difference.text = f"{delta_e2000(picks[0].lab, pick.lab):.1f}"
        self._legend.text = legend if picks else "Click the picture to read a spectrum."
        self._show_candidates()

    def _show_candidates(self) -> None:
        self._candidates.show([])
        self._matched.text, self._caution.visible = "", False
        if self._picks and self._library:
            mark, found = self._picks[-1].mark, self._picks[-1].spectrum
            nearest = match_pigments(found.reflectance, found.wavelengths_nm, self._library)
            opening = "Candidates for" if nearest[0].is_good else "No good match. The nearest to"
            self._matched.text, self._caution.visible = f"{opening} spectrum {mark.number}:", True
            self._candidates.show(
                (
                    each.name,
                    f"{each.distance:.3f}",
                    f"{each.strength:.2f}",
                    "good" if each.is_good else "poor",
                )
                for each in nearest
            )

    async def _read_library(self) -> None:
        folder, name, self._library = self._page.folder, self._libraries.value, None
        with self._page.reporting():
            self._show_candidates()
            self._library = await folder.run(read_spectra, folder.path(name)) if name else None
            self._show_candidates()

    def _send(self) -> None:
        if self.result:
            header, columns = ["wavelength_nm"], [self.result.wavelengths_nm]
            for pick in self._picks:
                name = f"{pick.mark.number}: {pick.where}{' (simulated)' * self.result.simulated}"
                header += [name, f"{name} half_width_90"]
                columns += [pick.spectrum.reflectance, pick.spectrum.half_width_90]
            rows = zip(*columns, strict=True)
            self._page.download(
                f"{self.result.path.stem}-spectra.csv", lambda path: write_csv(path, header, rows)
            )
