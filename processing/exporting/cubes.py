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
from ...base.threads import map_blocks, slices
from ...spectra import Floats
from ...spectra.formats import envi_header
from ...storage.disk import BackgroundWriter, is_bulky
from .area import ExportArea
from .channels import Plane
from .metadata import description_of, provenance
from .tiff import reserve_tiff, tiff_tags

_GDAL_METADATA, _GDAL_NODATA = 42112, 42113
_ENVI_FLOAT32 = 4
_PLANES_AT_ONCE = 8
_RED_GREEN_BLUE_NM = (610, 550, 460)


def write_envi(area: ExportArea, planes: Sequence[Plane], output: Path) -> list[Path]:
    """`output` names either half of the pair. The header comes last, so a header means a whole cube."""
    header = require_new(output if output.suffix.lower() == ".hdr" else output.with_suffix(".hdr"))
    data = require_new(output.with_suffix(".img") if output == header else output)
    require_space(data, 4 * len(planes) * math.prod(area.shape))
    layer, wavelengths_nm = planes[0].layer, _wavelengths_nm(planes)
    description = (
        f"{description_of(area.result, layer.title)}. Masked pixels are NaN. From {provenance(area)}."
    )
    fields: dict[str, Any] = {
        "description": [printable(description)],
        "samples": area.region.width,
        "lines": area.region.height,
        "bands": len(planes),
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": _ENVI_FLOAT32,
        "interleave": "bsq",
        "byte order": 0,
        "x start": area.region.left + 1,
        "y start": area.region.top + 1,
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
        _write_planes(area, planes, partial, 0)
    return [header, data]


def write_band_tiff(area: ExportArea, planes: Sequence[Plane], output: Path) -> list[Path]:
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
    tags = tiff_tags(area, planes[0].layer.title, gdal_tags) | {"photometric": "minisblack"}
    shape: tuple[int, ...] = area.shape
    if len(planes) > 1:
        shape, tags["planarconfig"] = (len(planes), *shape), "separate"
    with new_file(output, durable=False) as partial:
        _write_planes(area, planes, partial, reserve_tiff(partial, area, shape, "<f4", tags))
    return [output]


def _wavelengths_nm(planes: Sequence[Plane]) -> Floats:
    return planes[0].layer.wavelengths_nm[[plane.place for plane in planes]]


def _write_planes(area: ExportArea, planes: Sequence[Plane], path: Path, offset: int) -> None:
    """`planes` follow one another in one layer."""
    (height, width), layer = area.shape, planes[0].layer
    masks = [area.result.mask_of(*plane) for plane in planes]
    bypass_cache = is_bulky((len(planes), *area.shape), "<f4")

    def copy(rows: slice) -> None:
        blanks = {mask: np.flatnonzero(replace(area, masks=[mask]).masked(rows)) for mask in area.masks}
        strip = np.empty((_PLANES_AT_ONCE, rows.stop - rows.start, width), "<f4")
        for few in slices(len(planes), _PLANES_AT_ONCE):
            bands = slice(planes[few.start].place, planes[few.stop - 1].place + 1)
            for place, tile in layer.tiles(rows, area.region.columns, bands):
                strip[: len(tile), *place] = tile
            for index, values in zip(range(few.start, few.stop), strip, strict=False):
                values.put(blanks[masks[index]], np.nan)
                row = index * height + rows.start - area.region.top
                disk.write(offset + row * values[0].nbytes, values, bypass_cache=bypass_cache)

    with BackgroundWriter(path) as disk:
        map_blocks(copy, area.strips, progress=area.progress)
