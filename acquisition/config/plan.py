"""The plan file: what to measure in one session."""

from collections import Counter
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    TypeAdapter,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_validator,
)

from ...base.settings import RelativePath, Settings
from ...spectra.chart_layout import parse_grid
from ...storage import Sample
from .camera_rig import CameraRig
from .goniometer_rig import GoniometerRig
from .rig import Rig
from .sources import Name, SpectraSource

MAX_SAMPLES = 5000


class ExposurePolicy(Settings):
    """The `[exposure]` table. `target` is the share of the detector's range that the brightest part should fill.

    `max_ultraviolet_s` is the longest that each object may spend under ultraviolet light, in all.
    """

    target: float = Field(default=0.8, ge=0.2, le=0.9)
    start_s: float = Field(default=0.02, gt=0)
    max_s: float = Field(default=30, gt=0)
    fixed_s: dict[str, PositiveFloat] = Field(default_factory=dict)
    max_ultraviolet_s: PositiveFloat | None = None


class ReferencePolicy(Settings):
    """The `[references]` table. `max_dark` is the share of the range, beyond dark current, that marks a leak."""

    white: SpectraSource | None = None
    dark_frames: int = Field(default=4, ge=1, le=256)
    flat_frames: int = Field(default=2, ge=0, le=256)
    white_frames: int = Field(default=1, ge=1, le=256)
    lifetime_min: float | None = Field(default=None, gt=0)
    max_dark: float = Field(default=0.01, gt=0)


class SampleTable(Settings, Sample):
    """A sample as a plan lists it. A bare string is its name."""

    name: Name

    @model_validator(mode="wrap")
    @classmethod
    def _from_text(cls, given: Any, check: Any) -> Any:
        return check({"name": given} if isinstance(given, str | int) else given)

    @field_validator("date", mode="before")
    @classmethod
    def _date_as_text(cls, given: Any) -> Any:
        return given.isoformat() if isinstance(given, date) else given

    @property
    def sample(self) -> Sample:
        return Sample(**self.model_dump(include=set(Sample.model_fields)))


class ObjectTable(SampleTable):
    """With `size_mm`, its width and height, it is captured in as many tiles as that takes."""

    size_mm: tuple[PositiveFloat, PositiveFloat] | None = None


def _names_differ(samples: tuple[SampleTable, ...]) -> tuple[SampleTable, ...]:
    for name, count in Counter(sample.name for sample in samples).items():
        if count > 1:
            raise ValueError(f"'{name}' is listed {count} times. Give each its own name.")
    return samples


def _file_or(other: Any) -> Any:
    """A file's name, or else `other`. Unlike a union's, its errors speak only of the one that was given."""

    def check(given: Any, _: Any, info: ValidationInfo) -> Any:
        wanted = RelativePath if isinstance(given, str | PathLike) else other
        return TypeAdapter(wanted).validate_python(given, context=info.context)

    return WrapValidator(check)


Panels: TypeAlias = Annotated[
    tuple[SampleTable, ...], Field(min_length=1, max_length=MAX_SAMPLES), AfterValidator(_names_differ)
]


class PanelList(Settings):
    panels: Panels


class Plan(Settings):
    """What the plans of both instruments have. `rig` is a rig file's name, or the rig itself."""

    rig: Path | Rig
    operator: str = ""
    notes: str = ""
    frames: int = Field(default=1, ge=1, le=256)
    exposure: ExposurePolicy = ExposurePolicy()
    references: ReferencePolicy = ReferencePolicy()

    @property
    def rig_name(self) -> str:
        return str(self.rig) if isinstance(self.rig, Path) else "the rig"


class ChartTable(Settings):
    """The `[chart]` or `[verification]` table. `grid` is its columns and rows."""

    reference: SpectraSource
    grid: tuple[int, int] | None = None

    @field_validator("grid", mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return tuple(parse_grid(given)) if isinstance(given, str) else given


class PaintingPlan(Plan):
    """A camera's session. `overlap` is the least share of a frame that neighbouring tiles have in common.

    `lens_grid` adds one frame of a grid target, from which the lens's distortion is measured.
    """

    rig: Annotated[Path | CameraRig, _file_or(CameraRig)]
    chart: ChartTable | None = None
    verification: ChartTable | None = None
    objects: Annotated[
        tuple[ObjectTable, ...], Field(max_length=MAX_SAMPLES), AfterValidator(_names_differ)
    ] = ()
    lens_grid: bool = False
    overlap: float = Field(default=0.2, ge=0.05, le=0.8)

    @model_validator(mode="after")
    def _has_something_to_capture(self) -> Self:
        if not self.objects and not self.chart:
            raise ValueError("there is nothing to capture. Add [[objects]] or a [chart].")
        return self


class CoatingsPlan(Plan):
    """A spectrometer's session. With no `angles`, the paper's 123; `specular` allows those in the glare."""

    rig: Annotated[Path | GoniometerRig, _file_or(GoniometerRig)]
    angles: tuple[str, ...] | None = Field(default=None, min_length=1, max_length=2000)
    incidences_deg: tuple[float, ...] | None = Field(default=None, min_length=1, max_length=16)
    specular: bool = False
    spots: int = Field(default=1, ge=1, le=50)
    panels: Annotated[Path | tuple[SampleTable, ...], _file_or(Panels)]
