"""`spectrarig convert`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..terminal import Output, Scale, counted, note, say


def convert(
    sources: Annotated[list[Path], typer.Argument(help="Files of spectra, in any format that is read.")],
    output: Output,
    kind: Annotated[
        Literal["reflectance", "transmittance", "emission"], typer.Option(help="What the spectra are.")
    ] = "reflectance",
    scale: Scale = None,
    layout: Annotated[
        str | None,
        typer.Option(
            help="rows, columns, or such as columns:1,5 (the wavelengths' column, then the spectra's)."
        ),
    ] = None,
) -> None:
    """Gather files of spectra into one plain CSV table."""
    from ...base import InputError
    from ...spectra import join_spectra, load_spectra, write_spectra
    from ...spectra.grid import describe_grid

    if output.suffix.lower() != ".csv":
        raise InputError(f"{output} would hold CSV. End its name in .csv.")
    spectra = join_spectra([load_spectra(path, kind, scale, layout) for path in sources])
    write_spectra(output, spectra, kind)
    note(spectra.notes)
    say(f"Wrote {output}: {counted(len(spectra), 'row')} of {kind}, {describe_grid(spectra.wavelengths_nm)}.")
