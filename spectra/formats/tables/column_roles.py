"""What each column beside the wavelengths is: a label, a spectrum, or something to leave out."""

import re
from collections.abc import Sequence

from ..quantities import RATIOS, Kind, Quantity, quantity_of, usable
from ..sheet import Sheet, parse_number
from .cells import LAYOUT_ADVICE, count_numbers
from .headings import KEY, WAVELENGTH


def column_headings(sheet: Sheet, first: int, width: int) -> tuple[list[str], list[str]]:
    """The name and the unit of each column, from the rows of the same width just above the numbers."""
    names, units = [""] * width, [""] * width
    for row in reversed(range(max(first - 3, 0), first)):
        cells = sheet.cells(row)
        cells = cells[1:] if cells[0] == "#" and len(cells) > width else cells
        if len(cells) < width or any(cells[width:]) or cells[0].endswith(":"):
            continue
        if (
            width == 2
            and "." in cells[1]
            and count_numbers(cells[1:])
            and cells[0]
            and not WAVELENGTH.search(cells[0])
        ):
            continue  # A setting and its value.
        if all(re.fullmatch(r"|[\[(].*[\])]|[nµμu]m|% ?[RT]?|-|counts", cell) for cell in cells):
            units = cells[:width]
        elif not any(names):
            names = cells[:width]
    return names, units


def sort_columns(
    body: Sheet, column: int, names: Sequence[str], is_long: bool
) -> tuple[list[int], list[int]]:
    """The columns that say which spectrum a row belongs to, and those that hold numbers."""
    sample = [body.cells(row) + [""] * len(names) for row in range(0, len(body), len(body) // 9 + 1)]
    by_column = list(zip(*sample, strict=False))
    has_result = is_long or any(quantity_of(name) in RATIOS for name in names[:20])
    keys, columns = [], []
    for place, (name, cells) in enumerate(zip(names, by_column, strict=False)):
        if not any(cells) or cells == by_column[column]:
            continue  # Some instruments repeat the wavelengths before each spectrum.
        if name.lower().startswith(("wavelength", "wellenl")):
            raise body.error(0, f"column {place + 1} has other wavelengths. {LAYOUT_ADVICE}")
        is_label = is_long or len(set(cells)) == 1
        is_key = is_label and has_result and not re.search(r"\d", name) and KEY.search(name)
        if is_key or not any(parse_number(cell.rstrip("%")) is not None for cell in cells):
            if is_label:
                keys.append(place)
        elif place > column or quantity_of(name) in RATIOS:
            columns.append(place)
    return keys, columns or [place for place in range(column) if place not in keys and sample[0][place]]


def spectral_columns(
    body: Sheet, numeric: Sequence[int], headings: Sequence[str], kind: Kind, *, has_header: bool
) -> list[int]:
    """Instruments write counts, darks and errors beside their result."""
    quantities: list[Quantity | None] = [quantity_of(headings[place]) for place in numeric]
    if {"A", "B", "C"} <= set(headings):
        return list(numeric)  # Among columns A, B, C…, the R and the T are names too.
    columns = [numeric[index] for index in usable(quantities, kind)]
    if not columns:
        raise body.error(
            0, "there are wavelengths but no values beside them. Check that the export finished."
        )
    if kind == "emission" or len(numeric) == 1:
        return columns
    kept = {headings[place]: quantity_of(headings[place]) for place in columns}
    has_bare_result = any(
        each in RATIOS and re.fullmatch(r"\W*[a-zA-Z]{2,}\W*|% ?[RT]|[RT]\W*%\W*", text)
        for text, each in kept.items()
    )
    is_unclear = (
        (None in kept.values() and (has_bare_result or "counts" in quantities))
        or (has_header and not any(headings))
        or (len(columns) > 2 and set(quantities) == {"auxiliary"})
    )
    if is_unclear:
        raise body.error(0, f"it is not clear which of these columns hold {kind}. {LAYOUT_ADVICE}")
    return columns
