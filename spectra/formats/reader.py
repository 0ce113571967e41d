"""One reader for every file of spectra. The content decides the format, not the suffix."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import numpy as np

from ...base import FilePath, InputError, suggest
from ...base.text import printable, read_bytes, read_text
from ..table import Spectra
from .delimited import split_text
from .dialects import (
    envi_header_path,
    is_asd,
    parse_asd,
    parse_dialect,
    parse_envi_library,
    refuse_vendor_binary,
)
from .parsed import DELETED_FROM, HEADING, ParsedSpectra
from .quantities import RATIOS, Kind, quantity_of, usable
from .records import keyword
from .scale import settle_scale
from .sheet import Sheet
from .tables import LAYOUT_ADVICE, StatedLayout, find_spectra, parse_layout
from .workbook import is_workbook, read_start, workbook_sheets

_MODE_LABEL = re.compile(r"((measure\w*?|data|scan)_)?(mode|type)|quantity|measurement")


def read_spectra(
    path: FilePath,
    kind: Kind = "reflectance",
    scale: str | None = None,
    *,
    layout: str | None = None,
    allow_gaps: bool = False,
) -> Spectra:
    """Spectra from delimited text, a workbook, an exchange format or an instrument's own file.

    Reflectance and transmittance come back as fractions. `scale`, "percent", "permille" or "fraction", settles a
    file that does not declare its own. "emission" is for lamps and sensitivities, which are never rescaled.
    `layout` settles a table that could be read in several ways: "rows", "columns", or such as "columns:1,5",
    which numbers the wavelengths' column and then the spectra's. A missing value is an error, or NaN with
    `allow_gaps`. What had to be decided is in `notes`.
    """
    return finish_spectra(parse_spectra(path, kind, layout, allow_gaps=allow_gaps), path, kind, scale)


def finish_spectra(parsed: ParsedSpectra, path: FilePath, kind: Kind, scale: str | None) -> Spectra:
    """The spectra with their names, and their scale settled."""
    values, decisions = settle_scale(parsed, kind, scale)
    names = _names(parsed, printable(Path(path).stem))
    notes = tuple(map(printable, (*parsed.notes, *decisions)))
    return Spectra(names, parsed.wavelengths_nm, values, printable(str(path)), notes)


def parse_spectra(
    path: FilePath, kind: Kind = "reflectance", layout: str | None = None, *, allow_gaps: bool
) -> ParsedSpectra:
    """The spectra as written, with every label beside them."""
    if kind not in get_args(Kind):
        raise InputError(f"'{kind}' is not a kind of spectrum. {suggest(kind, get_args(Kind))}")
    parsed = _parse(Path(path), kind, parse_layout(layout), allow_gaps)
    _keep_rows_of_kind(parsed, kind)
    _mark_deleted(parsed, allow_gaps)
    if parsed.quantity == "absorbance":
        raise InputError(f"{parsed.source} holds absorbance. Export reflectance or transmittance instead.")
    if parsed.quantity == "counts" and kind != "emission":
        raise InputError(
            f"{parsed.source} holds counts or another signal, not {kind}. Measure a white reference and export {kind}. "
            f"Or, if a column is misnamed: {LAYOUT_ADVICE}"
        )
    return parsed


def _parse(path: Path, kind: Kind, layout: StatedLayout, allow_gaps: bool) -> ParsedSpectra:
    source = str(path)
    if envi_header_path(path):
        return parse_envi_library(path, allow_gaps=allow_gaps)
    start = read_start(path)
    if is_asd(start):
        return parse_asd(read_bytes(path), source)
    refuse_vendor_binary(start, path)
    sheets: Iterable[Sheet]
    if is_workbook(start):
        sheets = workbook_sheets(read_bytes(path), source)
    else:
        text = read_text(path)
        if not text or text.isspace():
            raise InputError(f"{path} is empty. Check that the export finished.")
        if not layout.direction and (parsed := parse_dialect(text, source, kind, allow_gaps=allow_gaps)):
            return parsed
        sheets = [split_text(text, source)]
        del text  # The numbers are about to take as much memory again.
    for sheet in sheets:
        if parsed := find_spectra(sheet, kind, layout, allow_gaps=allow_gaps):
            if sheet.source != source:
                parsed.notes.append(f"The spectra come from {sheet.source}, the first that has any.")
            return parsed
    raise InputError(
        f"{path} holds no spectra: no row or column gives wavelengths in nm or µm beside numbers. Put them "
        "in a header row (name,400,410,…) or in the first column."
    )


def _mark_deleted(parsed: ParsedSpectra, allow_gaps: bool) -> None:
    if np.fmin.reduce(parsed.values, axis=None) > -DELETED_FROM:
        return
    deleted = parsed.values <= -DELETED_FROM
    if deleted.any() and not allow_gaps:
        row, column = np.argwhere(deleted)[0]
        raise InputError(
            f"{parsed.source}: spectrum {row + 1} has its value at {parsed.wavelengths_nm[column]:g} nm marked as "
            "deleted. Save the file without that spectrum or that wavelength."
        )
    parsed.values[deleted] = np.nan


def _keep_rows_of_kind(parsed: ParsedSpectra, kind: Kind) -> None:
    """Some instruments save each sample in every mode, and say which in a column."""
    for label in [label for label in parsed.labels if _MODE_LABEL.fullmatch(keyword(label))]:
        modes = {text: quantity_of(text) for text in set(parsed.labels[label])}
        if set(modes.values()) <= {None, "auxiliary", "statistic"}:
            continue
        quantities = [modes[text] for text in parsed.labels.pop(label)]
        kept = usable(quantities, kind) or [0]
        if len(kept) < len(quantities):
            parsed.notes.append(
                f"{parsed.source}: {len(quantities) - len(kept)} spectra of another {label} were left out."
            )
        parsed.keep(kept)
        parsed.quantity = quantities[kept[0]]


def _names(parsed: ParsedSpectra, stem: str) -> tuple[str, ...]:
    count = len(parsed.values)
    label = parsed.name_label(ignoring=[HEADING])
    names = parsed.labels[label] if label is not None else [""] * count
    headings = parsed.labels.get(HEADING, [""])
    if len(set(headings)) > 1 and len(set(names)) == 1:
        names = headings
    elif len(set(headings)) > 1:
        names = [f"{name} {heading}".strip() for name, heading in zip(names, headings, strict=True)]
    elif not any(names) and quantity_of(headings[0]) not in RATIOS:
        names = headings[:1] * count
    return tuple(name or (f"{stem} {row}" if count > 1 else stem) for row, name in enumerate(names, 1))
