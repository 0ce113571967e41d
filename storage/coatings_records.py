"""What angle models, angle results and their verdicts say about themselves."""

from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field, PlainSerializer

from ..spectra import Geometry, Illuminant, Spectra, parse_geometry
from .records import Check, Record, Sample, ScanIdentity

Label: TypeAlias = Annotated[
    Geometry,
    BeforeValidator(lambda given: parse_geometry(given) if isinstance(given, str) else given),
    PlainSerializer(lambda geometry: geometry.label),
]
"""A geometry, stored as its label."""

Status: TypeAlias = Literal["pass", "fail", "undecided", "invalid"]
WORST_FIRST: tuple[Status, ...] = ("fail", "invalid", "undecided", "pass")


class LeftOutError(Record):
    """ΔE*ab (D65, 2°) and RMSE, each as a panel's mean over angles: for all panels, and for the worst."""

    method: str
    n_angles: int
    mean_de: float
    mean_rmse: float
    worst_de: float
    worst_rmse: float


class ModelAccuracy(LeftOutError):
    basis: str


class AngleModelRecord(Record):
    """`plan` is what to measure: `selected`, and `check` if there is one. It is empty if the model is useless.

    `errors` compares methods and numbers of angles, and `standards` the trade's usual sets.
    `scan_details` is the training scan's header, from which short plans are written.
    """

    instrument: Literal["goniometer"] = "goniometer"
    method: str
    description: str
    simulated: bool
    geometries: tuple[Label, ...]
    selected: tuple[Label, ...]
    selected_deg: tuple[float, ...]
    check: Label | None
    plan: tuple[Label, ...]
    candidates: tuple[Label, ...]
    trained_on: tuple[str, ...]
    samples: tuple[str, ...]
    notes: tuple[str, ...]
    accuracy: ModelAccuracy
    errors: tuple[LeftOutError, ...]
    standards: dict[str, LeftOutError]
    scan_details: dict[str, Any]

    @classmethod
    def from_format_1(cls, details: dict[str, Any]) -> dict[str, Any]:
        def geometries(view_deg: list[float]) -> list[Geometry]:
            return [Geometry(each, details["incidence_deg"]) for each in view_deg]

        return {key: value for key, value in details.items() if key in cls.model_fields} | {
            "geometries": geometries(details["view_deg"]),
            "check": None if details["check_deg"] is None else geometries([details["check_deg"]])[0],
            **{key: geometries(details[f"{key}_deg"]) for key in ("selected", "plan", "candidates")},
        }


class ModelUsed(Record):
    """The model behind a result's predictions, with its accuracy from the angles that were measured."""

    name: str = ""
    fingerprint: str
    method: str
    description: str
    selected_deg: tuple[float, ...]
    accuracy: ModelAccuracy
    trained_on: tuple[str, ...]


class PanelVerdict(Record):
    """`checks` has the worst case of each kind of limit, and what else the verdict rests on.

    `predicted` is true if it rests on a value that was not measured, and `settle_at` lists the angles to
    measure if it is in doubt for that reason.
    """

    name: str
    status: Status
    reason: str
    predicted: bool
    lot: str = ""
    checks: tuple[Check, ...] = ()
    settle_at: tuple[Label, ...] = ()
    flop_index: float | None = None
    flop_origin: int = 0


class Lamp(Record):
    name: str
    wavelengths_nm: tuple[float, ...]
    values: tuple[float, ...]


class VerificationRecord(Record):
    """A batch's verdicts. `limit_used` is the share of its tightest limit that each panel uses at each angle.

    `limits` puts the `tolerances` in words. `lamp` is the measured illuminant, if they name one.
    """

    master: str
    master_source: str = ""
    date: str = ""
    conditions: str
    illuminant: str
    observer_deg: int
    lamp: Lamp | None = None
    tolerances: dict[str, Any]
    tolerances_source: str = ""
    limits: str = ""
    geometries: tuple[Label, ...]
    view_deg: tuple[float, ...]
    verdicts: tuple[PanelVerdict, ...]
    limit_used: tuple[tuple[float | None, ...], ...]

    @property
    def light(self) -> Illuminant:
        """What the colours were judged under: the measured lamp, or else the CIE illuminant's name."""
        if (lamp := self.lamp) is None:
            return self.illuminant
        return Spectra((lamp.name,), np.array(lamp.wavelengths_nm), np.array([lamp.values]), lamp.name)


class AngleRecord(Record):
    """An angle result's details. `illuminant` and `observer_deg` are those of a table of L*a*b*, if stated.

    `drift` is the largest change between two whites, and `drift_unknown` names the panels that no white
    followed. `measured_at` has the time of each panel's last reading, in ISO 8601, if a real instrument took it.
    `source` is the name of the file that was opened.
    """

    instrument: Literal["goniometer"] = "goniometer"
    simulated: bool = False
    notes: tuple[str, ...] = ()
    objects: tuple[Sample, ...] = ()
    operator: str = ""
    started: str | None = None
    measured_at: dict[str, str] = Field(default_factory=dict)
    device: str = ""
    illuminant: str | None = None
    observer_deg: int | None = None
    drift: float | None = None
    drift_unknown: tuple[str, ...] = ()
    source: str = ""
    scan: ScanIdentity | None = None
    scan_details: dict[str, Any] = Field(default_factory=dict)
    made_from: dict[str, Any] | None = None
    model: ModelUsed | None = None
    unfamiliarity: tuple[float | None, ...] = ()
    verification: VerificationRecord | None = None

    @classmethod
    def from_format_1(cls, details: dict[str, Any]) -> dict[str, Any]:
        header = details.get("scan_details", {})
        upgraded = details | {key: header[key] for key in ("objects", "operator", "started") if key in header}
        upgraded["device"] = header.get("devices", {}).get("spectrometer", "")
        if verification := details.get("verification"):
            upgraded["verification"] = verification | {
                "geometries": [Geometry(each, details["incidence_deg"]) for each in verification["view_deg"]],
                **{key: verification["tolerances"][key] for key in ("illuminant", "observer_deg")},
            }
        return upgraded


class InstrumentCheck(Record):
    """One day's test of a goniometer. Dates are ISO 8601. `device` is the scan's own name for the `instrument`.

    `tile_reflectance` is the stable tile's, as (geometries, wavelengths), for later checks to compare with.
    """

    instrument: str
    device: str = ""
    date: str
    valid_until: str
    operator: str = ""
    scan: str = ""
    fingerprint: str
    simulated: bool = False
    status: Literal["pass", "fail"]
    checks: tuple[Check, ...]
    tile: str = ""
    geometries: tuple[Label, ...] = ()
    wavelengths_nm: tuple[float, ...] = ()
    tile_reflectance: tuple[tuple[float, ...], ...] = ()
