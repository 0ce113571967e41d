"""Finding the spectra in a sheet: one a row, one a column, or one value a row."""

import re
from typing import NamedTuple

import numpy as np

from ....base import InputError
from ....base.text import quoted
from ...grid import MAX_WAVELENGTHS, Floats
from ..parsed import LONGEST_NM, ParsedSpectra, to_nanometres
from ..quantities import Kind, is_other_axis, other_axis_error
from ..records import MAX_TITLE_ROWS
from ..sheet import Sheet
from .cells import count_numbers, parse_wavelength
from .headings import WAVELENGTH, could_be_wavelengths, wavelength_headings
from .in_columns import spectra_in_columns
from .in_pairs import pairs_header, spectra_in_pairs
from .in_rows import spectra_in_rows

_SEARCHED_COLUMNS = 8
_PROBED_ROWS = 700
_NOT_AN_AXIS = re.compile(r"(?i)(pixels?|index|channel|time|energy|temp\w*|freq\w*|angle)\b[^:=\d]*$")
_LONGEST_UNNAMED_NM = 3400
"""No spectrometer for visible light goes this far, and every infrared one does in wavenumbers."""


class Layout(NamedTuple):
    """What a user says of a table. `columns` has the wavelengths' column and then the spectra's, from 0."""

    direction: str = ""
    columns: tuple[int, ...] = ()


class _Axis(NamedTuple):
    """Wavelengths that start in this row, and run along it (`column` is None) or down `column`."""

    row: int
    column: int | None
    named: bool
    numbers: Floats


def parse_layout(text: str | None) -> Layout:
    if text is None:
        return Layout()
    match = re.fullmatch(r"rows|columns(?::([1-9]\d{0,4}(?:,[1-9]\d{0,4})+))?", text.lower().replace(" ", ""))
    if not match:
        raise InputError(
            f"{quoted(text)} is not a layout. Give rows, columns, or columns with the numbers of the wavelengths' "
            "column and then the spectra's, such as columns:1,5."
        )
    columns = tuple(int(number) - 1 for number in match[1].split(",")) if match[1] else ()
    return Layout(match[0].partition(":")[0], columns)


def find_spectra(sheet: Sheet, kind: Kind, layout: Layout, *, allow_gaps: bool) -> ParsedSpectra | None:
    if not layout.direction and (header_row := pairs_header(sheet)) is not None:
        return spectra_in_pairs(sheet, header_row, kind)
    along = _along_a_row(sheet) if layout.direction != "columns" else None
    down = _down_a_column(sheet, layout) if layout.direction != "rows" else None
    axis = _choose(sheet, along, down) if along and down else along or down
    if axis is None:
        return None
    if not (axis.named or layout.direction):
        _refuse_wavenumbers(sheet, axis)
    if axis.column is None:
        return spectra_in_rows(sheet, axis.row, is_stated=bool(layout.direction), allow_gaps=allow_gaps)
    return spectra_in_columns(sheet, axis.row, axis.column, kind, layout.columns[1:], allow_gaps=allow_gaps)


def _choose(sheet: Sheet, along: _Axis, down: _Axis) -> _Axis:
    """Both a row and a column may look like wavelengths, as when samples are numbered 401, 402…"""
    if along.row == down.row and not down.named:
        # Under a header, a column of bright values in percent can pass for wavelengths.
        corner, below = (sheet.head(row)[0] for row in (along.row, along.row + 1))
        if corner != below and (parse_wavelength(corner) is None or _is_numbering(down.numbers)):
            return along
    if along.row >= down.row:
        return down  # A row among the data is no header, however like wavelengths its counts may be.
    if down.column and not down.named:
        return along  # A column of labels or of values.
    candidates = [axis for axis in (along, down) if not _is_numbering(axis.numbers)]
    if len(candidates) == 2 and along.named != down.named and (along.named or down.column):
        return along if along.named else down
    if len(candidates) == 2:
        longer = max(candidates, key=lambda axis: len(np.unique(axis.numbers)))
        wider = max(candidates, key=lambda axis: np.ptp(to_nanometres(axis.numbers)))
        candidates = [wider] if wider is longer or not down.named else []
    if len(candidates) != 1:
        raise sheet.error(
            along.row,
            "both this row and the first column look like wavelengths. Say where each spectrum lies, with "
            '`layout="rows"` or `layout="columns"` in read_spectra or `spectrarig convert`.',
        )
    return candidates[0]


