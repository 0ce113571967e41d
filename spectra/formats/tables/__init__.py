"""Plain tables of spectra, from delimited text or a workbook: one a row, one a column, or one value a row."""

from ..parsed import ParsedSpectra
from ..quantities import Kind
from ..sheet import Sheet
from .axis import find_axis
from .in_columns import spectra_in_columns
from .in_pairs import find_pairs_header, spectra_in_pairs
from .in_rows import spectra_in_rows
from .layout import LAYOUT_ADVICE, StatedLayout, parse_layout

__all__ = ["LAYOUT_ADVICE", "StatedLayout", "find_spectra", "parse_layout"]


def find_spectra(sheet: Sheet, kind: Kind, layout: StatedLayout, *, allow_gaps: bool) -> ParsedSpectra | None:
    """None if no row or column holds wavelengths."""
    if not layout.direction and (header_row := find_pairs_header(sheet)) is not None:
        return spectra_in_pairs(sheet, header_row, kind)
    axis = find_axis(sheet, layout)
    if axis is None:
        return None
    if axis.column is None:
        return spectra_in_rows(sheet, axis.row, is_stated=bool(layout.direction), allow_gaps=allow_gaps)
    return spectra_in_columns(sheet, axis.row, axis.column, kind, layout.spectra, allow_gaps=allow_gaps)
