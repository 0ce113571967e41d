"""An image result's colours, as a 16-bit ProPhoto TIFF or an sRGB PNG.

A masked pixel keeps its colour and is fully transparent. A picture without any has no alpha channel.
"""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import new_file
from ...base.threads import map_blocks
from ...spectra import Floats, Illuminant, encode_srgb, rgb_weights
from ...storage import ImageResult, Mask
from .source import describe, masked
from .tiff import reserve_tiff

_PROPHOTO_GAMMA = 1.8
_PROPHOTO_WHITE_XYY = (0.3457, 0.3585, 1.0)
_PROPHOTO_PRIMARIES_XYY = (0.7347, 0.2653, 1.0, 0.1596, 0.8404, 1.0, 0.0366, 0.0001, 1.0)
_ROUNDING = 0.002
_STRIPS_AT_ONCE = 8
_PNG_UP_FILTER = 2


class _Painter:
    """Encoded strips, from any thread. `clipped` counts the pixels outside the colour space."""

    def __init__(
        self,
        result: ImageResult,
        illuminant: Illuminant,
        space: str,
        encode: Callable[[Floats], NDArray[Any]],
        keep: Mask,
    ) -> None:
        self._result, self._encode, self._keep = result, encode, keep
        self._weights = rgb_weights(result.wavelengths_nm, illuminant, space).astype(np.float32)
        self.has_alpha = any(masked(result, rows, keep).any() for rows in result.strips())
        self.clipped: list[int] = []

    def __call__(self, rows: slice) -> NDArray[Any]:
        linear = self._result.reflectance.project(rows, self._weights)
        outside = (linear.min(axis=0) < -_ROUNDING) | (linear.max(axis=0) > 1 + _ROUNDING)
        self.clipped.append(int(np.count_nonzero(outside)))
        channels = list(self._encode(linear))
        if self.has_alpha:
            opaque = channels[0].dtype.type(np.iinfo(channels[0].dtype).max)
            channels.append(~masked(self._result, rows, self._keep) * opaque)
        return np.asarray(cv2.merge(channels))


def write_colour_tiff(result: ImageResult, output: Path, illuminant: Illuminant, keep: Mask) -> int:
    """Returns how many pixels were clipped."""
    paint = _Painter(result, illuminant, "ProPhoto RGB", _encode_prophoto, keep)
    shape = (*result.shape, 3 + paint.has_alpha)
    tags = {
        "photometric": "rgb",
        "iccprofile": _prophoto_profile(),
        "extrasamples": ["unassalpha"] * paint.has_alpha,
    }
    with new_file(output) as partial:
        offset = reserve_tiff(partial, result, shape, "<u2", f"Colour under {_lamp_name(illuminant)}", **tags)

        def write(rows: slice) -> None:
            with partial.open("r+b") as file:
                file.seek(offset + 2 * rows.start * shape[1] * shape[2])
                file.write(paint(rows).data)

        map_blocks(write, result.strips())
    return sum(paint.clipped)


def _encode_prophoto(linear: Floats) -> NDArray[np.uint16]:
    np.fmin(np.fmax(linear, 1e-12, out=linear), 1, out=linear)
    # The exponential and the logarithm are vectorised on every processor; the power is not.
    np.log(linear, out=linear)
    linear *= 1 / _PROPHOTO_GAMMA
    np.exp(linear, out=linear)
    linear *= 65535
    return np.rint(linear, out=linear).astype("<u2", order="C")


def _prophoto_profile() -> bytes:
    from imagecodecs import cms_profile

    profile = cms_profile(
        "rgb", whitepoint=_PROPHOTO_WHITE_XYY, primaries=_PROPHOTO_PRIMARIES_XYY, gamma=_PROPHOTO_GAMMA
    )
    # LittleCMS's stock description is as long as ours, so no offset moves.
    return bytes(profile).replace("RGB built-in".encode("utf-16-be"), "ProPhoto RGB".encode("utf-16-be"))


def _lamp_name(illuminant: Illuminant) -> str:
    return illuminant if isinstance(illuminant, str) else illuminant.names[0]


def write_png(result: ImageResult, output: Path, illuminant: Illuminant, keep: Mask) -> int:
    """Returns how many pixels were clipped. Image libraries want the whole picture; this takes it in strips."""
    paint = _Painter(result, illuminant, "sRGB", encode_srgb, keep)
    height, width = result.shape

    def pack(rows: slice) -> tuple[NDArray[np.uint8], bytes]:
        pixels = paint(rows).reshape(rows.stop - rows.start, -1)
        lines = np.empty((len(pixels), 1 + pixels.shape[1]), np.uint8)
        lines[0, 0], lines[0, 1:] = 0, pixels[0]
        lines[1:, 0] = _PNG_UP_FILTER
        np.subtract(pixels[1:], pixels[:-1], out=lines[1:, 1:])
        # Raw deflate streams that end on a byte can be joined, so each thread packs its own strip.
        packer = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
        return lines, packer.compress(lines.data) + packer.flush(
            zlib.Z_FINISH if rows.stop == height else zlib.Z_SYNC_FLUSH
        )

    with new_file(output) as partial, partial.open("xb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        _chunk(file, b"IHDR", struct.pack(">IIBBxxx", width, height, 8, 6 if paint.has_alpha else 2))
        _chunk(file, b"sRGB", b"\x01")
        if pixels_per_inch := result.details.get("pixels_per_inch"):
            _chunk(file, b"pHYs", struct.pack(">IIB", *[round(pixels_per_inch / 0.0254)] * 2, 1))
        description = f"Colour under {_lamp_name(illuminant)} of {describe(result)}"
        _chunk(file, b"iTXt", b"Description\0\0\0\0\0" + description.encode())
        _chunk(file, b"IDAT", b"\x78\x01")
        strips, checksum = result.strips(), 1
        for start in range(0, len(strips), _STRIPS_AT_ONCE):
            for lines, packed in map_blocks(pack, strips[start : start + _STRIPS_AT_ONCE]):
                checksum = zlib.adler32(lines.data, checksum)
                _chunk(file, b"IDAT", packed)
        _chunk(file, b"IDAT", struct.pack(">I", checksum))
        _chunk(file, b"IEND", b"")
    return sum(paint.clipped)


def _chunk(file: BinaryIO, name: bytes, content: bytes) -> None:
    file.writelines(
        [
            struct.pack(">I", len(content)),
            name,
            content,
            struct.pack(">I", zlib.crc32(content, zlib.crc32(name))),
        ]
    )
