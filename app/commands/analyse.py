"""`spectrarig analyse`: maps made from a painting's result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..terminal import Output, Scale, note, progress, say, table

if TYPE_CHECKING:
    from ...processing.analysis.maps.records import AnyMapRecord
    from ..summaries.maps import Summary

analyse = typer.Typer(
    help="Map paints, components, likeness or change. `report` and `export` then show the maps.",
    no_args_is_help=True,
)

Result = Annotated[Path, typer.Argument(help="A painting's result, from `process`.")]


@analyse.command()
def pigments(
    result: Result,
    output: Output,
    palette: Annotated[
        Path, typer.Option(help="The paints' spectra, with their tints and white if you have them.")
    ],
    scale: Scale = None,
) -> None:
    """Give the probability that each paint of a palette is in each pixel."""
    from ...processing.analysis.maps import map_pigments

    with progress("Mapping paints") as advance:
        record = map_pigments(result, output, palette, scale=scale, progress=advance)
    _finish(record, output)


@analyse.command()
def components(
    result: Result,
    output: Output,
    method: Annotated[
        Literal["pca", "mnf"], typer.Option(help="In order of variance, or of signal to noise.")
    ] = "pca",
    count: Annotated[
        int | None, typer.Option("--count", "-n", help="How many to keep; up to 10 if not given.")
    ] = None,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="A layer to use, not the measured bands.")
    ] = None,
) -> None:
    """Bring out underdrawing and retouching, by PCA or MNF of the measured bands."""
    from ...processing.analysis.maps import map_components

    with progress("Mapping components") as advance:
        record = map_components(result, output, method=method, count=count, layer=layer, progress=advance)
    _finish(record, output)


@analyse.command()
def similar(
    result: Result,
    output: Output,
    region: Annotated[str, typer.Option(metavar="X,Y[,W,H]", help="A pixel or a rectangle.")],
    within_deg: Annotated[
        float, typer.Option(help="The largest spectral angle that counts as similar.")
    ] = 3.0,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="A layer to use, not the main one.")
    ] = None,
) -> None:
    """Find everything that is like one place."""
    from ...processing.analysis.maps import map_similarity
    from ...processing.analysis.regions import parse_region

    with progress("Comparing") as advance:
        record = map_similarity(
            result, output, parse_region(region), within_deg=within_deg, layer=layer, progress=advance
        )
    _finish(record, output)


@analyse.command()
def change(
    before: Annotated[Path, typer.Argument(help="The earlier result. The maps have its pixels.")],
    after: Annotated[Path, typer.Argument(help="The later result, at any position and scale.")],
    output: Output,
) -> None:
    """Lay two results of one painting over each other, and mark what has changed."""
    from ...processing.analysis.maps import map_change

    with progress("Comparing") as advance:
        record = map_change(before, after, output, progress=advance)
    _finish(record, output)


def print_summary(summary: "Summary") -> None:
    say(summary.headline)
    if summary.rows:
        table(summary.header, summary.rows)
    note(summary.notes)


def _finish(record: "AnyMapRecord", output: Path) -> None:
    from ..summaries.maps import map_summary

    print_summary(map_summary(record))
    say(f"Wrote {output}, from SIMULATED data." if record.simulated else f"Wrote {output}.")
