"""What most instruments write: a header of keys and values, and then a block of numbers."""

import re
from collections.abc import Sequence

import numpy as np

from ....base import InputError
from ....base.text import error_at
from ...grid import Floats
from ..delimited import split_text
from ..parsed import ParsedSpectra, check_wavelengths, require_points, to_nanometres
from ..quantities import full_scale_of, other_axis_error, quantity_of
from ..sheet import Sheet


def header_value(text: str, key: str) -> str:
    """What follows a key, given as a pattern, at the start of a line."""
    match = re.search(rf"(?im)^{key}[ \t]*[:=\t,; ](.*)", text)
    return match[1].strip(' \t,;"') if match else ""


def block_after(text: str, marker: str, source: str, until: str = r"\Z") -> Sheet:
    """The rows between two lines, which are given as patterns."""
    start = re.search(rf"(?im)^{marker}.*\n", text)
    if start is None:
        raise InputError(f"{source} ends before its data begins. Export it again.")
    block = text[start.end() :]
    if end := re.search(until, block, re.IGNORECASE | re.MULTILINE):
        block = block[: end.start()]
    line = text.count("\n", 0, start.end()) + 1
    sheet = split_text(block, source, first_line=line)
    if len(sheet) < 2:
        raise error_at(source, line, "no spectrum follows the header. Check that the export finished.")
    return sheet


def one_spectrum(
    source: str, lines: Sequence[int], x: Floats, y: Floats, x_unit: str = "", y_unit: str = ""
) -> ParsedSpectra:
    """`lines` has the line of each point. The units are in the file's own words."""
    if x_unit and not re.search(r"(?i)nano|micro|wavelength|\b[nµμu]m\b", x_unit):
        raise other_axis_error(source, x_unit)
    wavelengths_nm = x * 1000 if re.search(r"(?i)micro|[µμu]m", x_unit) else to_nanometres(x)
    check_wavelengths(wavelengths_nm, source, lines)
    quantity = "absorbance" if y_unit == "A" else quantity_of(y_unit)
    if y_unit and quantity in (None, "auxiliary", "statistic"):
        quantity = "counts"  # A unit is declared, and it is none that reflectance has.
    return ParsedSpectra(
        source, wavelengths_nm.round(6), y[None], {}, full_scale=full_scale_of(y_unit), quantity=quantity
    )


def two_columns(body: Sheet, x_unit: str, y_unit: str, points: str) -> ParsedSpectra:
    require_points(body.source, body.lines[-1], len(body), points)
    body.refuse_overhang(2)
    x, y = body.numbers([0, 1]).T
    return one_spectrum(body.source, body.lines, x, y, x_unit, y_unit)


def ratio_spectrum(source: str, wavelengths_nm: Floats, sample: Floats, white: Floats) -> ParsedSpectra:
    """From counts less their dark. Pixels that see nothing of the white have no ratio."""
    lit = white != 0
    if lit.sum() < 2:
        raise InputError(
            f"{source} has no white reference, so it gives no reflectance. Measure again with one."
        )
    notes = [f"{source}: the sample's counts were divided by the white reference's."]
    if not lit.all():
        notes.append(f"{source}: {np.sum(~lit)} wavelengths where the white reads nothing were left out.")
    ratio = sample[lit] / white[lit]
    return ParsedSpectra(source, wavelengths_nm[lit], ratio[None], {}, full_scale=1.0, notes=notes)
