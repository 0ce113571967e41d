"""Plots in the console's style. ECharts draws names as text, and escapes them in its own tooltips."""

import json
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from nicegui import ui
from numpy.typing import ArrayLike

Series: TypeAlias = dict[str, Any]

COLOURS = ("#8fb8de", "#f2b45a", "#7fcfa8", "#e897c0", "#e6e27a", "#b5a2f0", "#f08a70", "#d9d9d9")
_INK, _RULE = "#bdbdbd", "#454545"


class Plot:
    def __init__(self, description: str, x_name: str, y_name: str, *, legend: bool = False) -> None:
        options = {
            "animation": False,
            "textStyle": {"fontFamily": "Roboto, sans-serif"},
            "grid": {"left": 54, "right": 16, "top": 34 if legend else 12, "bottom": 42},
            "legend": {"show": legend, "type": "scroll", "top": 0, "textStyle": {"color": _INK}}
            | {"pageTextStyle": {"color": _INK}, "pageIconColor": _INK, "itemWidth": 16, "itemHeight": 8},
            "tooltip": {
                "trigger": "axis",
                "confine": True,
                "backgroundColor": "#1f1f1f",
                "borderColor": _RULE,
            }
            | {"textStyle": {"color": "#e8e8e8", "fontSize": 12}},
            "xAxis": _axis(x_name, 26) | {"min": "dataMin", "max": "dataMax"},
            "yAxis": _axis(y_name, 40),
        }
        self.element = ui.echart(options).classes("chart").props("role=img")
        self.element.props["aria-label"] = description
        self._shown: object = None

    def show(
        self, series: Sequence[Series], x: dict[str, Any] | None = None, y: dict[str, Any] | None = None
    ) -> None:
        """`x` and `y` are changes to the axes' ECharts options."""
        if (series, x, y) == self._shown:
            return
        self._shown = series, x, y
        options = self.element.options
        options["xAxis"].update(x or {})
        options["yAxis"].update(y or {})
        # ECharts merges new series into old ones, and without ids would pair them by name.
        numbered = [each | {"id": index} for index, each in enumerate(series)]
        # As one raw value, since NiceGUI and Vue would each wrap every point to watch it for changes.
        options[":series"] = f"Vue.markRaw({json.dumps(numbered)})"


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str = COLOURS[0], **style: Any) -> Series:
    """NaN leaves a gap."""
    pen = {"width": 1.8} | style
    return _series(name, x, y, colour) | {"type": "line", "showSymbol": False, "lineStyle": pen}


def dots(name: str, x: ArrayLike, y: ArrayLike, colour: str = COLOURS[0]) -> Series:
    return _series(name, x, y, colour) | {
        "type": "scatter",
        "symbolSize": 8,
        "z": 3,
        "itemStyle": {"opacity": 1},
    }


def band(x: ArrayLike, middle: ArrayLike, reach: ArrayLike, colour: str) -> Series:
    """An interval, as an outline that goes out along its top and back along its bottom."""
    outline = np.concatenate([np.add(middle, reach), np.subtract(middle, reach)[::-1]])
    return line("", np.concatenate([x, np.flip(x)]), outline, colour, width=0) | {
        "areaStyle": {"opacity": 0.2},
        "symbol": "none",
        "silent": True,
        "tooltip": {"show": False},
    }


def tick_labels(pattern: str = "{value}") -> dict[str, Any]:
    return {"formatter": pattern, "color": _INK, "fontSize": 11, "hideOverlap": True}


def _series(name: str, x: ArrayLike, y: ArrayLike, colour: str) -> Series:
    points = np.column_stack([x, y]).astype(float).tolist()
    data = [[float(f"{each:.5g}") if math.isfinite(each) else None for each in point] for point in points]
    return {"name": name, "data": data, "color": colour, "emphasis": {"disabled": True}}


def _axis(name: str, gap_px: int) -> dict[str, Any]:
    return {
        "type": "value",
        "name": name,
        "nameLocation": "middle",
        "nameGap": gap_px,
        "nameTextStyle": {"color": _INK},
        "axisLabel": tick_labels(),
        "axisLine": {"onZero": False, "lineStyle": {"color": "#6b6b6b"}},
        "splitLine": {"lineStyle": {"color": _RULE}},
    }
