"""What a camera model and a painting's result say about themselves."""

from typing import Any, Literal, TypeAlias

from pydantic import Field

from .capture_records import CaptureFigures
from .records import Caption, Check, Record, ScanIdentity

Basis: TypeAlias = Literal["cross-validated", "second chart", "recheck"]
"""Why a chart's errors are not training errors: each patch was left out of the fit, the chart is not the one
that was fitted, or it is that chart as another scan shows it, with the left-out errors added."""

ChartRole: TypeAlias = Literal["chart", "verification"]


class MadeFrom(Record):
    """All that decides a result. While it stays equal, processing again would give the same file."""

    scan: str
    object: str | None = None
    model: str | None = None
    method: str | None = None
    wavelengths_nm: tuple[float, ...] | None = None
    align: str = "auto"
    bands_only: bool = False
    spots: str | None = None


class PatchError(Record):
    patch: str
    de00: float
    rmse: float


class Accuracy(Record):
    """Errors over a chart's patches. The colour figures are None if the spectra are too narrow for a colour."""

    patches: int
    mean_rmse: float
    max_rmse: float
    mean_de00: float | None = None
    p90_de00: float | None = None
    max_de00: float | None = None
    mean_de00_sl1: float | None = None
    max_de00_sl1: float | None = None
    mean_de94: float | None = None
    max_de94: float | None = None
    worst: tuple[PatchError, ...] = ()
    basis: Basis = "cross-validated"


class ChartLight(Record):
    """How a chart was lit, as far as its patches show beyond their own scatter.

    For each band, `level` is its response to a perfect white, over the white reference's (1 without one),
    and `flare` its response to a perfect black, as a share of that. `unevenness` is the mean change in the light
    over the frame that the flat does not explain. `spread` is the best estimate of the light's relative standard
    deviation over the chart, and `coverage` is the chart's share of the frame.
    """

    level: tuple[float, ...]
    flare: tuple[float, ...]
    unevenness: float
    spread: float
    coverage: float
    infrared: tuple[float, ...] = ()
    """The share of each band's light that is infrared leaking through its filter."""
    dullness: float = 0.0
    """The share of grey in the patches' colours, beyond what the reference has."""
    shift_nm: float | None = None
    """How far the narrow bands together seem to lie from their stated wavelengths."""


class ChartTest(Record):
    """A model tried on one chart of a scan. If the chart could not be read, `problem` says why.

    The patches are stored beside it, in the arrays under `role`.
    """

    role: ChartRole
    problem: str = ""
    accuracy: Accuracy | None = None
    patches_left_out: int = 0
    gamma: float | None = None
    light: ChartLight | None = None
    shot_noise: tuple[float, ...] = ()
    read_noise: tuple[float, ...] = ()
    capture: CaptureFigures | None = None
    notes: tuple[str, ...] = ()


class ModelBand(Record):
    name: str
    wavelength_nm: float | None = None


class CameraModelRecord(Record):
    """`bands` are those that it predicts from, in its own order. `charts` are those of its own scan.

    `scale` and `unit_counts` say what a response of 1 means. `left_out` compares the methods on the chart.
    """

    instrument: Literal["camera"] = "camera"
    method: str
    simulated: bool
    bands: tuple[ModelBand, ...]
    scale: Literal["white", "flat", "exposure"]
    unit_counts: float | None = None
    scan: ScanIdentity
    capture: CaptureFigures
    description: str
    trained_on: str
    file_notes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    gamma: float | None = None
    corners: tuple[tuple[float, float], ...] | None = None
    left_out: dict[str, Accuracy] = Field(default_factory=dict)
    accuracy: Accuracy | None = None
    charts: tuple[ChartTest, ...] = ()

    @classmethod
    def from_format_1(cls, details: dict[str, Any]) -> dict[str, Any]:
        upgraded = {key: value for key, value in details.items() if key != "recheck"}
        # Format 1 kept the figures of one chart only: the second, if there was one.
        if accuracy := details.get("accuracy"):
            role = "verification" if accuracy["basis"] == "second chart" else "chart"
            left_out = sum("was left out" in note for note in details.get("notes", ()))
            upgraded["charts"] = [
                {
                    "role": role,
                    "accuracy": accuracy,
                    "gamma": details.get("gamma"),
                    "patches_left_out": left_out,
                }
            ]
        return upgraded


class ImageRecord(Caption):
    """The result of a camera scan. `model` is None if it holds only the measured bands.

    `charts` are those of this scan, whichever scan the model came from. `checks` were made on the object itself.
    `masked` gives the share of the pixels that is masked for each reason.
    """

    instrument: Literal["camera"] = "camera"
    simulated: bool
    scan: ScanIdentity
    complete: bool = True
    model: CameraModelRecord | None
    made_from: MadeFrom
    capture: CaptureFigures
    masked: dict[str, float]
    kept_bands: tuple[str, ...] = ()
    charts: tuple[ChartTest, ...] = ()
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_format_1(cls, details: dict[str, Any]) -> dict[str, Any]:
        model = CameraModelRecord.from_format_1(details["model"])
        # Another scan's figures say nothing of this one. Only a recheck is known to be this scan's.
        charts = model.get("charts", []) if model["scan"]["id"] == details["scan"]["id"] else []
        if recheck := details["model"].get("recheck"):
            charts = [{"role": "chart", "accuracy": recheck | {"basis": "recheck"}}]
        return details | {"model": model, "charts": charts, "notes": details["capture"]["notes"]}
