"""`spectrarig import`."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import Output, Scale, note, say


def import_(
    sources: Annotated[
        list[Path], typer.Argument(help="A list of frames, TIFF or ENVI stacks, or angle tables.")
    ],
    output: Output,
    bit_depth: Annotated[
        int | None, typer.Option(help="The sensor's, which sets where it saturates.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The object's name, where the files give none.")] = None,
    white: Annotated[Path | None, typer.Option(metavar="CERT", help="The white tile's certificate.")] = None,
    incidence: Annotated[
        float | None, typer.Option(help="The lamp's angle from the normal, in degrees.")
    ] = None,
    angles: Annotated[
        str | None, typer.Option(help="'stage', 'aspecular' or 'normal', for a table that does not say.")
    ] = None,
    scale: Scale = None,
) -> None:
    """Make a scan from another system's frames or angle tables."""
    from ...acquisition import import_scan
    from ...spectra import read_spectra

    header = import_scan(
        sources,
        output,
        bit_depth,
        name=name,
        white=read_spectra(white, scale=scale) if white else None,
        incidence_deg=incidence,
        angles=angles and angles.lower(),
        scale=scale,
    )
    note(header.notes)
    objects = len(header.objects)
    if header.instrument == "camera":
        content = f"{len(header.bands)} bands of {header.shape[1]} × {header.shape[0]} pixels"
    else:
        content = f"{len(header.view_deg)} angles with light at {header.incidence_deg:g}°"
    say(
        f"Wrote {output}{' from SIMULATED data' * header.simulated}: {objects} object{'s' * (objects != 1)}, {content}."
    )
