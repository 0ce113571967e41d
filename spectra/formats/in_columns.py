"""Wavelengths down a column: one spectrum in each of the others, or a long table with one value a row."""

import re
from collections.abc import Sequence

import numpy as np

from ...base import InputError
from ...base.text import quoted
from ..grid import Floats
from . import headings as words
from .cells import COMMENTS, LONGEST_NM, check_wavelengths, count_numbers, left_out, parse_wavelength
from .parsed import HEADING, ParsedSpectra, to_nanometres
from .sheet import Sheet, check_size, parse_number


def spectra_in_columns(sheet: Sheet, first: int, column: int, allow_gaps: bool) -> ParsedSpectra:
    width = sheet.rows[first].count("\t") + 1
    # A fault or a comment among the first rows must not turn those above it into a header.
    while earlier := [r for r in range(max(first - 3, 0), first) if _is_data(sheet.cells(r), column, width)]:
        first = earlier[0]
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
    wavelengths_nm = to_nanometres(np.array(numbers, float))

    names, units = _column_headings(sheet, first, width)
    body.refuse_overhang(width)
    is_long = 1.5 * len(np.unique(wavelengths_nm)) <= len(body)
    keys, columns = _sort_columns(body, column, names, units, is_long)
    if not columns:
        raise body.error(
            0, "there are wavelengths but no values beside them. Check that the export finished."
        )
    if unused := sorted(set(names) - {"", *(names[place] for place in (column, *keys, *columns))}):
        notes.append(f"{sheet.source}: these columns were left out: {quoted(', '.join(unused))}.")
    described = [f"{names[place]} {units[place]}".strip() for place in columns]
    if all(words.ABSORBANCE.search(text) for text in described):
        raise InputError(f"{sheet.source} holds absorbance. Export reflectance or transmittance instead.")
    preamble = "\n".join(sheet.rows[:first])
    if (points := words.declared_points(preamble)) and points > len(body):
        raise body.error(
            -1,
            f"the data ends after {len(body):,} of the {points:,} points that the header declares. "
            "The file was cut short: export it again.",
        )
    values = body.numbers(columns, allow_gaps=allow_gaps)
    first_row = body.cells(0)
    percent = [
        bool(words.PERCENT.search(text)) or "%" in cell
        for text, cell in zip(described, (first_row[place] for place in columns), strict=True)
    ]
    labels = {names[key] or f"column {key + 1}": body.column(key) for key in keys}
    found = _gather(body, wavelengths_nm, values, labels, [names[place] for place in columns], allow_gaps)
    found.preamble, found.notes = preamble, notes
    if all(percent) or not any(percent):
        found.full_scale = 100.0 if all(percent) else found.full_scale or words.declared_full_scale(preamble)
    found.is_lamp = all(words.LAMP.search(text) for text in described)
    return found


def _is_data(cells: Sequence[str], column: int, width: int) -> bool:
    """Even with a slip in its wavelength, such as 4O0."""
    return (
        len(cells) == width
        and bool(re.fullmatch(r"0[.,]\S+|\d\w\w\w?([.,]\w*)?( ?nm)?", cells[column]))
        and bool(count_numbers([*cells[:column], *cells[column + 1 :]]))
    )


def _column_headings(sheet: Sheet, first: int, width: int) -> tuple[list[str], list[str]]:
    """The name and the unit of each column, from the rows of the same width just above the numbers."""
    names, units = [""] * width, [""] * width
    for row in reversed(range(max(first - 3, 0), first)):
        cells = sheet.cells(row)
        cells = cells[1:] if cells[0] == "#" and len(cells) > width else cells
        if len(cells) < width or any(cells[width:]) or cells[0].endswith(":"):
            continue
        if all(re.fullmatch(r"|[\[(].*[\])]|[nµμu]m|% ?[RT]?|-|counts", cell) for cell in cells):
            units = cells[:width]
        elif not any(names):
            names = cells[:width]
    return names, units


def _sort_columns(
    body: Sheet, column: int, names: Sequence[str], units: Sequence[str], is_long: bool
) -> tuple[list[int], list[int]]:
    """The columns that say which spectrum a row belongs to, and those that hold values."""
    sample = [body.cells(row) + [""] * len(names) for row in range(0, len(body), len(body) // 9 + 1)]
    by_column = list(zip(*sample, strict=False))
    has_quantity = is_long or any(map(words.QUANTITY.search, names[:20]))
    keys, columns = [], []
    for place, (name, cells) in enumerate(zip(names, by_column, strict=False)):
        if not any(cells) or cells == by_column[column]:
            continue  # Some instruments repeat the wavelengths before each spectrum.
        if name.lower().startswith(("wavelength", "wellenl")):
            raise body.error(
                0, f"column {place + 1} has other wavelengths. Save each spectrum in its own file."
            )
        is_label = is_long or (len(set(cells)) == 1 and "count" not in units[place])
        is_key = is_label and not re.search(r"\d", name) and words.KEY.search(name) and has_quantity
        if is_key or not any(parse_number(cell.rstrip("%")) is not None for cell in cells):
            keys += [place] * is_label
        elif place > column or words.QUANTITY.search(name):
            columns.append(place)
    columns = columns or [place for place in range(column) if place not in keys and sample[0][place]]
    # Spectrometers write their raw counts beside the result.
    raw = {p for p in columns if words.AUXILIARY.search(names[p]) or words.AUXILIARY.search(units[p])}
    raw = {p for p in raw if not _is_result(names[p], units[p])}
    if raw and any(_is_result(names[p], units[p]) for p in columns):
        columns = [place for place in columns if place not in raw]
    return keys, columns


def _is_result(name: str, unit: str) -> bool:
    return bool(words.QUANTITY.search(name) or words.PERCENT.search(unit or name))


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
