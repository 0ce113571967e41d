"""What the layouts of a sheet have in common."""

from collections.abc import Sequence

import numpy as np

from ....base import InputError, some
from ....base.text import quoted
from ..parsed import ParsedSpectra
from ..quantities import full_scale_of, quantity_of
from ..sheet import Sheet, parse_number

COMMENTS = ("#", "//", "```")
LAYOUT_ADVICE = (
    "Number the wavelengths' column and then the spectra's, as in `layout=\"columns:1,5\"`, in read_spectra or "
    "`spectrarig convert`."
)


def count_numbers(cells: Sequence[str]) -> int:
    return sum(parse_number(cell.rstrip("%")) is not None for cell in cells[:40])


def parse_wavelength(cell: str) -> float | None:
    return parse_number(cell.lower().removesuffix("nm").removesuffix("µm").removesuffix("um"))


def left_out(sheet: Sheet, row: int) -> list[str]:
    if row >= len(sheet) or sheet.rows[row].startswith((">", *COMMENTS)):
        return []
    text = quoted(" ".join(sheet.cells(row)).strip())
    return [f"{sheet.source}: the text from line {sheet.lines[row]} on ({text}) was left out."]


def declare_columns(parsed: ParsedSpectra, headings: Sequence[str], unused: Sequence[str]) -> ParsedSpectra:
    """Give `parsed` the quantity and the scale that its columns' headings agree on."""
    quantities, full_scales = set(map(quantity_of, headings)), list(map(full_scale_of, headings))
    if len(quantities) == 1:
        parsed.quantity = quantities.pop() or parsed.quantity
    if len(set(full_scales)) == 1:
        parsed.full_scale = full_scales[0] or parsed.full_scale
    elif all(full_scales):
        parsed.values = parsed.values / np.resize(np.array(full_scales), len(parsed.values))[:, None]
        parsed.full_scale = 1.0
    elif (
        100 in full_scales
        and not np.nanmax(parsed.values[np.resize([each != 100 for each in full_scales], len(parsed.values))])
        > 1
    ):
        raise InputError(
            f"{parsed.source} has some columns in percent, and others that may be fractions. Put all in one unit."
        )
    if unused:
        parsed.notes.append(
            f"{parsed.source}: these columns were left out: {some(list(map(quoted, unused)))}."
        )
    return parsed
