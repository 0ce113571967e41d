"""`spectrarig export`."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import Output, note, say


def export(
    result: Path,
    output: Output,
    bands: Annotated[
        bool, typer.Option("--bands", help="A TIFF of every wavelength, not of colour.")
    ] = False,
    illuminant: Annotated[
        str | None,
        typer.Option(help="A CIE illuminant or a lamp's file. Default: D65 for PNG, D50 for TIFF."),
    ] = None,
    region: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y,W,H", help="A row of the table; repeat it. Default: the whole image."),
    ] = None,
    keep_unfamiliar: Annotated[
        bool,
        typer.Option("--keep-unfamiliar", help="Do not blank values that are only unlike the training set."),
    ] = False,
) -> None:
    """Write a result as ENVI (.hdr), TIFF (.tif), PNG (.png), CSV (.csv) or CGATS (.cgats)."""
    from ... import processing
    from ...processing.analysis.regions import parse_region
    from ...processing.analysis.rendering import read_illuminant

    exported = processing.export(
        result,
        output,
        bands=bands,
        illuminant=read_illuminant(illuminant) if illuminant else None,
        regions=[parse_region(text) for text in region or ()],
        keep_unfamiliar=keep_unfamiliar,
    )
    note(exported.notes)
    say(f"Wrote {' and '.join(map(str, exported.paths))}{' from SIMULATED data' * exported.simulated}.")
