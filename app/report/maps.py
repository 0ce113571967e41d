"""The report of an analysis: its summary, and each of its maps with a legend."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from ...processing.analysis.maps.records import AnyMapRecord, ChangeRecord, PigmentsRecord, SimilarityRecord
from ...processing.windows import reduction_step
from ...spectra import Floats
from ...storage import ImageResult
from ..summaries.maps import map_summary
from .page import MUTED, PLOT_IN, figure_uri, render_page, styled_figure

_MAP_PX = 700
_MOST_PLANES = 33
_MARK_SRGB = (255, 0, 255)


def maps_page(result: ImageResult, record: AnyMapRecord) -> str:
    maps, summary, pictures = _Maps(result), map_summary(record), result.extras
    if isinstance(record, PigmentsRecord):
        maps.picture("The painting", pictures["picture"])
        maps.likeliest(pictures["paint_srgb"])
        maps.planes("probability", "Probability", "magma", (0, 1))
    elif isinstance(record, SimilarityRecord):
        maps.picture("The painting, and the region", pictures["picture"], record.region)
        maps.flags("similar")
        maps.planes("angle", "Spectral angle (°)", "magma_r", (0, 5 * record.within_deg))
        maps.planes("distance", "RMSE", "magma_r", (0, 0.2))
    elif isinstance(record, ChangeRecord):
        maps.picture("Before", pictures["picture"])
        maps.picture("After, as captured", pictures["later_picture"], in_pixels=False)
        maps.flags("changed")
        maps.planes("delta_e", "ΔE00", "magma", (0, 5))
        maps.planes("spectral_difference", "RMSE", "magma", (0, 0.05))
    else:
        maps.picture("The painting", pictures["picture"])
        maps.planes("components", "Score", "gray")
    title = f"{summary.title}: {record.object.name}"
    parents = [parent.name for parent in result.parents]
    return render_page(
        "maps.html",
        title=title,
        simulated=result.simulated,
        summary=summary,
        figures=maps.figures,
        parents=parents,
    )


class _Maps:
    """Draws a result's layers at one reduced size, collecting each figure's title and picture."""

    def __init__(self, result: ImageResult) -> None:
        self.figures: list[tuple[str, str]] = []
        self._result = result
        self._step = reduction_step(result.shape, _MAP_PX)
        self._extent = (-0.5, result.shape[1] - 0.5, result.shape[0] - 0.5, -0.5)
        self._masked = self._reduced("mask")[0] > 0

    def picture(
        self, title: str, pixels: Any, region: tuple[int, ...] = (), *, in_pixels: bool = True
    ) -> None:
        with self._axes(title) as axes:
            axes.imshow(pixels, extent=self._extent if in_pixels else None)
            if not in_pixels:
                axes.set_axis_off()
            if region:
                left, top, width, height = region
                axes.add_patch(Rectangle((left - 0.5, top - 0.5), width, height, fill=False, color="white"))
                axes.plot(
                    left + width / 2, top + height / 2, "o", color="white", fillstyle="none", markersize=14
                )

    def planes(self, name: str, units: str, colours: str, limits: tuple[float, float] | None = None) -> None:
        """Without `limits`, each plane is stretched over all but its extremes."""
        layer = self._result.layer(name)
        for label, plane in zip(layer.labels, self._reduced(name), strict=False):
            shown = np.ma.masked_array(plane, self._masked)
            low, high = limits or np.percentile(shown.compressed() if shown.count() else 0, [0.5, 99.5])
            with self._axes(label if layer.axis else layer.title) as axes:
                colour_map = colormaps[colours].with_extremes(bad=MUTED)
                image = axes.imshow(shown, colour_map, vmin=low, vmax=high, extent=self._extent)
                axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=units)

    def flags(self, name: str) -> None:
        """The flagged pixels in colour, over the painting in grey."""
        grey = self._result.extras["picture"].mean(axis=2)
        flagged, title = self._reduced(name)[0] > 0, self._result.layer(name).title
        with self._axes(title) as axes:
            axes.imshow(grey, "gray", vmin=0, vmax=255, extent=self._extent)
            axes.imshow(np.multiply.outer(flagged, (*_MARK_SRGB, 200)).astype(np.uint8), extent=self._extent)
            _legend(axes, [title], np.array([_MARK_SRGB]))

    def likeliest(self, colours: Any) -> None:
        names = self._result.layer("probability").labels
        pixels = colours[np.nan_to_num(self._reduced("probability")).argmax(axis=0)]
        pixels[self._masked] = int(MUTED[1:3], 16)
        with self._axes("The likeliest paint", 0.2 * math.ceil(len(names) / 2)) as axes:
            axes.imshow(pixels, extent=self._extent)
            _legend(axes, names, colours)

    def _reduced(self, name: str) -> Floats:
        return self._result.layer(name).reduced(slice(None), slice(None), self._step, slice(_MOST_PLANES))

    @contextmanager
    def _axes(self, title: str, extra_in: float = 0) -> Iterator[Axes]:
        with styled_figure(PLOT_IN[0], PLOT_IN[1] + extra_in) as figure:
            axes = figure.add_subplot(
                title=fill(title, 48, max_lines=2, placeholder="…"),
                xlabel="x (px)",
                ylabel="y (px)",
                anchor="N",
            )
            yield axes
            self.figures.append((title, figure_uri(figure)))


def _legend(axes: Axes, names: list[str], colours: Any) -> None:
    patches = [Patch(facecolor=tuple(colour / 255), edgecolor=MUTED) for colour in colours]
    axes.figure.legend(
        patches,
        [fill(name, 24, max_lines=2, placeholder="…") for name in names],
        loc="outside lower center",
        ncols=2,
        fontsize=8,
    )
