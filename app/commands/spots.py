"""`spectrarig spots`: where to measure a painting with a probe."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import Output, progress, say, table


def spots(
    result: Annotated[Path, typer.Argument(help="A painting's result, from `process`.")],
    output: Output,
    count: Annotated[int, typer.Option("--count", "-n", help="How many spots you will measure.")] = 16,
    probe_mm: Annotated[
        float | None, typer.Option(help="The width that the probe sees; 3 if not given.")
    ] = None,
    radius_px: Annotated[float | None, typer.Option(help="Its radius in pixels, instead.")] = None,
) -> None:
    """Choose the spots whose spectra would teach the most. Writes a list, and a numbered picture beside it."""
    from ...base import InputError, require_new
    from ...processing.analysis.spots import suggest_spots, write_spots
    from ..report.spots import write_spots_picture

    if require_new(output).suffix.lower() != ".csv":
        raise InputError(f"The list of spots is a table. End {output} in .csv.")
    picture = require_new(output.with_suffix(".png"))
    with progress("Looking for even paint") as advance:
        chosen = suggest_spots(result, count, radius_px=radius_px, probe_mm=probe_mm, progress=advance)
    write_spots_picture(picture, result, chosen)
    write_spots(output, chosen)
    table(
        ["name", "x", "y", "radius_px"],
        [(name, *(f"{value:g}" for value in place)) for name, *place in chosen],
    )
    say(f"Wrote {output} and {picture}. Name each spectrum, or its file, after its spot.")
