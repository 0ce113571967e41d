"""Angle tables into the header and readings of one scan."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ....base import InputError, some
from ....base.threads import slices
from ....spectra import Floats, Geometry
from ....spectra.formats import keyword
from ....spectra.grid import describe_grid, same_grid
from ....storage import Position, Reading, Role, Sample, ScanHeader
from ....storage.scan.writer import Entry
from .table import AngleTable, single_precision

# Noise takes a black's reflectance below zero, but never this far at every wavelength.
_LOWEST_FACTOR = -0.01
_MAX_VALUES = 100_000_000
_READING_OVERHEAD_VALUES = 50
"""A reading's row takes as much room as this many values."""


def angle_scan(tables: Sequence[AngleTable], notes: list[str]) -> tuple[ScanHeader, list[Entry]]:
    """A reading for every sample, spot and geometry; NaN where no table has one."""
    first = tables[0]
    _require_alike(tables)
    samples = _named_apart(tables)
    # By panel, spot and geometry.
    readings: dict[str, dict[str, dict[Geometry, Floats]]] = {each.name: {} for each in samples.values()}
    derived = {}
    for table in tables:
        for row, values in zip(table.rows, _checked_values(table, notes), strict=True):
            name = samples[_identity(row.sample)].name
            of_spot = readings[name].setdefault(row.spot, {})
            if row.geometry in of_spot:
                raise InputError(
                    f"{table.source}: an earlier file has '{name}' at the same angle. Rename one."
                )
            of_spot[row.geometry] = values
            if row.origin != "measured":
                derived[name, row.geometry.label] = row.origin
    geometries = sorted(
        {row.geometry for table in tables for row in table.rows}, key=lambda each: each.sort_key
    )
    require_within_limit(len(geometries) * sum(map(len, readings.values())), first.values.shape[1])
    missing = np.full(first.values.shape[1], np.nan, np.float32)
    positions = {geometry: Position(geometry=geometry) for geometry in geometries}
    entries: list[Entry] = [
        (Reading(Role.OBJECT, name, position, spot), of_spot.get(geometry, missing))
        for name, spots in readings.items()
        for spot, of_spot in enumerate(spots.values())
        for geometry, position in positions.items()
    ]
    notes += _gap_notes(entries, first.source)
    if derived:
        notes.append(f"{len(derived)} readings are marked as predicted or interpolated, and stay so.")
    instruments = ", ".join(dict.fromkeys(table.instrument for table in tables if table.instrument))
    header = ScanHeader(
        instrument="goniometer",
        shape=missing.shape,
        dtype="float32",
        saturation=math.inf,
        simulated=any(table.simulated for table in tables),
        signal="lab" if first.wavelengths_nm is None else "reflectance",
        illuminant=first.illuminant,
        observer_deg=first.observer_deg,
        derived=tuple((*key, origin) for key, origin in derived.items()),
        geometries=tuple(geometries),
        wavelengths_nm=first.wavelengths_nm,
        objects=tuple(samples.values()),
        spots=max(map(len, readings.values())),
        operator=", ".join(dict.fromkeys(table.operator for table in tables if table.operator)),
        devices={"spectrometer": instruments} if instruments else {},
    )
    return header, entries


def require_within_limit(readings: int, values_each: int) -> None:
    if readings * max(values_each, _READING_OVERHEAD_VALUES) > _MAX_VALUES:
        raise InputError(
            f"{readings:,} readings of {values_each:,} values pass the limit of {_MAX_VALUES:,} values. "
            "Check that the samples share their angles and wavelengths, or import fewer at once."
        )


def _checked_values(table: AngleTable, notes: list[str]) -> Floats:
    values = single_precision(table.values)
    # Instruments write zeros at an angle that they skipped, and two such readings would match perfectly.
    if (skipped := ~values.any(axis=1)).any():
        values[skipped] = np.nan
        notes.append(f"{table.source}: {skipped.sum()} readings hold only zeros, and were taken as missing.")
    too_low = values[:, 0] < 0 if table.wavelengths_nm is None else values.max(axis=1) < _LOWEST_FACTOR
    if too_low.any():
        row = table.rows[int(too_low.argmax())]
        raise InputError(
            f"{table.source}: '{row.sample.name}' is below zero at {row.geometry.label}, as a difference from a "
            "standard can be. Export the readings themselves."
        )
    return values


def _require_alike(tables: Sequence[AngleTable]) -> None:
    def content(table: AngleTable) -> str:
        if table.wavelengths_nm is None:
            return f"L*a*b* for {table.illuminant}/{table.observer_deg}°"
        return describe_grid(table.wavelengths_nm)

    first = tables[0]
    for table in tables:
        if table.wavelengths_nm is None or first.wavelengths_nm is None:
            alike = content(table) == content(first)
        else:
            alike = same_grid(table.wavelengths_nm, first.wavelengths_nm)
        if not alike:
            raise InputError(
                f"{table.source} has {content(table)}, but {first.source} has {content(first)}. "
                "Import them as separate scans."
            )


def _identity(sample: Sample) -> tuple[str, str, str]:
    return sample.standard, sample.name, sample.batch


def _named_apart(tables: Sequence[AngleTable]) -> dict[tuple[str, str, str], Sample]:
    """Each panel once. Panels of one name are told apart by their lots or standards."""
    samples: dict[tuple[str, str, str], Sample] = {}
    for table in tables:
        for row in table.rows:
            samples.setdefault(_identity(row.sample), row.sample)
    for naming in (slice(1, None), slice(None)):
        uses = Counter(sample.name for sample in samples.values())
        for identity, sample in samples.items():
            if uses[sample.name] > 1:
                name = " ".join(dict.fromkeys(filter(None, identity[naming])))
                samples[identity] = sample.model_copy(update={"name": name})
    for name, count in Counter(sample.name for sample in samples.values()).items():
        if count > 1:
            raise InputError(f"Two panels of different lots or standards would both be '{name}'. Rename one.")
    return samples


def _gap_notes(entries: Sequence[Entry], source: str) -> list[str]:
    blocks = (np.array([values for _, values in entries[block]]) for block in slices(len(entries), 4096))
    gaps = np.concatenate([np.isnan(block).any(axis=1) for block in blocks])
    incomplete = list(dict.fromkeys(entries[row][0].target for row in np.flatnonzero(gaps).tolist()))
    # Two incomplete samples called "Silver" and "silver." are probably one.
    spellings: dict[str, str] = {}
    for name in incomplete:
        if (other := spellings.setdefault(keyword(name), name)) != name:
            raise InputError(
                f"{source}: '{other}' and '{name}' both lack values, and may be one sample. Spell them alike, "
                "or give them clearly different names."
            )
    if not incomplete:
        return []
    return [f"{gaps.sum()} of {len(entries)} readings lack values, which stay missing: {some(incomplete)}."]
