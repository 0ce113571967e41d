"""What each column beside the wavelengths is: a label, a spectrum, or something to leave out."""

import re
from collections.abc import Sequence

import numpy as np

from ....base import InputError, some
from ....base.text import quoted
from ..parsed import ParsedSpectra
from ..quantities import RATIOS, Kind, full_scale_of, quantity_of, usable, words
from ..sheet import Sheet
from .cells import WAVELENGTH, count_numbers
from .layout import LAYOUT_ADVICE

_LABEL = words(r"sample|panel|name|\bid\b|_id|angle|view|aspec|stage|theta|spot|repeat|incid|deg|index|pixel")
_UNIT = re.compile(r"|[\[(].*[\])]|[nµμu]m|% ?[RT]?|-|counts")
_BARE_QUANTITY = re.compile(r"\W*[a-zA-Z]{2,}\W*|% ?[RT]|[RT]\W*%\W*")
"""Such as "Reflectance" or "%R", with no sample's name in it."""
_SAMPLED_ROWS = 9


def names_and_units(sheet: Sheet, first: int, width: int) -> tuple[list[str], list[str]]:
    """Of each column, from the rows of the same width just above the numbers, which begin at `first`."""
    names, units = [""] * width, [""] * width
    for row in reversed(range(max(first - 3, 0), first)):
        cells = sheet.cells(row)
        if cells[0] == "#" and len(cells) > width:
            cells = cells[1:]
        if len(cells) < width or any(cells[width:]) or _is_setting(cells, width):
            continue
        if all(map(_UNIT.fullmatch, cells)):
            units = cells[:width]
        elif not any(names):
            names = cells[:width]
    return names, units


def _is_setting(cells: Sequence[str], width: int) -> bool:
    """A line of an instrument's header, such as `Integration time,0.25`."""
    has_value = width == 2 and "." in cells[1] and count_numbers(cells[1:]) > 0
    return cells[0].endswith(":") or (has_value and bool(cells[0]) and not WAVELENGTH.search(cells[0]))


def labels_and_numbers(
    body: Sheet, axis: int, names: Sequence[str], is_long: bool
) -> tuple[list[int], list[int]]:
    """The columns that say which spectrum a row belongs to, and those that hold values.

    A table `is_long` if its wavelengths, in column `axis`, start again for each spectrum.
    """
    rows = range(0, len(body), len(body) // _SAMPLED_ROWS + 1)
    samples = list(zip(*(body.cells(row) + [""] * len(names) for row in rows), strict=False))
    has_values_column = is_long or any(quantity_of(name) in RATIOS for name in names[:20])
    labels, numeric = [], []
    for column, (name, cells) in enumerate(zip(names, samples, strict=False)):
        if not any(cells) or cells == samples[axis]:
            continue  # Some instruments repeat the wavelengths before each spectrum.
        if name.lower().startswith(("wavelength", "wellenl")):
            raise body.error(0, f"column {column + 1} has other wavelengths. {LAYOUT_ADVICE}")
        can_label = is_long or len(set(cells)) == 1
        is_text = not any(count_numbers([cell]) for cell in cells)
        is_named_as_label = has_values_column and _LABEL.search(name) and not re.search(r"\d", name)
        if can_label and (is_text or is_named_as_label):
            labels.append(column)
        elif not is_text and (column > axis or quantity_of(name) in RATIOS):
            numeric.append(column)
    return labels, numeric or [
        column for column in range(axis) if column not in labels and samples[column][0]
    ]


def spectral_columns(
    body: Sheet, numeric: Sequence[int], headings: Sequence[str], kind: Kind, *, has_title: bool
) -> list[int]:
    """Those of the `numeric` columns that hold spectra. Instruments write counts, darks and errors beside them."""
    if {"A", "B", "C"} <= set(headings):
        return list(numeric)  # Among columns A, B, C…, the R and the T are names too.
    quantities = [quantity_of(headings[column]) for column in numeric]
    kept = {numeric[index]: quantities[index] for index in usable(quantities, kind)}
    if not kept:
        raise body.error(
            0, "there are wavelengths but no values beside them. Check that the export finished."
        )
    if kind == "emission" or len(numeric) == 1:
        return list(kept)
    is_instruments_table = "counts" in quantities or any(
        quantity in RATIOS and _BARE_QUANTITY.fullmatch(headings[column]) for column, quantity in kept.items()
    )
    has_unknown_column = is_instruments_table and None in kept.values()
    has_lost_headings = has_title and not any(headings)
    has_only_raw_columns = len(kept) > 2 and set(quantities) == {"auxiliary"}
    if has_unknown_column or has_lost_headings or has_only_raw_columns:
        raise body.error(0, f"it is not clear which of these columns hold {kind}. {LAYOUT_ADVICE}")
    return list(kept)


def apply_headings(parsed: ParsedSpectra, headings: Sequence[str], unused: Sequence[str]) -> None:
    """Give `parsed` the quantity and the scale that its columns' headings declare, and note those left out."""
    quantities = set(map(quantity_of, headings))
    if len(quantities) == 1:
        parsed.quantity = quantities.pop() or parsed.quantity
    # A long table has several spectra from each column.
    full_scales = np.resize([full_scale_of(heading) or 0.0 for heading in headings], len(parsed.values))
    if np.ptp(full_scales) == 0:
        parsed.full_scale = float(full_scales[0]) or parsed.full_scale
    elif full_scales.all():
        parsed.values, parsed.full_scale = parsed.values / full_scales[:, None], 1.0
    elif 100 in full_scales and not np.nanmax(parsed.values[full_scales != 100]) > 1:
        raise InputError(
            f"{parsed.source} has some columns in percent, and others that may be fractions. Put all in one unit."
        )
    if unused:
        listed = some([quoted(name) for name in unused])
        parsed.notes.append(f"{parsed.source}: these columns were left out: {listed}.")
