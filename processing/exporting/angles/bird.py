"""An angle result in BiRD's JSON format for BRDF, which holds one sample a file."""

import uuid
from collections.abc import Sequence
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from ....base import InputError, new_file, require_new
from ....base.text import slug
from ....base.threads import Progress, no_progress
from ....spectra import Floats
from ....spectra.geometry import view_directions
from ....storage import AngleResult, Mask, Sample
from ....storage.images.stack import SIMULATED_MARK
from .readings import PanelReading, panel_dates, panel_readings

_SCHEMA = "https://raw.githubusercontent.com/BiRD-project/BiRD_view/master/BRDF_JSON_schema/brdf_json_schema_v1.0.json"
_UNKNOWN = "not recorded"
"""For the fields that the schema requires and a scan does not have."""


def write_bird(
    result: AngleResult, keep: Mask, output: Path, progress: Progress = no_progress
) -> tuple[list[Path], list[str]]:
    """The files written, and notes. Several panels go to numbered files beside `output`."""
    readings = panel_readings(result, keep)
    known = [each for each in readings if np.isfinite(each.values).any()]
    if not known:
        raise InputError("Every value is masked, so there is nothing to export. Measure the panels again.")
    values = np.array([each.values for each in readings])
    dates, notes = panel_dates(result)
    notes.append(
        "BiRD requires an organisation, address and e-mail, which a scan does not record. Fill them in."
    )
    if masked := np.isnan(values).sum():
        notes.append(f"{masked:,} masked values were left out.")
    if negative := np.sum(values < 0):
        notes.append(f"{negative:,} values below zero were written as 0, as BiRD requires.")
    files: dict[Path, list[PanelReading]] = {}
    for number, (sample, its_readings) in enumerate(groupby(known, lambda each: each.sample), 1):
        path = (
            output.with_stem(f"{output.stem}-{number}-{slug(sample.name)}")
            if len(result.names) > 1
            else output
        )
        files[require_new(path)] = list(its_readings)
    for done, (path, panel) in enumerate(files.items(), 1):
        document = {
            "metadata": _metadata(result, panel[0].sample, dates[panel[0].sample.name]),
            "data": _data(panel, result.wavelengths_nm),
        }
        with new_file(path, durable=False) as partial:
            partial.write_bytes(to_json(document))
        progress(done, len(files))
    return list(files), notes


def _metadata(result: AngleResult, sample: Sample, timestamp: str) -> dict[str, Any]:
    return {
        "schema": _SCHEMA,
        "id": uuid.uuid4().urn,
        "type": "BRDF",
        "timestamp": timestamp,
        "provenance": {
            "organization": _UNKNOWN,
            "location": dict.fromkeys(("country", "city", "street", "building_nr", "postal_code"), _UNKNOWN),
            "email": "unknown@example.invalid",
            "contact_person": result.record.operator or _UNKNOWN,
        },
        "description": f"{SIMULATED_MARK}: {sample.name}" if result.simulated else sample.name,
        "method": "simulation" if result.simulated else "measurement",
        "instrumentation": "NA",
        "software": "NA",
        "sample": {
            "name": sample.name,
            "type": "coated panel",
            "shape": _UNKNOWN,
            "dimensions": {},
            "zero_azimuth_location": "towards the lamp",
            "adhoc_section": {"batch": sample.batch, "standard": sample.standard},
        },
        "environment": "NA",
        "comments": f"Written by spectrarig {version('spectrarig')}. BRDF is the reflectance factor over π.",
    }


def _data(readings: Sequence[PanelReading], wavelengths_nm: Floats) -> dict[str, Any]:
    values = np.array([each.values for each in readings], float)
    rows, columns = np.nonzero(np.isfinite(values))
    x, y, z = view_directions([each.geometry for each in readings]).T
    angles_deg = {
        "theta_i": np.array([each.geometry.incidence_deg for each in readings]),
        "phi_i": np.zeros(len(readings)),
        "theta_r": np.degrees(np.arccos(np.clip(z, -1, 1))).round(4),
        "phi_r": np.degrees(np.arctan2(-y, -x)).round(4) % 360,
    }
    extra_variables: dict[str, tuple[str, str, list[Any]]] = {
        "origin": (
            "Whether the value was measured, predicted or interpolated.",
            "string",
            [each.origin for each in readings],
        ),
        "spot": ("Which place on the panel was measured.", "integer", [each.spot for each in readings]),
    }
    return {
        **{name: {"unit": "deg", "values": angles[rows].tolist()} for name, angles in angles_deg.items()},
        "wavelength_i": {"unit": "nm", "values": wavelengths_nm[columns].tolist()},
        "BRDF": {"unit": "1/sr", "values": (np.maximum(values[rows, columns], 0) / np.pi).round(9).tolist()},
        "adhoc_variables": {
            name: {
                "description": description,
                "unit": "",
                "type": kind,
                "values": np.array(each, object)[rows].tolist(),
            }
            for name, (description, kind, each) in extra_variables.items()
        },
    }
