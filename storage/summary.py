"""What a file holds, in plain JSON, read without touching its bulk."""

from typing import Any, NamedTuple

from ..base import FilePath, StorageError
from ..base.threads import Progress, no_progress
from .hdf5 import format_version, open_hdf5, read_details, reporting_damage
from .model import read_model
from .result.angles import AngleResult
from .result.image import ImageResult, listed_layers
from .result.opening import open_result
from .scan.reader import Scan, open_scan


class FileIdentity(NamedTuple):
    """What sort of file it is. `layers` are those of a picture's result, the main one first."""

    kind: str
    instrument: str
    layers: tuple[str, ...]


def identify(path: FilePath) -> FileIdentity:
    """Quick enough to ask of every file in a folder: nothing is verified."""
    with open_hdf5(path) as file, reporting_damage(path):
        kind, instrument = file.attrs["kind"], read_details(file)["instrument"]
        is_picture = (kind, instrument) == ("result", "camera")
        layers = tuple(entry["name"] for entry in listed_layers(file)) if is_picture else ()
    return FileIdentity(kind, instrument, layers)


def describe(path: FilePath, *, verify: bool = False, progress: Progress = no_progress) -> dict[str, Any]:
    """What `info --json` prints. With `verify`, all the data is read, and "damaged" lists what fails."""
    with open_hdf5(path) as file, reporting_damage(path):
        kind = file.attrs["kind"]
        facts = {
            "kind": kind,
            "format_version": format_version(file),
            "software": str(file.attrs["software"]),
        }
    damaged: list[str] = []
    if kind == "scan":
        with open_scan(path) as scan:
            facts |= _scan(scan)
            if verify:
                damaged = _damaged_readings(scan, progress)
    elif kind == "model":
        facts |= read_model(path).details
    else:
        with open_result(path) as result:
            facts |= _angles(result) if isinstance(result, AngleResult) else _picture(result)
            facts |= result.details
            if verify and isinstance(result, ImageResult):
                damaged = _damaged_layers(result, progress)
    return facts | {"damaged": damaged} if verify else facts


def _angles(result: AngleResult) -> dict[str, Any]:
    return {
        "shape": list(result.mask.shape),
        "wavelengths_nm": result.wavelengths_nm.tolist(),
        "samples": list(result.names),
        "view_deg": result.view_deg.tolist(),
    }


def _picture(result: ImageResult) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "shape": list(result.layer().shape),
        "layers": {name: layer.labels if layer.axis else [] for name, layer in result.layers.items()},
        "parents": [parent.model_dump() for parent in result.parents],
    }
    if "reflectance" in result.layers:
        facts["wavelengths_nm"] = result.wavelengths_nm.tolist()
    return facts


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


def _damaged_readings(scan: Scan, progress: Progress) -> list[str]:
    damaged = []
    for reading in scan.readings:
        progress(reading.row, scan.frames_done)
        try:
            scan.verify(reading)
        except StorageError:
            damaged.append(f"reading {reading.row} ({reading.describe()})")
    return damaged


def _damaged_layers(result: ImageResult, progress: Progress) -> list[str]:
    damaged = []
    for name, layer in result.layers.items():
        try:
            layer.verify(progress)
        except StorageError:
            damaged.append(f"/{name}")
    return damaged
