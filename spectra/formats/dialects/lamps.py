"""Lamp meters' files: IES TM-27 (.spdx) and Sekonic's CSV."""

import re

import numpy as np

from ....base import InputError
from ..delimited import split_text
from ..parsed import ParsedSpectra, check_wavelengths
from ..quantities import Kind, Quantity
from ..sheet import parse_number
from .blocks import one_spectrum
from .cxf import parse_xml

_TM27_QUANTITIES: dict[str, Quantity | None] = {
    "reflectance": "reflectance",
    "r-factor": "reflectance",
    "transmittance": "transmittance",
    "t-factor": "transmittance",
    "absorptance": "absorbance",
    "other": None,
}
"""The rest (flux, intensity, irradiance, radiance, exitance and relative) describe light."""


def parse_tm27(text: str, source: str, kind: Kind) -> ParsedSpectra:
    root = parse_xml(text, source)
    points = [
        (parse_number(node.get("wavelength", "")), parse_number(node.text or ""))
        for node in root.iterfind(".//{*}SpectralData")
    ]
    if len(points) < 2 or any(None in point for point in points):
        raise InputError(f"{source} lacks a wavelength or a value in its SpectralData. Export it again.")
    x, y = np.array(points, float).T
    lines = [
        number for number, line in enumerate(text.split("\n"), 1) for _ in range(line.count("wavelength"))
    ]
    parsed = one_spectrum(source, lines, x, y)
    parsed.quantity = _TM27_QUANTITIES.get(
        root.findtext(".//{*}SpectralQuantity", "").strip().lower(), "light"
    )
    return parsed


def parse_sekonic(text: str, source: str, kind: Kind) -> ParsedSpectra:
    """The spectrum is given twice, at 5 nm and then at 1 nm. The finer one is read."""
    sheet = split_text(text + "\n", source)
    blocks: list[dict[int, float]] = []
    last_nm = np.inf
    for row, label in enumerate(sheet.column(0)):
        if match := re.fullmatch(r"(?i)Spectral Data (\d+) ?\[nm\]", label):
            if float(match[1]) <= last_nm:
                blocks.append({})
            blocks[-1][row] = last_nm = float(match[1])
    if not blocks:
        raise InputError(f"{source} has no values beside its wavelengths. Export it again.")
    # A file that was cut short has the whole range only in its first block.
    block = max(blocks, key=lambda block: (np.ptp(list(block.values())), len(block)))
    body, wavelengths_nm = sheet.take(list(block)), np.array(list(block.values()))
    check_wavelengths(wavelengths_nm, source, body.lines)
    columns = [
        place for place, cell in enumerate(body.cells(0)) if place and parse_number(cell) is not None
    ] or [1]
    return ParsedSpectra(source, wavelengths_nm, body.numbers(columns).T, {}, quantity="light")
