"""Every wavelength of an image result, as ENVI or as a multi-band TIFF. Both keep one band after another."""

import math
from pathlib import Path

import numpy as np

from ...base import new_file, require_new, require_space
from ...base.threads import map_blocks
from ...spectra.formats import envi_header
from ...storage import ImageResult, Mask
from .source import describe, masked
from .tiff import reserve_tiff

_GDAL_METADATA, _GDAL_NODATA = 42112, 42113


def write_envi(result: ImageResult, output: Path, keep: Mask) -> list[Path]:
    """`output` names either half of the pair. The header comes last, so a header means a whole cube."""
    header = require_new(output if output.suffix.lower() == ".hdr" else output.with_suffix(".hdr"))
    data = require_new(output.with_suffix(".img") if output == header else output)
    require_space(data, 4 * math.prod(result.reflectance.shape))
    fields = {
        "description": [f"{describe(result)}. Reflectance. Masked pixels are NaN."],
        "samples": result.shape[1],
        "lines": result.shape[0],
        "bands": len(result.wavelengths_nm),
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": 4,
        "interleave": "bsq",
        "byte order": 0,
        "data ignore value": "NaN",
        "reflectance scale factor": 1,
        "wavelength units": "Nanometers",
        "wavelength": result.wavelengths_nm.tolist(),
        "default bands": [int(np.abs(result.wavelengths_nm - nm).argmin()) + 1 for nm in (610, 550, 460)],
    }
    with new_file(header) as partial_header, new_file(data) as partial:
        partial_header.write_text(envi_header(fields), "utf-8")
        partial.touch()
        _write_planes(result, partial, 0, keep)
    return [header, data]


def write_band_tiff(result: ImageResult, output: Path, keep: Mask) -> None:
    bands = "".join(
        f'<Item name="DESCRIPTION" sample="{band}" role="description">{nm:g} nm</Item>'
        f'<Item name="wavelength" sample="{band}">{nm:g}</Item>'
        for band, nm in enumerate(result.wavelengths_nm)
    )
    tags = [(_GDAL_METADATA, "s", 0, f"<GDALMetadata>{bands}</GDALMetadata>"), (_GDAL_NODATA, "s", 0, "nan")]
    shape = (len(result.wavelengths_nm), *result.shape)
    with new_file(output) as partial:
        offset = reserve_tiff(
            partial,
            result,
            shape,
            "<f4",
            "Reflectance",
            photometric="minisblack",
            planarconfig="separate",
            extratags=tags,
        )
        _write_planes(result, partial, offset, keep)


def _write_planes(result: ImageResult, path: Path, offset: int, keep: Mask) -> None:
    height, width = result.shape

    def copy(rows: slice) -> None:
        # One wavelength of one strip stays in the cache between its read and its write.
        blank = np.flatnonzero(masked(result, rows, keep))
        plane = np.empty((rows.stop - rows.start, width), "<f4")
        with path.open("r+b") as file:
            for band in range(len(result.wavelengths_nm)):
                for place, tile in result.reflectance.tiles(rows, bands=slice(band, band + 1)):
                    plane[place] = tile[0]
                plane.put(blank, np.nan)
                file.seek(offset + 4 * width * (band * height + rows.start))
                file.write(plane.data)

    map_blocks(copy, result.strips())
