"""Splitting delimited text into a sheet's rows."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress

from ...base.text import error_at
from .sheet import HEAD_CHARACTERS, Sheet, check_size, parse_number

_SAMPLED_CHARACTERS = 200_000
_SPACED_CELL = re.compile(r'"+([^"]*)"+|(\S+(?: [\[(][^\])]{1,20}[\])])?)')
_SPACED_DECIMAL_COMMAS = re.compile(r"(?:^|,)\d+ +[-+]?\d+,\d")
_END_COMMENT = re.compile(
    r"(?m)(\d[ \t,;]++[-\d.,eE]++%?)(?: +#|\t# )(?![^\n]*[\t;,] ?[-\d.]|[A-Z/0]+[!?]|N/A).*$"
)
"""A remark after a row's numbers; not a name such as "Paint 2 #3", nor a spreadsheet's #REF!."""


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
    rows.append("")  # An open quotation swallows this last line too.
    reader = csv.reader((line + "\n" for line in rows), delimiter=separator, skipinitialspace=True)
    done = 0
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num == len(rows) and cells:
                break
            rows[done : reader.line_num] = [join_cells(cells)] + [""] * (reader.line_num - done - 1)
            done = reader.line_num
    if done < len(rows):
        raise error_at(source, first_line + done, "a quotation mark is never closed. Remove it.")


def join_cells(cells: Sequence[str]) -> str:
    return "\0".join(cells).replace("\t", " ").replace("\n", " ").replace("\0", "\t")


def _find_separator(text: str) -> str:
    """The first candidate to yield about as many numbers as any other. A comma may be a decimal mark."""
    lines = text[:_SAMPLED_CHARACTERS].split("\n")[:100]
    rest = sum(map(len, lines)) + len(lines)
    lines += text[max(rest, len(text) - _SAMPLED_CHARACTERS) :].split("\n")[-100:]
    sample = [
        re.sub(r'"([^"]*)"', lambda m: re.sub(r"[\t;|, ]", "", m[1]), line[:HEAD_CHARACTERS])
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
