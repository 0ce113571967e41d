"""Rows of cells, and the numbers in them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base import InputError
from ...base.text import error_at, quoted
from ...base.threads import slices
from ..grid import Floats

MAX_CELLS = 20_000_000
MAX_ROWS = 2_000_000
MAX_TITLE_ROWS = 500
MIXED_PERCENT = "but other values have one, so its unit is not clear. Format all the numbers alike."

_LARGEST = 1e100
"""Larger numbers overflow when they are squared, and are never measurements."""
_BLOCK_ROWS = 2048
HEAD_CHARACTERS = 1000
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_THOUSANDS_BY_POINT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_GAPS = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--"}
_SWAP_MARKS = str.maketrans(",.", ".,")
_FORMULA_GUARD = re.compile(r"^'(?='* *[-=+@])")


def parse_number(text: str) -> float | None:
    """A finite number with either decimal mark, or None."""
    text = text.strip()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", ".").replace("−", "-"))
    return number if abs(number) < _LARGEST else None


def clean_cell(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running the text."""
    cell = cell.strip()
    return _FORMULA_GUARD.sub("", cell) if cell.startswith("'") else cell


@dataclass(frozen=True)
class Sheet:
    """The rows that are not blank, each as its cells joined by tabs, and the line that each starts on.

    Rows stay joined so that NumPy can parse millions of numbers without a Python object for each.
    """

    source: str
    rows: list[str]
    lines: list[int]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Sequence[int]) -> "Sheet":
        return replace(self, rows=[self.rows[r] for r in rows], lines=[self.lines[r] for r in rows])

    def cells(self, row: int) -> list[str]:
        text = self.rows[row]
        return list(map(clean_cell if "'" in text else str.strip, text.split("\t")))

    def head(self, row: int) -> list[str]:
        """Enough of a row to tell what it is, however wide the table."""
        return [clean_cell(cell) for cell in self.rows[row][:HEAD_CHARACTERS].split("\t")]

    def column(self, column: int) -> list[str]:
        """Empty where a row is too short."""
        split_rows = (row.split("\t", column + 1) for row in self.rows)
        texts = [cells[column] if column < len(cells) else "" for cells in split_rows]
        # Labels repeat, so each is cleaned and kept once.
        cleaned = {text: clean_cell(text) for text in set(texts)}
        return [cleaned[text] for text in texts]

    def error(self, row: int, problem: str) -> InputError:
        return error_at(self.source, self.lines[row], problem)

    def refuse_overhang(self, width: int) -> None:
        """Numbers past the last heading mean that a row's cells have shifted."""
        for row, text in enumerate(self.rows):
            if text.count("\t") >= width and any(
                parse_number(c) is not None for c in self.cells(row)[width:]
            ):
                raise self.error(
                    row,
                    f"{len(self.cells(row))} cells, where the table has {width} columns. Look for a stray "
                    "separator; decimal commas need semicolons or tabs between the cells.",
                )

    def numbers(self, columns: Sequence[int], *, allow_gaps: bool = False) -> Floats:
        """(rows, columns). A cell may end in %, which is dropped. Gaps become NaN, where they are allowed."""
        self._refuse_mixed_percent(columns)
        values = np.empty((len(self), len(columns)))
        may_group_thousands = True
        for block in slices(len(self), _BLOCK_ROWS):
            rows = self.rows[block]
            loaded = _load(rows, columns, allow_gaps)
            if loaded is None:
                rows = [_with_gaps_filled(row.replace("%", "")) for row in rows]
                loaded = _load(rows, columns, allow_gaps)
            if loaded is None:
                if may_group_thousands:
                    self._refuse_thousands(columns)
                    self._refuse_mixed_marks(columns)
                    may_group_thousands = False
                loaded = _load([row.translate(_SWAP_MARKS) for row in rows], columns, allow_gaps)
            if loaded is None:
                loaded = np.array(
                    [self._parse_row(row, columns, allow_gaps) for row in range(len(self))[block]]
                )
            values[block] = loaded
        return values

    def _parse_row(self, row: int, columns: Sequence[int], allow_gaps: bool) -> Floats:
        cells = self.rows[row].replace("%", "").split("\t")
        if len(cells) <= max(columns):
            raise self.error(
                row,
                f"the row ends after {len(cells)} of {max(columns) + 1} cells, so it is cut short or is not "
                "part of the table. Complete it or delete it.",
            )
        numbers = [parse_number(cells[column]) for column in columns]
        for column, number in zip(columns, numbers, strict=True):
            if number is None and not (allow_gaps and cells[column].strip().lower() in _GAPS):
                content = quoted(cells[column].strip()) if cells[column].strip() else "nothing"
                raise self.error(
                    row,
                    f"column {column + 1} holds {content} where a number belongs. Correct it or delete the row.",
                )
        return np.array(numbers, float)

    def _refuse_mixed_percent(self, columns: Sequence[int]) -> None:
        """A spreadsheet saves 0.1 as 10% only in the cells that are formatted so."""
        with_sign = (row.split("\t") for row in self.rows if "%" in row)
        marked = {column for cells in with_sign for column, cell in enumerate(cells) if "%" in cell}
        for column in sorted(marked.intersection(columns)):
            cells = self.column(column)
            plain = next((row for row, cell in enumerate(cells) if parse_number(cell)), None)
            if plain is not None:
                raise self.error(plain, f"{cells[plain]} has no % sign, {MIXED_PERCENT}")

    def _refuse_thousands(self, columns: Sequence[int]) -> None:
        """Among 987 and 1,234 the comma may group thousands, unless some other cell shows that it cannot."""
        suspect, plain = None, False
        for row in range(len(self)):
            cells = self.cells(row)
            for cell in (cells[column] for column in columns if column < len(cells)):
                if _THOUSANDS.fullmatch(cell):
                    suspect = suspect or (row, cell)
                elif "," in cell:
                    return
                else:
                    plain = plain or bool(parse_number(cell))
        if suspect and plain:
            raise self.error(
                suspect[0],
                f"the comma in {suspect[1]} may mark decimals or thousands. Save the numbers with a decimal "
                "point and no thousands separator.",
            )

    def _refuse_mixed_marks(self, columns: Sequence[int]) -> None:
        """In a column that also has 987,5, the point in 1.234 may group thousands."""
        suspects: dict[int, int] = {}
        for row, text in enumerate(self.rows):
            for column, cell in enumerate(text.split("\t") if _THOUSANDS_BY_POINT.search(text) else ()):
                if _THOUSANDS_BY_POINT.fullmatch(cell.strip()):
                    suspects.setdefault(column, row)
        for column in sorted(suspects.keys() & columns):
            cells, row = self.column(column), suspects[column]
            if any("," in cell and parse_number(cell) is not None for cell in cells):
                raise self.error(
                    row,
                    f"the point in {cells[row]} may mark decimals or thousands, since the column also has decimal "
                    "commas. Save the numbers with one decimal mark and no thousands separator.",
                )


def _load(rows: list[str], columns: Sequence[int], allow_gaps: bool) -> Floats | None:
    """None unless NumPy reads every cell, as a number of a sensible size."""
    try:
        values = np.loadtxt(rows, delimiter="\t", usecols=columns, comments=None, ndmin=2)
    except ValueError:
        return None
    is_usable = ~(np.abs(values) >= _LARGEST) if allow_gaps else np.abs(values) < _LARGEST
    return values if len(values) == len(rows) and is_usable.all() else None


def _with_gaps_filled(row: str) -> str:
    return f"{row}\t".replace("\t\t", "\tnan\t").replace("\t\t", "\tnan\t")


def check_size(source: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(
            f"{source} spans {rows:,} rows and {cells:,} cells; the limits are {MAX_ROWS:,} and "
            f"{MAX_CELLS:,}. Delete stray cells far from the table, or split it."
        )
