"""Finding the spectra in a sheet: one a row, one a column, or one value a row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..grid import Floats
from . import headings as words
from .found import HEADING, FoundSpectra, refuse_repeats, to_nanometres
from .records import MAX_TITLE_ROWS, keyword
from .sheet import Sheet, check_size, parse_number
from .text import error_at, quoted

_SEARCHED_COLUMNS = 8
_PROBED_ROWS = 700
_LONGEST_NM = 250_000
_SPOILT_HEADING = re.compile(r"|nan|-?inf\w*|n/a|#.+|\d.*|.*\b\d{3}\b.*", re.IGNORECASE)
_TOTALS = {"total", "totals", "sum", "summe", "grand_total"}


class _Axis(NamedTuple):
    """Wavelengths that start in this row, and run along it (`column` is None) or down `column`."""

    row: int
    column: int | None
    named: bool
    span_nm: float


def find_spectra(sheet: Sheet, *, allow_gaps: bool) -> FoundSpectra | None:
    """Both a row and a column may look like wavelengths, as when samples are numbered 401, 402…"""
    axes = [axis for axis in (_along_a_row(sheet), _down_a_column(sheet)) if axis]
    if not axes:
        return None
    if axes[0].row >= axes[-1].row:
        axes = axes[-1:]  # A row among the data is no header, however like wavelengths its counts may be.
    axis = max(axes, key=lambda axis: (axis.named, axis.span_nm))
    if axis.column is None:
        return spectra_in_rows(sheet, axis.row, allow_gaps=allow_gaps)
    return _spectra_in_columns(sheet, axis.row, axis.column, allow_gaps)


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(parse_number(cell.rstrip("%")) is not None for cell in cells[:40])


def _along_a_row(sheet: Sheet) -> _Axis | None:
    for row in range(min(len(sheet), MAX_TITLE_ROWS)):
        cells = sheet.cells(row)
        places, numbers = words.wavelength_headings(cells)
        with_unit = bool(places) and bool(words.WAVELENGTH.search(re.sub(r"[\d_]", " ", cells[places[0]])))
        if words.could_be_wavelengths(np.sort(numbers) if numbers.sum() > 300 else numbers, named=with_unit):
            below = (sheet.cells(r)[places[0] :] for r in range(row + 1, min(row + 200, len(sheet))))
            if row + 1 == len(sheet) or any(3 * _count_numbers(b) >= min(len(places), 40) for b in below):
                return _Axis(row, None, with_unit, float(np.ptp(to_nanometres(numbers))))
        if row and min(_count_numbers(cells), _count_numbers(sheet.cells(row - 1))) > 8:
            break  # The numbers have begun, and had no header.
    return None


def _down_a_column(sheet: Sheet) -> _Axis | None:
    top = sheet.take(range(min(len(sheet), _PROBED_ROWS)))
    axes = []
    for column in range(_SEARCHED_COLUMNS):
        numbers = [_wavelength(cell) for cell in top.column(column)]
        for row in range(min(len(top) - 1, MAX_TITLE_ROWS)):
            run = numbers[row : row + 3]
            if None not in run and _has_values(top, row, column):
                above = " ".join(top.take(range(max(row - 2, 0), row)).column(column))
                named = bool(words.WAVELENGTH.search(above.replace("_", " ")))
                found = np.array([number for number in numbers[row:] if number is not None])
                if words.could_be_wavelengths(found, named=named):
                    axes.append(_Axis(row, column, named, float(np.ptp(to_nanometres(found)))))
                break
    return next((axis for axis in axes if axis.named), axes[0] if axes else None)


def _has_values(sheet: Sheet, row: int, column: int) -> bool:
    """Whether the row has more than this column: a line with one number is part of the preamble."""
    return len(sheet.cells(row)) > 1 and any(
        _count_numbers(cells[:column] + cells[column + 1 :]) for cells in map(sheet.cells, (row, row + 1))
    )


def _wavelength(cell: str) -> float | None:
    return parse_number(cell.lower().removesuffix("nm").removesuffix("µm").removesuffix("um"))


def spectra_in_rows(sheet: Sheet, header_row: int, *, allow_gaps: bool) -> FoundSpectra:
    header = sheet.cells(header_row)
    body, notes = _body(sheet, header_row + 1)
    widths = {row.rstrip().count("\t") + 1 for row in body.rows[:20]}
    if header[0] == "#" and widths == {len(header) - 1}:
        header = header[1:]
    elif widths == {len(header) + 1} and parse_number(body.cells(0)[0]) is None and _wavelength(header[0]):
        header = ["name", *header]  # R leaves out the heading of its row names.
    header[0] = header[0].lstrip("# ")
    places, numbers = words.wavelength_headings(header)
    wavelengths_nm = to_nanometres(numbers)
    first_row = (body.cells(0) if body else []) + [""] * len(header)
    for place in sorted(set(range(max(places[0] - 1, 0), min(places[-1] + 2, len(header)))) - set(places)):
        # A spoilt heading must not turn a column of values into a label.
        if _SPOILT_HEADING.fullmatch(header[place]) and re.fullmatch(r"-?\d*[.,]\d+%?", first_row[place]):
            raise sheet.error(
                header_row, f"heading {place + 1}, {quoted(header[place])}, is not a wavelength. Correct it."
            )
    _check_wavelengths(wavelengths_nm, sheet.source, [sheet.lines[header_row]] * len(places))

    first_value = first_row[places[0]]
    is_units = bool(re.fullmatch(r"[\[(]\D*[\])]|\D*%\D*", first_value))
    last = len(body) - bool(body and keyword(body.cells(-1)[0]) in _TOTALS)
    notes += [f"{sheet.source}: the row of totals was left out."] * (len(body) - last)
    body = body.take(range(is_units, last))
    if not body:
        raise sheet.error(header_row, "no spectra follow these wavelengths. Check that the export finished.")
    body.refuse_overhang(len(header))

    others = sorted(set(range(len(header))) - set(places))[:50]
    preamble = "\n".join(sheet.rows[:header_row])
    labels = {header[place] or f"column {place + 1}": body.column(place) for place in reversed(others)}
    percent = "%" in header[places[0]] + first_value
    return FoundSpectra(
        sheet.source,
        wavelengths_nm,
        body.numbers(places, allow_gaps=allow_gaps),
        dict(reversed(labels.items())),
        body.lines,
        preamble,
        100.0 if percent else words.declared_full_scale(f"{preamble}\n{header[0]}"),
        notes=notes,
    )


def _body(sheet: Sheet, first: int) -> tuple[Sheet, list[str]]:
    """The rows from `first` on, without comments or the text below the table."""
    width = sheet.rows[min(first, len(sheet) - 1)].rstrip().count("\t")
    rows = [
        row
        for row in range(first, len(sheet))
        if not sheet.rows[row].startswith(("#", "//", "```"))
        or (sheet.rows[row].count("\t") >= width and _count_numbers(sheet.cells(row)) > 1)
    ]
    notes = []
    while rows and _is_footer(sheet.cells(rows[-1]), width):
        if not sheet.rows[row := rows.pop()].startswith(">"):
            text = quoted(" ".join(sheet.cells(row)).strip())
            notes = [f"{sheet.source}: the text from line {sheet.lines[row]} on ({text}) was left out."]
    return sheet.take(rows), notes


def _is_footer(cells: Sequence[str], separators: int) -> bool:
    """A few words, or a "Key: value" pair; not a whole row, nor the stump of one."""
    filled = [cell for cell in cells if cell] or [""]
    is_words = not _count_numbers(filled) and (len(filled) <= separators or filled[0].startswith(">"))
    return is_words or filled[0].endswith((":", "=")) or (len(filled) < 3 and ":" in filled[0][3:])


def _check_wavelengths(wavelengths_nm: Floats, source: str, lines: Sequence[int]) -> None:
    for place in np.flatnonzero((wavelengths_nm < 100) | (wavelengths_nm > _LONGEST_NM))[:1]:
        raise error_at(
            source, lines[place], f"{wavelengths_nm[place]:g} is not a wavelength in nm. Correct it."
        )
    refuse_repeats(wavelengths_nm, source, lines)


def _spectra_in_columns(sheet: Sheet, first: int, column: int, allow_gaps: bool) -> FoundSpectra:
    width = sheet.rows[first].count("\t") + 1
    # A fault or a comment among the first rows must not turn those above it into a header.
    while earlier := [r for r in range(max(first - 3, 0), first) if _is_data(sheet.cells(r), column, width)]:
        first = earlier[0]
    body, notes = _body(sheet, first)
    cells = body.column(column)
    kept = [row for row, cell in enumerate(cells) if not cell.startswith("#")]
    while keyword(cells[kept[-1]]).isalpha():
        notes.append(f"{sheet.source}: the row {quoted(cells[kept.pop()])} was left out.")
    body = body.take(kept)
    numbers = [_wavelength(cells[row]) for row in kept]
    if None in numbers:
        row = numbers.index(None)
        raise body.error(
            row, f"{quoted(cells[kept[row]])} is not a wavelength. Correct it or delete the row."
        )
    wavelengths_nm = to_nanometres(np.array(numbers, float))

    names, units = _column_headings(sheet, first, width)
    body.refuse_overhang(width)
    is_long = 2 * len(np.unique(wavelengths_nm)) <= len(body)
    keys, columns = _sort_columns(body, column, names, units, is_long)
    if not columns:
        raise body.error(
            0, "there are wavelengths but no values beside them. Check that the export finished."
        )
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
    percent = [
        bool(words.PERCENT.search(text)) or "%" in cell
        for text, cell in zip(described, (body.cells(0)[place] for place in columns), strict=True)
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
        and bool(_count_numbers([*cells[:column], *cells[column + 1 :]]))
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
    keys, columns = [], []
    for place, name in enumerate(names):
        cells = [row[place] for row in sample]
        if place == column or not any(cells):
            continue
        if cells == [row[column] for row in sample]:
            continue  # Some instruments repeat the wavelengths before each spectrum.
        if re.match(r"wavelength|wellenl", name, re.IGNORECASE):
            raise body.error(
                0, f"column {place + 1} has other wavelengths. Save each spectrum in its own file."
            )
        is_key = words.KEY.search(name) and (is_long or len(set(cells)) == 1 < len(names) - 2)
        if not _count_numbers(cells) or (is_key and not re.search(r"\d", name)):
            keys += [place] * (is_long or len(set(cells)) == 1)
        elif place > column or words.QUANTITY.search(name):
            columns.append(place)
    columns = columns or [place for place in range(column) if place not in keys and sample[0][place]]
    # Spectrometers write their raw counts beside the result.
    results = [
        p for p in columns if words.QUANTITY.search(names[p]) or words.PERCENT.search(units[p] or names[p])
    ]
    raw = [p for p in columns if p not in results and any(map(words.AUXILIARY.search, (names[p], units[p])))]
    return keys, [place for place in columns if not (results and place in raw)]


def _gather(
    body: Sheet,
    wavelengths_nm: Floats,
    values: Floats,
    labels: dict[str, list[str]],
    names: list[str],
    allow_gaps: bool,
) -> FoundSpectra:
    """One spectrum for each column of `values` and each set of rows that share their `labels`."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for row, key in enumerate(zip(*labels.values(), strict=True) if labels else [()] * len(body)):
        groups.setdefault(key, []).append(row)
    grid_nm, places = np.unique(wavelengths_nm, return_inverse=True)
    check_size(body.source, len(body), len(groups) * len(names) * len(grid_nm))
    gathered = np.full((len(groups), len(names), len(grid_nm)), np.nan)
    for spectra, (key, rows) in zip(gathered, groups.items(), strict=True):
        if len(set(places[rows].tolist())) < len(rows) or not 100 <= grid_nm[0] <= grid_nm[-1] <= _LONGEST_NM:
            _check_wavelengths(wavelengths_nm[rows], body.source, [body.lines[row] for row in rows])
        if len(rows) < len(grid_nm) and not allow_gaps:
            lacking = np.delete(grid_nm, places[rows])[0]
            raise body.error(
                rows[-1], f"{quoted(' '.join(key))} lacks {lacking:g} nm, which others have. Add it."
            )
        spectra[:, places[rows]] = values[rows].T
    spread = {label: [key[i] for key in groups for _ in names] for i, label in enumerate(labels)}
    lines = [body.lines[rows[0]] for rows in groups.values() for _ in names]
    return FoundSpectra(
        body.source,
        grid_nm,
        gathered.reshape(-1, len(grid_nm)),
        spread | {HEADING: names * len(groups)},
        lines,
    )
