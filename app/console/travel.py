"""One panel's colour through the viewing angles, as measured and as predicted."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from nicegui import ui
from numpy.typing import NDArray

from ...processing.coatings import ColourTravel, Comparison
from ...processing.coatings.travel import lab_to_lch
from ...spectra import Floats, specular_deg
from .charts import COLOURS, Chart, Series, dots, line
from .widgets import box, css_colour, hint

_ANGLE_AXIS = {"min": 0, "max": 180, "interval": 15}
_JOINED_DEG = 6
"""Angles further apart than this are not joined: nothing is known between them."""
_COLOURS = {"Measured": COLOURS[0], "Predicted": COLOURS[1]}


class Trace(NamedTuple):
    name: str
    view_deg: Floats
    lab: Floats
    srgb: NDArray[np.uint8]

    @classmethod
    def of_travel(cls, travel: ColourTravel, row: int) -> list[Self]:
        """A value with any fault is left out."""
        good, measured = travel.faults[row] == 0, travel.measured[row]
        return [
            cls(name, travel.view_deg[kept], travel.lab[row, kept], travel.srgb[row, kept])
            for name, kept in (("Measured", good & measured), ("Predicted", good & ~measured))
            if kept.any()
        ]

    @classmethod
    def of_comparison(cls, both: Comparison, row: int) -> list[Self]:
        return [
            cls("Measured", both.view_deg, both.measured_lab[row], both.measured_srgb[row]),
            cls("Predicted", both.view_deg, both.predicted_lab[row], both.predicted_srgb[row]),
        ]

    def series(self, x: Floats, y: Floats) -> Series:
        if len(x) < 2 or np.median(np.diff(self.view_deg)) > _JOINED_DEG:
            return dots(self.name, x, y, _COLOURS[self.name])
        gaps = np.flatnonzero(np.diff(self.view_deg) > _JOINED_DEG) + 1
        pen = "dashed" if self.name == "Predicted" else "solid"
        return line(
            self.name, np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan), _COLOURS[self.name], type=pen
        )

    def gradient(self) -> str:
        """A band of colour at each angle, on the charts' scale."""
        reach_deg = min(np.diff(self.view_deg).min(initial=180) / 2, 2.5)
        stops = []
        for view_deg, lab, rgb in zip(self.view_deg, self.lab, self.srgb, strict=True):
            if np.isfinite(lab).all():
                start, end = (f"{(view_deg + side * reach_deg) / 180:.3%}" for side in (-1, 1))
                stops.append(f"#0000 0 {start}, {css_colour(rgb)} 0 {end}")
        return f"linear-gradient(to right, {', '.join([*stops, '#0000 0 100%'])})"


class TravelSheet:
    def __init__(self) -> None:
        with box("sheet") as self.element:
            with box("section wide"):
                self._title, self._about = ui.label().classes("title"), hint()
            self._strips = box("strips wide")
            self._lightness = Chart("Lightness by angle", "Viewing angle (°)", "L*", legend=True)
            self._lightness.element.classes("wide")
            self._hue = Chart("The path of the colour", "a* (green to red)", "b* (blue to yellow)")
            self._hue.element.options["tooltip"]["trigger"] = "item"
            self._lower = Chart("Chroma or error by angle", "Viewing angle (°)", "")

    def show(
        self,
        name: str,
        about: str,
        traces: Sequence[Trace],
        incidence_deg: float,
        delta_e: Floats | None = None,
    ) -> None:
        """With `delta_e`, the last chart shows the prediction's error. Otherwise it shows chroma."""
        self._title.text, self._about.text = name, about
        with self._strips.clear():
            for trace in traces:
                with box("strip").style(f"background-image: {trace.gradient()}"):
                    ui.label(trace.name)
        specular = line("", [], []) | {
            "markLine": {"silent": True, "symbol": "none", "data": [{"xAxis": specular_deg(incidence_deg)}]}
            | {"label": {"formatter": "specular", "color": "#b0b0b0"}, "lineStyle": {"color": "#8c8c8c"}}
        }
        self._lightness.show(
            [*(each.series(each.view_deg, each.lab[:, 0]) for each in traces), specular], _ANGLE_AXIS
        )
        paths = [each.series(each.lab[:, 1], each.lab[:, 2]) for each in traces]
        self._hue.show(paths, {"min": None, "max": None})
        if delta_e is None:
            title, lower = (
                "C* (chroma)",
                [each.series(each.view_deg, lab_to_lch(each.lab)[:, 1]) for each in traces],
            )
        else:
            title, lower = (
                "Error of the prediction (ΔE*ab)",
                [traces[-1].series(traces[-1].view_deg, delta_e)],
            )
        self._lower.show(lower, _ANGLE_AXIS | {"interval": 30}, {"name": title})
