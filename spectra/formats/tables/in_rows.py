"""One spectrum a row, under a header of wavelengths."""

import re
from collections.abc import Sequence

from ....base.text import quoted
from ..parsed import ParsedSpectra, check_wavelengths, to_nanometres
from ..quantities import (
    Quantity,
    declared_full_scale,
    declared_quantity,
    is_other_axis,
    other_axis_error,
    quantity_of,
)
from ..records import keyword
from ..sheet import Sheet, parse_number
from .cells import COMMENTS, count_numbers, left_out, parse_wavelength
from .headings import wavelength_headings

_SPOILT_HEADING = re.compile(r"|nan|-?inf\w*|n/a|#.+|\d.*|.*\b\d{3}\b.*", re.IGNORECASE)
_TOTALS = {"total", "totals", "sum", "summe", "grand_total"}


def spectra_in_rows(sheet: Sheet, header_row: int, *, is_stated: bool, allow_gaps: bool) -> ParsedSpectra:
    """Where the layout `is_stated` by the user, a mere mention of absorbance above the table refuses nothing."""
    header = sheet.cells(header_row)
    body, notes = _body(sheet, header_row + 1)
    widths = {row.rstrip().count("\t") + 1 for row in body.rows[:20]}
    if header[0] == "#" and widths == {len(header) - 1}:
        header = header[1:]
    elif (
        widths == {len(header) + 1} and parse_number(body.cells(0)[0]) is None and parse_wavelength(header[0])
    ):
        header = ["name", *header]  # R leaves out the heading of its row names.
    header[0] = header[0].lstrip("# ")
    places, numbers = wavelength_headings(header)
    for heading in filter(is_other_axis, (header[0], header[places[0]])):
        raise other_axis_error(sheet.source, heading)
    wavelengths_nm = to_nanometres(numbers)
    first_row = (body.cells(0) if body else []) + [""] * len(header)
    for place in sorted(set(range(max(places[0] - 1, 0), min(places[-1] + 2, len(header)))) - set(places)):
        # A spoilt heading must not turn a column of values into a label.
        if _SPOILT_HEADING.fullmatch(header[place]) and re.fullmatch(r"-?\d*[.,]\d+%?", first_row[place]):
            raise sheet.error(
                header_row, f"heading {place + 1}, {quoted(header[place])}, is not a wavelength. Correct it."
            )
    check_wavelengths(wavelengths_nm, sheet.source, [sheet.lines[header_row]] * len(places))

    first_value = first_row[places[0]]
    is_units = bool(re.fullmatch(r"[\[(]\D*[\])]|\D*%\D*", first_value))
    last = len(body) - bool(body and keyword(body.cells(-1)[0]) in _TOTALS)
    if last < len(body):
        notes.append(f"{sheet.source}: the row of totals was left out.")
    body = body.take(range(is_units, last))
    if not body:
        raise sheet.error(header_row, "no spectra follow these wavelengths. Check that the export finished.")
    body.refuse_overhang(len(header))

    others = sorted(set(range(len(header))) - set(places))[:50]
    preamble = "\n".join(sheet.rows[:header_row])
    labels = {header[place] or f"column {place + 1}": body.column(place) for place in reversed(others)}
    percent = "%" in header[places[0]] + first_value
    # What the numbers are may stand in the corner, around each wavelength, or in a row of units.
    said = [
        header[0],
        re.sub(r"[\d.,_]+|nm", " ", header[places[0]]).strip(),
        first_value if is_units else "",
    ]
    quantity: Quantity | None = next(
        (each for each in map(quantity_of, said) if each in ("absorbance", "light", "counts")), None
    )
    if not is_stated and not any(map(quantity_of, said[1:])):
        quantity = "absorbance" if said[1] == "A" else quantity or declared_quantity(preamble)
    return ParsedSpectra(
        sheet.source,
        wavelengths_nm,
        body.numbers(places, allow_gaps=allow_gaps),
        dict(reversed(labels.items())),
        body.lines,
        preamble,
        100.0 if percent else declared_full_scale(f"{preamble}\n{header[0]}"),
        quantity,
        notes=notes,
    )


def _body(sheet: Sheet, first: int) -> tuple[Sheet, list[str]]:
    """The rows from `first` on, without comments or the text below the table."""
    width = sheet.rows[min(first, len(sheet) - 1)].rstrip().count("\t")
    rows = [
        row
        for row in range(first, len(sheet))
        if not sheet.rows[row].startswith(COMMENTS)
        or (sheet.rows[row].count("\t") >= width and count_numbers(sheet.cells(row)) > 1)
    ]
    end = len(sheet)
    while rows and _is_footer(sheet.cells(rows[-1]), width):
        end = rows.pop()
    return sheet.take(rows), left_out(sheet, end)


def _is_footer(cells: Sequence[str], separators: int) -> bool:
    """A few words, or a "Key: value" pair; not a whole row, nor the stump of one."""
    filled = [cell for cell in cells if cell] or [""]
    is_words = not count_numbers(filled) and (len(filled) <= separators or filled[0].startswith(">"))
    return is_words or filled[0].endswith((":", "=")) or (len(filled) < 3 and ":" in filled[0][3:])
