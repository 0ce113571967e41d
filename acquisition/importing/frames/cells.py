"""The numbers in a row of a frames list, as people write them."""

import math
import re

from ....base import InputError
from ....base.text import quoted
from ....base.units import SECONDS_PER_UNIT
from ....spectra.formats import Row, keyword, parse_number
from ....storage import Tile


def _number(row: Row, column: str, example: str, affix: str = "^$") -> float | None:
    """The cell's number, which may carry an `affix` such as its unit. None if the cell is empty."""
    text = row.cells[column]
    number = parse_number(re.sub(affix, "", text, flags=re.IGNORECASE))
    if text and (number is None or abs(number) > 1e9):
        raise _unusable(row, column, example)
    return number


def positive_number(row: Row, column: str, affix: str, example: str) -> float | None:
    number = _number(row, column, example, affix)
    if number is not None and number <= 0:
        raise _unusable(row, column, example)
    return number


def whole_number(row: Row, column: str) -> int | None:
    number = _number(row, column, "a whole number")
    if number is not None and not number.is_integer():
        raise _unusable(row, column, "a whole number")
    return None if number is None else int(number)


def _unusable(row: Row, column: str, example: str) -> InputError:
    return row.error(
        f"{quoted(row.cells[column])} under {quoted(row.headings[column])} is not {example}. Correct it."
    )


def read_exposure_s(row: Row) -> float | None:
    """0.025, 25 ms or 1/40. The unit is the cell's own, or else its heading's."""
    text = row.cells["exposure"]
    if not text:
        return None
    amount, unit = re.split(r"\s*(?=[^\W\d_]*$)", text[:200], maxsplit=1)
    top, _, bottom = amount.partition("/")
    number, divisor = parse_number(top), parse_number(bottom or "1")
    named = keyword(row.headings["exposure"]).split("_")[-1]
    factor = SECONDS_PER_UNIT.get(
        keyword(unit) or ("s" if re.fullmatch(r"exp\w*|\w*time|integration|shutter|speed", named) else named)
    )
    if not (number and divisor and factor) or not 0 < number / divisor * factor < 1e6:
        raise _unusable(row, "exposure", "an exposure, such as 0.025, 25 ms or 1/40")
    # Rounded, so that 25 ms and 0.025 s find the same darks.
    return float(f"{number / divisor * factor:.6g}")


def read_gain(row: Row) -> float | None:
    """As a factor, with ISO 100 as 1."""
    words = f"{row.headings['gain']} {row.cells['gain']}".lower()
    if "iso" in words:
        iso = positive_number(row, "gain", r"^iso", "an ISO speed, such as 100")
        return iso and iso / 100
    if "db" in words:
        decibels = _number(row, "gain", "a gain, such as 6 dB", r"db$")
        return None if decibels is None else math.pow(10, min(decibels, 200) / 20)
    return positive_number(
        row, "gain", r"^[x×]|[x×]$", "a gain: a factor such as 2, or decibels such as 6 dB"
    )


def read_tile(row: Row) -> Tile | None:
    tile = Tile(
        whole_number(row, "row"),
        whole_number(row, "column"),
        _number(row, "x_mm", "a position in mm", r"mm$"),
        _number(row, "y_mm", "a position in mm", r"mm$"),
        row.cells["tile"],
    )
    # A single row or column of tiles may be listed without the other's number.
    for first, second in (("row", "column"), ("column", "row"), ("x_mm", "y_mm"), ("y_mm", "x_mm")):
        if row.cells[first] and not row.cells[second]:
            if row.headings[second]:
                raise row.error(f"the tile has no {quoted(row.headings[second])}. Complete the row.")
            tile = tile._replace(**{second: 0})  # type: ignore[arg-type]
    return None if tile == Tile() else tile
