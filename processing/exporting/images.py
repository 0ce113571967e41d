"""Exporting a picture's result as a cube of values or as a picture to look at."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ...base import InputError, some
from ...base.threads import Progress
from ...spectra import Illuminant
from ...storage import ImageResult, Layer, Mask
from ..windows import Region
from . import channels
from .area import ExportArea, inside_border
from .channels import Channels, Plane, find_plane
from .cubes import write_band_tiff, write_envi
from .pictures import write_picture_tiff, write_png
from .pyramid import write_pyramid


class ImageOptions(NamedTuple):
    """The arguments of `export` that concern pictures."""

    layer: str | None
    band: str | float | None
    bands: bool
    false_colour: str | Sequence[str | float] | None
    illuminant: Illuminant | None
    pyramid: bool
    crop: Region | Literal["border", "none"] | None


def export_image(
    result: ImageResult, output: Path, kind: str, options: ImageOptions, keep: Mask, progress: Progress
) -> tuple[list[Path], list[str]]:
    """The files written, and notes."""
    result.prepare_for_one_pass()
    plane = None if options.band is None else find_plane(result, options.band, options.layer)
    layer = plane.layer if plane else result.layer(options.layer)
    wants_picture = plane or options.false_colour or options.pyramid or layer.name == "reflectance"
    is_cube = kind == "ENVI" or options.bands or (kind == "TIFF" and not wants_picture)
    if options.illuminant and (is_cube or plane or options.false_colour or layer.name != "reflectance"):
        raise InputError("`illuminant=` applies only to a picture in true colour. Leave it out.")
    is_archival = kind == "TIFF" and not options.pyramid
    shown = None if is_cube else _channels(result, layer, plane, options, is_archival)
    planes = [plane] if plane else [Plane(layer, place) for place in range(len(layer.labels))]
    sources = shown.planes if shown else planes
    masks = {result.mask_of(*each) for each in sources}
    area = ExportArea(
        result, _region(result, masks, kind, options), masks, keep | _harmless(sources), progress
    )
    notes = []
    if options.crop is None and area.shape != result.shape:
        notes.append(
            f'The masked border was cropped, leaving x,y,width,height {area.region}. `crop="none"` keeps it.'
        )
    if shown is None:
        paths = write_envi(area, planes, output) if kind == "ENVI" else write_band_tiff(area, planes, output)
        state = "masked, and so NaN. For a program that fails on NaN, give `keep_masked=True`"
        return paths, notes + area.count_note(area.masked_pixels, state)
    return [output], notes + _write_picture(area, shown, output, kind, options.pyramid)


def _write_picture(area: ExportArea, shown: Channels, output: Path, kind: str, pyramid: bool) -> list[str]:
    if pyramid:
        clipped, masked = write_pyramid(area, shown, output), "masked, which a pyramid cannot mark"
    else:
        write = write_png if kind == "PNG" else write_picture_tiff
        clipped, masked = write(area, shown, output), "masked, and so transparent"
    notes = area.count_note(area.masked_pixels, masked)
    if shown.kind == "colour":
        return notes + area.count_note(clipped, "outside the colour space, and so clipped")
    return [
        f"The picture shows: {shown.title}.",
        *area.count_note(clipped, "outside that range, and so clipped"),
        *notes,
    ]


def _harmless(planes: Sequence[Plane]) -> Mask:
    """The reasons for a mask that say nothing against these planes."""
    if all(plane.layer.name in ("mask", "kept_mask") for plane in planes):
        return ~Mask(0)
    # No model had a part in a measured band.
    return Mask.UNFAMILIAR if all(plane.layer.name == "bands" for plane in planes) else Mask(0)


def _region(result: ImageResult, masks: set[Layer], kind: str, options: ImageOptions) -> Region:
    # Programs that read ENVI stop at NaN, and a pyramid has no transparency to hide the border with.
    crop = options.crop or ("border" if kind == "ENVI" or options.pyramid else "none")
    if crop == "border":
        return inside_border(result, masks)
    if crop == "none":
        return Region.whole(result.shape)
    if isinstance(crop, str):
        raise InputError(f"`crop=` takes a region, 'border' or 'none'; not '{crop}'.")
    return Region(*crop)


def _channels(
    result: ImageResult, layer: Layer, plane: Plane | None, options: ImageOptions, is_archival: bool
) -> Channels:
    if options.false_colour:
        return channels.false_colour(result, options.false_colour, options.layer)
    if plane or len(layer.labels) == 1:
        return channels.grey(plane or Plane(layer, 0))
    if layer.name != "reflectance":
        raise InputError(
            f"The layer '{layer.name}' has {len(layer.labels)} planes ({some(list(map(str, layer.labels)))}). "
            "Choose one with `band=` or three with `false_colour=`, or export them all to .hdr or .tif."
        )
    if is_archival:
        return channels.colour(result, options.illuminant or "D50", "ProPhoto RGB")
    return channels.colour(result, options.illuminant or "D65", "sRGB")
