"""Tables of reflectance against angle into a goniometer scan."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...spectra import Floats, Geometry, describe_grid, same_grid, specular_deg
from ...spectra.formats import HEADING, FoundSpectra, keyword, parse_number, parse_spectra, settle_scale
from ...storage import Entry, Position, Reading, Role, Sample, ScanHeader
from .angle_labels import label_matching, read_angles

_MAX_VALUES = 100_000_000
_GLARE_DEG = 10
_SAME_DEG = 0.5
_ASTM_ANGLES = ("theta_i", "phi_i", "theta_s", "phi_s")


class AngleTable(NamedTuple):
    """One row of `reflectance` for each of `keys`: (sample, spot, view_deg)."""

    source: str
    keys: list[tuple[str, str, float]]
    wavelengths_nm: Floats
    reflectance: Floats
    incidence_deg: float
    simulated: bool = False


def read_angle_table(
    path: Path,
    name: str,
    convention: str | None,
    incidence_deg: float | None,
    scale: str | None,
    notes: list[str],
) -> AngleTable:
    """`name` is the sample's, where the file gives none."""
    found = parse_spectra(path, allow_gaps=True)
    is_astm = all(label_matching(found, f"(vars_)?{angle}") for angle in _ASTM_ANGLES)
    table = (
        _cut_plane(found, name, incidence_deg)
        if is_astm
        else _from_labels(found, name, convention, incidence_deg, scale)
    )
    notes += found.notes
    return table


def _from_labels(
    found: FoundSpectra, name: str, convention: str | None, incidence_deg: float | None, scale: str | None
) -> AngleTable:
    view_deg, incidence_deg, geometry = read_angles(found, convention, incidence_deg)
    count = len(view_deg)
    spot = label_matching(found, r"spot.*|repeat|replicate")
    origin = label_matching(found, "origin")
    ignored = [*geometry, *filter(None, [spot, origin])]
    if len(set(found.labels.get(HEADING, ()))) < 2:
        ignored.append(HEADING)
    sample = found.name_label(ignoring=ignored, unique=False)
    names = [text or name for text in found.labels[sample]] if sample is not None else [name] * count
    keys = list(zip(names, found.labels[spot] if spot else [""] * count, view_deg.tolist(), strict=True))
    seen = set()
    for row, key in enumerate(keys):
        if key in seen:
            raise InputError(
                f"{found.source}{f', line {found.lines[row]}' if found.lines else ''}: '{key[0]}' is given twice at "
                "this angle. Number the repeats in a `spot` column, or delete one."
            )
        seen.add(key)
    if any("brdf" in keyword(text) for text in found.labels.get(HEADING, ())[:1]):
        reflectance, decisions = (
            math.pi * found.values,
            [f"{found.source}: BRDF in 1/sr was multiplied by π."],
        )
    else:
        # Glare reaches any height, and says nothing of the scale.
        away = np.abs(view_deg - specular_deg(incidence_deg)) > _GLARE_DEG
        reflectance, decisions = settle_scale(
            found, "reflectance", scale, found.values[away] if away.any() else None
        )
    found.notes += decisions
    simulated = origin is not None and any("simulated" in text for text in found.labels[origin])
    return AngleTable(found.source, keys, found.wavelengths_nm, reflectance, incidence_deg, simulated)


