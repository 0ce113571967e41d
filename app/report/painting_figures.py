"""The plots of a painting's report."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ...processing.analysis.views import MASK_COLOURS, UNMASKED_GREY, colour_mask
from ...processing.quality.slanted_edge import NYQUIST, EdgeResponse
from ...spectra import Floats, Spectra, rmse
from ...storage import ImageResult
from .page import MUTED, PLOT_IN, figure_uri, styled_figure

MAX_PATCHES = 24

_MAP_PX = 500
# Okabe and Ito's, which stay apart for colour-blind readers.
_CURVE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222")
_STYLES: dict[str, Literal["-", "--"]] = {"measured": "-", "estimated": "--"}


def patch_spectra(reference: Spectra, estimates: Floats) -> list[str]:
    """The worst patches' estimates over their measured spectra, a few patches a plot."""
    shown = np.sort(np.argsort(-rmse(reference.values, estimates))[:MAX_PATCHES])
    plots = []
    for start in range(0, len(shown), len(_CURVE_COLOURS)):
        with styled_figure(PLOT_IN[0], PLOT_IN[1] + 0.6) as figure:
            axes, keys = figure.add_subplot(), []
            for patch, colour in zip(shown[start:], _CURVE_COLOURS, strict=False):
                label = _short(reference.names[patch])
                keys += axes.plot(
                    reference.wavelengths_nm, reference.values[patch], color=colour, label=label
                )
                axes.plot(reference.wavelengths_nm, estimates[patch], color=colour, linestyle="--")
            keys += [
                Line2D([], [], color=MUTED, linestyle=style, label=name) for name, style in _STYLES.items()
            ]
            axes.set(xlabel="Wavelength (nm)", ylabel="Reflectance", ylim=(0, max(reference.values.max(), 1)))
            figure.legend(keys, [str(key.get_label()) for key in keys], loc="outside lower center", ncols=2)
            plots.append(figure_uri(figure))
    return plots


def pixel_maps(result: ImageResult, masked: Mapping[str, float]) -> dict[str, str]:
    """The expected error, where there is one, and the mask, by their descriptions."""
    whole, step = slice(None), math.ceil(max(result.shape) / _MAP_PX)
    maps = {}
    if "uncertainty" in result.layers:
        uncertainty = result.uncertainty.reduced(whole, whole, step)[0]
        highest = float(np.percentile(np.nan_to_num(uncertainty), 99.5))
        with _map_axes(result.shape, "Uncertainty") as (figure, axes, extent):
            image = axes.imshow(uncertainty, cmap="magma", vmin=0, vmax=highest, extent=extent)
            figure.colorbar(image, ax=axes, label="Expected RMSE", location="bottom", shrink=0.7, aspect=30)
            maps["Map of each pixel's expected error"] = figure_uri(figure)
    with _map_axes(result.shape, "Mask") as (figure, axes, extent):
        axes.imshow(
            colour_mask(result.mask.reduced(whole, whole, step)[0]), extent=extent, interpolation="nearest"
        )
        present = {
            reason.describe(): rgb for reason, rgb in MASK_COLOURS.items() if masked.get(reason.describe())
        }
        keys = [
            Patch(color=f"#{bytes(rgb).hex()}", label=name)
            for name, rgb in ({"good": UNMASKED_GREY} | present).items()
        ]
        figure.legend(handles=keys, loc="outside lower center", ncols=3)
        maps["Map of the mask"] = figure_uri(figure)
    return maps


def edge_plot(edges: Sequence[EdgeResponse]) -> str:
    with styled_figure(*PLOT_IN) as figure:
        axes = figure.add_subplot()
        for number, edge in enumerate(edges, 1):
            axes.plot(edge.cycles_per_px, edge.sfr, label=f"edge {number}, at {edge.angle_deg:.1f}°")
        axes.axvline(NYQUIST, color=MUTED, linestyle=":", label="Nyquist")
        axes.set(xlabel="Spatial frequency (cycles per pixel)", ylabel="SFR", xlim=(0, 0.75), ylim=(0, None))
        axes.legend()
        return figure_uri(figure)


@contextmanager
def _map_axes(shape: tuple[int, int], title: str) -> Iterator[tuple[Figure, Axes, tuple[int, int, int, int]]]:
    with styled_figure(PLOT_IN[0], min(1.4 + 3.5 * shape[0] / shape[1], 6)) as figure:
        axes = figure.add_subplot(title=title, xlabel="x (px)", ylabel="y (px)")
        yield figure, axes, (0, shape[1], shape[0], 0)


def draw_lamp_difference(figure: Figure, pictures: dict[str, NDArray[np.uint8]], difference: Floats) -> None:
    *sides, last = figure.subplots(1, 3)
    for axes, (title, picture) in zip(sides, pictures.items(), strict=True):
        axes.imshow(picture)
        axes.set_title(title)
    image = last.imshow(difference, cmap=colormaps["magma"].with_extremes(bad=MUTED), vmin=0)
    last.set_title("Difference after adaptation (masked pixels grey)")
    figure.colorbar(image, ax=last, label="ΔE00", shrink=0.8)
    for axes in (*sides, last):
        axes.set(xlabel="x (px)", ylabel="y (px)")


def _short(name: str) -> str:
    return name if len(name) <= 24 else name[:23] + "…"
