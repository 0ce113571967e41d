"""CGATS.17 and its dialects: X-Rite, Barbieri, BabelColor and ArgyllCMS."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ....base import InputError
from ....base.text import error_at
from ...grid import Floats
from ..delimited import split_text
from ..parsed import ParsedSpectra, refuse_repeats
from ..sheet import Sheet, parse_number
from ..tables.cells import wavelength_headings

_MARKER = re.compile(r'^[ \t"]*((?:BEGIN|END)_DATA(?:_FORMAT)?)\b"*', re.MULTILINE | re.IGNORECASE)
_MARKERS = ["BEGIN_DATA_FORMAT", "END_DATA_FORMAT", "BEGIN_DATA", "END_DATA"]
_KEYWORD = re.compile(r'^[ \t"]*(\w+)"*[ \t;,:]+"*([^"\n#]*)', re.MULTILINE)
_PAIRED = ("SPECTRAL_DEC", "SPECTRAL_PCT", "SPECTRAL_PC")


def is_cgats(text: str) -> bool:
    return bool(_MARKER.search(text, 0, 200_000))


def parse_cgats(text: str, source: str, *, allow_gaps: bool) -> ParsedSpectra:
    """The first table that holds spectra."""
    markers = list(_MARKER.finditer(text))
    end, line, fields = 0, 1, []
    for first in range(0, len(markers), 4):
        table = markers[first : first + 4]
        for place, name in enumerate(_MARKERS):
            if place >= len(table) or table[place][1].upper() != name:
                at = table[place].start() if place < len(table) else len(text.rstrip())
                raise error_at(
                    source,
                    text.count("\n", 0, at) + 1,
                    f"{name} is missing, so the file is cut short or damaged. Export it again.",
                )
        header = text[end : table[0].start()] + text[table[1].end() : table[2].start()]
        keywords = {key.upper(): value.strip(" \t;,") for key, value in _KEYWORD.findall(header)}
        names = re.sub(r"#.*", "", text[table[0].end() : table[1].start()])
        fields = re.findall(r'[^\s";,]+', names)
        format_line = line + text.count("\n", end, table[0].end()) + 1
        line += text.count("\n", end, table[2].end())
        end = table[2].end()
        if any(name in _PAIRED for name in fields) or _spectral_fields(fields)[0]:
            separator = next((mark for mark in "\t;," if mark in names.strip()), " ")
            body = _sets(text[end : table[3].start()], source, line, separator, len(fields))
            _check_counts(keywords, len(fields), body, format_line)
            parsed = _spectra(body, fields, keywords, format_line, allow_gaps)
            _read_scale(parsed, text.lstrip()[:20].upper(), keywords)
            return parsed
    raise InputError(
        f"{source} holds no spectra, only {', '.join(fields[:8])}. Export it again with spectral data."
    )


def _spectral_fields(fields: Sequence[str]) -> tuple[list[int], Floats]:
    places, numbers = wavelength_headings(fields)
    return (places if len(places) > 2 and numbers.min() >= 100 else []), numbers


def _sets(data: str, source: str, line: int, separator: str, width: int) -> Sheet:
    data = re.sub(r"(?m)^[ \t]*#.*", "", data)
    # A spreadsheet trebles the quotes. Some writers leave names with spaces unquoted, between tabs.
    sheet = split_text(data.replace('"""', '"'), source, separator=separator, first_line=line)
    if separator in " \t" and any(row.rstrip().count("\t") != width - 1 for row in sheet.rows[:1]):
        other = split_text(data, source, separator="\t" if separator == " " else " ", first_line=line)
        sheet = other if other.rows[0].rstrip().count("\t") == width - 1 else sheet
    if sheet.rows and sheet.rows[0].count("\t") < width - 1:
        sheet = _unwrapped(sheet, width)
    sheet.refuse_overhang(width)
    return sheet


def _unwrapped(sheet: Sheet, width: int) -> Sheet:
    """A set may run over several lines, but the next must start on a new one."""
    joined = Sheet(sheet.source, [], [])
    filled = width
    for row, line in zip(sheet.rows, sheet.lines, strict=True):
        cells = row.strip().count("\t") + 1
        if filled + cells > width:
            joined.rows.append(row.strip())
            joined.lines.append(line)
            filled = cells
        else:
            joined.rows[-1] += "\t" + row.strip()
            filled += cells
    return joined


