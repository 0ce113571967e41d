"""What the layouts of a sheet have in common."""

from collections.abc import Sequence

import numpy as np

from ...base.text import error_at, quoted
from ..grid import Floats
from .parsed import refuse_repeats
from .sheet import Sheet, parse_number

COMMENTS = ("#", "//", "```")
LONGEST_NM = 250_000


def count_numbers(cells: Sequence[str]) -> int:
    return sum(parse_number(cell.rstrip("%")) is not None for cell in cells[:40])


def parse_wavelength(cell: str) -> float | None:
    return parse_number(cell.lower().removesuffix("nm").removesuffix("µm").removesuffix("um"))


def left_out(sheet: Sheet, row: int) -> list[str]:
    if row >= len(sheet) or sheet.rows[row].startswith((">", *COMMENTS)):
        return []
    text = quoted(" ".join(sheet.cells(row)).strip())
    return [f"{sheet.source}: the text from line {sheet.lines[row]} on ({text}) was left out."]


def check_wavelengths(wavelengths_nm: Floats, source: str, lines: Sequence[int]) -> None:
    for place in np.flatnonzero((wavelengths_nm < 100) | (wavelengths_nm > LONGEST_NM))[:1]:
        raise error_at(
            source, lines[place], f"{wavelengths_nm[place]:g} is not a wavelength in nm. Correct it."
        )
    refuse_repeats(wavelengths_nm, source, lines)
