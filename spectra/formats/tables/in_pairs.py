"""Each spectrum in a pair of columns, with wavelengths of its own, as Agilent's Cary writes them."""

import re

import numpy as np

from ...grid import Floats, same_grid
from ..parsed import HEADING, ParsedSpectra, check_wavelengths, to_nanometres
from ..quantities import Kind, quantity_of, refuse_other_axes, usable
from ..sheet import Sheet, parse_number
from .cells import WAVELENGTH, footer_notes
from .columns import apply_headings

_SEARCHED_ROWS = 10


def find_pairs_header(sheet: Sheet) -> int | None:
    """The row that heads every other column as wavelengths. Cary ends its rows with a separator."""
    for row in range(min(len(sheet) - 1, _SEARCHED_ROWS)):
        cells = sheet.cells(row)
        axes = cells[:-1:2]
        is_cary = row == 1 and cells[0] == "Wavelength (nm)" and cells[2:] == [""]
        is_paired = len(axes) > 1 and all(
            WAVELENGTH.search(cell) and not re.search(r"\d\d", cell) for cell in axes
        )
        if (is_cary or is_paired) and not any(WAVELENGTH.search(cell) for cell in cells[1::2]):
            return row
    return None


def spectra_in_pairs(sheet: Sheet, header_row: int, kind: Kind) -> ParsedSpectra:
    header = sheet.cells(header_row)
    count = len(header) // 2
    above = sheet.cells(header_row - 1) if header_row else []
    names = (above + [""] * len(header))[: 2 * count : 2] if len(above) >= 2 * count - 1 else [""] * count
    refuse_other_axes(sheet.source, header[::2])
    units = header[1::2]
    quantities = [
        "statistic" if re.match(r"Baseline 1?0+ ?%", name) else quantity_of(unit)
        for name, unit in zip(names, units, strict=True)
    ]
    kept = usable(quantities, kind)
    if not kept:
        raise sheet.error(header_row, "there are baselines but no samples. Export the samples too.")

    # Each sample's settings follow the table, and have no two numbers side by side.
    end = len(sheet)
    while end > header_row + 2 and not _has_pair(sheet.cells(end - 1)):
        end -= 1
    body = sheet.take(range(header_row + 1, end))
    curves = [_curve(body, 2 * pair) for pair in kept]
    grid_nm, values = _on_one_grid(body, curves)
    labels = [names[pair] or ("" if quantities[pair] else units[pair]) for pair in kept]
    parsed = ParsedSpectra(sheet.source, grid_nm, values, {HEADING: labels}, notes=footer_notes(sheet, end))
    if not all(same_grid(wavelengths_nm, grid_nm) for wavelengths_nm, _ in curves):
        parsed.notes.append(
            f"{sheet.source}: the samples' wavelengths differ, so all were interpolated to the first one's, over "
            f"the {grid_nm[0]:g}-{grid_nm[-1]:g} nm that they share."
        )
    unused = [f"{names[pair]} {units[pair]}".strip() for pair in range(count) if pair not in kept]
    apply_headings(parsed, [units[pair] for pair in kept], unused)
    return parsed


def _has_pair(cells: list[str]) -> bool:
    return any(None not in map(parse_number, pair) for pair in zip(cells[::2], cells[1::2], strict=False))


def _curve(body: Sheet, column: int) -> tuple[Floats, Floats]:
    """A shorter scan leaves the end of its columns empty."""
    own = body.take([row for row, cell in enumerate(body.column(column)) if cell])
    if len(own) < 2:
        raise body.error(0, f"column {column + 1} has no wavelengths. Check that the export finished.")
    wavelengths, values = own.numbers([column, column + 1]).T
    wavelengths_nm = to_nanometres(wavelengths)
    check_wavelengths(wavelengths_nm, own.source, own.lines)
    order = np.argsort(wavelengths_nm)
    return wavelengths_nm[order], values[order]


def _on_one_grid(body: Sheet, curves: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    grid_nm = curves[0][0]
    # A monochromator stops a little differently on each scan.
    slack_nm = np.median(np.diff(grid_nm)) / 4
    for wavelengths_nm, _ in curves:
        grid_nm = grid_nm[
            (grid_nm >= wavelengths_nm[0] - slack_nm) & (grid_nm <= wavelengths_nm[-1] + slack_nm)
        ]
    if len(grid_nm) < 2:
        raise body.error(0, "the samples share no range of wavelengths. Save each in a file of its own.")
    return grid_nm, np.array([np.interp(grid_nm, *curve) for curve in curves])
