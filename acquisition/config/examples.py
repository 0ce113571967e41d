"""Writing rig and plan files for the user to edit."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel

from ...base import FilePath, InputError, new_file, require_new
from ...spectra.geometry import GeometryLike, as_geometries
from ...storage import Sample
from .drivers import SIMULATED

_EXAMPLE_RIG = "goniometer-rig.toml"


class _Source(BaseModel):
    """The part of a scan's details that a new plan starts from. An imported scan has no plan or rig."""

    plan: dict[str, Any] | None = None
    rig: dict[str, Any] | None = None
    objects: tuple[Sample, ...] = ()


def example_files() -> dict[str, str]:
    shipped = files("spectrarig.configs").iterdir()
    return {
        each.name: each.read_text("utf-8") for each in sorted(shipped, key=str) if each.name.endswith(".toml")
    }


def init(folder: FilePath) -> list[Path]:
    """Copy the example rigs and plans into `folder`, unless any of them is there already."""
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file. Give a folder for the examples.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    texts = {require_new(Path(folder, name)): text for name, text in example_files().items()}
    for path, text in texts.items():
        _write(path, text)
    return list(texts)


def write_short_plan(
    path: FilePath,
    geometries: Sequence[GeometryLike],
    scan_details: Mapping[str, Any],
    panels: Sequence[str] = (),
) -> None:
    """A plan for just these geometries, with the rig and settings of the scan whose `details` are given.

    If that rig's file is gone, a copy is written beside the plan; for an imported scan, a simulated rig.
    """
    path = require_new(path)
    source = _Source.model_validate(scan_details)
    plan, rig = _without_none(source.plan or {}), _without_none(source.rig or {})
    rig = rig or tomllib.loads(example_files()[_EXAMPLE_RIG])
    incidence_deg = rig.get("geometry", {}).get("incidence_deg", 45)
    wanted = as_geometries(geometries, incidence_deg)
    rig_path = Path(plan["rig"] if isinstance(plan.get("rig"), str) else "")
    if not rig_path.is_file():
        if any(each.incidence_deg != incidence_deg for each in wanted):
            rig.setdefault("lamp_stage", {"driver": SIMULATED})
        rig_path = path.with_name(f"{path.stem}-rig.toml")
        _write(rig_path, tomli_w.dumps(rig))
    same_drive = rig_path.resolve().anchor == path.resolve().anchor
    plan.pop("incidences_deg", None)
    # A panel that is measured again keeps its lot and its master.
    described = {each.name: each.model_dump(exclude_defaults=True) for each in source.objects}
    plan |= {
        "rig": Path(
            os.path.relpath(rig_path.resolve(), path.resolve().parent) if same_drive else rig_path
        ).as_posix(),
        "angles": [each.label for each in wanted],
        "panels": [described.get(name, name) for name in panels] or ["panel-1", "panel-2"],
    }
    _write(path, "# A short scan at the chosen angles. List your own panels below.\n" + tomli_w.dumps(plan))


def _without_none(value: Any) -> Any:
    """TOML has no null: an unset key is left out."""
    if isinstance(value, Mapping):
        return {key: _without_none(each) for key, each in value.items() if each not in (None, "", {})}
    return value


def _write(path: Path, text: str) -> None:
    with new_file(path) as partial:
        partial.write_text(text, "utf-8")