def _cut_plane(found: FoundSpectra, name: str, incidence_deg: float | None) -> AngleTable:
    """ASTM E1392 text: BRDF over the hemisphere, with angles from the normal and φ = 180° the specular side."""
    source = found.source
    if (declared := re.search(r"(?m)^NUM_POINTS\s+(\d{1,12})", found.preamble)) and int(declared[1]) != len(
        found.values
    ):
        raise InputError(
            f"{source}, line {found.lines[-1]}: NUM_POINTS is {declared[1]}, but there are {len(found.values)} "
            "readings. The file is cut short or damaged: copy it again."
        )
    columns = [found.labels[label_matching(found, f"(vars_)?{angle}") or ""] for angle in _ASTM_ANGLES]
    angles = np.array([[parse_number(text) for text in column] for column in columns], float)
    for row in np.flatnonzero(np.isnan(angles).any(axis=0))[:1]:
        raise InputError(
            f"{source}, line {found.lines[row]}: an angle is not a number. Correct it or delete the row."
        )
    in_radians = np.abs(angles[[0, 2]]).max() <= math.pi / 2 + 1e-3
    lamp, lamp_azimuth, zenith, azimuth = np.degrees(angles) if in_radians else angles
    offered = np.unique(lamp.round(1))
    if incidence_deg is None and len(offered) == 1:
        incidence_deg = float(offered[0])
    turn = np.radians(azimuth - lamp_azimuth)
    in_plane = np.abs(np.sin(turn) * np.sin(np.radians(zenith))) < math.sin(math.radians(_SAME_DEG))
    rows = in_plane & (np.abs(lamp - (incidence_deg or 0)) < _SAME_DEG) & (np.abs(zenith) < 90)
    if incidence_deg is None or not rows.any():
        raise InputError(
            f"{source} has light at {', '.join(f'{angle:g}' for angle in offered[:30])}°. Choose one that has "
            "readings in the plane of incidence, with --incidence."
        )
    view_deg, places = np.unique((90 - np.sign(np.cos(turn)) * zenith)[rows].round(2), return_inverse=True)
    brdf = np.array([found.values[rows][places == place].mean(axis=0) for place in range(len(view_deg))])
    if titled := re.search(r"(?m)^SAMPLE_NAME\s+(\S.*)", found.preamble):
        name = " ".join(titled[1].split())
    found.notes.append(
        f"{source}: {len(view_deg)} angles lie in the plane of incidence. They were read in "
        f"{'radians' if in_radians else 'degrees'}, and BRDF in 1/sr was multiplied by π."
    )
    keys = [(name, "", angle) for angle in view_deg.tolist()]
    return AngleTable(source, keys, found.wavelengths_nm, math.pi * brdf, incidence_deg)


def angle_scan(tables: Sequence[AngleTable], notes: list[str]) -> tuple[ScanHeader, list[Entry]]:
    """A reading for every sample, spot and angle; NaN where no table has one."""
    first = tables[0]
    spots: dict[str, dict[str, int]] = {}
    spectra: dict[tuple[str, int, float], Floats] = {}
    for table in tables:
        if (
            not same_grid(table.wavelengths_nm, first.wavelengths_nm)
            or table.incidence_deg != first.incidence_deg
        ):
            both = (
                f"{t.source} has {describe_grid(t.wavelengths_nm)} lit at {t.incidence_deg:g}°"
                for t in (table, first)
            )
            raise InputError(f"{', but '.join(both)}. Import them as separate scans.")
        for (name, spot, view_deg), spectrum in zip(
            table.keys, table.reflectance.astype(np.float32), strict=True
        ):
            numbers = spots.setdefault(name, {})
            if (key := (name, numbers.setdefault(spot, len(numbers)), view_deg)) in spectra:
                raise InputError(
                    f"{table.source}: an earlier file has '{name}' at the same angle. Rename one."
                )
            spectra[key] = spectrum
    angles = sorted({view_deg for _, _, view_deg in spectra})
    count = len(angles) * sum(map(len, spots.values()))
    if count * max(len(first.wavelengths_nm), 50) > _MAX_VALUES:
        raise InputError(
            f"{len(spots):,} samples at {len(angles):,} different angles pass the limit of {_MAX_VALUES:,} values. "
            "Check that the samples share their angles, or import fewer at once."
        )
    missing = np.full(len(first.wavelengths_nm), np.nan, np.float32)
    entries: list[Entry] = [
        (
            Reading(Role.OBJECT, name, Position(geometry=Geometry(view_deg, first.incidence_deg)), spot),
            spectra.get((name, spot, view_deg), missing),
        )
        for name, numbers in spots.items()
        for spot in numbers.values()
        for view_deg in angles
    ]
    gaps = np.isnan(np.array([spectrum for _, spectrum in entries])).any(axis=1)
    if lacking := list(dict.fromkeys(entries[row][0].target for row in np.flatnonzero(gaps))):
        _refuse_misspelt(lacking, first.source)
        notes.append(
            f"{gaps.sum()} of {count} spectra lack values, which stay missing: {', '.join(lacking[:5])}."
        )
    header = ScanHeader(
        instrument="goniometer",
        shape=missing.shape,
        dtype="float32",
        saturation=math.inf,
        simulated=any(table.simulated for table in tables),
        signal="reflectance",
        geometries=tuple(Geometry(each, first.incidence_deg) for each in angles),
        wavelengths_nm=first.wavelengths_nm,
        objects=tuple(Sample(name=name) for name in spots),
        spots=max(map(len, spots.values())),
    )
    return header, entries


def _refuse_misspelt(incomplete: Sequence[str], source: str) -> None:
    """Two incomplete samples called "Silver" and "silver." are probably one."""
    spellings: dict[str, str] = {}
    for name in incomplete:
        if (other := spellings.setdefault(keyword(name), name)) != name:
            raise InputError(
                f"{source}: '{other}' and '{name}' both lack values, and may be one sample. Spell them alike, "
                "or give them clearly different names."
            )
