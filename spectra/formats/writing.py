"""Writing tables that other programs open."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from .text import FilePath

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: FilePath, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Pass numbers as numbers: text that a spreadsheet would run as a formula gets a leading apostrophe.

    None and NaN become empty cells. The byte-order mark is how Excel knows that the file is UTF-8.
    """
    with Path(path).open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.7g}"
    text = "" if value is None else str(value)
    if isinstance(value, str) and text.lstrip(" ").startswith(FORMULA_STARTS) and not _is_number(text):
        return f"'{text}"
    return text


def _is_number(text: str) -> bool:
    return text.isascii() and text[1:].replace(".", "", 1).isdigit() and text[0] in "+-"
