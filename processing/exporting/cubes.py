"""A layer's own values, as ENVI or as a multi-band TIFF. Both keep one plane after another."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np

from ...base import new_file, require_new, require_space
from ...base.text import printable
from ...spectra import Floats
from ...spectra.formats import envi_header
from .channels import Plane
from .metadata import describe, provenance
from .tiff import reserve_tiff, tiff_tags
from .window import Window

_GDAL_METADATA, _GDAL_NODATA = 42112, 42113
_ENVI_FLOAT32 = 4
_RED_GREEN_BLUE_NM = (610, 550, 460)


def write_envi(window: Window, planes: Sequence[Plane], output: Path) -> list[Path]:
    """`output` names either half of the pair. The header comes last, so a header means a whole cube."""
    header = require_new(output if output.suffix.lower() == ".hdr" else output.with_suffix(".hdr"))
    data = require_new(output.with_suffix(".img") if output == header else output)
    require_space(data, 4 * len(planes) * math.prod(window.shape))
    layer, wavelengths_nm = planes[0].layer, _wavelengths_nm(planes)
    description = f"{describe(window.result, layer.title)}. Masked pixels are NaN. From {provenance(window)}."
    fields: dict[str, Any] = {
        "description": [printable(description)],
        "samples": window.region.width,
        "lines": window.region.height,
        "bands": len(planes),
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": _ENVI_FLOAT32,
        "interleave": "bsq",
        "byte order": 0,
        "x start": window.region.left + 1,
        "y start": window.region.top + 1,
        "data ignore value": "NaN",
    }
    if layer.name == "reflectance":
        fields["reflectance scale factor"] = 1
    else:
        fields["band names"] = [plane.name for plane in planes]
    if np.isfinite(wavelengths_nm).all():
        fields |= {
            "wavelength units": "Nanometers",
            "wavelength": wavelengths_nm.tolist(),
            "default bands": [int(np.abs(wavelengths_nm - nm).argmin()) + 1 for nm in _RED_GREEN_BLUE_NM],
        }
    with new_file(header, durable=False) as partial_header, new_file(data, durable=False) as partial:
        partial_header.write_text(envi_header(fields), "utf-8")
        partial.touch()
        _write_planes(window, planes, partial, 0)
    return [header, data]


def write_band_tiff(window: Window, planes: Sequence[Plane], output: Path) -> list[Path]:
    items = []
    for band, (plane, nm) in enumerate(zip(planes, _wavelengths_nm(planes), strict=True)):
        # GDAL unescapes twice.
        name = escape(escape(printable(plane.name)))
        items.append(f'<Item name="DESCRIPTION" sample="{band}" role="description">{name}</Item>')
        if np.isfinite(nm):
            items.append(f'<Item name="wavelength" sample="{band}">{nm:g}</Item>')
    gdal_tags = [
        (_GDAL_METADATA, "s", 0, f"<GDALMetadata>{''.join(items)}</GDALMetadata>".encode()),
        (_GDAL_NODATA, "s", 0, "nan"),
    ]
    tags = tiff_tags(window, planes[0].layer.title, gdal_tags) | {"photometric": "minisblack"}
    shape: tuple[int, ...] = window.shape
    if len(planes) > 1:
        shape, tags["planarconfig"] = (len(planes), *shape), "separate"
    with new_file(output, durable=False) as partial:
        _write_planes(window, planes, partial, reserve_tiff(partial, window, shape, "<f4", tags))
    return [output]


def _wavelengths_nm(planes: Sequence[Plane]) -> Floats:
    return planes[0].layer.wavelengths_nm[[plane.place for plane in planes]]


def _write_planes(window: Window, planes: Sequence[Plane], path: Path, offset: int) -> None:
    height, width = window.shape
    masks = [window.result.mask_of(*plane) for plane in planes]

    def copy(rows: slice) -> None:
        blanks = {mask: np.flatnonzero(replace(window, masks=[mask]).masked(rows)) for mask in window.masks}
        # One plane of one strip stays in the cache between its read and its write.
        values = np.empty((rows.stop - rows.start, width), "<f4")
        with path.open("r+b") as file:
            for band, plane in enumerate(planes):
                for place, tile in plane.layer.tiles(rows, window.columns, plane.bands):
                    values[place] = tile[0]
                values.put(blanks[masks[band]], np.nan)
                file.seek(offset + 4 * width * (band * height + rows.start - window.region.top))
                file.write(values.data)

    for _ in window.map_strips(copy):
        pass
