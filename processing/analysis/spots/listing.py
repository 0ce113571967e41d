"""The list of spots, as a table of name, x, y and radius_px."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from ....base import FilePath, InputError, new_file
from ....base.text import quoted
from ....spectra.formats import Row, find_rows, keyword, parse_number, write_csv

MAX_SPOTS = 200
MAX_RADIUS_PX = 500

_COLUMNS = {
    "name": r"(spot_|sample_)?name|spot|sample|label|id",
    "x": r"x(_px|_pixels?)?",
    "y": r"y(_px|_pixels?)?",
    "radius": r"(radius|r)(_px|_pixels?)?",
    "other size": r"diameter.*|(radius|r)_(?!px$|pixels?$).*",
}
# For a list that gives no radius: the pixel and its neighbours.
_DEFAULT_RADIUS_PX = 1.5


class Spot(NamedTuple):
    """A disc on the picture. The centre of the top left pixel is (0, 0)."""

    name: str
    x: float
    y: float
    radius_px: float


def read_spots(path: FilePath) -> list[Spot]:
    rows = find_rows(path, _COLUMNS, required=["name", "x", "y"])
    if not rows:
        raise InputError(f"{path} lists no spots. Give it the columns name, x, y and radius_px, in pixels.")
    if len(rows) > MAX_SPOTS:
        raise InputError(
            f"{path} lists {len(rows):,} spots, and the limit is {MAX_SPOTS}. Keep the most varied."
        )
    if (other := rows[0].headings["other size"]) and not rows[0].headings["radius"]:
        raise InputError(f"{path} gives the spots' size as {quoted(other)}. Give it as radius_px, in pixels.")
    spots: dict[str, Spot] = {}
    for row in rows:
        name = row.cells["name"]
        if not matching_key(name):
            raise row.error("the spot has no name. Give it that of its spectrum.")
        if matching_key(name) in spots:
            raise row.error(f"{quoted(name)} is listed twice. Give each spot a name of its own.")
        radius_px = _number(row, "radius") if row.headings["radius"] else _DEFAULT_RADIUS_PX
        if not 0 <= radius_px <= MAX_RADIUS_PX:
            raise row.error(f"a radius of {radius_px:g} is not possible. Give 0 to {MAX_RADIUS_PX} pixels.")
        spots[matching_key(name)] = Spot(name, _number(row, "x"), _number(row, "y"), radius_px)
    return list(spots.values())


def write_spots(path: FilePath, spots: Sequence[Spot]) -> None:
    with new_file(path) as partial:
        write_csv(partial, Spot._fields, spots)


def matching_key(name: str) -> str:
    """The same for "spot-01", "Spot 1" and "SPOT1", as instruments and people variously write it."""
    return " ".join(part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+", keyword(name)))


def _number(row: Row, column: str) -> float:
    value = parse_number(row.cells[column])
    if value is None or not math.isfinite(value):
        raise row.error(f"{quoted(row.cells[column])} is not a number. Give the spot's {column} in pixels.")
    if column != "radius" and re.fullmatch(r"[1-9][.,]\d{3}", row.cells[column]):
        raise row.error(
            f"{quoted(row.cells[column])} may have a thousands separator. Write it without, or round it."
        )
    return value
