"""`spectrarig info`."""

from typing import TYPE_CHECKING, Annotated

from ...base import StorageError, some
from ..progress_line import progress_line
from ..terminal import duration, print_json, say
from .options import AsJson, StoredFile, flag

if TYPE_CHECKING:
    from ...storage.outline import Outline

_MOST_NAMED = 6


def info(
    file: StoredFile,
    verify: Annotated[bool, flag("--verify", "Read all the data, and check it for damage.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say what a scan, model or result holds. A scan may still be running."""
    from ...storage import describe
    from ...storage.hdf5 import reporting_damage
    from ...storage.outline import Outline

    facts = describe(file, verify=verify, progress=progress_line.titled("Reading"))
    with reporting_damage(file):
        outline = Outline.of(facts)
    if as_json:
        print_json(facts)
    else:
        what = f"{outline.instrument} {outline.kind}"
        say(f"{file}: SIMULATED {what}" if outline.simulated else f"{file}: {what}")
        for label, text in _lines(outline).items():
            if text:
                say(f"  {label:<12}{text}")
    if outline.damaged:
        remedy = "retake those" if outline.kind == "scan" else "make it again from its scan"
        raise StorageError(
            f"{file} is damaged at {some(list(outline.damaged), _MOST_NAMED)}. Restore it from a backup, or {remedy}."
        )


def _lines(outline: "Outline") -> dict[str, str]:
    lines = {
        "objects" if outline.instrument == "camera" else "panels": some(list(outline.samples), _MOST_NAMED),
        "operator": outline.operator,
        "started": outline.started,
        "size": _size(outline),
        "layers": ", ".join(_layer(name, labels) for name, labels in outline.layers.items()),
        "bands": some(list(outline.bands), 3 * _MOST_NAMED),
        "angles": some(list(outline.geometries), 2 * _MOST_NAMED),
        "devices": ", ".join(outline.devices.values()),
        "made from": ", ".join(outline.parents),
        "method": outline.method,
        "masked": ", ".join(f"{why} {share:.2%}" for why, share in outline.masked.items() if share),
    }
    if outline.tiles:
        lines["tiles"] = str(outline.tiles)
    if grid := outline.wavelengths_nm:
        lines["wavelengths"] = f"{len(grid)}, from {grid[0]:g} to {grid[-1]:g} nm"
    if outline.mean_rmse is not None:
        lines["model error"] = f"RMSE {outline.mean_rmse:.4f} ({outline.basis})"
    if outline.kind == "scan":
        state = "complete" if outline.complete else "UNFINISHED; `capture --resume` continues it"
        lines["readings"] = f"{outline.frames_done} of {outline.frames_planned}, {state}"
        lines["roles"] = ", ".join(
            f"{count} {role.replace('_', ' ')}" for role, count in outline.readings.items()
        )
    if outline.duration_s:
        lines["took"] = duration(outline.duration_s)
    if outline.damaged == ():
        lines["checksums"] = (
            "all good" if outline.has_checksums else "none in format 1, but every value could be read"
        )
    return lines


def _size(outline: "Outline") -> str:
    if outline.instrument != "camera" or not outline.shape:
        return ""
    height, width = outline.shape[:2]
    return f"{width} × {height} pixels"


def _layer(name: str, labels: list[object]) -> str:
    if name == "reflectance" or not labels:
        return name
    return f"{name} ({some(list(map(str, labels)), _MOST_NAMED)})"
