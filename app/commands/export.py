"""`spectrarig export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from ...base import some
from ..progress_line import progress_line
from ..terminal import note, say, wrote
from .options import Layer, argument, flag, illuminant_option, option, output_file

if TYPE_CHECKING:
    from ...processing import Region


def export(
    result: Annotated[Path, argument("RESULT", "A result: spectra, bands, maps or panels.")],
    output: Annotated[Path, output_file("The file, whose suffix chooses the format")],
    layer: Layer = None,
    band: Annotated[
        str | None, option("--band", "NAME", "One band, wavelength or plane of a map, in grey.")
    ] = None,
    bands: Annotated[bool, flag("--bands", "A TIFF of the values in every plane, not a picture.")] = False,
    false_colour: Annotated[
        str | None,
        option(
            "--false-colour",
            "SCHEME",
            "infrared, ultraviolet, or the bands for red, green, blue: 940,650,550.",
        ),
    ] = None,
    illuminant: Annotated[str | None, illuminant_option("Default: D50 for a 16-bit TIFF, else D65.")] = None,
    pyramid: Annotated[bool, flag("--pyramid", "A tiled pyramidal TIFF, for a IIIF image server.")] = False,
    crop: Annotated[
        str | None,
        option("--crop", "X,Y,W,H", "A rectangle, border or none. Default: border for ENVI and pyramids."),
    ] = None,
    regions: Annotated[
        list[str] | None,
        option("--region", "X,Y[,W,H]", "A row of the table. May be repeated. Default: the whole picture."),
    ] = None,
    keep_unfamiliar: Annotated[
        bool, flag("--keep-unfamiliar", "Do not blank values that are only unlike the training set.")
    ] = False,
    keep_masked: Annotated[
        bool, flag("--keep-masked", "Blank nothing: unreliable values look like good ones.")
    ] = False,
) -> None:
    """Write a result in a format that other programs open.

    The suffix chooses it: .hdr (ENVI), .tif, .png, .csv, .cgats, or for panels .cxf (CxF3) and .brdf (BiRD).
    """
    from ... import processing
    from ...processing.analysis.regions import parse_region
    from ...spectra import load_illuminant

    exported = processing.export(
        result,
        output,
        layer=layer,
        band=band,
        bands=bands,
        false_colour=false_colour,
        illuminant=load_illuminant(illuminant) if illuminant else None,
        pyramid=pyramid,
        crop=_parse_crop(crop) if crop else None,
        regions=[parse_region(text) for text in regions or ()],
        keep_unfamiliar=keep_unfamiliar,
        keep_masked=keep_masked,
        progress=progress_line.titled("Exporting"),
    )
    note(exported.notes)
    say(wrote(some(list(map(str, exported.paths))), exported.simulated))


def _parse_crop(text: str) -> "Region | Literal['border', 'none']":
    from ...processing.analysis.regions import parse_region

    match text.lower():
        case "border":
            return "border"
        case "none":
            return "none"
    return parse_region(text)
