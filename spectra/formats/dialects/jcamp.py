"""JCAMP-DX: tables of points, packed or compressed ordinates, and files of several blocks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....base import InputError
from ....base.text import error_at, quoted
from ...grid import MAX_WAVELENGTHS, Floats, same_grid
from ..parsed import ParsedSpectra, require_points
from ..quantities import Kind, usable
from ..sheet import parse_number
from .blocks import one_spectrum, ratio_spectrum

_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]\d+)?"
_TOKEN = re.compile(rf"{_PLAIN}|[@A-Za-s%]\d*\.?\d*|[^\s,;]")
_COMMA_POINT = re.compile(r"(-?\d+,\d+),?\s+(-?\d+,\d+(?:[Ee][-+]?\d+)?)")
"""SpectraSuite writes its locale's decimal comma, against the standard."""
# A compressed number starts with a letter that stands for its sign and first digit.
_ABSOLUTE = dict(zip("ihgfedcba@ABCDEFGHI", map(str, range(-9, 10)), strict=True))
_DIFFERENCE = dict(zip("rqponmlkj%JKLMNOPQR", map(str, range(-9, 10)), strict=True))
_REPEAT = dict(zip("STUVWXYZs", map(str, range(1, 10)), strict=True))


class _Block(NamedTuple):
    """`records` has each label's value, with spaces and punctuation dropped from the label, as the standard says."""

    records: dict[str, str]
    rows: dict[int, str]


def parse_jcamp(text: str, source: str, kind: Kind) -> ParsedSpectra:
    blocks = [block for block in _blocks(text, source) if block.rows]
    if not blocks:
        raise InputError(
            f"{source} is JCAMP-DX with no XYDATA or XYPOINTS spectrum. Export the whole spectrum."
        )
    spectra = [_spectrum(block, source) for block in blocks]
    first, titles = spectra[0], [block.records["TITLE"] for block in blocks]
    if not all(same_grid(each.wavelengths_nm, first.wavelengths_nm) for each in spectra):
        raise InputError(f"{source} holds spectra on different wavelengths. Save each in a file of its own.")

    # Ocean Optics labels its three blocks as transmission, but all of them are counts.
    roles = {
        title.upper().rpartition(":")[2].strip(): each.values[0]
        for title, each in zip(titles, spectra, strict=True)
    }
    if {"PROCESSED SPECTRUM", "REFERENCE SPECTRUM"} <= roles.keys():
        dark = roles.get("DARK SPECTRUM", 0)
        sample, white = roles["PROCESSED SPECTRUM"] - dark, roles["REFERENCE SPECTRUM"] - dark
        return ratio_spectrum(source, first.wavelengths_nm, sample, white)
    if "PROCESSED SPECTRUM" in roles and "DARK SPECTRUM" in roles:
        net = roles["PROCESSED SPECTRUM"] - roles["DARK SPECTRUM"]
        return ParsedSpectra(source, first.wavelengths_nm, net[None], {}, quantity="counts")

    kept = usable([each.quantity for each in spectra], kind) or [0]
    first = spectra[kept[0]]
    kept = [place for place in kept if spectra[place].full_scale == first.full_scale]
    first.values = np.vstack([spectra[place].values for place in kept])
    first.labels["name"] = [titles[place] for place in kept]
    if len(kept) < len(spectra):
        first.notes.append(f"{source}: {len(spectra) - len(kept)} blocks in other units were left out.")
    return first


def _blocks(text: str, source: str) -> Iterator[_Block]:
    block, label = _Block({"TITLE": ""}, {}), ""
    for number, written in enumerate(text.split("\n"), 1):
        line = written.partition("$$")[0].strip()
        if line.startswith("##"):
            name, _, value = line.partition("=")
            label = re.sub(r"[\s#/_-]", "", name).upper()
            if label in ("TITLE", "END"):
                yield block
                block = _Block({"TITLE": ""}, {})
            block.records[label] = value.strip()
        elif line and label in ("XYDATA", "XYPOINTS"):
            block.rows[number] = line
    if block.rows:
        raise error_at(source, max(block.rows), "##END= is missing, so the file is cut short. Copy it again.")


def _spectrum(block: _Block, source: str) -> ParsedSpectra:
    records, last_line = block.records, max(block.rows)
    x_factor, y_factor = (parse_number(records.get(key, "")) or 1.0 for key in ("XFACTOR", "YFACTOR"))
    if "++" in records.get("XYDATA", ""):
        y = _ordinates(block, source)
        ends = [parse_number(records.get(key, "")) for key in ("FIRSTX", "LASTX", "NPOINTS")]
        if None in ends:
            raise InputError(
                f"{source} lacks FIRSTX, LASTX or NPOINTS, which give its axis. Export it again."
            )
        x = np.linspace(ends[0] or 0, ends[1] or 0, len(y))
    else:
        x, y = _points(block, source).T
        x = x * x_factor
    require_points(source, last_line, len(y), records.get("NPOINTS", ""))
    units = (records.get(key, "") for key in ("XUNITS", "YUNITS"))
    lines = list(block.rows) if len(block.rows) == len(y) else [last_line] * len(y)
    return one_spectrum(source, lines, x, y * y_factor, *units)


def _points(block: _Block, source: str) -> Floats:
    numbers = []
    for line, row in block.rows.items():
        with_commas = _COMMA_POINT.fullmatch(row)
        cells = with_commas.groups() if with_commas else re.findall(r"[^\s,;]+", row)
        numbers += [parse_number(cell) for cell in cells]
        if len(cells) % 2 or not cells or None in numbers[-len(cells) :]:
            raise error_at(source, line, f"{quoted(row)} is not pairs of numbers. Export the file again.")
    return np.array(numbers, float).reshape(-1, 2)


def _ordinates(block: _Block, source: str) -> Floats:
    """Each row starts with its first x. A row that ends in a difference has its last y repeated by the next."""
    values: list[float] = []
    ended_in_difference = False
    for line, row in block.rows.items():
        try:
            decoded, is_difference = _decode(_TOKEN.findall(row)[1:])
            if ended_in_difference and not np.isclose(decoded.pop(0), values[-1]):
                raise ValueError
        except (ValueError, IndexError):
            raise error_at(
                source, line, f"{quoted(row)} has a missing or damaged value. Export it again."
            ) from None
        values += decoded
        ended_in_difference = is_difference
        if len(values) > MAX_WAVELENGTHS:
            raise InputError(f"{source} has over {MAX_WAVELENGTHS:,} points. Export it at a coarser step.")
    if len(values) < 2 or not np.isfinite(values).all():
        raise error_at(source, max(block.rows), "the data ends too soon, or is damaged. Export it again.")
    return np.array(values)


def _decode(tokens: list[str]) -> tuple[list[float], bool]:
    """A row's ordinates, and whether the last was given as a difference."""
    values: list[float] = []
    step: float | None = None
    for token in tokens:
        letter, digits = token[0], token[1:]
        if letter in _DIFFERENCE:
            step = float(_DIFFERENCE[letter] + digits)
            values.append(values[-1] + step)
        elif letter in _REPEAT:
            last, count = values[-1], min(int(_REPEAT[letter] + digits), MAX_WAVELENGTHS + 1)
            values += [last + (step or 0) * times for times in range(1, count)]
        else:
            step = None
            values.append(float(_ABSOLUTE.get(letter, letter) + digits))
        if len(values) > MAX_WAVELENGTHS:
            break
    return values, step is not None
