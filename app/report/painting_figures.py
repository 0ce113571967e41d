"""The plots of a painting's report."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ...spectra import Floats, rmse
from ...storage import Arrays, ImageResult, Mask
from .page import ESTIMATED, MEASURED, MUTED, figure_uri, styled_figure

MAX_PATCHES = 24
MASK_COLOURS = {
    Mask.UNFAMILIAR: (170, 90, 220),
    Mask.BORDER: (60, 60, 60),
    Mask.DRIFT: (230, 160, 0),
    Mask.MISSING: (0, 170, 150),
    Mask.WEAK: (40, 110, 230),
    Mask.SATURATED: (225, 40, 40),
}


def patch_spectra(patches: Arrays, wavelengths_nm: Floats) -> str:
    """Each patch's estimate over its measured spectrum."""
    errors = rmse(patches["reference"], patches["estimate"])
    shown = np.sort(np.argsort(-errors)[:MAX_PATCHES])
    rows = math.ceil(len(shown) / 6)
    # One pair of axes, divided by hand: two dozen separate ones take seconds to lay out.
    with styled_figure(9, 0.75 + 1.25 * rows) as figure:
        axes = figure.add_subplot()
        across = 0.88 * (wavelengths_nm - wavelengths_nm[0]) / np.ptp(wavelengths_nm)
        for place, patch in enumerate(shown):
            x, y = place % 6, -1.4 * (place // 6)
            axes.plot([x, x, x + 0.88], [y + 1, y, y], color=MUTED, linewidth=0.6)
            lines = axes.plot(x + across, y + patches["reference"][patch], color=MEASURED)
            lines += axes.plot(x + across, y + patches["estimate"][patch], color=ESTIMATED)
            axes.text(x, y + 1.07, _short(str(patches["name"][patch])), size=7.5)
        axes.set_xticks(
            [x + edge for x in range(6) for edge in (0.06, 0.82)],
            [f"{wavelengths_nm[end]:g}" for end in (0, -1)] * 6,
        )
        axes.set_yticks([-1.4 * row + edge for row in range(rows) for edge in (0, 1)], ["0", "1"] * rows)
        axes.set(
            xlabel="Wavelength (nm)", ylabel="Reflectance", xlim=(-0.02, 5.92), ylim=(1.35 - 1.4 * rows, 1.25)
        )
        axes.tick_params(length=0, labelsize=7.5)
        axes.spines[:].set_visible(False)
        figure.legend(lines, ["measured", "estimated"], loc="outside upper right", ncols=2)
        return figure_uri(figure)


def trust_maps(result: ImageResult) -> str:
    step = max(math.ceil(max(result.shape) / 500), 1)
    uncertainty, mask = result.uncertainty[::step, ::step], result.mask[::step, ::step]
    extent = (0, result.shape[1], result.shape[0], 0)
    with styled_figure(9, min(0.9 + 3.6 * result.shape[0] / result.shape[1], 6)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        highest = float(np.percentile(uncertainty, 99.5))
        image = left.imshow(uncertainty, cmap="magma", vmin=0, vmax=highest, extent=extent)
        figure.colorbar(image, ax=left, label="Expected RMSE", shrink=0.8)
        right.imshow(colour_mask(mask), extent=extent, interpolation="nearest")
        present = [reason for reason in MASK_COLOURS if result.details["masked"][reason.describe()]]
        keys = [
            Patch(color=f"#{bytes(MASK_COLOURS[reason]).hex()}", label=reason.describe())
            for reason in present
        ]
        right.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))
        left.set(title="Uncertainty", xlabel="x (px)", ylabel="y (px)")
        right.set(title="Mask", xlabel="x (px)")
        return figure_uri(figure)


def colour_mask(mask: NDArray[np.uint8], under: NDArray[np.uint8] | None = None) -> NDArray[np.uint8]:
    """Each masked pixel in the colour of its gravest reason, over a picture or pale grey."""
    picture = np.full((*mask.shape, 3), 235, np.uint8) if under is None else under.copy()
    for reason, colour in MASK_COLOURS.items():
        picture[mask & reason.value > 0] = colour
    return picture


def draw_lamp_difference(figure: Figure, pictures: dict[str, NDArray[np.uint8]], difference: Floats) -> None:
    *sides, last = figure.subplots(1, 3)
    for axes, (title, picture) in zip(sides, pictures.items(), strict=True):
        axes.imshow(picture)
        axes.set_title(title)
    image = last.imshow(difference, cmap=colormaps["magma"].with_extremes(bad=MUTED), vmin=0)
    last.set_title("Difference after adaptation (masked pixels grey)")
    figure.colorbar(image, ax=last, label="ΔE00", shrink=0.8)
    for axes in (*sides, last):
        axes.set_axis_off()


def _short(name: str) -> str:
    return name if len(name) <= 24 else name[:23] + "…"
