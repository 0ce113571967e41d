"""What a file holds, in plain JSON, read without touching its bulk."""

from typing import Any

from ..base import FilePath, StorageError
from .hdf5 import open_hdf5
from .model import read_model
from .result.angles import AngleResult
from .result.opening import open_result
from .scan.reader import Scan, open_scan


def describe(path: FilePath, *, verify: bool = False) -> dict[str, Any]:
    """With `verify`, a scan's readings are all checked, and "damaged" lists those that fail."""
    with open_hdf5(path) as file:
        kind = file.attrs["kind"]
        common = {
            "kind": kind,
            "format_version": int(file.attrs["format_version"]),
            "software": file.attrs["software"],
        }
    if kind == "scan":
        with open_scan(path) as scan:
            return common | _scan(scan) | ({"damaged": _damaged(scan)} if verify else {})
    if kind == "model":
        return common | read_model(path).details
    with open_result(path) as result:
        span = {"shape": list(result.reflectance.shape), "wavelengths_nm": result.wavelengths_nm.tolist()}
        if isinstance(result, AngleResult):
            span |= {"samples": list(result.names), "view_deg": result.view_deg.tolist()}
        return common | span | result.details


def _scan(scan: Scan) -> dict[str, Any]:
    header = scan.header
    return header.details | {
        "id": scan.id,
        "instrument": header.instrument,
        "simulated": header.simulated,
        "complete": scan.complete,
        "frames_done": scan.frames_done,
        "frames_planned": scan.frames_planned,
        "readings": scan.role_counts,
        "shape": list(header.shape),
        "bands": [band.name for band in header.bands],
        "view_deg": list(header.view_deg),
        "incidence_deg": header.incidence_deg,
        "duration_s": scan.duration_s,
    }


def _damaged(scan: Scan) -> list[str]:
    damaged = []
    for reading in scan.readings:
        try:
            scan.verify(reading)
        except StorageError:
            damaged.append(f"reading {reading.row} ({reading.describe()})")
    return damaged
