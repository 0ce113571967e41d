"""A picture as a 16-bit TIFF or an 8-bit PNG.

A masked pixel keeps its colour and is fully transparent. A picture without any has no alpha channel.
"""

import math
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from ...base import new_file
from ...base.threads import map_blocks, slices
from ...base.units import MM_PER_INCH
from ...spectra import Floats
from ...spectra.colorimetry import encode_srgb
from ...storage.disk import BackgroundWriter, is_bulky
from .area import ExportArea
from .channels import Channels
from .metadata import description_of, xmp_packet
from .tiff import reserve_tiff, tiff_tags

_GAMMAS = {"colour": 1.8, "light": 2.2, "map": 1.0}
_PROPHOTO = (0.3457, 0.3585, 1.0), (0.7347, 0.2653, 1.0, 0.1596, 0.8404, 1.0, 0.0366, 0.0001, 1.0)
_SRGB = (0.3127, 0.329, 1.0), (0.64, 0.33, 1.0, 0.3, 0.6, 1.0, 0.15, 0.06, 1.0)
"""A white and three primaries, each as xyY."""
_CACHED_PIXELS = 50_000
_ROUNDING = 0.002
_PNG_UP_FILTER = 2
_PNG_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
"""By the number of samples in a pixel."""


def count_clipped(planes: Floats) -> int:
    return int(np.count_nonzero((planes.min(axis=0) < -_ROUNDING) | (planes.max(axis=0) > 1 + _ROUNDING)))


def encode_8_bits(channels: Channels, planes: Floats) -> NDArray[np.uint8]:
    if channels.kind == "map":
        return np.asarray(np.rint(255 * np.fmin(np.fmax(planes, 0), 1)), np.uint8)
    return encode_srgb(planes)


def _encode_16_bits(channels: Channels, planes: Floats) -> NDArray[np.uint16]:
    np.fmin(np.fmax(planes, 1e-12, out=planes), 1, out=planes)
    # The exponential and the logarithm are vectorised on every processor; the power is not.
    np.log(planes, out=planes)
    planes *= 1 / _GAMMAS[channels.kind]
    np.exp(planes, out=planes)
    planes *= 65535
    return np.rint(planes, out=planes).astype("<u2", order="C")


def _strip_pixels(
    area: ExportArea, channels: Channels, encode: Callable[[Channels, Floats], NDArray[Any]], rows: slice
) -> tuple[NDArray[Any], int]:
    """A strip with its samples interleaved, and how many of its pixels were clipped."""
    planes = channels.read(rows, area.region.columns, 1)
    is_opaque = ~area.masked(rows) if area.masked_pixels else None
    parts, clipped = [], 0
    for few in slices(planes.shape[1], math.ceil(_CACHED_PIXELS / planes.shape[2])):
        clipped += count_clipped(planes[:, few])
        samples = list(encode(channels, planes[:, few]))
        if is_opaque is not None:
            samples.append(is_opaque[few] * samples[0].dtype.type(np.iinfo(samples[0].dtype).max))
        parts.append(cv2.merge(samples))
    return np.concatenate(parts), clipped


def write_picture_tiff(area: ExportArea, channels: Channels, output: Path) -> int:
    """Returns how many pixels were clipped."""
    samples = channels.count + bool(area.masked_pixels)
    tags = tiff_tags(area, channels.title) | {
        "photometric": "rgb" if channels.count == 3 else "minisblack",
        "iccprofile": _icc_profile(channels),
    }
    if area.masked_pixels:
        tags |= {"extrasamples": ["unassalpha"], "planarconfig": "contig"}
    shape = (*area.shape, samples) if samples > 1 else area.shape
    with new_file(output, durable=False) as partial:
        offset = reserve_tiff(partial, area, shape, "<u2", tags)

        def write(rows: slice) -> int:
            pixels, clipped = _strip_pixels(area, channels, _encode_16_bits, rows)
            start = offset + pixels[0].nbytes * (rows.start - area.region.top)
            disk.write(start, pixels, bypass_cache=is_bulky(shape, "<u2"))
            return clipped

        with BackgroundWriter(partial) as disk:
            return sum(map_blocks(write, area.strips, progress=area.progress))


def _icc_profile(channels: Channels) -> bytes | None:
    from imagecodecs import cms_profile

    gamma = _GAMMAS[channels.kind]
    if channels.kind == "map":
        return None
    white, primaries = _PROPHOTO if channels.kind == "colour" else _SRGB
    if channels.count == 1:
        return bytes(cms_profile("gray", whitepoint=white, gamma=gamma))
    profile = bytes(cms_profile("rgb", whitepoint=white, primaries=primaries, gamma=gamma))
    # LittleCMS's stock description is as long as ours, so no offset moves.
    name = "ProPhoto RGB" if channels.kind == "colour" else "False colour"
    return profile.replace("RGB built-in".encode("utf-16-be"), name.encode("utf-16-be"))


def write_png(area: ExportArea, channels: Channels, output: Path) -> int:
    """Returns how many pixels were clipped. Image libraries want the whole picture; this takes it in strips."""
    height, width = area.shape
    colour_type = _PNG_COLOUR_TYPES[channels.count + bool(area.masked_pixels)]
    with new_file(output, durable=False) as partial, partial.open("xb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        _chunk(file, b"IHDR", struct.pack(">IIBBxxx", width, height, 8, colour_type))
        _chunk(file, b"sRGB", b"\x01")
        if pixels_per_inch := area.result.caption.pixels_per_inch:
            _chunk(file, b"pHYs", struct.pack(">IIB", *[round(1000 * pixels_per_inch / MM_PER_INCH)] * 2, 1))
        _chunk(file, b"iTXt", b"Description\0\0\0\0\0" + description_of(area.result, channels.title).encode())
        _chunk(file, b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp_packet(area, channels.title))
        _chunk(file, b"IDAT", b"\x78\x01")
        checksum, all_clipped = 1, 0
        for lines, packed, clipped in area.map_strips(lambda rows: _pack_strip(area, channels, rows)):
            checksum = isal_zlib.adler32(lines.data, checksum)
            all_clipped += clipped
            _chunk(file, b"IDAT", packed)
        _chunk(file, b"IDAT", struct.pack(">I", checksum))
        _chunk(file, b"IEND", b"")
    return all_clipped


def _pack_strip(area: ExportArea, channels: Channels, rows: slice) -> tuple[NDArray[np.uint8], bytes, int]:
    """A strip's filtered lines, those lines compressed, and how many pixels were clipped."""
    pixels, clipped = _strip_pixels(area, channels, encode_8_bits, rows)
    pixels = pixels.reshape(len(pixels), -1)
    lines = np.empty((len(pixels), 1 + pixels.shape[1]), np.uint8)
    lines[0, 0], lines[0, 1:] = 0, pixels[0]
    lines[1:, 0] = _PNG_UP_FILTER
    np.subtract(pixels[1:], pixels[:-1], out=lines[1:, 1:])
    # Raw deflate streams that end on a byte can be joined, so each thread packs its own strip.
    packer = isal_zlib.compressobj(1, wbits=-isal_zlib.MAX_WBITS)
    ending = isal_zlib.Z_FINISH if rows == area.strips[-1] else isal_zlib.Z_SYNC_FLUSH
    return lines, packer.compress(lines.data) + packer.flush(ending), clipped


def _chunk(file: BinaryIO, name: bytes, content: bytes) -> None:
    checksum = isal_zlib.crc32(content, isal_zlib.crc32(name))
    file.writelines([struct.pack(">I", len(content)), name, content, struct.pack(">I", checksum)])
