"""The plots of a coatings report. The angle from specular runs across each, with gaps where nothing is known."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ...processing.coatings import METHOD_TITLES, ColourTravel, PredictionTest
from ...spectra import Floats
from ...spectra.geometry import locate_geometries
from ...storage.coatings_records import AngleModelRecord
from ..summaries.coatings import ANGLE_AXIS, Trace, broken, gaps, panel_traces, sweep_columns, tested_traces
from .page import ESTIMATED, MEASURED, MUTED, PLOT_IN, figure_uri, styled_figure

Panel: TypeAlias = tuple[ColourTravel, int]

_COLOURS = ("#2f6fb3", ESTIMATED, "#2e7d4f", "#8a4fb0", "#b08a00", "#1a9aa5")
_RIVAL_STYLES = ((MEASURED, "-"), ("#2f6fb3", "-"), (MUTED, "--"), (MUTED, ":"))
_TICKS_DEG = (-45, -15, 15, 45, 75, 110)
_WITH_LEGEND_IN = (PLOT_IN[0], PLOT_IN[1] + 0.5)
_LONGEST_NAME = 18
_PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


class LabelledTraces(NamedTuple):
    name: str
    colour: str
    traces: list[Trace]


def travel_plots(panels: Sequence[Panel], first_is_master: bool) -> list[str]:
    """Lightness against angle, and the a*b* path, for each incidence."""
    colours = [MEASURED, *_COLOURS] if first_is_master else _COLOURS
    curves = [
        LabelledTraces(name, colour, panel_traces(*panel))
        for name, colour, panel in zip(_names(panels, first_is_master), colours, panels, strict=False)
    ]
    return list(_plots(curves, ""))


def tested_plots(test: PredictionTest, row: int, caption: str) -> list[str]:
    traces = tested_traces(test, row)
    curves = [
        LabelledTraces(origin, colour, [each for each in traces if each.origin == origin])
        for origin, colour in (("measured", MEASURED), ("predicted", ESTIMATED))
    ]
    return list(
        _plots(curves, f"{caption}: {_short(test.names[row])}, ΔE*ab {test.delta_e[row].mean():.2f}, ")
    )


def travel_strips(panels: Sequence[Panel], first_is_master: bool) -> list[str]:
    """A strip of colour for each panel, in one figure for each incidence."""
    traces = [panel_traces(*panel) for panel in panels]
    return [_strips(_names(panels, first_is_master), traces, sweep, split=False) for sweep in _sweeps(traces)]


def tested_strips(test: PredictionTest, rows: Sequence[int]) -> list[str]:
    traces = [tested_traces(test, row) for row in rows]
    return [
        _strips([_short(test.names[row]) for row in rows], traces, sweep, split=True)
        for sweep in _sweeps(traces)
    ]


def errors_by_count(record: AngleModelRecord) -> str:
    with styled_figure(*_WITH_LEGEND_IN) as figure:
        axes, rivals = figure.add_subplot(), iter(_RIVAL_STYLES)
        for method in dict.fromkeys(each.method for each in record.errors):
            points = [(each.n_angles, each.mean_de) for each in record.errors if each.method == method]
            colour, dashes = (ESTIMATED, "-") if method == record.method else next(rivals)
            axes.plot(
                *np.transpose(points), color=colour, linestyle=dashes, marker=".", label=METHOD_TITLES[method]
            )
        for (name, each), marker in zip(record.standards.items(), "^vs", strict=False):
            axes.plot(
                each.n_angles, each.mean_de, marker, color=ESTIMATED, mfc="white", label=f"{name} angles"
            )
        axes.plot(
            record.accuracy.n_angles, record.accuracy.mean_de, "o", color=ESTIMATED, ms=8, label="this model"
        )
        axes.set(yscale="log", xlabel="Angles measured", ylabel="Mean ΔE*ab on left-out panels")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(_PLAIN)
        axes.yaxis.set_minor_formatter(NullFormatter())
        figure.legend(loc="outside lower center", ncols=3, columnspacing=0.8, handlelength=1.4)
        return figure_uri(figure)


def candidate_curve(record: AngleModelRecord, curve: Floats) -> str:
    aspecular_deg = np.array([each.aspecular_deg for each in record.geometries])
    with styled_figure(*_WITH_LEGEND_IN) as figure:
        axes = figure.add_subplot()
        in_plane = [
            each for each in sweep_columns(record.geometries) if not record.geometries[each[0]].azimuth_deg
        ]
        for columns, colour in zip(in_plane, (MEASURED, *_COLOURS[::2], *_COLOURS[3:]), strict=False):
            x = aspecular_deg[columns]
            label = f"light at {record.geometries[columns[0]].incidence_deg:g}°"
            axes.plot(broken(x, x), broken(x, curve[columns]), ".-", color=colour, ms=2, label=label)
        at = locate_geometries(record.candidates, record.geometries)
        axes.plot(
            aspecular_deg[at],
            curve[at],
            "o",
            color=MEASURED,
            mfc="white",
            ms=4,
            label="the paper's candidates",
        )
        at = locate_geometries(record.selected, record.geometries)
        axes.plot(aspecular_deg[at], curve[at], "D", color=ESTIMATED, ms=4, label="this model's angles")
        axes.set(ylabel="Mean RMSE of the reconstruction", ylim=(0, None))
        _angle_axis(axes)
        figure.legend(loc="outside lower center", ncols=2)
        return figure_uri(figure)


def _plots(curves: Sequence[LabelledTraces], title: str) -> Iterator[str]:
    for sweep in _sweeps([curve.traces for curve in curves]):
        for is_path in (False, True):
            with styled_figure(*_WITH_LEGEND_IN) as figure:
                axes = figure.add_subplot()
                for curve in curves:
                    _draw(axes, curve, [each for each in curve.traces if each.sweep == sweep], is_path)
                if is_path:
                    _mark_angles(axes, [each for each in curves[0].traces if each.sweep == sweep])
                    axes.set(xlabel="a* (green to red)", ylabel="b* (blue to yellow)")
                    axes.set_aspect("equal", adjustable="datalim")
                else:
                    axes.set(ylabel="L*")
                    _angle_axis(axes)
                axes.set_title(f"{title}{sweep}" if title else sweep.capitalize())
                # Given outright, since a legend drops names that start with an underscore.
                handles = [axes.plot([], [], color=curve.colour)[0] for curve in curves]
                names = [curve.name for curve in curves]
                figure.legend(
                    handles, names, loc="outside lower center", ncols=2 if max(map(len, names)) > 12 else 3
                )
                yield figure_uri(figure)


def _draw(axes: Axes, curve: LabelledTraces, traces: Sequence[Trace], is_path: bool) -> None:
    # The master, or the measured curve, shows from beneath the others.
    width = 2 if curve.colour == MEASURED else 1
    for trace in traces:
        x, y = trace.lab[:, 1:].T if is_path else (trace.aspecular_deg, trace.lab[:, 0])
        is_measured = trace.origin == "measured"
        if trace.is_dense:
            axes.plot(
                trace.broken(x), trace.broken(y), "-" if is_measured else "--", color=curve.colour, lw=width
            )
            continue
        # The dotted line only leads the eye from one reading to the next.
        style = "o:" if len(traces) == 1 else "o"
        axes.plot(
            x,
            y,
            style,
            color=curve.colour,
            mfc=curve.colour if is_measured else "white",
            ms=2 + 1.5 * width,
            lw=0.7,
        )


def _mark_angles(axes: Axes, traces: Sequence[Trace]) -> None:
    """Label the first curve's points, leaving out any that would be printed over another."""
    reach = 0.09 * max(axes.dataLim.width, axes.dataLim.height)
    placed: list[Floats] = []
    for trace in sorted(traces, key=lambda each: not each.is_dense):
        for index in trace.marks:
            point = trace.lab[index, 1:]
            if all((np.abs(point - other) > [2 * reach, reach / 2]).any() for other in placed):
                placed.append(point)
                axes.plot(*point, "+", color=MEASURED, ms=7, mew=0.8)
                axes.annotate(trace.labels[index], tuple(point), (4, 3), textcoords="offset points", size=7.5)