def _is_numbering(numbers: Floats) -> bool:
    """Whether these count samples, or are anything else that wavelengths cannot be."""
    wavelengths_nm = to_nanometres(numbers)
    is_serial = bool(np.all(np.diff(numbers) == 1)) and not 100 <= numbers.min() <= 420 < 680 <= numbers.max()
    return is_serial or wavelengths_nm.min() < 100 or wavelengths_nm.max() > LONGEST_NM


def _refuse_wavenumbers(sheet: Sheet, axis: _Axis) -> None:
    """An axis with no heading of its own may be described above."""
    for row in range(axis.row):
        if is_other_axis(sheet.rows[row][:200]):
            raise other_axis_error(sheet.source, " ".join(sheet.head(row)))
    if axis.numbers.max() > _LONGEST_UNNAMED_NM:
        raise sheet.error(
            axis.row,
            f"the axis reaches {axis.numbers.max():g}, and may be in cm-1. If it is in nm, head it `nm`.",
        )


def _along_a_row(sheet: Sheet) -> _Axis | None:
    for row in range(min(len(sheet), MAX_TITLE_ROWS)):
        cells = sheet.cells(row)[: MAX_WAVELENGTHS + 100]
        places, numbers = wavelength_headings(cells)
        with_unit = bool(places) and bool(WAVELENGTH.search(re.sub(r"[\d_]", " ", cells[places[0]])))
        if could_be_wavelengths(np.sort(numbers) if numbers.sum() > 300 else numbers, named=with_unit):
            below = (sheet.cells(r)[places[0] :] for r in range(row + 1, min(row + 200, len(sheet))))
            if row + 1 == len(sheet) or any(3 * count_numbers(b) >= min(len(places), 40) for b in below):
                return _Axis(row, None, with_unit, numbers)
        if row and min(count_numbers(cells), count_numbers(sheet.head(row - 1))) > 8:
            break  # The numbers have begun, and had no header.
    return None


def _down_a_column(sheet: Sheet, layout: Layout) -> _Axis | None:
    top = sheet.take(range(min(len(sheet), _PROBED_ROWS)))
    axes, others = [], []
    for column in layout.columns[:1] or range(_SEARCHED_COLUMNS):
        numbers = [parse_wavelength(cell) for cell in top.column(column)]
        for row in range(min(len(top) - 1, MAX_TITLE_ROWS)):
            if None not in numbers[row : row + 3] and _has_values(top, row, column):
                above = top.take(range(max(row - 2, 0), row)).column(column)
                heading = " ".join(above).replace("_", " ")
                run = np.array([number for number in numbers[row:] if number is not None])
                if any(map(is_other_axis, above)):
                    others.append(heading)
                elif row and _NOT_AN_AXIS.match(above[-1]) and not count_numbers(top.head(row - 1)):
                    break
                elif could_be_wavelengths(
                    run, named=(named := bool(layout.columns or WAVELENGTH.search(heading)))
                ):
                    axes.append(_Axis(row, column, named, run))
                break
    named_axis = next((axis for axis in axes if axis.named), None)
    if named_axis is None and others:
        raise other_axis_error(sheet.source, others[0])
    return named_axis or (axes[0] if axes else None)


def _has_values(sheet: Sheet, row: int, column: int) -> bool:
    """Whether the row has more than this column: a line with one number is part of the preamble."""
    return len(sheet.head(row)) > 1 and any(
        count_numbers(cells[:column] + cells[column + 1 :]) for cells in map(sheet.head, (row, row + 1))
    )
