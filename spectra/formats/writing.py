"""Writing tables that other programs open."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ...base import FilePath, new_file
from ..table import Spectra
from .quantities import Kind

_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)'*\s*[-=+@]")


def write_csv(path: FilePath, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Pass numbers as numbers: text that a spreadsheet would run as a formula gets a leading apostrophe.

    None and NaN become empty cells. The byte-order mark is how Excel knows that the file is UTF-8.
    """
    with Path(path).open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def write_spectra(path: FilePath, spectra: Spectra, kind: Kind = "reflectance") -> None:
    """A CSV table with a row for each spectrum, which declares its scale and so is never misread."""
    scale = "as measured" if kind == "emission" else "fraction"
    rows = (
        [name, scale, *values] for name, values in zip(spectra.names, spectra.values.tolist(), strict=True)
    )
    with new_file(path) as partial:
        write_csv(partial, ["name", "scale", *spectra.wavelengths_nm.tolist()], rows)


def as_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.7g}"
    return as_text(value) if isinstance(value, str) else "" if value is None else str(value)
