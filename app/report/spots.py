"""Pictures of spots: the numbered sheet to measure from, and the spectra that came of it."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from ...base import FilePath, new_file
from ...processing.analysis.spots import Spot
from ...processing.analysis.views import colour_view, wavelength_view
from ...processing.windows import Region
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
    with open_image_result(result) as opened, new_file(output) as partial:
        (height, width), shown = opened.shape, spots[:_MOST_CLOSE_UPS]
        whole_in, rows = min(_SHEET_IN * height / width, 8), math.ceil(len(shown) / _CLOSE_UPS_ACROSS)
        with styled_figure(_SHEET_IN, whole_in + 1.25 * rows + 0.4) as figure:
            grid = figure.add_gridspec(1 + rows, _CLOSE_UPS_ACROSS, height_ratios=[whole_in, *[1.0] * rows])
            whole, name = figure.add_subplot(grid[0, :]), opened.caption.object.name
            _draw_region(whole, opened, Region(0, 0, width, height), _SHEET_PX, spots)
            whole.set(
                title=f"{name} (simulated)" if opened.simulated else name, xlabel="x, px", ylabel="y, px"
            )
            for number, spot in enumerate(spots, 1):
                whole.annotate(
                    str(number),
                    (spot.x + spot.radius_px, spot.y - spot.radius_px),
                    (3, 3),
                    textcoords="offset points",
                    color="white",
                    size=12,
                    weight="bold",
                    path_effects=_OUTLINED,
                )
            for index, spot in enumerate(shown):
                axes = figure.add_subplot(grid[1 + index // _CLOSE_UPS_ACROSS, index % _CLOSE_UPS_ACROSS])
                size = min(round(2 * _CLOSE_UP_RADII * spot.radius_px), height, width)
                left, top = (
                    int(np.clip(at - size // 2, 0, end - size))
                    for at, end in ((spot.x, width), (spot.y, height))
                )
                _draw_region(
                    axes, opened, Region(left, top, size, size), 2 * _SHEET_PX // _CLOSE_UPS_ACROSS, [spot]
                )
                axes.set_title(spot.name)
                axes.set_axis_off()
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
        figure.supxlabel("Wavelength, nm", size=9)
        figure.supylabel("Reflectance", size=9)
        return figure_uri(figure)


def _draw_region(
    axes: Axes, result: ImageResult, region: Region, most_px: int, spots: Sequence[Spot]
) -> None:
    left, top, width, height = region
    step = 2 ** max(math.ceil(math.log2(max(width, height) / most_px)), 0)
    if has_colour(result.wavelengths_nm):
        picture = colour_view(result, region, step)
    else:
        picture = wavelength_view(result, region, step, len(result.wavelengths_nm) // 2)
    axes.imshow(picture, extent=(left - 0.5, left + width - 0.5, top + height - 0.5, top - 0.5))
    for spot in spots:
        axes.add_patch(
            Circle((spot.x, spot.y), spot.radius_px, fill=False, color="white", path_effects=_OUTLINED)
        )
