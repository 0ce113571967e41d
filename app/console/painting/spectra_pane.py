"""The Painting page's right pane: the picked spectra as a chart and a table, and the candidate paints."""

from pathlib import PurePath
from typing import NamedTuple

from nicegui import ui

from ....spectra import delta_e2000
from ..page import Page
from ..widgets.basic import box, button, close_button, hint, section, swatch
from ..widgets.plots import COLOURS, Plot, band, line
from .picks import PickedSpectrum, write_picks
from .state import PaintingState
from .view import PaintingView

_VISIBLE_NM = (400, 700)


def colour_of(pick: PickedSpectrum) -> str:
    return COLOURS[pick.number - 1]


class _Row(NamedTuple):
    element: ui.element
    difference: ui.label


class SpectraPane:
    """The list of picks is what gives way in a low window, so that the candidates stay in view."""

    def __init__(self, page: Page[PaintingState, PaintingView]) -> None:
        self._page = page
        self._rows: dict[PickedSpectrum, _Row] = {}
        with section("Spectra").classes("yielding"):
            self._chart = Plot("Reflectance of the picked regions", "Wavelength (nm)", "Reflectance")
            with box("picks"), box("") as self._list, box("pick heads") as self._heads:
                for name in ("", "", "x, y", "L*", "a*", "b*", "ΔE00", "RMSE", ""):
                    hint(name)
            with box("line"):
                self._legend = hint()
                self._download = button("CSV", self._send).props('aria-label="Download CSV"')
                self._clear = button("Clear", lambda: page.change(picks=()))
        with section("Pigment candidates") as self._pigments:
            with box("line"):
                self._palette = page.form.choice("Palette", "palette", blank="None")
                self._scale = page.form.scale("palette_scale")
            self._opening = ui.label().classes("mixture")
            self._candidates = ui.label().classes("candidates")
            self._caution = hint().classes("caution")

    def draw(self, view: PaintingView) -> None:
        picks, nm = view.picks, view.painting.wavelengths_nm if view.painting else None
        series = []
        for pick in picks:
            spectrum, colour = pick.spectrum, colour_of(pick)
            series += [
                band(spectrum.wavelengths_nm, spectrum.reflectance, spectrum.half_width_90, colour),
                line(str(pick.number), spectrum.wavelengths_nm, spectrum.reflectance, colour),
            ]
        first_nm, last_nm = _VISIBLE_NM if nm is None else nm[[0, -1]].tolist()
        self._chart.show(series, {"min": first_nm, "max": last_nm}, {"min": 0, "max": None if picks else 1})
        self._draw_rows(picks, view.chosen)
        self._download.enabled = self._clear.enabled = bool(picks)
        if view.painting and nm is None:
            self._legend.text = "This result holds measured bands, and no spectra."
        elif picks:
            self._legend.text = (
                f"Shaded: 90 % interval. {view.state.illuminant}, 2°; ΔE00 is from the first row."
            )
        else:
            self._legend.text = "Click the picture to read a spectrum."

        self._pigments.visible = nm is not None
        self._palette.offer(view.spectra_files)
        self._scale.visible = bool(view.state.palette)
        summary, chosen = view.candidates, view.chosen
        self._opening.text = f"Spectrum {chosen.number}. {summary.headline}" if summary and chosen else ""
        self._candidates.text = " · ".join(map("\N{NO-BREAK SPACE}".join, summary.rows)) if summary else ""
        self._caution.text = " ".join(summary.notes) if summary else ""

    def _draw_rows(self, picks: list[PickedSpectrum], chosen: PickedSpectrum | None) -> None:
        """Rows that stay are kept, so that a click sends the browser one row and not eight."""
        kept = [pick for pick in self._rows if pick in picks]
        if kept != picks[: len(kept)]:
            kept = []
        for pick in self._rows.keys() - kept:
            self._rows.pop(pick).element.delete()
        with self._list:
            self._rows |= {pick: self._new_row(pick) for pick in picks[len(kept) :]}
        self._heads.visible = bool(picks)
        for pick, row in self._rows.items():
            row.element.classes(replace="pick chosen" if pick is chosen else "pick")
            if pick.lab is not None and picks[0].lab is not None:
                row.difference.text = f"{delta_e2000(picks[0].lab, pick.lab):.1f}"

    def _new_row(self, pick: PickedSpectrum) -> _Row:
        page = self._page
        with box("pick").on("click", lambda: page.change(chosen=pick.number), []) as element:
            with box("number", "button").style(f"background: {colour_of(pick)}") as number:
                number.props["aria-label"] = f"Candidates for {pick.number}"
                ui.label(str(pick.number))
            swatch(pick.srgb or (0, 0, 0))
            masked = f"\n{pick.spectrum.masked} masked" if pick.spectrum.masked else ""
            ui.label(pick.place.replace(" (", "\n(") + masked)
            for text in "–––" if pick.lab is None else map("{:.1f}".format, pick.lab):
                ui.label(text)
            difference = ui.label("–")
            ui.label(f"{pick.spectrum.uncertainty:.3f}")
            close_button(
                f"Remove {pick.number}", lambda: page.change(picks=page.state.picks_without(pick.number))
            )
        return _Row(element, difference)

    async def _send(self) -> None:
        view = await self._page.shown()
        if view.picks:
            await self._page.download(
                f"{PurePath(view.state.file).stem}-spectra.csv",
                lambda path, _: write_picks(path, view.picks, simulated=view.simulated),
            )
