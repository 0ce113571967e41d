"""What the database of masters holds."""

import io
from typing import NamedTuple

import numpy as np

from ...spectra import Geometry
from ...storage import AngleResult, Check
from ...storage.coatings_records import AngleRecord, Status
from ...storage.hdf5 import json_text
from ...storage.records import Record
from ..coatings.tolerances import Tolerances

_PANEL_ARRAYS = ("wavelengths_nm", "values", "mask", "origin", "uncertainty")


class Master(NamedTuple):
    """One version of a master. `panel` holds just that panel, under its name."""

    name: str
    version: int
    panel: AngleResult
    tolerances: Tolerances | None
    added: str
    operator: str
    note: str


class MasterEntry(NamedTuple):
    """A line in a list of masters. `lots` counts the verdicts that were recorded against it."""

    name: str
    version: int
    added: str
    operator: str
    note: str
    geometries: int
    has_tolerances: bool
    simulated: bool
    lots: int


class AngleDifference(Record):
    """Panel minus master at one geometry. NaN where it is unknown."""

    geometry: str
    delta_l: float
    delta_a: float
    delta_b: float
    delta_e: float
    origin: str = "measured"


class Lot(Record):
    """The verdict on one panel of a lot. `scan` and `fingerprint` identify the readings, and `date` is ISO 8601.

    `checks` has every figure that was judged, signed, with the limit on its side, under names that stay the same
    from lot to lot.
    """

    master: str
    master_version: int
    panel: str
    lot: str
    status: Status
    reason: str = ""
    operator: str = ""
    date: str = ""
    instrument: str = ""
    scan: str = ""
    fingerprint: str = ""
    conditions: str = ""
    simulated: bool = False
    checks: tuple[Check, ...] = ()
    differences: tuple[AngleDifference, ...] = ()


def pack_panel(panel: AngleResult) -> dict[str, int | str | bytes]:
    """The columns that hold a panel, as JSON and a NumPy .npz archive. Its spots and verdicts are left behind."""
    record = panel.record.model_copy(
        update={"objects": panel.samples, "scan_details": {}, "measured_at": {}, "verification": None}
    )
    arrays = {name: array for name in _PANEL_ARRAYS if (array := getattr(panel, name)) is not None}
    archive = io.BytesIO()
    np.savez(archive, geometries=np.array(panel.geometries), **arrays)
    details = json_text(record.model_dump(exclude_defaults=True))
    return {"geometries": len(panel.geometries), "details": details, "arrays": archive.getvalue()}


def unpack_panel(name: str, source: str, details: str, arrays: bytes) -> AngleResult:
    with np.load(io.BytesIO(arrays)) as archive:
        fields = dict(archive)
    geometries = tuple(Geometry(*each) for each in fields.pop("geometries").tolist())
    record = AngleRecord.model_validate_json(details)
    return AngleResult((name,), geometries, record=record, **fields).noting(source=source)
