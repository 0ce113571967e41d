"""Finding the row or the column of a sheet that holds the wavelengths."""

import re
from typing import NamedTuple

import numpy as np

from ...grid import MAX_WAVELENGTHS, Floats
from ..parsed import LONGEST_NM, SHORTEST_NM, to_nanometres
from ..quantities import is_other_axis, other_axis_error
from ..sheet import MAX_TITLE_ROWS, Sheet
from .cells import WAVELENGTH, count_numbers, parse_wavelength, wavelength_headings
from .layout import StatedLayout

_SEARCHED_COLUMNS = 8
_SEARCHED_ROWS = MAX_TITLE_ROWS + 200
_NOT_AN_AXIS = re.compile(r"(?i)(pixels?|index|channel|time|energy|temp\w*|freq\w*|angle)\b[^:=\d]*$")
_LONGEST_UNNAMED_NM = 3400
"""No spectrometer for visible light goes this far, and every infrared one does in wavenumbers."""


class WavelengthAxis(NamedTuple):
    """Wavelengths that start in `row`, and run down `column`, or along the row if that is None.

    It `is_named` if a heading or a unit says that they are wavelengths.
    """

    row: int
    column: int | None
    is_named: bool
    numbers: Floats


def find_axis(sheet: Sheet, layout: StatedLayout) -> WavelengthAxis | None:
    along = _along_a_row(sheet) if layout.direction != "columns" else None
    down = _down_a_column(sheet, layout.wavelengths) if layout.direction != "rows" else None
    axis = _choose(sheet, along, down) if along and down else along or down
    if axis and not axis.is_named and not layout.direction:
        _refuse_wavenumbers(sheet, axis)
    return axis


def _along_a_row(sheet: Sheet) -> WavelengthAxis | None:
    for row in range(min(len(sheet), MAX_TITLE_ROWS)):
        cells = sheet.cells(row)[: MAX_WAVELENGTHS + 100]
        columns, numbers = wavelength_headings(cells)
        is_named = bool(columns and WAVELENGTH.search(re.sub(r"[\d_]", " ", cells[columns[0]])))
        # Nanometres may come in any order. Micrometres are told from reflectances only by theirs.
        in_order = np.sort(numbers) if numbers.sum() > 300 else numbers
        if _could_be_wavelengths(in_order, is_named) and _has_numbers_below(sheet, row, columns):
            return WavelengthAxis(row, None, is_named, numbers)
        if row and min(count_numbers(cells), count_numbers(sheet.head(row - 1))) > 8:
            break  # The numbers have begun, and had no header.
    return None


def _has_numbers_below(sheet: Sheet, row: int, columns: list[int]) -> bool:
    """A header with nothing at all below it counts too, so that the error can say so."""
    below = (sheet.cells(each)[columns[0] :] for each in range(row + 1, min(row + 200, len(sheet))))
    return row + 1 == len(sheet) or any(3 * count_numbers(cells) >= min(len(columns), 40) for cells in below)


def _down_a_column(sheet: Sheet, stated_column: int | None) -> WavelengthAxis | None:
    """The first column that is headed as wavelengths, or else the first that looks like them."""
    top = sheet.take(range(min(len(sheet), _SEARCHED_ROWS)))
    unnamed, other_units = [], []
    for column in range(_SEARCHED_COLUMNS) if stated_column is None else [stated_column]:
        cells = top.column(column)
        numbers = [parse_wavelength(cell) for cell in cells]
        row = _start_of_numbers(top, numbers, column)
        if row is None:
            continue
        above = cells[max(row - 2, 0) : row]
        heading = " ".join(above).replace("_", " ")
        if any(map(is_other_axis, above)):
            other_units.append(heading)
            continue
        if row and _NOT_AN_AXIS.match(above[-1]) and not count_numbers(top.head(row - 1)):
            continue
        is_named = stated_column is not None or bool(WAVELENGTH.search(heading))
        axis = WavelengthAxis(row, column, is_named, np.array([n for n in numbers[row:] if n is not None]))
        if _could_be_wavelengths(axis.numbers, is_named):
            if is_named:
                return axis
            unnamed.append(axis)
    if other_units:
        raise other_axis_error(sheet.source, other_units[0])
    return unnamed[0] if unnamed else None


