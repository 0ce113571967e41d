"""Text from laboratory spectrophotometers: PerkinElmer, JASCO, and NASA's ECOSTRESS (ASTER) library."""

import re

from ....base import InputError
from ..parsed import ParsedSpectra
from ..quantities import Kind
from .blocks import block_after, header_value, two_columns


def parse_perkin_elmer(text: str, source: str, kind: Kind) -> ParsedSpectra:
    """Under #GR stand the two units, a factor, an offset, the first x, its step and the number of points."""
    graph = re.search(r"(?m)^#GR\s*\n((?:.*\n){7})", text)
    if graph is None:
        raise InputError(f"{source} has no #GR section, which gives its units. Export it again.")
    x_unit, y_unit, *_, points = (line.strip() for line in graph[1].splitlines())
    return two_columns(block_after(text, "#DATA", source), x_unit, y_unit, points)


def parse_jasco(text: str, source: str, kind: Kind) -> ParsedSpectra:
    # The instrument's settings follow the data, under a heading such as ##### or [Comments].
    body = block_after(text, "XYDATA", source, until=r"^[#\[]|^\W*$\n[^\W\d]")
    return two_columns(body, *(header_value(text, key) for key in ("XUNITS", "YUNITS", "NPOINTS")))


def parse_ecostress(text: str, source: str, kind: Kind) -> ParsedSpectra:
    last = "Additional Information" if header_value(text, "Additional Information") else "Number of X Values"
    body = block_after(text, last, source)
    parsed = two_columns(
        body, *(header_value(text, key) for key in ("X Units", "Y Units", "Number of X Values"))
    )
    parsed.labels["name"] = [header_value(text, "Name")]
    return parsed
