"""What the pages of a TIFF stack are, as OME, ImageJ, tifffile and GDAL describe them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ...base import InputError
from ...base.units import SECONDS_PER_UNIT
from ...spectra.formats import parse_number
from .frame import ImagePage, wavelength_in

_NANOMETRES = {"nm": 1.0, "µm": 1e3, "um": 1e3, "Å": 0.1}
_MAX_PAGES = 100_000


def describe_stack(tiff: Any, count: int, path: Path) -> tuple[list[ImagePage], int | None]:
    """The pages of a `tifffile.TiffFile` that has `count` images, and the sensor's bit depth if it is given."""
    if tiff.is_ome:
        return _ome(ElementTree.fromstring(tiff.ome_metadata), count, path)
    if tiff.is_imagej:
        return _imagej(tiff.imagej_metadata, count, path), None
    shape = (tiff.shaped_metadata or [{}])[0] if tiff.is_shaped else {}
    axes = zip(shape.get("axes", ""), shape.get("shape", ()), strict=False)
    sizes = {axis: size for axis, size in axes if axis not in "YXS"}
    return _pages(sizes if sizes and math.prod(sizes.values()) == count else {"C": count}, path), None


def _pages(sizes: Mapping[str, int], path: Path) -> list[ImagePage]:
    """`sizes` has the slowest axis first. Times are repeats, and the one other axis counts the bands."""
    bands = [axis for axis, size in sizes.items() if size > 1 and axis != "T"]
    if len(bands) > 1:
        raise InputError(
            f"{path} has {' and '.join(f'{sizes[axis]} along {axis}' for axis in bands)}, and only one of them "
            "can be the bands. Save one plane of focus a file."
        )
    places = np.indices(list(sizes.values())).reshape(len(sizes), -1)
    numbers = places[list(sizes).index(bands[0])] if bands else np.zeros(places.shape[1], int)
    return [ImagePage(band) for band in numbers.tolist()]


def _imagej(metadata: Mapping[str, Any], count: int, path: Path) -> list[ImagePage]:
    total = metadata.get("images", count)
    if total > _MAX_PAGES or count not in (1, total):
        raise ValueError(f"it holds {count} of its {total} images")
    sizes = {
        axis: metadata.get(key, 1) for axis, key in zip("TZC", ("frames", "slices", "channels"), strict=True)
    }
    labels = metadata.get("Labels", [])
    labels = [label.partition("\n")[0] for label in ([labels] if isinstance(labels, str) else labels)]
    # People stack bands along whichever axis comes to hand.
    is_spectral = len(set(map(wavelength_in, labels)) - {None}) == total
    pages = _pages({"C": total} if is_spectral or math.prod(sizes.values()) != total else sizes, path)
    if len(labels) != total:
        return pages
    names = {page.band: label for page, label in reversed(list(zip(pages, labels, strict=True)))}
    return [page._replace(name=names[page.band]) for page in pages]


def _ome(root: ElementTree.Element, count: int, path: Path) -> tuple[list[ImagePage], int | None]:
    images = root.findall("{*}Image/{*}Pixels")
    if len(images) > 1 and count > 1:
        raise InputError(f"{path} holds {len(images)} separate images. Save each one in a file of its own.")
    if len(images) != 1:
        return _pages({"C": count}, path), None
    pixels = images[0]
    channels = pixels.findall("{*}Channel")
    sizes = {axis: int(pixels.get(f"Size{axis}", 1)) for axis in pixels.get("DimensionOrder", "XYCZT")[:1:-1]}
    sizes["C"] //= int(channels[0].get("SamplesPerPixel", 1)) if channels else 1
    bits = int(pixels.get("SignificantBits", 16))
    bit_depth = bits if bits < 16 else None
    if math.prod(sizes.values()) != count:
        if count > 1:
            raise InputError(
                f"{path} is one part of an OME set. Save the set as one file, or one frame a file."
            )
        return [ImagePage()], bit_depth

    def place(element: ElementTree.Element, prefix: str) -> int:
        return int(
            np.ravel_multi_index([int(element.get(prefix + axis, 0)) for axis in sizes], [*sizes.values()])
        )

    planes = _pages(sizes, path)
    if sizes["C"] == len(channels) == len({page.band for page in planes}):
        described = [
            (each.get("Name", ""), _measure(each, "EmissionWavelength", _NANOMETRES, "nm"))
            for each in channels
        ]
        planes = [ImagePage(page.band, *described[page.band]) for page in planes]
    for plane in pixels.findall("{*}Plane"):
        index = place(plane, "The")
        planes[index] = planes[index]._replace(
            exposure_s=_measure(plane, "ExposureTime", SECONDS_PER_UNIT, "s")
        )
    # Micro-Manager writes the planes in the order that it took them, and says where each one is.
    pages = list(planes)
    for run in pixels.findall("{*}TiffData"):
        first, start = int(run.get("IFD", 0)), place(run, "First")
        for step in range(int(run.get("PlaneCount", 1 if "IFD" in run.attrib else count))):
            pages[first + step] = planes[start + step]
    return pages, bit_depth


def _measure(
    element: ElementTree.Element, name: str, units: Mapping[str, float], default: str
) -> float | None:
    """An attribute in OME's `default` unit for it."""
    number, unit = parse_number(element.get(name, "")), element.get(f"{name}Unit", default)
    return float(f"{number * units[unit]:.9g}") if number else None


def sample_names(image: Any, samples: int) -> list[str]:
    """GDAL's name for each sample of a `tifffile.TiffPage`, or else ""."""
    root = ElementTree.fromstring(image.tags.valueof("GDAL_METADATA", "<none/>"))
    names = {item.get("sample"): item.text for item in root.iterfind("Item[@role='description']")}
    return [names.get(str(sample)) or "" for sample in range(samples)]
