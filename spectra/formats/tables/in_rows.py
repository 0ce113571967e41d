"""One spectrum a row, under a header of wavelengths."""

import re
from collections.abc import Sequence

from ....base.text import quoted
from ..parsed import ParsedSpectra, check_wavelengths, to_nanometres
from ..quantities import Quantity, declared_full_scale, declared_quantity, quantity_of, refuse_other_axes
from ..records import keyword
from ..sheet import MIXED_PERCENT, Sheet, parse_number
from .cells import COMMENTS, count_numbers, footer_notes, parse_wavelength, wavelength_headings

_SPOILT_HEADING = re.compile(r"|nan|-?inf\w*|n/a|#.+|\d.*|.*\b\d{3}\b.*", re.IGNORECASE)
_UNIT = re.compile(r"[\[(]\D*[\])]|\D*%\D*")
_SUMMARY = re.compile(r"(grand_)?totals?|sum|summe|sd|st(d|andard)?_?dev\w*|variance")
"""What spreadsheets add below a table that is no spectrum. A mean is one."""
_SUMMARY_ROWS = 6
_MAX_LABELS = 50


def spectra_in_rows(sheet: Sheet, header_row: int, *, is_stated: bool, allow_gaps: bool) -> ParsedSpectra:
    """Where the layout `is_stated` by the user, a mere mention of absorbance above the table refuses nothing."""
    body, notes = _body(sheet, header_row + 1)
    header = _header(sheet.cells(header_row), body)
    columns, numbers = wavelength_headings(header)
    corner, first_heading = header[0], header[columns[0]]
    refuse_other_axes(sheet.source, [corner, first_heading])
    first_row = (body.cells(0) if body else []) + [""] * len(header)
    if (spoilt := _spoilt_heading(header, columns, first_row)) is not None:
        raise sheet.error(
            header_row, f"heading {spoilt + 1}, {quoted(header[spoilt])}, is not a wavelength. Correct it."
        )
    wavelengths_nm = to_nanometres(numbers)
    check_wavelengths(wavelengths_nm, sheet.source, [sheet.lines[header_row]] * len(columns))

    first_value = first_row[columns[0]]
    unit = first_value if _UNIT.fullmatch(first_value) else ""
    ending = range(max(len(body) - _SUMMARY_ROWS, 0), len(body))
    summaries = {row: name for row in ending if _SUMMARY.fullmatch(keyword(name := body.head(row)[0]))}
    notes += [f"{sheet.source}: the row {quoted(name)} was left out." for name in summaries.values()]
    body = body.take([row for row in range(1 if unit else 0, len(body)) if row not in summaries])
    if not body:
        raise sheet.error(header_row, "no spectra follow these wavelengths. Check that the export finished.")
    body.refuse_overhang(len(header))
    values = [first_row[column] for column in columns]
    if any("%" in value for value in values) and (plain := next(filter(parse_number, values), None)):
        raise body.error(0, f"{plain} has no % sign, {MIXED_PERCENT}")

    labels: dict[str, list[str]] = {}
    for column in sorted(set(range(len(header))) - set(columns))[:_MAX_LABELS]:
        labels.setdefault(header[column] or f"column {column + 1}", body.column(column))
    title = "\n".join(sheet.rows[:header_row])
    return ParsedSpectra(
        sheet.source,
        wavelengths_nm,
        body.numbers(columns, allow_gaps=allow_gaps),
        labels,
        body.lines,
        title,
        100.0 if "%" in first_heading + first_value else declared_full_scale(f"{title}\n{corner}"),
        _quantity(title, corner, first_heading, unit, is_stated),
        notes=notes,
    )


def _body(sheet: Sheet, first: int) -> tuple[Sheet, list[str]]:
    """The rows from `first` on, without comments, and a note of any text below the table."""
    separators = sheet.rows[min(first, len(sheet) - 1)].rstrip().count("\t")
    rows = [
        row
        for row, text in enumerate(sheet.rows[first:], first)
        # A sample may be called "#12".
        if not text.startswith(COMMENTS)
        or (text.count("\t") >= separators and count_numbers(sheet.cells(row)) > 1)
    ]
    end = len(sheet)
    while rows and _is_footer(sheet.cells(rows[-1]), separators):
        end = rows.pop()
    return sheet.take(rows), footer_notes(sheet, end)


def _is_footer(cells: Sequence[str], separators: int) -> bool:
    """A few words, or a "Key: value" pair; not a whole row, nor the stump of one."""
    filled = [cell for cell in cells if cell] or [""]
    is_words = not count_numbers(filled) and (len(filled) <= separators or filled[0].startswith(">"))
    return is_words or filled[0].endswith((":", "=")) or (len(filled) < 3 and ":" in filled[0][3:])


def _header(cells: list[str], body: Sheet) -> list[str]:
    """The headings, lined up with the columns below them."""
    widths = {row.rstrip().count("\t") + 1 for row in body.rows[:20]}
    if widths == {len(cells) - 1} and cells[0] == "#":
        cells = cells[1:]  # NumPy writes its header as a comment.
    elif widths == {len(cells) + 1} and parse_number(body.cells(0)[0]) is None and parse_wavelength(cells[0]):
        cells = ["name", *cells]  # R leaves out the heading of its row names.
    return [cells[0].lstrip("# "), *cells[1:]]


def _spoilt_heading(header: Sequence[str], columns: Sequence[int], first_row: Sequence[str]) -> int | None:
    """A column of values, among the wavelengths or next to them, that would otherwise pass for a label."""
    nearby = range(max(columns[0] - 1, 0), min(columns[-1] + 2, len(header)))
    for column in sorted(set(nearby) - set(columns)):
        if _SPOILT_HEADING.fullmatch(header[column]) and re.fullmatch(r"-?\d*[.,]\d+%?", first_row[column]):
            return column
    return None


def _quantity(title: str, corner: str, heading: str, unit: str, is_stated: bool) -> Quantity | None:
    """What the numbers are, if they are said not to be reflectance. `heading` is one wavelength's, such as A400."""
    symbol = re.sub(r"[\d.,_]+|nm", " ", heading).strip()
    declared = [quantity_of(text) for text in (corner, symbol, unit)]
    quantity = next((each for each in declared if each in ("absorbance", "light", "counts")), None)
    if is_stated or any(declared[1:]):
        return quantity
    return "absorbance" if symbol == "A" else quantity or declared_quantity(title)
