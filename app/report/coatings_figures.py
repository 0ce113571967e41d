"""The plots of a coatings report. Viewing angle runs across each, with gaps where nothing is measured."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from ...processing.coatings import METHOD_TITLES, ColourTravel, Comparison
from ...spectra import Floats, specular_deg
from .page import ESTIMATED, MEASURED, MUTED, figure_uri, styled_figure

_RIVAL_STYLES = ((MEASURED, "-"), ("#2f6fb3", "-"), (MUTED, "--"), (MUTED, ":"))
_PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


def travel_strips(travel: ColourTravel, rows: Sequence[int]) -> str:
    with styled_figure(9, 1.05 + 0.24 * len(rows)) as figure:
        axes = figure.add_subplot()
        _strips(axes, travel.view_deg, travel.srgb[rows], np.isfinite(travel.lab[rows, :, 0]), 0, 0.88)
        marks: list[tuple[NDArray[np.bool_], dict[str, Any]]] = [
            (travel.faults[rows] > 0, {"marker": "x", "color": "#d02020", "ms": 3, "mew": 0.7})
        ]
        if not travel.measured.all():
            marks.append((travel.measured[rows], {"marker": "o", "mfc": "white", "mec": MEASURED, "ms": 3.5}))
        for where, style in marks:
            row, column = np.nonzero(where)
            axes.plot(travel.view_deg[column], row + 0.44, linestyle="", **style)
        _name_rows(axes, [travel.names[row] for row in rows])
        _angle_axes(axes, travel.incidence_deg)
        return figure_uri(figure)


def reflectance_curves(travel: ColourTravel, rows: Sequence[int]) -> str:
    face = np.abs(travel.view_deg - (specular_deg(travel.incidence_deg) - 45)).argmin()
    with styled_figure(9, 4) as figure:
        axes = figure.add_subplot()
        for row in rows:
            # Darkened, so that a white panel still shows on white paper.
            colour = tuple(0.85 * travel.srgb[row, face] / 255)
            values = np.where(travel.faults[row] == 0, np.maximum(travel.mean_reflectance[row], 1e-4), np.nan)
            axes.plot(*_broken(travel.view_deg, values), color=colour, linewidth=1)
            if (shown := travel.measured[row]).sum() <= 30:
                axes.plot(travel.view_deg[shown], values[shown], "o", color=colour, ms=3.5)
        axes.axhline(1, color=MUTED, linewidth=0.6, linestyle=":")
        axes.set(yscale="log", ylabel="Reflectance factor, mean over wavelengths")
        _plain_numbers(axes)
        _angle_axes(axes, travel.incidence_deg)
        return figure_uri(figure)


def errors_by_count(details: dict[str, Any]) -> str:
    with styled_figure(9, 3.6) as figure:
        axes, rivals = figure.add_subplot(), iter(_RIVAL_STYLES)
        for method in dict.fromkeys(row["method"] for row in details["errors"]):
            rows = [row for row in details["errors"] if row["method"] == method]
            colour, dashes = (ESTIMATED, "-") if method == details["method"] else next(rivals)
            points = ([row[key] for row in rows] for key in ("n_angles", "mean_de"))
            axes.plot(*points, color=colour, linestyle=dashes, marker=".", label=METHOD_TITLES[method])
        for (name, row), marker in zip(details["standards"].items(), "^vs", strict=False):
            axes.plot(
                row["n_angles"], row["mean_de"], marker, color=ESTIMATED, mfc="white", label=f"{name} angles"
            )
        accuracy = details["accuracy"]
        axes.plot(accuracy["n_angles"], accuracy["mean_de"], "o", color=ESTIMATED, ms=8, label="this model")
        axes.set(yscale="log", xlabel="Angles measured", ylabel="Mean ΔE*ab on left-out panels")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        _plain_numbers(axes)
        figure.legend(loc="outside right center")
        return figure_uri(figure)


def candidate_curve(details: dict[str, Any], curve: Floats) -> str:
    view_deg = np.array(details["view_deg"])
    with styled_figure(9, 3.2) as figure:
        axes = figure.add_subplot()
        axes.plot(*_broken(view_deg, curve), color=MEASURED, label="reconstruction error")
        at = np.isin(view_deg, details["candidates_deg"])
        axes.plot(view_deg[at], curve[at], "o", color=MEASURED, mfc="white", label="the paper's candidates")
        top = 1.08 * curve.max()
        axes.vlines(
            details["selected_deg"], 0, top, color=ESTIMATED, linewidth=0.9, label="this model's angles"
        )
        axes.set(ylabel="Mean RMSE", ylim=(0, top or None))
        _angle_axes(axes, details["incidence_deg"])
        figure.legend(loc="outside lower center", ncols=3)
        return figure_uri(figure)


def compared_curves(comparison: Comparison, rows: dict[str, int]) -> str:
    """L*, a* and b* against angle, for the panels in `rows` by their captions."""
    with styled_figure(9, 4.4) as figure:
        grid = figure.subplots(2, len(rows), sharex=True, squeeze=False)
        for (upper, lower), (caption, row) in zip(grid.T, rows.items(), strict=True):
            for channel, axes in enumerate((upper, lower, lower)):
                measured, predicted = (
                    comparison.measured_lab[row, :, channel],
                    comparison.predicted_lab[row, :, channel],
                )
                lines = axes.plot(*_broken(comparison.view_deg, measured), color=MEASURED)
                lines += axes.plot(*_broken(comparison.view_deg, predicted), color=ESTIMATED, linestyle="--")
                if channel:
                    end = (comparison.view_deg[-1], measured[-1])
                    axes.annotate("Lab"[channel] + "*", end, (3, -2), textcoords="offset points", size=8)
            name = _short(comparison.names[row])
            upper.set_title(f"{caption}: {name}, ΔE*ab {comparison.delta_e[row].mean():.2f}")
            lower.set_xlabel("Viewing angle (°)")
        grid[0, 0].set_ylabel("L*")
        grid[1, 0].set_ylabel("a* and b*")
        figure.legend(lines, ["measured", "predicted"], loc="outside lower center", ncols=2)
        return figure_uri(figure)


def compared_strips(comparison: Comparison, rows: Sequence[int], incidence_deg: float) -> str:
    with styled_figure(9, 1.05 + 0.36 * len(rows)) as figure:
        axes, everywhere = figure.add_subplot(), np.ones((len(rows), len(comparison.view_deg)), bool)
        _strips(axes, comparison.view_deg, comparison.measured_srgb[rows], everywhere, 0, 0.44)
        _strips(axes, comparison.view_deg, comparison.predicted_srgb[rows], everywhere, 0.44, 0.88)
        _name_rows(axes, [comparison.names[row] for row in rows])
        _angle_axes(axes, incidence_deg)
        return figure_uri(figure)


def _gaps(view_deg: Floats) -> NDArray[np.bool_]:
    """Whether each step between angles is far wider than the usual one."""
    steps = np.diff(view_deg)
    return np.asarray(steps > 4 * np.median(steps)) if len(steps) else np.zeros(0, bool)


def _broken(view_deg: Floats, values: Floats) -> tuple[Floats, Floats]:
    breaks = np.flatnonzero(_gaps(view_deg)) + 1
    return np.insert(view_deg, breaks, np.nan), np.insert(values, breaks, np.nan)


def _strips(
    axes: Axes, view_deg: Floats, srgb: NDArray[np.uint8], known: NDArray[np.bool_], top: float, bottom: float
) -> None:
    """A row of colours for each panel, which fills from `top` to `bottom` of that row's unit height."""
    steps = np.diff(view_deg)
    usual = np.median(steps) if len(steps) else 10.0
    halves = np.concatenate([[min(usual, 10)], np.where(_gaps(view_deg), usual, steps), [min(usual, 10)]]) / 2
    across = np.stack([view_deg - halves[:-1], view_deg + halves[1:]], axis=1).ravel()
    down = (np.arange(len(srgb))[:, None] + [top, bottom]).ravel()
    # Every other cell is a spacer: between rows, and across a gap (elsewhere it has no width).
    cells = np.zeros((len(down) - 1, len(across) - 1, 4))
    cells[::2, ::2] = np.dstack([srgb / 255, known])
    axes.pcolormesh(across, down, cells)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(np.arange(len(names)) + 0.44, [_short(name) for name in names], size=8)
    axes.set_ylim(len(names), -0.12)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _angle_axes(axes: Axes, incidence_deg: float) -> None:
    def other(angle: Any) -> Any:
        return specular_deg(incidence_deg) - angle

    axes.set_xlabel("Viewing angle from the surface (°)")
    above = axes.secondary_xaxis("top", functions=(other, other))
    above.set_xticks([110, 75, 45, 25, 15, 0, -15])
    above.set_xlabel(f"From specular (°), with light at {incidence_deg:g}°")


def _plain_numbers(axes: Axes) -> None:
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(_PLAIN)
    axes.yaxis.set_minor_formatter(NullFormatter())


def _short(name: str) -> str:
    return name if len(name) <= 22 else f"{name[:21]}…"
