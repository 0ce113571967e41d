"""Choosing an export by its suffix."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...base import FilePath, InputError, require_new
from ...spectra import Illuminant
from ...storage import AngleResult, ImageResult, Mask, open_result
from ..analysis.regions import Region
from .cubes import write_band_tiff, write_envi
from .pictures import write_colour_tiff, write_png
from .source import masked
from .tables import angle_table, region_table, write_cgats_table, write_csv_table

_SUFFIXES = {
    "ENVI": (".hdr", ".img", ".dat", ".bsq"),
    "TIFF": (".tif", ".tiff"),
    "PNG": (".png",),
    "CSV": (".csv",),
    "CGATS": (".cgats", ".txt"),
}
_NOTHING = Mask(0)


class Exported(NamedTuple):
    paths: list[Path]
    simulated: bool
    notes: list[str]


def export(
    result: FilePath,
    output: FilePath,
    *,
    bands: bool = False,
    illuminant: Illuminant | None = None,
    regions: Sequence[Region] = (),
    keep_unfamiliar: bool = False,
) -> Exported:
    """Write a result in the format of `output`'s suffix, a strip at a time.

    A TIFF holds colour, or with `bands` every wavelength. `illuminant` defaults to the colour space's own:
    D50 for TIFF and D65 for PNG. A table holds every angle of an angle scan, or the mean of each of `regions`
    (default: the whole image). Masked values are NaN, transparent or empty; `keep_unfamiliar` spares those
    whose only fault is to be unlike the model's training set.
    """
    output = require_new(output)
    kind = next((kind for kind, suffixes in _SUFFIXES.items() if output.suffix.lower() in suffixes), None)
    if kind is None:
        known = ", ".join(f"{suffixes[0]} ({kind})" for kind, suffixes in _SUFFIXES.items())
        raise InputError(f"The suffix of {output} names no format. Use {known}.")
    keep = Mask.UNFAMILIAR if keep_unfamiliar else _NOTHING
    is_table, is_picture = kind in ("CSV", "CGATS"), kind == "PNG" or (kind == "TIFF" and not bands)
    with open_result(result) as opened:
        is_image = isinstance(opened, ImageResult)
        for misplaced, problem in (
            (not (is_image or is_table), f"{result} holds an angle scan. Export it to .csv or .cgats."),
            (bands and kind != "TIFF", "--bands makes a multi-band TIFF. Give a .tif file, or leave it out."),
            (
                illuminant and not is_picture,
                "--illuminant applies to PNG and colour TIFF only. Leave it out.",
            ),
            (
                regions and not (is_table and is_image),
                "--region needs an image's result, and .csv or .cgats.",
            ),
            (
                keep and is_table and is_image,
                "A region's mean leaves out every masked pixel. Drop --keep-unfamiliar.",
            ),
        ):
            if misplaced:
                raise InputError(problem)
        if isinstance(opened, ImageResult) and not is_table:
            return _export_image(opened, output, kind, bands, illuminant, keep)
        table = (
            angle_table(opened, keep) if isinstance(opened, AngleResult) else region_table(opened, regions)
        )
    if kind == "CGATS":
        return Exported([output], table.simulated, write_cgats_table(table, output))
    write_csv_table(table, output)
    return Exported([output], table.simulated, [])


def _export_image(
    result: ImageResult, output: Path, kind: str, bands: bool, illuminant: Illuminant | None, keep: Mask
) -> Exported:
    paths, clipped = [output], 0
    if kind == "ENVI":
        paths = write_envi(result, output, keep)
    elif bands:
        write_band_tiff(result, output, keep)
    elif kind == "TIFF":
        clipped = write_colour_tiff(result, output, illuminant or "D50", keep)
    else:
        clipped = write_png(result, output, illuminant or "D65", keep)
    counts = {
        f"masked, and so {'NaN' if bands or kind == 'ENVI' else 'transparent'}": sum(
            int(masked(result, rows, keep).sum()) for rows in result.strips()
        ),
        "outside the colour space, and so clipped": clipped,
    }
    total = math.prod(result.shape)
    return Exported(
        paths,
        result.simulated,
        [f"{n:,} pixels ({n / total:.2%}) are {why}." for why, n in counts.items() if n],
    )
