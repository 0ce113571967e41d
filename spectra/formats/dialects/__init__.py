"""Formats that identify themselves, each with a reader of its own."""

import re
from collections.abc import Callable

from ..parsed import ParsedSpectra
from ..quantities import Kind
from . import benchtop, field, jcamp, lamps, ocean
from .asd import is_asd, parse_asd
from .binaries import refuse_vendor_binary
from .cgats import is_cgats, parse_cgats
from .cxf import parse_cxf
from .envi import EnviFile, envi_header, envi_header_path, parse_envi_library

_SIGNATURES: dict[str, Callable[[str, str, Kind], ParsedSpectra]] = {
    r"\A\s*<[\s\S]*?IESTM2714": lamps.parse_tm27,
    r"^##\s*(XYDATA|XYPOINTS|JCAMP)": jcamp.parse_jcamp,
    r"^\"?>>>>>.*<<<<<": ocean.parse_ocean,
    r"\A\W*(Spectra Vista|GER (SIGNATUR|ASCII))": field.parse_svc,
    r"^Data:\W*\n(Chan\S*\W+)?Wvl\b": field.parse_sed,
    r"\APE \w+ +SUBTECH": benchtop.parse_perkin_elmer,
    r"^YUNITS\b[\s\S]*^XYDATA\b": benchtop.parse_jasco,
    r"^X Units:[\s\S]*^Number of X Values:": benchtop.parse_ecostress,
    r"^\"?Spectral Data \d+ ?\[nm\]": lamps.parse_sekonic,
}
_SEARCHED_CHARACTERS = 20_000


def parse_dialect(text: str, source: str, kind: Kind, *, allow_gaps: bool) -> ParsedSpectra | None:
    """None for a plain table."""
    if re.match(r"\s*<", text) and "CxF" in text[:5000]:
        return parse_cxf(text, source)
    if is_cgats(text):
        return parse_cgats(text, source, allow_gaps=allow_gaps)
    start = text[:_SEARCHED_CHARACTERS]
    for signature, parse in _SIGNATURES.items():
        if re.search(signature, start, re.MULTILINE | re.IGNORECASE):
            return parse(text, source, kind)
    return None


__all__ = [
    "EnviFile",
    "envi_header",
    "envi_header_path",
    "is_asd",
    "parse_asd",
    "parse_dialect",
    "parse_envi_library",
    "refuse_vendor_binary",
]
