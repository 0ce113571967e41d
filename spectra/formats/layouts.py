"""Finding the spectra in a sheet: one a row, one a column, or one value a row."""

import re
from typing import NamedTuple

import numpy as np

from ..grid import MAX_WAVELENGTHS
from . import headings as words
from .cells import count_numbers, parse_wavelength
from .in_columns import spectra_in_columns
from .in_rows import spectra_in_rows
from .parsed import ParsedSpectra, to_nanometres
from .records import MAX_TITLE_ROWS
from .sheet import Sheet

_SEARCHED_COLUMNS = 8
_PROBED_ROWS = 700


class _Axis(NamedTuple):
    """Wavelengths that start in this row, and run along it (`column` is None) or down `column`."""

    row: int
    column: int | None
    named: bool
    span_nm: float


def find_spectra(sheet: Sheet, *, allow_gaps: bool) -> ParsedSpectra | None:
    """Both a row and a column may look like wavelengths, as when samples are numbered 401, 402…"""
    axes = [axis for axis in (_along_a_row(sheet), _down_a_column(sheet)) if axis]
    if not axes:
        return None
    if axes[0].row >= axes[-1].row:
        axes = axes[-1:]  # A row among the data is no header, however like wavelengths its counts may be.
    axis = max(axes, key=lambda axis: (axis.named, axis.span_nm))
    if axis.column is None:
        return spectra_in_rows(sheet, axis.row, allow_gaps=allow_gaps)
    return spectra_in_columns(sheet, axis.row, axis.column, allow_gaps)


def _along_a_row(sheet: Sheet) -> _Axis | None:
    for row in range(min(len(sheet), MAX_TITLE_ROWS)):
        cells = sheet.cells(row)[: MAX_WAVELENGTHS + 100]
        places, numbers = words.wavelength_headings(cells)
        with_unit = bool(places) and bool(words.WAVELENGTH.search(re.sub(r"[\d_]", " ", cells[places[0]])))
        if words.could_be_wavelengths(np.sort(numbers) if numbers.sum() > 300 else numbers, named=with_unit):
            below = (sheet.cells(r)[places[0] :] for r in range(row + 1, min(row + 200, len(sheet))))
            if row + 1 == len(sheet) or any(3 * count_numbers(b) >= min(len(places), 40) for b in below):
                return _Axis(row, None, with_unit, float(np.ptp(to_nanometres(numbers))))
        if row and min(count_numbers(cells), count_numbers(sheet.head(row - 1))) > 8:
            break  # The numbers have begun, and had no header.
    return None


def _down_a_column(sheet: Sheet) -> _Axis | None:
    top = sheet.take(range(min(len(sheet), _PROBED_ROWS)))
    axes = []
    for column in range(_SEARCHED_COLUMNS):
        numbers = [parse_wavelength(cell) for cell in top.column(column)]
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
    return len(sheet.head(row)) > 1 and any(
        count_numbers(cells[:column] + cells[column + 1 :]) for cells in map(sheet.head, (row, row + 1))
    )
