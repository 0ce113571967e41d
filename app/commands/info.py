"""`spectrarig info`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ...base import some
from ..terminal import duration, say

_MOST_NAMED = 6


def info(
    file: Path,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check every reading of a scan for damage.")
    ] = False,
) -> None:
    """Say what a scan, model or result holds. A scan may still be running."""
    from ...base import StorageError
    from ...storage import describe

    facts = describe(file, verify=verify)
    if as_json:
        say(json.dumps(facts, indent=2))
    else:
        say(f"{file}: {'SIMULATED ' * facts['simulated']}{facts['instrument']} {facts['kind']}")
        for label, text in _lines(facts).items():
            if text:
                say(f"  {label:<12}{text}")
    if damaged := facts.get("damaged"):
        raise StorageError(
            f"{file} is damaged at {some(damaged, _MOST_NAMED)}. Restore it from a backup, or retake those."
        )


def _lines(facts: dict[str, Any]) -> dict[str, Any]:
    model = facts.get("model") if isinstance(facts.get("model"), dict) else facts
    assert model is not None
    angles, grid, errors = facts.get("view_deg"), facts.get("wavelengths_nm"), model.get("accuracy")
    subjects = facts.get("objects") or ([facts["object"]] if "object" in facts else [])
    lines = {
        "subjects": some(facts.get("samples") or [each["name"] for each in subjects], _MOST_NAMED),
        "operator": facts.get("operator"),
        "started": facts.get("started"),
        "shape": " × ".join(map(str, facts.get("shape", ()))),
        "bands": ", ".join(
            band if isinstance(band, str) else band["name"] for band in model.get("bands", ())
        ),
        "angles": angles and f"{len(angles)}, from {min(angles):g}° to {max(angles):g}°",
        "wavelengths": grid and f"{len(grid)}, from {grid[0]:g} to {grid[-1]:g} nm",
        "devices": ", ".join(facts.get("devices", {}).values()),
        "method": model.get("description") or model.get("method"),
        "error": errors and f"RMSE {errors['mean_rmse']:.4f} ({errors['basis']})",
        "masked": ", ".join(f"{why} {share:.2%}" for why, share in facts.get("masked", {}).items() if share),
    }
    if facts["kind"] == "scan":
        state = "complete" if facts["complete"] else "UNFINISHED; `capture --resume` continues it"
        lines |= {
            "readings": f"{facts['frames_done']} of {facts['frames_planned']}, {state}",
            "roles": ", ".join(
                f"{count} {role.replace('_', ' ')}" for role, count in facts["readings"].items()
            ),
            "took": facts["duration_s"] and duration(facts["duration_s"]),
            "checksums": facts.get("damaged") == [] and "all good",
        }
    return lines
