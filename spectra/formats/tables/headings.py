"""Recognising wavelengths among a table's headings and numbers."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...grid import Floats
from ..quantities import words
from ..sheet import parse_number

WAVELENGTH = words(
    r"wave|wellenl|longu?[ei]|lunghezza|golfl|lambda|λ|волн|波長|波长|micron|\b(wl|wvl|[nµμu]m)\b"
)
KEY = words(r"sample|panel|name|\bid\b|_id|angle|view|aspec|stage|theta|spot|repeat|incid|deg|index|pixel")
_POINT_COUNT = words(
    r"(?:number of (?:pixels|points)|npoints|num_points)[^\n\d]{0,30}[:=\t ]\s*(\d{1,12})\s*$"
)
_LABEL = re.compile(r"(\D{0,24}?)(\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?)[ _]*[(\[]?([nµμu]m)?[)\]]?(\D{0,8})", re.I)


def declared_points(preamble: str) -> int | None:
    counts = (_POINT_COUNT.search(line[:200]) for line in preamble.split("\n"))
    return next((int(match[1]) for match in counts if match), None)


def wavelength_headings(cells: Sequence[str]) -> tuple[list[int], Floats]:
    """The largest family of headings such as 400, 400nm, R400 or SPECTRAL_NM_400: their places and numbers."""
    families: dict[str, dict[int, float]] = defaultdict(dict)
    for place, cell in enumerate(cells):
        if len(cell) < 60 and (match := _LABEL.fullmatch(cell)) and (number := parse_number(match[2])):
            families[(match[1] + match[4]).casefold()][place] = number
    family = max(families.values(), key=len, default={})
    return list(family), np.array(list(family.values()))


def could_be_wavelengths(numbers: Floats, *, named: bool) -> bool:
    """Whether most of these are nanometres or micrometres. Unless `named` as such, they must run in order."""
    if len(numbers) < (2 if named else 3):
        return False
    steps = np.diff(numbers)
    if not named and max(np.mean(steps > 0), np.mean(steps < 0)) < 0.65:
        return False
    if np.median(numbers) > 30:
        return bool(100 <= np.median(numbers) <= 30_000 and numbers.min() <= 2600)
    # Reflectances lie in the same range as micrometres, but do not advance in even steps.
    even = np.all(np.abs(np.diff(steps)) <= 0.1 * np.abs(steps[1:]))
    return bool(0.1 <= numbers.min() < (2.6 if named else 0.9) and (named or even))
