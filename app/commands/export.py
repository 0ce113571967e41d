"""`spectrarig export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...base import some
from ..terminal import Output, note, progress, say


def export(
    result: Path,
    output: Output,
    layer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="bands, uncertainty or a map, as `info` lists. Default: the first."
        ),
    ] = None,
    band: Annotated[
        str | None, typer.Option(metavar="NAME", help="One band, wavelength or plane of a map, in grey.")
    ] = None,
    bands: Annotated[
        bool, typer.Option("--bands", help="A TIFF of the values in every plane, not a picture.")
    ] = False,
    false_colour: Annotated[
        str | None,
        typer.Option(
            metavar="SCHEME", help="infrared, ultraviolet, or the bands for red, green, blue: 940,650,550."
        ),
    ] = None,
    illuminant: Annotated[
        str | None,
        typer.Option(help="A CIE illuminant or a lamp's file. Default: D50 for a 16-bit TIFF, else D65."),
    ] = None,
    pyramid: Annotated[
        bool, typer.Option("--pyramid", help="A tiled pyramidal TIFF, for a IIIF image server.")
    ] = False,
    crop: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="Or border, or none. Default: border for ENVI and pyramids."),
    ] = None,
    region: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y,W,H", help="A row of the table; repeat it. Default: the whole image."),
    ] = None,
    keep_unfamiliar: Annotated[
        bool,
        typer.Option("--keep-unfamiliar", help="Do not blank values that are only unlike the training set."),
    ] = False,
    keep_masked: Annotated[
        bool, typer.Option("--keep-masked", help="Blank nothing: unreliable values look like good ones.")
    ] = False,
) -> None:
    """Write a result in a format that other programs open.

    The suffix chooses it: .hdr (ENVI), .tif, .png, .csv, .cgats, or for angles .cxf (CxF3) and .brdf (BiRD).
    """
    from ... import processing
    from ...processing.analysis.regions import parse_region
    from ...spectra import load_illuminant

    window: Any = crop if crop in (None, "border", "none") else parse_region(str(crop))
    with progress("Exporting") as advance:
        exported = processing.export(
            result,
            output,
            layer=layer,
            band=band,
            bands=bands,
            false_colour=false_colour,
            illuminant=load_illuminant(illuminant) if illuminant else None,
            pyramid=pyramid,
            crop=window,
            regions=[parse_region(text) for text in region or ()],
            keep_unfamiliar=keep_unfamiliar,
            keep_masked=keep_masked,
            progress=advance,
        )
    note(exported.notes)
    written = some(list(map(str, exported.paths)))
    say(f"Wrote {written} from SIMULATED data." if exported.simulated else f"Wrote {written}.")
