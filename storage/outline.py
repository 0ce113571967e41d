"""The few facts about any stored file that a person wants at a glance."""

from typing import Any, Self

from pydantic import ConfigDict, Field

from ..spectra import Geometry
from .records import Record


class Outline(Record):
    """Drawn from what `describe` gives. Whatever a kind of file lacks is empty."""

    model_config = ConfigDict(extra="ignore")

    kind: str
    instrument: str
    simulated: bool
    samples: tuple[str, ...] = ()
    operator: str = ""
    started: str = ""
    shape: tuple[int, ...] = ()
    layers: dict[str, list[Any]] = Field(default_factory=dict)
    bands: tuple[str, ...] = ()
    geometries: tuple[str, ...] = ()
    tiles: int = 0
    wavelengths_nm: tuple[float, ...] = ()
    devices: dict[str, str] = Field(default_factory=dict)
    parents: tuple[str, ...] = ()
    method: str = ""
    mean_rmse: float | None = None
    basis: str = ""
    masked: dict[str, float] = Field(default_factory=dict)
    complete: bool = True
    frames_done: int = 0
    frames_planned: int = 0
    readings: dict[str, int] = Field(default_factory=dict)
    duration_s: float = 0
    has_checksums: bool = True
    damaged: tuple[str, ...] | None = None

    @classmethod
    def of(cls, facts: dict[str, Any]) -> Self:
        facts = {key: value for key, value in facts.items() if value is not None}
        model = facts.get("model") or facts
        objects = facts.get("objects") or [facts.get("object", {})]
        accuracy = model.get("accuracy") or {}
        return cls.model_validate(
            facts
            | {
                "samples": facts.get("samples") or [each["name"] for each in objects if each],
                "bands": [band if isinstance(band, str) else band["name"] for band in model.get("bands", ())],
                "geometries": _labels(facts),
                "tiles": len(facts.get("tiles", ())),
                "parents": [parent["name"] for parent in facts.get("parents", ()) if parent["name"]],
                "method": model.get("description") or model.get("method", ""),
                "mean_rmse": accuracy.get("mean_rmse"),
                "basis": accuracy.get("basis", ""),
                "has_checksums": facts["kind"] != "result" or facts["format_version"] > 1,
            }
        )


def _labels(facts: dict[str, Any]) -> list[str]:
    if "geometries" in facts:
        return [each if isinstance(each, str) else Geometry(**each).label for each in facts["geometries"]]
    return [Geometry(view_deg, facts["incidence_deg"]).label for view_deg in facts.get("view_deg", ())]
