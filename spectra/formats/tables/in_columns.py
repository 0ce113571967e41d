"""Wavelengths down a column: one spectrum in each of the others, or a long table with one value a row."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ....base.text import quoted
from ...grid import Floats
from ..parsed import (
    HEADING,
    LONGEST_NM,
    SHORTEST_NM,
    ParsedSpectra,
    check_wavelengths,
    require_points,
    to_nanometres,
)
from ..quantities import Kind, declared_full_scale, declared_quantity, words
from ..sheet import Sheet, check_size
from .cells import COMMENTS, WAVELENGTH, count_numbers, footer_notes, parse_wavelength
from .columns import apply_headings, labels_and_numbers, names_and_units, spectral_columns

_LIKE_A_WAVELENGTH = r"0[.,]\S+|\d\w\w\w?([.,]\w*)?( ?nm)?"
"""Even with a slip in it, such as 4O0."""
_POINT_COUNT = words(
    r"(?:number of (?:pixels|points)|npoints|num_points)[^\n\d]{0,30}[:=\t ]\s*(\d{1,12})\s*$"
)


def spectra_in_columns(
    sheet: Sheet, first: int, axis: int, kind: Kind, stated: Sequence[int], *, allow_gaps: bool
) -> ParsedSpectra:
    """The wavelengths run down column `axis` from about row `first`. `stated` has the spectra's columns, if known."""
    width = sheet.rows[first].count("\t") + 1
    first = _first_row(sheet, first, axis, width)
    body, wavelengths_nm, notes = _body(sheet, first, axis)
    body.refuse_overhang(width)
    if any(column >= width or column == axis for column in stated):
        raise body.error(
            0, f"the table has {width} columns, with the wavelengths in one of them. Correct `layout=`."
        )

    names, units = names_and_units(sheet, first, width)
    headings = [f"{name} {unit}".strip() for name, unit in zip(names, units, strict=True)]
    is_long = len(body) >= 1.5 * len(np.unique(wavelengths_nm))
    labelling, numeric = labels_and_numbers(body, axis, names, is_long)
    columns = list(stated) or spectral_columns(body, numeric, headings, kind, has_title=first > 0)
    _refuse_if_cut_short(body, sheet.rows[:first])
    values = body.numbers(columns, allow_gaps=allow_gaps)
    labels = {names[column] or f"column {column + 1}": body.column(column) for column in labelling}
    parsed = _gather(body, wavelengths_nm, values, labels, [names[column] for column in columns], allow_gaps)
    parsed.preamble, parsed.notes = "\n".join(sheet.rows[:first]), notes

    # A unit in the title holds for all, but one in a heading only for its own column.
    title = "\n".join(sheet.rows[row] for row in range(first) if sheet.cells(row)[:width] != names)
    parsed.full_scale = parsed.full_scale or declared_full_scale(title)
    first_row, used = body.cells(0), {*labelling, *columns}
    declared = ["%" if "%" in first_row[column] else headings[column] for column in columns]
    unused = [
        name for column, name in enumerate(names) if name not in ("", names[axis]) and column not in used
    ]
    apply_headings(parsed, declared, unused)
    if stated:
        if parsed.quantity == "counts":
            parsed.quantity = None  # The user has said that it is misnamed.
    elif parsed.quantity in (None, "auxiliary", "ratio") and not parsed.full_scale and kind != "emission":
        in_title = declared_quantity(parsed.preamble)
        parsed.quantity = "absorbance" if declared == ["A"] else in_title or parsed.quantity
    return parsed


def _first_row(sheet: Sheet, first: int, axis: int, width: int) -> int:
    """A fault or a comment among the first rows must not turn those above it into a header."""

    def is_data(row: int, wavelength: str) -> bool:
        cells = sheet.cells(row)
        return (
            len(cells) == width
            and bool(re.fullmatch(wavelength, cells[axis]))
            and not WAVELENGTH.search(re.sub(r"(?<=\d) ?nm", "", cells[axis]))
            and count_numbers(cells[:axis] + cells[axis + 1 :]) > 0
        )

    while earlier := [row for row in range(max(first - 3, 0), first) if is_data(row, _LIKE_A_WAVELENGTH)]:
        first = earlier[0]
    header = sheet.cells(first - 2) if first > 1 else []
    if len(header) == width and WAVELENGTH.search(header[axis]) and is_data(first - 1, r"[^:=]*"):
        return first - 1  # Its wavelength is spoilt, which is reported later.
    return first


def _body(sheet: Sheet, first: int, axis: int) -> tuple[Sheet, Floats, list[str]]:
    """The rows of numbers, their wavelengths in nm, and a note of any text below them."""
    cells = sheet.column(axis)
    last = len(sheet) - 1
    ends_in_a_stump = sheet.rows[last].count("\t") < axis and count_numbers(sheet.cells(last))
    while last > first and not ends_in_a_stump and not re.match(r"\.?\d", cells[last]):
        last -= 1
    rows = [first, *(row for row in range(first + 1, last + 1) if not sheet.rows[row].startswith(COMMENTS))]
    texts = [cells[row] for row in rows]
    numbers = {text: parse_wavelength(text) for text in dict.fromkeys(texts)}
    for text, number in numbers.items():
        if number is None:
            raise sheet.error(
                rows[texts.index(text)], f"{quoted(text)} is not a wavelength. Correct it or delete the row."
            )
    wavelengths_nm = to_nanometres(np.array([numbers[text] for text in texts], float))
    return sheet.take(rows), wavelengths_nm, footer_notes(sheet, last + 1)


def _refuse_if_cut_short(body: Sheet, title: Sequence[str]) -> None:
    for line in title:
        if declared := _POINT_COUNT.search(line[:200]):
            if len(body) < int(declared[1]):
                require_points(body.source, body.lines[-1], len(body), declared[1])
            return


def _gather(
    body: Sheet,
    wavelengths_nm: Floats,
    values: Floats,
    labels: dict[str, list[str]],
    names: list[str],
    allow_gaps: bool,
) -> ParsedSpectra:
    """One spectrum for each column of `values` and each group of rows that share their `labels`."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, texts in enumerate(zip(*labels.values(), strict=True) if labels else [()] * len(body)):
        groups[texts].append(row)
    grid_nm, places = np.unique(wavelengths_nm, return_inverse=True)
    check_size(body.source, len(body), len(groups) * len(names) * len(grid_nm))
    is_in_range = grid_nm[0] >= SHORTEST_NM and grid_nm[-1] <= LONGEST_NM
    gathered = np.full((len(groups), len(names), len(grid_nm)), np.nan)
    for spectra, (texts, rows) in zip(gathered, groups.items(), strict=True):
        own = places[rows]
        if len(set(own.tolist())) < len(rows) or not is_in_range:
            check_wavelengths(wavelengths_nm[rows], body.source, [body.lines[row] for row in rows])
        if len(rows) < len(grid_nm) and not allow_gaps:
            lacking_nm = np.delete(grid_nm, own)[0]
            raise body.error(
                rows[-1], f"{quoted(' '.join(texts))} lacks {lacking_nm:g} nm, which others have. Add it."
            )
        spectra[:, own] = values[rows].T
    each_label = {label: [texts[i] for texts in groups for _ in names] for i, label in enumerate(labels)}
    return ParsedSpectra(
        body.source,
        grid_nm,
        gathered.reshape(-1, len(grid_nm)),
        each_label | {HEADING: names * len(groups)},
        [body.lines[rows[0]] for rows in groups.values() for _ in names],
    )
