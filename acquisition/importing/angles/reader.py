"""One reader for every file of angle readings. The content decides the format, not the suffix."""

import math
from pathlib import Path

import numpy as np

from ....base.text import decode, read_text
from ....spectra import Floats
from ....spectra.formats import HEADING, ParsedSpectra, keyword, parse_spectra
from ....spectra.formats.workbook import is_workbook, read_start
from ..unused import refuse_unused
from .bird import read_bird
from .cxf import label_cxf
from .geometries import read_geometries
from .hemisphere import is_astm, read_astm
from .lab import find_lab_table
from .samples import read_rows, unused_note
from .scale import as_fractions
from .table import AngleTable, Labels, single_precision


def read_angle_table(
    path: Path,
    name: str,
    convention: str | None,
    incidence_deg: float | None,
    scale: str | None,
    notes: list[str],
) -> AngleTable:
    """`name` is the sample's, where the file gives none."""
    start = read_start(path)
    head = "" if is_workbook(start) else decode(start, path).lstrip()
    if head.startswith("{"):
        refuse_unused(f"{path}, which holds BiRD data", angles=convention, scale=scale)
        return read_bird(read_text(path), str(path), name, incidence_deg, notes)
    is_xml = head.startswith("<")
    if not is_xml and (lab := find_lab_table(path, notes)):
        refuse_unused(f"{path}, which holds L*a*b* data", scale=scale)
        return _labelled(*lab, name, convention, incidence_deg, notes)
    parsed = parse_spectra(path, allow_gaps=True)
    parsed.values = single_precision(parsed.values)
    notes += parsed.notes
    if is_astm(parsed):
        refuse_unused(f"{path}, which holds ASTM data", angles=convention, scale=scale)
        return read_astm(parsed, name, incidence_deg, notes)
    columns = label_cxf(read_text(path).lstrip(), parsed.source) if is_xml else dict(parsed.labels)
    labels = Labels(parsed.source, columns, parsed.lines, parsed.preamble)
    masks = labels.take("mask")
    table = AngleTable(parsed.source, [], parsed.values, parsed.wavelengths_nm)
    table = _labelled(labels, table, name, convention, incidence_deg, notes)
    return table._replace(values=_without_masked(_as_factors(parsed, table, scale, notes), masks))


def _labelled(
    labels: Labels,
    table: AngleTable,
    name: str,
    convention: str | None,
    incidence_deg: float | None,
    notes: list[str],
) -> AngleTable:
    """The table with what its columns of text say."""
    operator, instrument = (
        ", ".join(filter(None, dict.fromkeys(labels.take(pattern) or [labels.stated(pattern)])))
        for pattern in ("operator(_name)?|user(_name)?", "instrument(_name|_id)?|device(_name|_id)?")
    )
    origins = next((texts for heading, texts in labels.columns.items() if keyword(heading) == "origin"), [])
    rows = read_rows(labels, read_geometries(labels, convention, incidence_deg, notes), name, notes)
    notes += unused_note(labels)
    simulated = any("simulated" in text.casefold() for text in set(origins))
    return table._replace(rows=rows, simulated=simulated, operator=operator, instrument=instrument)


def _as_factors(parsed: ParsedSpectra, table: AngleTable, scale: str | None, notes: list[str]) -> Floats:
    if any("brdf" in keyword(text) for text in parsed.labels.get(HEADING, ())[:1]):
        refuse_unused(f"{parsed.source}, which holds BRDF data", scale=scale)
        notes.append(f"{parsed.source}: BRDF in 1/sr was multiplied by π.")
        return math.pi * parsed.values
    return as_fractions(parsed, table, scale, notes)


def _without_masked(values: Floats, masks: list[str] | None) -> Floats:
    """An export that kept its masked values must not turn them into good ones."""
    if masks is None:
        return values
    faulty = np.array([text not in ("", "unfamiliar") for text in masks]) & np.isfinite(values).all(axis=1)
    values[faulty] = np.nan
    return values
