"""The plot of a choice of filters: error against their number, and the bands that they give."""

from collections.abc import Sequence

from ...base import FilePath, new_file
from ...estimation.filters import FilterSet
from .page import styled_figure


def write_filter_plot(output: FilePath, sets: Sequence[FilterSet]) -> None:
    best = sets[-1].system
    with new_file(output) as partial, styled_figure(12, 3.4) as figure:
        spectral, colour, bands = figure.subplots(1, 3, width_ratios=(2, 2, 5))
        counts = [len(each.filters) for each in sets]
        for axes, name, errors in (
            (spectral, "RMSE", [s.rmse for s in sets]),
            (colour, "ΔE94", [s.delta_e94 for s in sets]),
        ):
            axes.plot(counts, errors, "o-")
            axes.set(xlabel="Filters", xticks=counts, ylim=(0, None), title=f"Mean {name}, simulated paints")
        bands.legend(
            bands.plot(best.wavelengths_nm, best.values.T),
            best.names,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        bands.set(xlabel="Wavelength (nm)", title="Filter × lamp × sensor, each of unit sum")
        figure.savefig(partial, format="png")
