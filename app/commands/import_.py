"""`spectrarig import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..terminal import Output, Scale, counted, note, progress, say

if TYPE_CHECKING:
    from ...storage import ScanHeader


def import_(
    sources: Annotated[
        list[Path], typer.Argument(help="A list of frames, TIFF stacks or ENVI cubes, or angle tables.")
    ],
    output: Output,
    bit_depth: Annotated[
        int | None, typer.Option(help="The sensor's, which sets where it saturates.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The object's name, where the files give none.")] = None,
    white: Annotated[Path | None, typer.Option(metavar="CERT", help="The white tile's certificate.")] = None,
    signal: Annotated[
        Literal["counts", "reflectance"] | None,
        typer.Option(help="What a cube holds, if its file does not say."),
    ] = None,
    incidence: Annotated[
        float | None, typer.Option(help="The lamp's angle from the normal, in degrees.")
    ] = None,
    angles: Annotated[
        str | None, typer.Option(help="'stage', 'aspecular' or 'normal', for a table that does not say.")
    ] = None,
    scale: Scale = None,
) -> None:
    """Make a scan from another system's frames, cubes or angle tables."""
    from ...acquisition import import_scan
    from ...spectra import load_spectra

    with progress("Importing") as advance:
        header = import_scan(
            sources,
            output,
            bit_depth,
            name=name,
            white=load_spectra(white, scale=scale) if white else None,
            signal=signal,
            incidence_deg=incidence,
            angles=angles and angles.lower(),
            scale=scale,
            progress=advance,
        )
    note(header.notes)
    origin = " from SIMULATED data" if header.simulated else ""
    say(f"Wrote {output}{origin}: {counted(len(header.objects), 'object')}, {_content(header)}.")


def _content(header: "ScanHeader") -> str:
    if header.instrument == "goniometer":
        lamps = sorted({geometry.incidence_deg for geometry in header.geometries})
        return f"{counted(len(header.geometries), 'angle')} with light at {' and '.join(f'{deg:g}°' for deg in lamps)}"
    content = f"{counted(len(header.bands), 'band')} of {header.shape[1]} × {header.shape[0]} pixels"
    return f"{content} in {len(header.tiles)} tiles" if header.tiles else content
