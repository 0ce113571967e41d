"""One panel's colour through the angles: as measured, as predicted, and beside its master."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from nicegui import ui

from ....spectra import Floats
from ....spectra.colorimetry import lab_to_lch
from ...summaries.coatings import ANGLE_AXIS, Trace, describe_test, panel_traces, tested_traces
from ..widgets.basic import DataTable, Redrawn, box, css_colour, hint
from ..widgets.plots import COLOURS, Plot, Series, dots, line, tick_labels
from .state import CoatingsView

_AXIS_STEP_DEG = 15
_WIDEST_SWATCH_DEG = 5
_MASTER_GREY = "#d9d9d9"


class TravelCurve(NamedTuple):
    name: str
    colour: str
    trace: Trace

    def series(self, x: Floats, y: Floats) -> Series:
        """Values that were not measured are dashed or hollow."""
        trace, is_measured = self.trace, self.trace.origin == "measured"
        if not trace.is_dense:
            return dots(self.name, x, y, self.colour) | {"symbol": "circle" if is_measured else "emptyCircle"}
        return line(
            self.name,
            trace.broken(x),
            trace.broken(y),
            self.colour,
            type="solid" if is_measured else "dashed",
        )

    def by_angle(self, values: Floats) -> Series:
        return self.series(self.trace.aspecular_deg, values)


class TravelSheet:
    def __init__(self) -> None:
        with box("sheet") as self.element:
            with box("section wide"):
                self._title, self._about = ui.label().classes("title"), hint()
                self.angles = DataTable("angles", text_columns=2, toned=-1)
            self._strips = Redrawn(_draw_strips, "strips wide")
            self._lightness = Plot("Lightness by angle", ANGLE_AXIS, "L*", legend=True)
            self._lightness.element.classes("wide")
            self._path = Plot("The path of the colour", "a* (green to red)", "b* (blue to yellow)")
            self._path.element.options["tooltip"]["trigger"] = "item"
            self._lower = Plot("Chroma or error by angle", ANGLE_AXIS, "")

    def draw(self, view: CoatingsView) -> None:
        self.element.visible = view.review is not None
        if view.review is None:
            return
        curves, about, errors = panel_curves(view)
        self._title.text, self._about.text = view.state.panel, about
        angles_deg = np.concatenate([[0.0], *(each.trace.aspecular_deg for each in curves)])
        first_deg = _AXIS_STEP_DEG * math.floor((angles_deg.min() - _WIDEST_SWATCH_DEG / 2) / _AXIS_STEP_DEG)
        last_deg = _AXIS_STEP_DEG * math.ceil((angles_deg.max() + _WIDEST_SWATCH_DEG / 2) / _AXIS_STEP_DEG)
        axis = {"min": first_deg, "max": last_deg, "interval": _AXIS_STEP_DEG, "axisLabel": tick_labels()}
        if len(notations := {each.trace.labels[0].partition("as")[0] for each in curves}) == 1:
            axis["axisLabel"] = tick_labels(f"{notations.pop()}as{{value}}")
        self._strips.show([(each.name, _gradient(each.trace, first_deg, last_deg)) for each in curves])
        self._lightness.show([each.by_angle(each.trace.lab[:, 0]) for each in curves], axis)
        free = {"min": None, "max": None, "scale": True}
        paths = [each.series(*each.trace.lab[:, 1:].T) for each in curves]
        self._path.show(
            [*paths, _angle_marks([each for each in curves if each.colour != _MASTER_GREY])], free, free
        )
        if errors:
            title, lower = "Error of the prediction (ΔE*ab)", errors
        else:
            title, lower = "C* (chroma)", [each.by_angle(lab_to_lch(each.trace.lab)[:, 1]) for each in curves]
        self._lower.show(lower, axis | {"interval": 2 * _AXIS_STEP_DEG}, {"name": title})


def panel_curves(view: CoatingsView) -> tuple[list[TravelCurve], str, list[Series]]:
    """The chosen panel's curves, the words for them, and the errors of a prediction that is being tested."""
    review, judged, name = view.review, view.judged, view.state.panel
    assert review is not None
    if judged and name in judged.travel.names:
        travel, master = judged.travel, judged.verification.master
        masters = [
            TravelCurve(f"Master, {each.name.lower()}", _MASTER_GREY, each.trace)
            for each in _curves(panel_traces(master, 0))
        ]
    elif judged and name == judged.verification.record.master:
        travel, masters = judged.verification.master, []
    elif review.test:
        row = review.test.names.index(name)
        curves = _curves(tested_traces(review.test, row))
        measured, predicted = curves[: len(curves) // 2], curves[len(curves) // 2 :]
        errors = [
            guess.by_angle(np.linalg.norm(guess.trace.lab - truth.trace.lab, axis=1))
            for truth, guess in zip(measured, predicted, strict=True)
        ]
        return curves, describe_test(review.test, row), errors
    else:
        travel, masters = review.travel, []
    row = travel.names.index(name)
    about = f"CIELAB under {travel.conditions}."
    if masked := np.count_nonzero(travel.faults[row]):
        about += f" {masked} masked angles are left out."
    return [*masters, *_curves(panel_traces(travel, row))], about, []


def _curves(traces: Sequence[Trace]) -> list[TravelCurve]:
    """Colour tells the sweeps apart or, where there is just one, the origins."""
    sweeps, origins = (
        list(dict.fromkeys(getattr(each, key) for each in traces)) for key in ("sweep", "origin")
    )
    if len(sweeps) == 1:
        return [
            TravelCurve(each.origin.capitalize(), COLOURS[origins.index(each.origin)], each)
            for each in traces
        ]
    return [
        TravelCurve(
            f"{each.sweep.capitalize()}, {each.origin}",
            COLOURS[sweeps.index(each.sweep) % (len(COLOURS) - 1)],
            each,
        )
        for each in traces
    ]


def _angle_marks(curves: Sequence[TravelCurve]) -> Series:
    places = {
        each.trace.labels[i]: each.trace.lab[i, 1:] for each in reversed(curves) for i in each.trace.marks
    }
    return {
        "type": "scatter",
        "symbolSize": 4,
        "color": _MASTER_GREY,
        "z": 4,
        "data": [{"name": label, "value": place.round(2).tolist()} for label, place in places.items()],
        "label": {"show": True, "formatter": "{b}", "position": "top", "color": _MASTER_GREY, "fontSize": 10},
        "labelLayout": {"hideOverlap": True},
    }


def _gradient(trace: Trace, first_deg: float, last_deg: float) -> str:
    """A band of colour at each angle, on the charts' scale."""
    angles_deg = trace.aspecular_deg
    reach_deg = np.diff(angles_deg).min(initial=_WIDEST_SWATCH_DEG) / 2
    stops = []
    for angle_deg, rgb in zip(angles_deg, trace.srgb, strict=True):
        start, end = ((angle_deg + side * reach_deg - first_deg) / (last_deg - first_deg) for side in (-1, 1))
        stops.append(f"#0000 0 {start:.3%}, {css_colour(rgb)} 0 {end:.3%}")
    return f"linear-gradient(to right, {', '.join([*stops, '#0000 0 100%'])})"


def _draw_strips(strips: Sequence[tuple[str, str]]) -> None:
    for name, gradient in strips:
        ui.label(name).classes("name")
        box("strip").style(f"background-image: {gradient}")
