"""Choosing an export by its suffix."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ...base import FilePath, InputError, require_new
from ...base.threads import Progress, no_progress
from ...spectra import Illuminant
from ...storage import AngleResult, ImageResult, Mask, open_result
from ..windows import Region
from .images import ImageOptions, export_image

_SUFFIXES = {
    "ENVI": (".hdr", ".img", ".dat", ".bsq"),
    "TIFF": (".tif", ".tiff"),
    "PNG": (".png",),
    "CSV": (".csv",),
    "CGATS": (".cgats", ".txt"),
    "CxF3": (".cxf",),
    "BiRD": (".brdf", ".json"),
}
_IMAGE_FORMATS = ("ENVI", "TIFF", "PNG")
_KEEPS = {"keep_unfamiliar", "keep_masked"}
_ANY_IMAGE = {"layer", "band", "crop", *_KEEPS}
_ARGUMENTS = {
    ("a picture", "ENVI"): _ANY_IMAGE,
    ("a picture", "TIFF"): _ANY_IMAGE | {"bands", "false_colour", "illuminant", "pyramid"},
    ("a picture", "PNG"): _ANY_IMAGE | {"false_colour", "illuminant"},
    ("a picture", "CSV"): {"regions"},
    ("a picture", "CGATS"): {"regions"},
    ("an angle scan", "CSV"): _KEEPS,
    ("an angle scan", "CGATS"): _KEEPS,
    ("an angle scan", "CxF3"): _KEEPS,
    ("an angle scan", "BiRD"): _KEEPS,
    ("L*a*b* values", "CSV"): _KEEPS,
}
"""The formats that each kind of result can take, with the arguments that apply."""
_EXCLUSIVE = (("bands", "false_colour"), ("bands", "pyramid"), ("band", "false_colour"))


class Exported(NamedTuple):
    paths: list[Path]
    simulated: bool
    notes: list[str]


def export(
    result: FilePath,
    output: FilePath,
    *,
    layer: str | None = None,
    band: str | float | None = None,
    bands: bool = False,
    false_colour: str | Sequence[str | float] | None = None,
    illuminant: Illuminant | None = None,
    pyramid: bool = False,
    crop: Region | Literal["border", "none"] | None = None,
    regions: Sequence[Region] = (),
    keep_unfamiliar: bool = False,
    keep_masked: bool = False,
    progress: Progress = no_progress,
) -> Exported:
    """Write a result in the format of `output`'s suffix, a strip at a time.

    ENVI holds the values of a `layer` (default: the main one), and so does a TIFF with `bands`. Otherwise a TIFF
    or PNG is a picture: colour under `illuminant`, one `band` in grey, or `false_colour`, which is "infrared",
    "ultraviolet" or three bands. `pyramid` makes it a tiled TIFF for an image server. `crop` defaults to "border"
    for ENVI and pyramids, and "none" for the rest.

    CSV and CGATS hold the mean of each of `regions` (default: the whole picture). They, CxF3 and BiRD hold every
    angle of an angle scan.

    Masked values are NaN, transparent or empty. `keep_unfamiliar` spares those whose only fault is to be unlike
    the model's training set, and `keep_masked` spares all. `progress` is called with (done, total).
    """
    output = require_new(output)
    kind = _format_of(output)
    options = ImageOptions(layer, band, bands, false_colour, illuminant, pyramid, crop)
    others = {"regions": regions, "keep_unfamiliar": keep_unfamiliar, "keep_masked": keep_masked}
    given = [name for name, value in (options._asdict() | others).items() if value]
    keep = Mask(0)
    if keep_masked:
        keep = ~keep
    elif keep_unfamiliar:
        keep = Mask.UNFAMILIAR
    with open_result(result) as opened:
        _require_applicable(result, _content(opened), kind, given)
        if isinstance(opened, ImageResult) and kind in _IMAGE_FORMATS:
            paths, notes = export_image(opened, output, kind, options, keep, progress)
        else:
            # Loaded only here, since it brings in all that concerns coatings.
            from .tables import export_table

            paths, notes = export_table(opened, output, kind, regions, keep, progress)
        return Exported(paths, opened.simulated, notes)


def _content(result: ImageResult | AngleResult) -> str:
    if isinstance(result, ImageResult):
        return "a picture"
    return "L*a*b* values" if result.is_lab else "an angle scan"


def _format_of(output: Path) -> str:
    for kind, suffixes in _SUFFIXES.items():
        if output.suffix.lower() in suffixes:
            return kind
    known = ", ".join(f"{suffixes[0]} ({kind})" for kind, suffixes in _SUFFIXES.items())
    raise InputError(f"The suffix of {output} names no format. Use {known}.")


def _require_applicable(result: FilePath, content: str, kind: str, given: Sequence[str]) -> None:
    possible = {kind: arguments for (holds, kind), arguments in _ARGUMENTS.items() if holds == content}
    if kind not in possible:
        suffixes = ", ".join(_SUFFIXES[each][0] for each in possible)
        raise InputError(f"{result} holds {content}, which {kind} cannot. Export it to one of {suffixes}.")
    for name in given:
        if name not in possible[kind]:
            suffixes = " or ".join(_SUFFIXES[each][0] for each in possible if name in possible[each])
            remedy = f"Leave it out, or export to {suffixes}." if suffixes else "Leave it out."
            raise InputError(f"`{name}=` does not apply to {content} as {kind}. {remedy}")
    for first, second in _EXCLUSIVE:
        if first in given and second in given:
            raise InputError(f"`{first}=` and `{second}=` ask for different files. Give one of them.")
