"""Rows of cells, and splitting delimited text into them."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base import InputError
from ...base.text import error_at, quoted
from ..grid import Floats

MAX_CELLS = 20_000_000
MAX_ROWS = 2_000_000
MAX_TITLE_ROWS = 500

_LARGEST = 1e100
"""Larger numbers overflow when they are squared, and are never measurements."""
_HEAD_CHARACTERS = 1000
_SAMPLED_CHARACTERS = 200_000
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_GAPS = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--"}
_SPACED_CELL = re.compile(r'"+([^"]*)"+|(\S+(?: [\[(][^\])]{1,20}[\])])?)')
_SPACED_DECIMAL_COMMAS = re.compile(r"(?:^|,)\d+ +[-+]?\d+,\d")
_END_COMMENT = re.compile(
    r"(?m)(\d[ \t,;]++[-\d.,eE]++%?)(?: +#|\t# )(?![^\n]*[\t;,] ?[-\d.]|[A-Z/0]+[!?]|N/A).*$"
)
"""A remark after a row's numbers; not a name such as "Paint 2 #3", nor a spreadsheet's #REF!."""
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
        return [clean_cell(cell) for cell in self.rows[row][:_HEAD_CHARACTERS].split("\t")]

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
        values = _load(self.rows, columns)
        if values is None:
            values = _load((row.replace("%", "") for row in self.rows), columns)
        if values is None:
            self._refuse_thousands(columns)
            values = _load((row.replace("%", "").translate(_SWAP_MARKS) for row in self.rows), columns)
        if values is None:
            values = np.array([self._parse_row(row, columns, allow_gaps) for row in range(len(self))])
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


def _load(rows: Iterable[str], columns: Sequence[int]) -> Floats | None:
    try:
        values = np.loadtxt(rows, delimiter="\t", usecols=columns, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if values.size and -_LARGEST < values.min() <= values.max() < _LARGEST else None


def split_text(text: str, source: str, *, separator: str | None = None, first_line: int = 1) -> Sheet:
    """Delimited text. A `separator` of " " stands for any run of white space."""
    check_size(source, text.count("\n"), max(map(text.count, "\t;,")))
    separator = separator or _find_separator(text)
    # The rows are changed in place, so that a large file is not held three times over.
    rows = text.split("\n")
    if "#" in text:
        for index, row in enumerate(rows):
            rows[index] = _without_remark(row)
    if separator == " ":
        for index, row in enumerate(rows):
            rows[index] = "\t".join(a.replace("\t", " ") or b for a, b in _SPACED_CELL.findall(row))
    elif '"' in text:
        _unquote(rows, separator, source, first_line)
    elif separator != "\t":
        for index, row in enumerate(rows):
            rows[index] = row.replace("\t", " ").replace(separator, "\t")
    lines = [number for number, row in enumerate(rows, first_line) if row and not row.isspace()]
    sheet = Sheet(source, [rows[number - first_line] for number in lines], lines)
    if sheet.rows and text[text.rfind("\n") + 1 :].strip():
        _refuse_cut_number(sheet)
    return sheet


def _without_remark(line: str) -> str:
    return _END_COMMENT.sub(r"\1", line) if "#" in line else line


def _unquote(rows: list[str], separator: str, source: str, first_line: int) -> None:
    """Turn lines with quotes into rows. A quoted cell may run on over the next lines, whose rows are then empty."""
    reader = csv.reader((line + "\n" for line in rows), delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            rows[done : reader.line_num] = [join_cells(cells)] + [""] * (reader.line_num - done - 1)
            done = reader.line_num
    except csv.Error:
        raise error_at(source, first_line + done, "a quotation mark is never closed. Remove it.") from None


def join_cells(cells: Sequence[str]) -> str:
    return "\0".join(cells).replace("\t", " ").replace("\n", " ").replace("\0", "\t")


def _find_separator(text: str) -> str:
    """The first candidate to yield about as many numbers as any other. A comma may be a decimal mark."""
    lines = text[:_SAMPLED_CHARACTERS].split("\n")[:100]
    rest = sum(map(len, lines)) + len(lines)
    lines += text[max(rest, len(text) - _SAMPLED_CHARACTERS) :].split("\n")[-100:]
    sample = [
        re.sub(r'"([^"]*)"', lambda m: re.sub(r"[\t;|, ]", "", m[1]), line[:_HEAD_CHARACTERS])
        for line in map(_without_remark, lines)
    ]
    scores = dict.fromkeys("\t;|, ", 0.0)
    for line in sample:
        for separator in scores:
            cells = line.split(None if separator == " " else separator)
            numbers = sum(parse_number(cell.strip().rstrip("%")) is not None for cell in cells)
            if separator == " ":
                scores[separator] += numbers if numbers > 1 and 2 * numbers > len(cells) else 0
            elif separator == "," and "." not in line and _SPACED_DECIMAL_COMMAS.search(line.strip()):
                continue
            elif len(cells) > 1:
                scores[separator] += numbers + 0.01 * len(cells)
    return next(separator for separator, score in scores.items() if 2 * score >= max(scores.values()))


def _refuse_cut_number(sheet: Sheet) -> None:
    """A file without a final line end may stop inside a number. A fixed format gives that away."""
    *earlier, last = (row.rsplit("\t", 1)[-1].strip() for row in sheet.rows[-13:])
    earlier += [cell.strip() for cell in sheet.rows[-1].split("\t")[-13:-1] if len(sheet) < 13]
    fractions = [
        match[1] for cell in earlier if (match := re.fullmatch(r"-?\d*[.,](\d+(?:[eE].\d+)?)", cell))
    ]
    fixed = (
        len(fractions) >= 12 and len(set(map(len, fractions))) == 1 and any(f[-1] == "0" for f in fractions)
    )
    if (match := re.fullmatch(r"-?\d+([.,]?)(\d*)", last)) and (
        (match[1] and not match[2]) or (fixed and len(match[2]) < len(fractions[0]))
    ):
        raise sheet.error(-1, f"the file ends inside the number {last}, so it was cut short. Copy it again.")


def check_size(source: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(
            f"{source} spans {rows:,} rows and {cells:,} cells; the limits are {MAX_ROWS:,} and "
            f"{MAX_CELLS:,}. Delete stray cells far from the table, or split it."
        )
