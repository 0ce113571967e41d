"""Recognising numbers, wavelengths and comments among a table's cells."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ....base.text import quoted
from ...grid import Floats
from ..quantities import words
from ..sheet import Sheet, parse_number

COMMENTS = ("#", "//", "```")
WAVELENGTH = words(
    r"wave|wellenl|longu?[ei]|lunghezza|golfl|lambda|λ|волн|波長|波长|micron|\b(wl|wvl|[nµμu]m)\b"
)

_NUMBERED_HEADING = words(
    r"(?P<prefix>\D{0,24}?)(?P<number>\d+(?:[.,]\d+)?(?:e[-+]\d+)?)[ _]*[(\[]?([nµμu]m)?[)\]]?(?P<suffix>\D{0,8})"
)


def count_numbers(cells: Sequence[str]) -> int:
    """Among the first 40 cells, which are enough to tell what a row is."""
    return sum(parse_number(cell.rstrip("%")) is not None for cell in cells[:40])


def parse_wavelength(cell: str) -> float | None:
    return parse_number(cell.lower().removesuffix("nm").removesuffix("µm").removesuffix("um"))


def wavelength_headings(cells: Sequence[str]) -> tuple[list[int], Floats]:
    """The largest family of headings such as 400, 400nm, R400 or SPECTRAL_NM_400: their columns and numbers."""
    families: dict[str, dict[int, float]] = defaultdict(dict)
    for column, cell in enumerate(cells):
        match = _NUMBERED_HEADING.fullmatch(cell) if len(cell) < 60 else None
        if match and (number := parse_number(match["number"])):
            families[(match["prefix"] + match["suffix"]).casefold()][column] = number
    family = max(families.values(), key=len, default={})
    return list(family), np.array(list(family.values()))


def footer_notes(sheet: Sheet, row: int) -> list[str]:
    """A note that the text from `row` on was left out, unless there is none or it is a comment."""
    if row >= len(sheet) or sheet.rows[row].startswith((">", *COMMENTS)):
        return []
    text = quoted(" ".join(sheet.cells(row)).strip())
    return [f"{sheet.source}: the text from line {sheet.lines[row]} on ({text}) was left out."]
