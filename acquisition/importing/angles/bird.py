"""BiRD's JSON format for BRDF: one sample, in parallel arrays with an entry for each reading."""

import json
import math
from collections import Counter
from typing import Any

import numpy as np

from ....base import InputError, some
from ....spectra import Floats, Geometry
from ....storage import Sample
from .hemisphere import lit_at, to_geometries
from .scan import require_within_limit
from .table import AngleRow, AngleTable, origin_of

_ANGLES = ("theta_i", "phi_i", "theta_r", "phi_r")
_DEGREES = {"deg": 1.0, "°": 1.0, "rad": 180 / math.pi}
_NANOMETRES = {"nm": 1.0, "μm": 1000.0, "µm": 1000.0, "um": 1000.0}
_REFLECTANCE_FACTOR = dict.fromkeys(("1/sr", "sr^-1", "sr-1"), math.pi)
_POLARISATIONS = ("polarization_i", "polarization_r")
_IN_PLANE_DEG = 0.01


def read_bird(text: str, source: str, name: str, incidence_deg: float | None, notes: list[str]) -> AngleTable:
    """Readings that differ only in polarisation are averaged. Any other repeats become spots."""
    try:
        document = json.loads(text)
        return _table(document.get("metadata", {}), document["data"], source, name, incidence_deg, notes)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(
            f"{source} is not a BiRD file: it has no {error}. Export it again as BiRD 1.0."
        ) from None
    except (AttributeError, IndexError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{source} is not a whole BiRD file ({error}). Export it again.") from None


def _table(
    metadata: dict[str, Any],
    data: dict[str, Any],
    source: str,
    name: str,
    incidence_deg: float | None,
    notes: list[str],
) -> AngleTable:
    factors = _variable(data, "BRDF", _REFLECTANCE_FACTOR, source)
    angles_deg = np.array([_variable(data, angle, _DEGREES, source) for angle in _ANGLES])
    if angles_deg[[0, 2]].min() < 0 or angles_deg[[0, 2]].max() >= 90:
        raise InputError(
            f"{source}: a zenith lies outside 0° to 90°. Check the units of theta_i and theta_r."
        )
    geometries = to_geometries(angles_deg, _IN_PLANE_DEG)
    chosen = np.flatnonzero(lit_at(geometries, incidence_deg, source)).tolist()
    wavelengths_nm, columns = np.unique(_wavelengths_nm(data, source), return_inverse=True)
    extra_variables = dict(data.get("adhoc_variables", {}))
    origins = extra_variables.pop("origin", {}).get("values", [""] * len(factors))
    spots = extra_variables.pop("spot", {}).get("values", [""] * len(factors))
    states = [data[key]["values"] for key in _POLARISATIONS if key in data]
    described = metadata.get("sample", {})
    lot = {
        key: value
        for key, value in described.get("adhoc_section", {}).items()
        if key in ("batch", "standard")
    }
    sample = Sample(name=described.get("name") or name, date=metadata.get("timestamp", ""), **lot)
    repeats: Counter[tuple[Any, ...]] = Counter()
    rows: dict[tuple[Geometry, str], tuple[int, AngleRow]] = {}
    places = []
    for index, fields in zip(chosen, geometries[chosen].tolist(), strict=True):
        geometry = Geometry(*fields)
        reading = geometry, spots[index], columns[index], *(str(state[index]) for state in states)
        repeats[reading] += 1
        if (key := (geometry, f"{spots[index]} {repeats[reading]}")) not in rows:
            rows[key] = len(rows), AngleRow(sample, key[1], geometry, origin_of(origins[index]))
        places.append(rows[key][0])
    require_within_limit(len(rows), len(wavelengths_nm))
    cells = np.array(places) * len(wavelengths_nm) + columns[chosen]
    size = len(rows) * len(wavelengths_nm)
    sums, counts = (
        np.bincount(cells, weights, size).reshape(len(rows), -1) for weights in (factors[chosen], None)
    )
    notes.append(f"{source}: BRDF in 1/sr was multiplied by π.")
    if states:
        notes.append(
            f"{source}: its polarisations were averaged. That is unpolarised only if they include s and p."
        )
    if unused := [*(data.keys() & {"uBRDF"}), *extra_variables]:
        notes.append(f"{source}: these variables were not used: {some(unused)}.")
    return AngleTable(
        source,
        [row for _, row in rows.values()],
        sums / np.where(counts, counts, np.nan),
        wavelengths_nm,
        simulated=metadata.get("method") == "simulation",
    )


def _variable(data: dict[str, Any], name: str, units: dict[str, float], source: str) -> Floats:
    unit = data[name]["unit"]
    values = np.array(data[name]["values"], float)
    if unit not in units:
        raise InputError(f"{source}: {name} is in '{unit}', not {' or '.join(units)}. Correct it.")
    if values.shape != (len(data["BRDF"]["values"]),) or not values.size or not np.isfinite(values).all():
        raise InputError(f"{source}: {name} must hold a number for each value of BRDF. Export it again.")
    return np.asarray(values * units[unit])


def _wavelengths_nm(data: dict[str, Any], source: str) -> Floats:
    given = [
        _variable(data, key, _NANOMETRES, source).round(6)
        for key in ("wavelength_i", "wavelength_r")
        if key in data
    ]
    if not given:
        raise InputError(f"{source} has no wavelength_i or wavelength_r, so it holds no spectra. Add one.")
    if not np.array_equal(given[0], given[-1]):
        raise InputError(
            f"{source} holds fluorescence: wavelength_i and wavelength_r differ. Keep the equal rows."
        )
    return given[0]