def _strips(names: Sequence[str], by_panel: Sequence[list[Trace]], sweep: str, split: bool) -> str:
    """With `split`, measured colours fill the upper half of each strip and predicted ones the lower."""
    with styled_figure(9, 0.85 + (0.36 if split else 0.24) * len(names)) as figure:
        axes = figure.add_subplot()
        for row, traces in enumerate(by_panel):
            own = [each for each in traces if each.sweep == sweep]
            for part in [[each] for each in own] if split else [own] if own else []:
                top = row + (0.44 if split and part[0].origin == "predicted" else 0)
                _strip(axes, part, top, top + (0.44 if split else 0.88))
            if not split and len(own) > 1 and own[0].origin == "measured":
                x = own[0].aspecular_deg
                axes.plot(x, np.full(len(x), row + 0.44), "o", mfc="white", mec=MEASURED, ms=3.5)
        axes.set_yticks(np.arange(len(names)) + 0.44, names, size=8)
        axes.set_ylim(len(names), -0.12)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set_title(sweep.capitalize())
        _angle_axis(axes)
        return figure_uri(figure)


def _strip(axes: Axes, traces: Sequence[Trace], top: float, bottom: float) -> None:
    angles_deg, srgb = (
        np.concatenate([getattr(each, name) for each in traces]) for name in ("aspecular_deg", "srgb")
    )
    order = angles_deg.argsort()
    angles_deg, steps = angles_deg[order], np.diff(angles_deg[order])
    edge_deg = steps.min(initial=5.0)
    halves = np.concatenate([[edge_deg], np.where(gaps(angles_deg), edge_deg, steps), [edge_deg]]) / 2
    # Every other cell is a spacer, which has no width except across a gap.
    cells: Any = np.zeros((1, 2 * len(angles_deg) - 1, 4))
    cells[0, ::2] = np.column_stack([srgb[order] / 255, np.ones(len(order))])
    axes.pcolormesh(
        np.column_stack([angles_deg - halves[:-1], angles_deg + halves[1:]]).ravel(), [top, bottom], cells
    )


def _sweeps(by_panel: Sequence[list[Trace]]) -> list[str]:
    """Those in the plane of incidence. The few readings out of it are left to the table."""
    return list(
        {each.sweep: 0 for traces in by_panel for each in traces if not each.geometries[0].azimuth_deg}
    )


def _angle_axis(axes: Axes) -> None:
    low, high = axes.get_xlim()
    if len(ticks := [each for each in _TICKS_DEG if low <= each <= high]) > 1:
        axes.set_xticks(ticks)
    axes.set_xlabel(ANGLE_AXIS)


def _names(panels: Sequence[Panel], first_is_master: bool) -> list[str]:
    names = [_short(travel.names[row]) for travel, row in panels]
    if first_is_master and names[0] != "master":
        names[0] += " (master)"
    return names


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
