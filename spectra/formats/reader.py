"""One reader for every file of spectra. The content decides the format, not the suffix."""

from pathlib import Path
from typing import get_args

from ...base import FilePath, InputError, suggest
from ...base.text import decode, read_bytes
from ..table import Spectra
from .cgats import is_cgats, parse_cgats
from .cxf import parse_cxf
from .envi import envi_header_path, parse_envi_library
from .headings import PERCENT, QUANTITY
from .layouts import find_spectra
from .parsed import HEADING, ParsedSpectra
from .scale import Kind, settle_scale
from .sheet import split_text
from .workbook import is_workbook, workbook_sheets


def read_spectra(
    path: FilePath, kind: Kind = "reflectance", scale: str | None = None, *, allow_gaps: bool = False
) -> Spectra:
    """Spectra from CSV or other delimited text, a workbook, CGATS, CxF3 or an ENVI spectral library.

    Reflectance and transmittance come back as fractions. `scale`, "percent" or "fraction", settles a file
    that does not declare its own. "emission" is for lamps and sensitivities, which are never rescaled.
    A missing value is an error, or NaN with `allow_gaps`. What had to be decided is in `notes`.
    """
    if kind not in get_args(Kind):
        raise InputError(f"'{kind}' is not a kind of spectrum. {suggest(kind, get_args(Kind))}")
    found = parse_spectra(path, allow_gaps=allow_gaps)
    values, decisions = settle_scale(found, kind, scale)
    return Spectra(
        _names(found, Path(path).stem), found.wavelengths_nm, values, str(path), (*found.notes, *decisions)
    )


def parse_spectra(path: FilePath, *, allow_gaps: bool) -> ParsedSpectra:
    """The spectra as written, with every label beside them."""
    if envi_header_path(path):
        return parse_envi_library(path, allow_gaps=allow_gaps)
    content = read_bytes(path)
    if is_workbook(content):
        sheets = workbook_sheets(content, str(path))
    elif not (text := decode(content, path)).strip():
        raise InputError(f"{path} is empty. Check that the export finished.")
    elif text.lstrip().startswith("<") and "CxF" in text[:5000]:
        return parse_cxf(text, str(path))
    elif is_cgats(text):
        return parse_cgats(text, str(path), allow_gaps=allow_gaps)
    else:
        sheets = iter([split_text(text, str(path))])
    for sheet in sheets:
        if found := find_spectra(sheet, allow_gaps=allow_gaps):
            if sheet.source != str(path):
                found.notes.append(f"The spectra come from {sheet.source}, the first that has any.")
            return found
    raise InputError(
        f"{path} holds no spectra: no row or column gives wavelengths in nm or µm beside numbers. Put them "
        "in a header row (name,400,410,…) or in the first column. CGATS, CxF3 and ENVI are read too."
    )


def _names(found: ParsedSpectra, stem: str) -> tuple[str, ...]:
    count = len(found.values)
    label = found.name_label(ignoring=[HEADING])
    names = found.labels[label] if label is not None else [""] * count
    headings = found.labels.get(HEADING, [""])
    if len(set(headings)) > 1 and len(set(names)) == 1:
        names = headings
    elif len(set(headings)) > 1:
        names = [f"{name} {heading}".strip() for name, heading in zip(names, headings, strict=True)]
    elif not (any(names) or QUANTITY.search(headings[0]) or PERCENT.search(headings[0])):
        names = headings[:1] * count
    return tuple(name or (f"{stem} {row}" if count > 1 else stem) for row, name in enumerate(names, 1))
