"""Readings whose directions are zeniths and azimuths about the normal, and ASTM E1392 text, which has them so."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from ....base import InputError
from ....spectra import Floats, Geometry
from ....spectra.formats import ParsedSpectra, keyword, parse_number
from ....storage import Sample
from .table import AngleRow, AngleTable, Labels

_SAME_DEG = 0.5
_ASTM_ANGLES = ("theta_i", "phi_i", "theta_s", "phi_s")


def to_geometries(angles_deg: Floats, in_plane_deg: float) -> Floats:
    """The zenith and azimuth of lamp and of detector, (4, readings), as (readings, 3) fields of `Geometry`.

    The specular direction lies half a turn from the lamp. A view within `in_plane_deg` of the plane of incidence
    counts as in it.
    """
    lamp, lamp_azimuth, zenith, azimuth = np.radians(angles_deg)
    turn = azimuth - lamp_azimuth
    x = -np.sin(zenith) * np.cos(turn)
    y = -np.sin(zenith) * np.sin(turn)
    z = np.cos(zenith)
    in_plane = np.abs(y) < math.sin(math.radians(in_plane_deg))
    aspecular = np.arccos(np.clip(x * np.sin(lamp) + z * np.cos(lamp), -1, 1))
    view = np.where(in_plane, np.pi / 2 + np.sign(x) * np.abs(zenith), np.pi / 2 + lamp - aspecular)
    about_specular = np.where(in_plane, 0, np.arctan2(y, x * np.cos(lamp) - z * np.sin(lamp)))
    return np.degrees([view, lamp, about_specular]).T.round(2) + 0.0


def lit_at(geometries: Floats, incidence_deg: float | None, source: str) -> NDArray[np.bool_]:
    """Which readings have the incidence that was asked for, if one was. Theirs is set to it exactly."""
    if incidence_deg is None:
        return np.ones(len(geometries), bool)
    chosen = np.abs(geometries[:, 1] - incidence_deg) < _SAME_DEG
    if not chosen.any():
        offered = ", ".join(f"{angle:g}" for angle in np.unique(geometries[:, 1].round(1))[:30])
        raise InputError(
            f"{source} has light at {offered}°. Give `incidence_deg=` one of those, or leave it out."
        )
    geometries[chosen, 1] = incidence_deg
    return np.asarray(chosen)


def is_astm(parsed: ParsedSpectra) -> bool:
    return set(_ASTM_ANGLES) <= {keyword(heading).removeprefix("vars_") for heading in parsed.labels}


def read_astm(parsed: ParsedSpectra, name: str, incidence_deg: float | None, notes: list[str]) -> AngleTable:
    """Such a file covers the hemisphere. The planes of incidence are cut out of it."""
    source, count = parsed.source, len(parsed.values)
    labels = Labels(source, parsed.labels, parsed.lines)
    declared = re.search(r"(?m)^NUM_POINTS\s+(\d{1,12})", parsed.preamble)
    if declared and int(declared[1]) != count:
        raise labels.error(
            -1,
            f"NUM_POINTS is {declared[1]}, but there are {count} readings. The file is cut short or damaged: "
            "copy it again.",
        )
    angles = np.array(
        [list(map(parse_number, labels.take(f"(vars_)?{angle}") or ())) for angle in _ASTM_ANGLES], float
    )
    labels.refuse_rows(
        np.isnan(angles).any(axis=0), "an angle is not a number. Correct it or delete the row."
    )
    in_radians = np.abs(angles[[0, 2]]).max() <= math.pi / 2 + 1e-3
    angles_deg = np.degrees(angles) if in_radians else angles
    geometries = to_geometries(angles_deg, _SAME_DEG)
    geometries[:, 1] = geometries[:, 1].round(1)
    kept = lit_at(geometries, incidence_deg, source) & (geometries[:, 2] == 0) & (np.abs(angles_deg[2]) < 90)
    if not kept.any():
        raise InputError(
            f"{source} has no readings in the plane of incidence. Convert it to BiRD, which keeps all."
        )
    distinct, places = np.unique(geometries[kept], axis=0, return_inverse=True)
    brdf = np.array(
        [parsed.values[kept][places.ravel() == place].mean(axis=0) for place in range(len(distinct))]
    )
    if titled := re.search(r"(?m)^SAMPLE_NAME\s+(\S.*)", parsed.preamble):
        name = " ".join(titled[1].split())
    notes.append(
        f"{source}: of {count:,} readings, the {kept.sum()} in the plane of incidence were taken. Angles were read "
        f"in {'radians' if in_radians else 'degrees'}, and BRDF in 1/sr was multiplied by π."
    )
    rows = [AngleRow(Sample(name=name), "", Geometry(*each)) for each in distinct.tolist()]
    return AngleTable(source, rows, math.pi * brdf, parsed.wavelengths_nm)
