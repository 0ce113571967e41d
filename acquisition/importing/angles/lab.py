"""Tables of L*a*b* against angle, with no spectra."""

import re
from collections.abc import Iterable
from pathlib import Path

from ....base import InputError
from ....spectra.formats import keyword
from ....spectra.formats.sheet import MAX_TITLE_ROWS, Sheet
from ....spectra.formats.workbook import read_sheets
from .table import AngleTable, Labels

_ILLUMINANT = r"[ac]|d\d\d|fl?\d\d?|tl8\d|cwf"
_COORDINATES = [
    re.compile(rf"(?:cie_?|lab_)?{letter}(?:_?star)?(?:_(?:{_ILLUMINANT}|2|10|deg))*") for letter in "lab"
]
_SPECTRAL_HEADING = re.compile(r"\D{0,12}[3-9]\d\d(_\d+)?(_?nm)?|wave_?length.*|nm")
_USUAL_CONDITIONS = ("D65", 10)


def find_lab_table(path: Path, notes: list[str]) -> tuple[Labels, AngleTable] | None:
    """The first table with columns L*, a* and b*, unless the file has spectra, which say more."""
    found = _find_header(read_sheets(path, head_only=True)) and _find_header(read_sheets(path))
    return _read(*found, notes) if found else None


def _find_header(sheets: Iterable[Sheet]) -> tuple[Sheet, int, list[list[int]]] | None:
    """The sheet, its header row, and the columns that are headed L*, a* and b*."""
    first = None
    for sheet in sheets:
        for row in range(min(len(sheet), MAX_TITLE_ROWS)):
            keywords = [keyword(cell) for cell in sheet.cells(row)[:200]]
            places = [
                [place for place, word in enumerate(keywords) if coordinate.fullmatch(word)]
                for coordinate in _COORDINATES
            ]
            spectral = [word for word in keywords if _SPECTRAL_HEADING.fullmatch(word)]
            if len(spectral) >= 3 or any(word.startswith(("wave", "nm")) for word in spectral):
                return None
            if all(places):
                first = first or (sheet, row, places)
                break
    return first


def _read(
    sheet: Sheet, header_row: int, places: list[list[int]], notes: list[str]
) -> tuple[Labels, AngleTable]:
    header = sheet.cells(header_row)
    if any(len(each) > 1 for each in places):
        raise sheet.error(
            header_row, "L*, a* or b* has two columns. Keep those of one illuminant and one panel."
        )
    body = sheet.take(range(header_row + 1, len(sheet)))
    if not len(body):
        raise sheet.error(header_row, "no readings follow the header. Check that the export finished.")
    body.refuse_overhang(len(header))
    coordinates = [each[0] for each in places]
    columns = {
        text: body.column(place) for place, text in enumerate(header) if text and place not in coordinates
    }
    preamble = "\n".join("\t".join(sheet.cells(row)) for row in range(header_row))
    labels = Labels(sheet.source, columns, body.lines, preamble)
    illuminant, observer_deg = _conditions(labels, [header[place] for place in coordinates], notes)
    values = body.numbers(coordinates, allow_gaps=True)
    return labels, AngleTable(
        sheet.source, [], values, None, illuminant=illuminant, observer_deg=observer_deg
    )


def _conditions(labels: Labels, headings: list[str], notes: list[str]) -> tuple[str, int]:
    """The illuminant and observer, from the headings, their own columns or a line above the table."""
    texts = [keyword(re.sub(r"(?i)^\W*(cie\W?|lab\W)?[lab]", "", heading)) for heading in headings]
    for pattern in (
        r"(illuminant|illum|lichtart|light_source)(_obs(erver)?)?",
        r"observer(_deg)?|obs|beobachter",
    ):
        texts += [*set(labels.take(pattern) or ()), labels.stated(pattern)]
    words = {word for text in texts for word in keyword(text).split("_")} - {"", "star", "deg", "cie"}
    observers = {int(word) for word in words & {"2", "10"}}
    illuminants = {word.upper() for word in words - {"2", "10"}}
    if len(illuminants) > 1 or len(observers) > 1:
        raise InputError(
            f"{labels.source} mixes illuminants or observers ({', '.join(sorted(words)).upper()}). "
            "Keep the values of one."
        )
    illuminant = next(iter(illuminants), _USUAL_CONDITIONS[0])
    observer_deg = next(iter(observers), _USUAL_CONDITIONS[1])
    if not (illuminants and observers):
        notes.append(
            f"{labels.source} does not state both illuminant and observer, so {illuminant}/{observer_deg}° was "
            "taken. To state them, head the first column as in L* (A/2)."
        )
    return illuminant, observer_deg