def _start_of_numbers(sheet: Sheet, numbers: list[float | None], column: int) -> int | None:
    """The first of three rows with a number in `column`. A line with no other number is part of the title."""
    for row in range(min(len(sheet) - 1, MAX_TITLE_ROWS)):
        if None not in numbers[row : row + 3] and len(sheet.head(row)) > 1:
            rows = (sheet.head(row), sheet.head(row + 1))
            if any(count_numbers(cells[:column] + cells[column + 1 :]) for cells in rows):
                return row
    return None


def _could_be_wavelengths(numbers: Floats, is_named: bool) -> bool:
    """Whether most of these are nanometres or micrometres. Unless named as such, they must run in order."""
    if len(numbers) < (2 if is_named else 3):
        return False
    steps = np.diff(numbers)
    if not is_named and max(np.mean(steps > 0), np.mean(steps < 0)) < 0.65:
        return False
    if np.median(numbers) > 30:
        return bool(SHORTEST_NM <= np.median(numbers) <= 30_000 and numbers.min() <= 2600)
    if is_named:
        return bool(0.1 <= numbers.min() < 2.6)
    # Reflectances lie in the same range as micrometres, but do not advance in even steps.
    return bool(0.1 <= numbers.min() < 0.9 and np.all(np.abs(np.diff(steps)) <= 0.1 * np.abs(steps[1:])))


def _choose(sheet: Sheet, along: WavelengthAxis, down: WavelengthAxis) -> WavelengthAxis:
    """Both a row and a column may look like wavelengths, as when samples are numbered 401, 402…"""
    if along.row == down.row and not down.is_named:
        # Under a header, a column of bright values in percent can pass for wavelengths.
        corner, below = sheet.head(along.row)[0], sheet.head(along.row + 1)[0]
        if corner != below and (parse_wavelength(corner) is None or _is_numbering(down.numbers)):
            return along
    if along.row >= down.row:
        return down  # A row among the data is no header, however like wavelengths its counts may be.
    if down.column and not down.is_named:
        return along  # That column holds labels or values.

    candidates = [axis for axis in (along, down) if not _is_numbering(axis.numbers)]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        if along.is_named and not down.is_named:
            return along
        if down.is_named and down.column and not along.is_named:
            return down
        # A heading in the corner may belong to either, so then the wider axis must be the longer too.
        longer = max(candidates, key=lambda axis: len(np.unique(axis.numbers)))
        wider = max(candidates, key=lambda axis: np.ptp(to_nanometres(axis.numbers)))
        if wider is longer or not down.is_named:
            return wider
    raise sheet.error(
        along.row,
        "both this row and the first column look like wavelengths. Say where each spectrum lies, with "
        '`layout="rows"` or `layout="columns"`.',
    )


def _is_numbering(numbers: Floats) -> bool:
    """Whether these count samples, or are anything else that wavelengths cannot be."""
    wavelengths_nm = to_nanometres(numbers)
    spans_the_visible = SHORTEST_NM <= numbers.min() <= 420 and numbers.max() >= 680
    is_serial = np.all(np.diff(numbers) == 1) and not spans_the_visible
    return bool(is_serial or wavelengths_nm.min() < SHORTEST_NM or wavelengths_nm.max() > LONGEST_NM)


def _refuse_wavenumbers(sheet: Sheet, axis: WavelengthAxis) -> None:
    """An axis with no heading of its own may be described above."""
    for row in range(axis.row):
        if is_other_axis(sheet.rows[row][:200]):
            raise other_axis_error(sheet.source, " ".join(sheet.head(row)))
    if axis.numbers.max() > _LONGEST_UNNAMED_NM:
        raise sheet.error(
            axis.row,
            f"the axis reaches {axis.numbers.max():g}, and may be in cm-1. If it is in nm, head it `nm`.",
        )
