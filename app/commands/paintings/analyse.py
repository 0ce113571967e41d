"""`spectrarig analyse`: maps made from a painting's result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from ...progress_line import progress_line
from ...terminal import note, say, table, wrote
from ..options import (
    Area,
    Layer,
    PaintingResult,
    Scale,
    TableLayout,
    argument,
    choice,
    count_option,
    option,
    output_file,
)

if TYPE_CHECKING:
    from ....processing.analysis.maps.records import AnyMapRecord
    from ...summaries.maps import Summary

MapsFile: TypeAlias = Annotated[Path, output_file("The maps", ".h5")]


def pigments(
    result: PaintingResult,
    output: MapsFile,
    palette: Annotated[
        Path, option("--palette", "FILE", "The paints' spectra, with their tints and white if you have them.")
    ],
    scale: Scale = None,
    layout: TableLayout = None,
) -> None:
    """Give the probability that each paint of a palette is in each pixel."""
    from ....processing import map_pigments
    from ....spectra import load_spectra

    paints = load_spectra(palette, scale=scale, layout=layout)
    _finish(map_pigments(result, output, paints, progress=progress_line.titled("Mapping paints")), output)


def components(
    result: PaintingResult,
    output: MapsFile,
    method: Annotated[
        Literal["pca", "mnf"], choice("--method", "Order them by variance, or by signal to noise.")
    ] = "pca",
    count: Annotated[int | None, count_option("How many components to keep. Default: up to 10.")] = None,
    layer: Annotated[
        str | None, option("--layer", "NAME", "A layer, as `info` lists them. Default: the measured bands.")
    ] = None,
) -> None:
    """Bring out underdrawing and retouching, by PCA or MNF of the measured bands."""
    from ....processing import map_components

    progress = progress_line.titled("Mapping components")
    _finish(
        map_components(result, output, method=method, count=count, layer=layer, progress=progress), output
    )


def similar(
    result: PaintingResult,
    output: MapsFile,
    region: Area,
    within_deg: Annotated[
        float, option("--within-deg", "DEGREES", "The largest spectral angle that counts as similar.")
    ] = 3,
    layer: Layer = None,
) -> None:
    """Find everything that is like one place."""
    from ....processing import map_similarity
    from ....processing.analysis.regions import parse_region

    progress = progress_line.titled("Comparing")
    record = map_similarity(
        result, output, parse_region(region), within_deg=within_deg, layer=layer, progress=progress
    )
    _finish(record, output)


def change(
    before: Annotated[Path, argument("BEFORE", "The earlier result. The maps have its pixels.")],
    after: Annotated[Path, argument("AFTER", "The later result, at any position and scale.")],
    output: MapsFile,
) -> None:
    """Lay two results of one painting over each other, and mark what has changed."""
    from ....processing import map_change

    _finish(map_change(before, after, output, progress=progress_line.titled("Comparing")), output)


def print_summary(summary: "Summary") -> None:
    say(summary.headline)
    if summary.rows:
        table(summary.header, summary.rows)
    note(summary.notes)


def _finish(record: "AnyMapRecord", output: Path) -> None:
    from ...summaries.maps import map_summary

    print_summary(map_summary(record))
    say(wrote(output, record.simulated))