def _check_counts(keywords: Mapping[str, str], fields: int, body: Sheet, line: int) -> None:
    for key, actual in (("NUMBER_OF_FIELDS", fields), ("NUMBER_OF_SETS", len(body))):
        if parse_number(keywords.get(key, "")) not in (None, actual):
            raise error_at(
                body.source,
                body.lines[-1] if body and key.endswith("SETS") else line,
                f"{key} is {keywords[key][:20]}, but there are {actual}. Export the file again, or correct {key}.",
            )
    if not body:
        raise error_at(body.source, line, "no data follows these fields. Export the file again.")


def _spectra(
    body: Sheet, fields: list[str], keywords: Mapping[str, str], line: int, allow_gaps: bool
) -> ParsedSpectra:
    places = [place for place, name in enumerate(fields) if name in _PAIRED]
    if places:
        # The standard's own form: each value follows a field that holds its wavelength.
        beside = body.numbers([place - 1 for place in places])
        differs = (beside != beside[0]).any(axis=1)
        if differs.any():
            raise body.error(
                int(differs.argmax()),
                "its wavelengths differ from the first set's. Save it in a file of its own.",
            )
        wavelengths_nm = beside[0]
    else:
        places, wavelengths_nm = _spectral_fields(fields)
    refuse_repeats(wavelengths_nm, body.source, [line] * len(places))
    wavelengths_nm, notes = _exact_wavelengths(wavelengths_nm, keywords, body.source, line)
    labels = {
        name: [cell.strip('"') for cell in body.column(place)]
        for place, name in enumerate(fields)
        if re.search(r"NAME|ID$|LOC$|SAMPLE|_DEG$|ANGLE|ORIGIN|MASK", name.upper())
    }
    parsed = ParsedSpectra(
        body.source, wavelengths_nm, body.numbers(places, allow_gaps=allow_gaps), labels, body.lines
    )
    parsed.full_scale = 100.0 if "_PC" in fields[places[0]] else 1.0 if "_DEC" in fields[places[0]] else None
    parsed.notes = notes
    parsed.preamble = "\n".join(f"{key} {value}" for key, value in keywords.items())
    return parsed


def _exact_wavelengths(
    named_nm: Floats, keywords: Mapping[str, str], source: str, line: int
) -> tuple[Floats, list[str]]:
    """ArgyllCMS rounds the wavelengths in its field names, and gives their range in the header."""
    start, end, bands = (
        parse_number(keywords.get(f"SPECTRAL_{key}", "")) for key in ("START_NM", "END_NM", "BANDS")
    )
    if not (start and end and bands):
        return named_nm, []
    exact_nm = np.linspace(start, end, len(named_nm))
    if bands == len(named_nm) and np.abs(exact_nm - named_nm).max() <= 1:
        return exact_nm.round(9), []
    conflict = (
        f"the header declares {bands:g} bands over {start:g}-{end:g} nm, but the fields are {len(named_nm)} over "
        f"{named_nm[0]:g}-{named_nm[-1]:g} nm"
    )
    # Some of ArgyllCMS's own lamps have a stale header. Names in even steps were not rounded, and are right.
    if len(set(np.diff(named_nm).tolist())) > 1:
        raise error_at(source, line, f"{conflict}. Export the file again.")
    return named_nm, [f"{source}: {conflict}. The fields' names were used."]


def _read_scale(parsed: ParsedSpectra, signature: str, keywords: Mapping[str, str]) -> None:
    measured = " ".join(
        keywords.get(key, "") for key in ("MEAS_TYPE", "MEASUREMENT_MODE", "QUANTITY", "DEVICE_CLASS")
    )
    norm = parse_number(keywords.get("SPECTRAL_NORM", ""))
    # ArgyllCMS writes lamps and reflectances alike, but only a reflectance is sure to be in percent.
    is_light = (
        re.search(r"(?i)emiss|ambient|flash|display|power|energy|radian|sensitiv", measured)
        or re.match(r"(CCSS|CMF)\b", signature)
        or (signature.startswith("SPECT") and norm != 100)
    )
    if is_light and not re.search(r"(?i)refl|transm", measured):
        parsed.quantity = "light"
    parsed.full_scale = (
        norm if norm and norm > 0 else parsed.full_scale or (100.0 if signature[:4] == "CTI3" else None)
    )
