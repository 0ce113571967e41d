"""`spectrarig spots`: where to measure a painting with a probe."""

from pathlib import Path
from typing import Annotated

from ....base import require_new
from ...progress_line import progress_line
from ...terminal import say, table, wrote
from ..options import PaintingResult, count_option, option, output_file


def spots(
    result: PaintingResult,
    output: Annotated[Path, output_file("The list of spots", ".csv")],
    count: Annotated[int, count_option("How many spots you will measure.")] = 16,
    probe_mm: Annotated[
        float | None, option("--probe-mm", "MM", "The width that the probe sees. Default: 3.")
    ] = None,
    radius_px: Annotated[
        float | None, option("--radius-px", "PIXELS", "The probe's radius in the picture, instead.")
    ] = None,
) -> None:
    """Choose where to measure a painting with a probe. Writes a list, and a numbered picture beside it."""
    from ....processing import suggest_spots, write_spots
    from ....storage import describe
    from ...report.spots import write_spots_picture

    picture = require_new(output.with_suffix(".png"))
    progress = progress_line.titled("Looking for even paint")
    chosen = suggest_spots(result, count, radius_px=radius_px, probe_mm=probe_mm, progress=progress)
    write_spots_picture(picture, result, chosen)
    write_spots(output, chosen)
    table(
        ["name", "x", "y", "radius_px"],
        [(name, *(f"{value:g}" for value in place)) for name, *place in chosen],
    )
    say(wrote(f"{output} and {picture}", describe(result)["simulated"]))
    say("Name each spectrum, or its file, after its spot.")
