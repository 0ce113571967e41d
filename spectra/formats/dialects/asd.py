"""ASD FieldSpec and LabSpec binary files, versions 1 to 8."""

import re
import struct

import numpy as np

from ....base import InputError
from ..parsed import DELETED_FROM, ParsedSpectra
from ..quantities import Quantity
from .blocks import ratio_spectrum

_HEADER_BYTES = 484
_SPECTRUM = struct.Struct("<186x B 4x f f B 4x H")
"""In the header: the data's type, the first wavelength, its step, the numbers' format and their count."""
_REFERENCE = struct.Struct("<H 16x H")
"""After the spectrum: whether a white was taken, two times, and the length of a description that follows."""
_FORMATS = {0: "<f4", 1: "<i4", 2: "<f8"}
_VERSION_1_QUANTITIES: dict[int, Quantity] = {1: "reflectance", 6: "transmittance", 8: "absorbance"}


def is_asd(content: bytes) -> bool:
    return bool(re.match(rb"ASD|as[d2-8]", content)) and b"\0" in content[3:_HEADER_BYTES]


def parse_asd(content: bytes, source: str) -> ParsedSpectra:
    """From version 2 on, a file holds the target's counts and the white's, whichever mode it was saved in."""
    try:
        data_type, first_nm, step_nm, number_format, count = _SPECTRUM.unpack_from(content)
        target = np.frombuffer(content, _FORMATS[number_format], count, _HEADER_BYTES)
        white = None
        if not content.startswith(b"ASD"):
            offset = _HEADER_BYTES + target.nbytes
            has_white, described = _REFERENCE.unpack_from(content, offset)
            if has_white:
                white = np.frombuffer(content, target.dtype, count, offset + _REFERENCE.size + described)
        if not (count > 1 and 100 <= first_nm < 30_000 and 0 < step_nm < 100):
            raise ValueError
        # Shifted bytes read as numbers of any size, which no count has.
        for counts in (target,) if white is None else (target, white):
            sizes = np.abs(counts[counts != 0].astype(float))
            if not ((sizes > 1 / DELETED_FROM) & (sizes < DELETED_FROM)).all():
                raise ValueError
    except (struct.error, KeyError, ValueError):
        raise InputError(f"{source} is an ASD file that is cut short or damaged. Copy it again.") from None
    wavelengths_nm = (first_nm + step_nm * np.arange(count)).round(4)
    if white is not None:
        return ratio_spectrum(source, wavelengths_nm, target.astype(float), white.astype(float))
    quantity = _VERSION_1_QUANTITIES.get(data_type, "counts") if content.startswith(b"ASD") else "counts"
    return ParsedSpectra(
        source, wavelengths_nm, target[None].astype(float), {}, full_scale=1.0, quantity=quantity
    )
