"""The Painting page's controls for maps and for spots."""

from functools import partial

from ..page import Page
from ..widgets.basic import DataTable, box, button, folded, hint, section, set_prop
from .state import PaintingState
from .view import PaintingView
from .work import ANALYSES, start_analysis, start_spot_list


class AnalysisPane:
    def __init__(self, page: Page[PaintingState, PaintingView]) -> None:
        self._page, form = page, page.form
        with section("Map"):
            self._map = form.choice("Map", "map", blank="None")
            with box("section") as self._of_map:
                self._plane = form.choice("Layer", "map_plane")
                with box("line"):
                    hint("Opacity")
                    form.slider("Opacity", "opacity", 100)
                self._headline = hint().classes("headline")
                with folded("Figures and cautions"):
                    self._figures = DataTable("map-figures")
                    self._notes = hint()
            with folded("Make a map"):
                form.choice("Analysis", "analysis").offer(ANALYSES)
                self._later = form.choice("Later result", "later", blank="Choose one")
                self._make = button("Make the map", lambda: page.start(start_analysis))
        with section("Spots for a probe") as self._spotting:
            self._list = form.choice("List of spots", "spots_file", blank="None")
            with folded("Make a list"):
                with box("line"):
                    form.entry("Spots", "spot_count")
                    self._radius = form.confirmed_entry("Radius (px)", "spot_radius", or_on_leaving=True)
                self._suggest = button(
                    "Suggest spots", lambda: page.start(partial(start_spot_list, suggest=True))
                )
                hint("Or choose the Spot tool, and click to place a spot or to take one away.")
            self._save = button(
                "Save these spots", lambda: page.start(partial(start_spot_list, suggest=False))
            )

    def draw(self, view: PaintingView) -> None:
        state, summary = view.state, view.map_summary
        is_idle = self._page.console.running(PaintingState) is None
        self._make.enabled = self._suggest.enabled = self._save.enabled = is_idle
        self._map.offer(view.maps)
        self._plane.offer(view.map_planes)
        self._of_map.visible = bool(state.map)
        if summary:
            self._headline.text = summary.headline
            self._figures.show(summary.header, summary.rows)
            self._notes.text = "\n\n".join(map(self._page.in_words, summary.notes))
        self._later.offer(name for name in view.results if name != state.file)
        self._later.visible = state.analysis == "change"
        self._spotting.visible = view.painting is not None and view.painting.wavelengths_nm is not None
        self._list.offer(view.spot_lists)
        set_prop(self._radius, "placeholder", f"{view.spot_radius_px:g}")
        self._save.visible = bool(state.spots)
