"""Tables of named columns, such as a list of frames."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...base import FilePath, InputError
from ...base.text import error_at, quoted
from .sheet import MAX_TITLE_ROWS, Sheet
from .workbook import is_workbook, read_sheets, read_start

_COMMENT = re.compile(r"#(?!\d)|```")
"""A panel or a spot may be called #12."""


def keyword(text: str) -> str:
    """ "Exposure (s)", "exposure_s" and "EXPOSURE S." are all "exposure_s"."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


@dataclass(frozen=True)
class Row:
    """One row: its cells and their headings as written, by column. Both are "" where there is no column.

    `others` has the cells of the columns that were not asked for, by heading.
    """

    source: str
    line: int
    cells: dict[str, str]
    headings: dict[str, str]
    others: dict[str, str]

    def error(self, problem: str) -> InputError:
        return error_at(self.source, self.line, problem)


def find_rows(path: FilePath, columns: Mapping[str, str], required: Sequence[str]) -> list[Row] | None:
    """The rows under the first header that has every `required` column, or None if there is no such header.

    `columns` gives each column a regular expression that the `keyword` of its heading must match.
    """
    # A large table of another kind is not worth reading whole. A workbook can be read no other way.
    heads = () if is_workbook(read_start(path)) else list(read_sheets(path, head_only=True))
    if heads and _header_row(heads[0], [columns[name] for name in required]) is None:
        return None
    for sheet in read_sheets(path):
        row = _header_row(sheet, [columns[name] for name in required])
        if row is not None:
            keywords = _keywords(sheet, row)
            places = {
                name: [place for place, word in enumerate(keywords) if re.fullmatch(pattern, word)]
                for name, pattern in columns.items()
            }
            return _records(sheet, row, places)
    return None


def _header_row(sheet: Sheet, patterns: Sequence[str]) -> int | None:
    headings = [re.compile(pattern) for pattern in patterns]
    for row in range(min(len(sheet), MAX_TITLE_ROWS)):
        keywords = _keywords(sheet, row)
        if all(any(map(heading.fullmatch, keywords)) for heading in headings):
            return row
    return None


def _keywords(sheet: Sheet, row: int) -> list[str]:
    return [keyword(cell) for cell in sheet.cells(row)[:200]]


def _records(sheet: Sheet, header_row: int, places: Mapping[str, list[int]]) -> list[Row]:
    header = sheet.cells(header_row)
    for name, matches in places.items():
        if len(matches) > 1:
            both = " and ".join(quoted(header[place]) for place in matches[:2])
            raise sheet.error(header_row, f"{both} both give the {name}. Rename or delete one of them.")
    body = sheet.take([r for r in range(header_row + 1, len(sheet)) if not _COMMENT.match(sheet.rows[r])])
    body.refuse_overhang(len(header))
    headings = {name: header[matches[0]] if matches else "" for name, matches in places.items()}
    unknown = sorted(set(range(len(header))).difference(*places.values()))
    records = []
    for row, line in enumerate(body.lines):
        cells = body.cells(row) + [""] * len(header)
        named = {name: cells[matches[0]] if matches else "" for name, matches in places.items()}
        others = {header[place] or f"column {place + 1}": cells[place] for place in unknown if cells[place]}
        records.append(Row(sheet.source, line, named, headings, others))
    return records
