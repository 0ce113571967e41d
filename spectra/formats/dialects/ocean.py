"""Ocean Optics text: SpectraSuite, OceanView, OOIBase32 and Jaz, in any of their languages."""

import re

import numpy as np

from ...grid import Floats
from ..parsed import ParsedSpectra, require_points
from ..quantities import Kind, Quantity, declared_quantity, is_other_axis, other_axis_error
from ..sheet import Sheet, parse_number
from ..tables.in_rows import spectra_in_rows
from .blocks import block_after, header_value, one_spectrum

_MARKER = r'"?>>>>>'
_AGREES = 0.05


def parse_ocean(text: str, source: str, kind: Kind) -> ParsedSpectra:
    """These files seldom say which mode they were saved in, and write reflectance in percent."""
    header = text[: text.index(">>>>>")]
    axis = header_value(header, "XAxis mode")
    if is_other_axis(axis) or "pixel" in axis.lower():
        raise other_axis_error(source, axis)
    table = block_after(text, _MARKER, source, until=f"^{_MARKER}")
    if len(table.cells(0)) > len("WDRSP") + 2:
        parsed = spectra_in_rows(table, 0, is_stated=True, allow_gaps=False)  # A series in time.
    else:
        parsed = _processed_column(table, header_value(header, r"Number of Pixels in [\w ]*?(?=:)"))
    if "irradiance" in header.partition("\n")[0].lower():
        parsed.quantity = "light"
    elif re.match(r"(?i)no|false", header_value(header, "Reference Spectrum Present")):
        parsed.quantity = "counts"
    elif parsed.quantity is None:
        parsed.quantity = declared_quantity(header)
    parsed.may_be_absorbance = parsed.quantity is None
    return parsed


def _processed_column(table: Sheet, points: str) -> ParsedSpectra:
    """Jaz heads its columns W, D, R, S and P: wavelength, dark, reference, sample and processed."""
    first = [cell for cell in table.cells(0) if cell]
    has_headings = all(parse_number(cell) is None for cell in first)
    headings, body = (first, table.take(range(1, len(table)))) if has_headings else (["W", "P"], table)
    require_points(body.source, body.lines[-1], len(body), points)
    body.refuse_overhang(len(headings))
    numbers = body.numbers(range(len(headings))).T
    unit = "" if headings[-1] == "P" else headings[-1]
    parsed = one_spectrum(body.source, body.lines, numbers[0], numbers[-1], y_unit=unit)
    if headings[-1] == "R":
        parsed.quantity = "counts"
    elif headings == list("WDRSP"):
        parsed.quantity = _processed_quantity(*numbers[1:])
        parsed.full_scale = 100.0 if parsed.quantity == "ratio" else None
    return parsed


def _processed_quantity(
    dark: Floats, reference: Floats, sample: Floats, processed: Floats
) -> Quantity | None:
    """Whichever the counts give."""
    well_lit = reference - dark > 0.2 * np.max(reference - dark)
    if not reference.any() or not well_lit.any():
        return "counts"
    ratio = np.fmax((sample - dark)[well_lit] / (reference - dark)[well_lit], 1e-9)
    candidates: dict[Quantity, Floats] = {"ratio": 100 * ratio, "absorbance": -np.log10(ratio)}
    for quantity, expected in candidates.items():
        if np.median(np.abs(processed[well_lit] - expected)) < _AGREES * np.median(np.abs(expected)):
            return quantity
    return None
