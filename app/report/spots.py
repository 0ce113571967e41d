"""Pictures of spots: the numbered sheet to measure from, and the spectra that came of it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from ...base import FilePath, new_file
from ...processing.analysis.spots import Spot
from ...processing.analysis.views import colour_view, wavelength_view
from ...processing.windows import Region, reduction_step
from ...spectra.colorimetry import has_colour
from ...storage import ImageResult, open_image_result
from ...storage.arrays import group_of
from .page import ESTIMATED, MEASURED, MUTED, figure_uri, styled_figure

_SHEET_IN, _SHEET_PX = 8.5, 1200
_CLOSE_UPS_ACROSS, _MOST_CLOSE_UPS, _CLOSE_UP_RADII = 8, 48, 10
_PLOTS_ACROSS, _MOST_PLOTS = 4, 32
_OUTLINED = [withStroke(linewidth=3, foreground="black")]


def write_spots_picture(output: FilePath, result: FilePath, spots: Sequence[Spot]) -> None:
    """The whole painting with the spots numbered, and under it a close-up of each."""
    shown = spots[:_MOST_CLOSE_UPS]
    rows = math.ceil(len(shown) / _CLOSE_UPS_ACROSS)
    with open_image_result(result) as opened, new_file(output) as partial:
        whole_in = min(_SHEET_IN * opened.shape[0] / opened.shape[1], 8)
        with styled_figure(_SHEET_IN, whole_in + 1.25 * rows + 0.4) as figure:
            grid = figure.add_gridspec(1 + rows, _CLOSE_UPS_ACROSS, height_ratios=[whole_in, *[1.0] * rows])
            _draw_whole(figure.add_subplot(grid[0, :]), opened, spots)
            for index, spot in enumerate(shown):
                _draw_close_up(figure.add_subplot(grid[_CLOSE_UPS_ACROSS + index]), opened, spot)
            figure.savefig(partial, format="png")


def spot_spectra_uri(result: ImageResult) -> str | None:
    """Each spot's measured spectrum beside the estimates made without it. None if there were no spots."""
    if not (spots := group_of(result.extras, "spots")):
        return None
    count = min(len(spots["name"]), _MOST_PLOTS)
    rows = math.ceil(count / _PLOTS_ACROSS)
    with styled_figure(9, 1.5 * rows + 0.8) as figure:
        for row in range(count):
            axes, state = figure.add_subplot(rows, _PLOTS_ACROSS, row + 1), spots["state"][row]
            lines = [
                axes.plot(result.wavelengths_nm, spots[key][row], style, color=colour)[0]
                for key, style, colour in (
                    ("measured", "-", MEASURED),
                    ("unguided", ":", MUTED),
                    ("left_out", "--", ESTIMATED),
                )
            ]
            name = spots["name"][row][:20]
            axes.set(title=name if state == "agrees" else f"{name}: {state}", ylim=(0, None))
        labels = "Measured by the probe", "Estimated without spots", "Estimated with the other spots"
        figure.legend(lines, labels, loc="outside upper center", ncols=3)
        figure.supxlabel("Wavelength (nm)", size=9)
        figure.supylabel("Reflectance", size=9)
        return figure_uri(figure)


def _draw_whole(axes: Axes, result: ImageResult, spots: Sequence[Spot]) -> None:
    _draw_region(axes, result, Region.whole(result.shape), _SHEET_PX, spots)
    name = result.caption.object.name
    axes.set(title=f"{name} (simulated)" if result.simulated else name, xlabel="x (px)", ylabel="y (px)")
    style: dict[str, Any] = {"color": "white", "size": 12, "weight": "bold", "path_effects": _OUTLINED}
    for number, spot in enumerate(spots, 1):
        corner = spot.x + spot.radius_px, spot.y - spot.radius_px
        axes.annotate(str(number), corner, (3, 3), textcoords="offset points", **style)


def _draw_close_up(axes: Axes, result: ImageResult, spot: Spot) -> None:
    height, width = result.shape
    size = min(round(2 * _CLOSE_UP_RADII * spot.radius_px), height, width)
    left = int(np.clip(spot.x - size // 2, 0, width - size))
    top = int(np.clip(spot.y - size // 2, 0, height - size))
    _draw_region(axes, result, Region(left, top, size, size), 2 * _SHEET_PX // _CLOSE_UPS_ACROSS, [spot])
    axes.set_title(spot.name)
    axes.set_axis_off()


def _draw_region(
    axes: Axes, result: ImageResult, region: Region, most_px: int, spots: Sequence[Spot]
) -> None:
    left, top, width, height = region
    step = reduction_step(region.shape, most_px)
    if has_colour(result.wavelengths_nm):
        picture = colour_view(result, region, step)
    else:
        picture = wavelength_view(result, region, step, len(result.wavelengths_nm) // 2)
    axes.imshow(picture, extent=(left - 0.5, left + width - 0.5, top + height - 0.5, top - 0.5))
    for spot in spots:
        axes.add_patch(
            Circle((spot.x, spot.y), spot.radius_px, fill=False, color="white", path_effects=_OUTLINED)
        )
