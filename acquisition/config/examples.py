"""Writing rig and plan files for the user to edit."""

import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w

from ...base import FilePath, InputError, new_file, require_new
from ...spectra import angle_label

_EXAMPLE_RIG = "goniometer-rig.toml"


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


def write_short_plan(path: FilePath, view_deg: Sequence[float], source_details: Mapping[str, Any]) -> None:
    """A plan for just these angles, with the rig and settings of the scan that `source_details` describes.

    If that rig's file is gone, a copy is written beside the plan; for an imported scan, a simulated rig.
    """
    path = require_new(path)
    plan = _without_none(source_details.get("plan", {}))
    rig = _without_none(source_details.get("rig", {}))
    rig_path = Path(plan.get("rig", ""))
    if not rig_path.is_file():
        rig_path = path.with_name(f"{path.stem}-rig.toml")
        _write(rig_path, tomli_w.dumps(rig) if rig else example_files()[_EXAMPLE_RIG])
    incidence_deg = rig.get("geometry", {}).get("incidence_deg", 45)
    same_drive = rig_path.resolve().anchor == path.resolve().anchor
    plan |= {
        "rig": Path(
            os.path.relpath(rig_path.resolve(), path.resolve().parent) if same_drive else rig_path
        ).as_posix(),
        "angles": [angle_label(angle, incidence_deg) for angle in view_deg],
        "panels": ["panel-1", "panel-2"],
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
