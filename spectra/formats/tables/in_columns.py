"""Wavelengths down a column: one spectrum in each of the others, or a long table with one value a row."""

import re
from collections.abc import Sequence

import numpy as np

from ....base.text import quoted
from ...grid import Floats
from ..parsed import HEADING, LONGEST_NM, ParsedSpectra, check_wavelengths, to_nanometres
from ..quantities import Kind, declared_full_scale, declared_quantity
from ..sheet import Sheet, check_size
from .cells import COMMENTS, count_numbers, declare_columns, left_out, parse_wavelength
from .column_roles import column_headings, sort_columns, spectral_columns
from .headings import WAVELENGTH, declared_points

_MISTYPED = r"0[.,]\S+|\d\w\w\w?([.,]\w*)?( ?nm)?"
"""A wavelength, even with a slip in it such as 4O0."""


def spectra_in_columns(
    sheet: Sheet, first: int, column: int, kind: Kind, stated: Sequence[int], *, allow_gaps: bool
) -> ParsedSpectra:
    """The wavelengths run down `column` from about row `first`. `stated` has the spectra's columns, if known."""
    width = sheet.rows[first].count("\t") + 1
    first = _first_row(sheet, first, column, width)
    body, wavelengths_nm, notes = _body(sheet, first, column)
    names, units = column_headings(sheet, first, width)
    body.refuse_overhang(width)
    is_long = 1.5 * len(np.unique(wavelengths_nm)) <= len(body)
    headings = [f"{name} {unit}".strip() for name, unit in zip(names, units, strict=True)]
    keys, numeric = sort_columns(body, column, names, is_long)
    preamble = "\n".join(sheet.rows[:first])
    if any(place >= width or place == column for place in stated):
        raise body.error(
            0, f"the table has {width} columns, with the wavelengths in one of them. Correct `layout=`."
        )
    columns = list(stated) or spectral_columns(body, numeric, headings, kind, has_header=bool(preamble))
    if (points := declared_points(preamble)) and points > len(body):
        raise body.error(
            -1,
            f"the data ends after {len(body):,} of the {points:,} points that the header declares. "
            "The file was cut short: export it again.",
        )
    values = body.numbers(columns, allow_gaps=allow_gaps)
    labels = {names[key] or f"column {key + 1}": body.column(key) for key in keys}
    parsed = _gather(body, wavelengths_nm, values, labels, [names[place] for place in columns], allow_gaps)
    parsed.preamble, parsed.notes = preamble, notes
    parsed.full_scale = parsed.full_scale or declared_full_scale("\n".join(_title_rows(sheet, first, names)))
    first_row = body.cells(0)
    said = ["%" if "%" in first_row[place] else headings[place] for place in columns]
    used = {*keys, *columns}
    unused = [
        name for place, name in enumerate(names) if name not in ("", names[column]) and place not in used
    ]
    declare_columns(parsed, said, unused)
    if stated and parsed.quantity == "counts":
        parsed.quantity = None
    is_undeclared = parsed.quantity in (None, "auxiliary", "ratio") and not (stated or parsed.full_scale)
    if is_undeclared and kind != "emission":
        parsed.quantity = "absorbance" if said == ["A"] else declared_quantity(preamble) or parsed.quantity
    return parsed


def _first_row(sheet: Sheet, first: int, column: int, width: int) -> int:
    """A fault or a comment among the first rows must not turn those above it into a header."""
    while earlier := [r for r in range(max(first - 3, 0), first) if _is_data(sheet.cells(r), column, width)]:
        first = earlier[0]
    is_under_header = (
        first > 1
        and len(sheet.cells(first - 2)) == width
        and WAVELENGTH.search(sheet.cells(first - 2)[column])
    )
    if is_under_header and _is_data(sheet.cells(first - 1), column, width, r"[^:=]*"):
        first -= 1  # Its wavelength is spoilt, which is reported later.
    return first


def _body(sheet: Sheet, first: int, column: int) -> tuple[Sheet, Floats, list[str]]:
    """The rows of numbers, their wavelengths in nm, and a note of any text below them."""
    cells = sheet.column(column)
    last = max(row for row in range(first, len(sheet)) if re.match(r"\.?\d", cells[row]) or row == first)
    if sheet.rows[-1].count("\t") < column and count_numbers(sheet.cells(-1)):
        last = len(sheet) - 1  # The stump of a row, cut before its wavelength.
    notes = left_out(sheet, last + 1)
    kept = [row for row in range(first, last + 1) if row == first or not sheet.rows[row].startswith(COMMENTS)]
    body = sheet.take(kept)
    numbers = [parse_wavelength(cells[row]) for row in kept]
    if None in numbers:
        row = numbers.index(None)
        raise body.error(
            row, f"{quoted(cells[kept[row]])} is not a wavelength. Correct it or delete the row."
        )
    return body, to_nanometres(np.array(numbers, float)), notes


def _title_rows(sheet: Sheet, first: int, names: Sequence[str]) -> list[str]:
    """What stands above the numbers, less the headings, whose units are each one's own."""
    return [sheet.rows[row] for row in range(first) if sheet.cells(row)[: len(names)] != list(names)]


def _is_data(cells: Sequence[str], column: int, width: int, wavelength: str = _MISTYPED) -> bool:
    return (
        len(cells) == width
        and bool(re.fullmatch(wavelength, cells[column]))
        and not WAVELENGTH.search(re.sub(r"(?<=\d) ?nm", "", cells[column]))
        and bool(count_numbers([*cells[:column], *cells[column + 1 :]]))
    )


def _gather(
    body: Sheet,
    wavelengths_nm: Floats,
    values: Floats,
    labels: dict[str, list[str]],
    names: list[str],
    allow_gaps: bool,
) -> ParsedSpectra:
    """One spectrum for each column of `values` and each set of rows that share their `labels`."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for row, key in enumerate(zip(*labels.values(), strict=True) if labels else [()] * len(body)):
        groups.setdefault(key, []).append(row)
    grid_nm, places = np.unique(wavelengths_nm, return_inverse=True)
    check_size(body.source, len(body), len(groups) * len(names) * len(grid_nm))
    gathered = np.full((len(groups), len(names), len(grid_nm)), np.nan)
    for spectra, (key, rows) in zip(gathered, groups.items(), strict=True):
        if len(set(places[rows].tolist())) < len(rows) or not 100 <= grid_nm[0] <= grid_nm[-1] <= LONGEST_NM:
            check_wavelengths(wavelengths_nm[rows], body.source, [body.lines[row] for row in rows])
        if len(rows) < len(grid_nm) and not allow_gaps:
            lacking = np.delete(grid_nm, places[rows])[0]
            raise body.error(
                rows[-1], f"{quoted(' '.join(key))} lacks {lacking:g} nm, which others have. Add it."
            )
        spectra[:, places[rows]] = values[rows].T
    spread = {label: [key[i] for key in groups for _ in names] for i, label in enumerate(labels)}
    lines = [body.lines[rows[0]] for rows in groups.values() for _ in names]
    return ParsedSpectra(
        body.source,
        grid_nm,
        gathered.reshape(-1, len(grid_nm)),
        spread | {HEADING: names * len(groups)},
        lines,
    )
