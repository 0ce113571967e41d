"""What the words around a table of spectra say about it."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..grid import Floats
from .sheet import parse_number


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


WAVELENGTH = _words(
    r"wave|wellenl|longu?[ei]|lunghezza|golfl|lambda|λ|волн|波長|波长|micron|\b(wl|wvl|[nµμu]m)\b"
)
QUANTITY = _words(r"refle[ckx]|réfle|riflet|remission|transmi|trasmi|отраж|反射|brdf|^(value|[RT])$")
AUXILIARY = _words(r"\[|count|^(dark|ref|reference|sample|scope|white|std|sd|stdev|error|uncertainty)$")
KEY = _words(r"sample|panel|name|\bid\b|_id|angle|view|aspec|stage|theta|spot|repeat|incid|deg|index|pixel")
LAMP = _words(r"radian(ce|t)|spectral power|^(relative )?power|emission|illuminant|\bspd\b|W/|^lamp$")
ABSORBANCE = _words(r"^(absorbance|abs|optical density|od|extinktion)\b(?! [a-z])")

# "Grey 18 %" is a name, and "Humidity: 45 %" no unit of the table.
_PERCENT = r"(?<![\d ])\s*%|^%|percent|prozent|pourcent|porcent"
PERCENT = _words(_PERCENT)
_SUBJECT = r"(refle|réfle|transm|units?\b|scale|values)[^\n\d]{0,25}?"
_SAYS_PERCENT = _words(rf"{_SUBJECT}({_PERCENT}|0 ?(-|to) ?100\b)|(?<=[\s(\[:=])%[RT]\b")
_SAYS_FRACTION = _words(rf"{_SUBJECT}(\bfraction|0 ?(-|–|to|\.\.) ?1(?![\d.,]))")
_POINT_COUNT = _words(
    r"(?:number of (?:pixels|points)|npoints|num_points)[^\n\d]{0,30}[:=\t ]\s*(\d{1,12})\s*$"
)
_LABEL = re.compile(r"(\D{0,24}?)(\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?)[ _]*[(\[]?([nµμu]m)?[)\]]?(\D{0,8})", re.I)


def declared_full_scale(text: str) -> float | None:
    """100 or 1, where a title or a heading says so, and does not say both."""
    percent, fraction = bool(_SAYS_PERCENT.search(text)), bool(_SAYS_FRACTION.search(text))
    return None if percent == fraction else 100.0 if percent else 1.0


def declared_points(preamble: str) -> int | None:
    counts = (_POINT_COUNT.search(line[:200]) for line in preamble.split("\n"))
    return next((int(found[1]) for found in counts if found), None)


def wavelength_headings(cells: Sequence[str]) -> tuple[list[int], Floats]:
    """The largest family of headings such as 400, 400nm, R400 or SPECTRAL_NM_400: their places and numbers."""
    families: dict[str, dict[int, float]] = defaultdict(dict)
    for place, cell in enumerate(cells):
        if len(cell) < 60 and (found := _LABEL.fullmatch(cell)) and (number := parse_number(found[2])):
            families[(found[1] + found[4]).casefold()][place] = number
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
