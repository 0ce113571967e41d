"""The plan file: what to measure in one session."""

import re
from collections import Counter
from datetime import date
from typing import Any, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from ...base.settings import RelativePath, Settings
from .sources import Name, SpectraSource

MAX_SUBJECTS = 5000


class ExposurePolicy(Settings):
    """`target` is the share of the detector's range that the brightest part should fill."""

    target: float = Field(default=0.8, ge=0.2, le=0.9)
    start_s: float = Field(default=0.02, gt=0)
    max_s: float = Field(default=30, gt=0)
    fixed_s: dict[str, PositiveFloat] = Field(default_factory=dict)


class References(Settings):
    """`max_dark` is the share of the detector's range, beyond usual dark current, that counts as a light leak."""

    white: SpectraSource | None = None
    dark_frames: int = Field(default=4, ge=1, le=256)
    flat_frames: int = Field(default=2, ge=0, le=256)
    white_frames: int = Field(default=1, ge=1, le=256)
    lifetime_min: float | None = Field(default=None, gt=0)
    max_dark: float = Field(default=0.01, gt=0)


class Subject(Settings):
    """A painting or a panel; a bare string is its name."""

    name: Name
    id: str = ""
    artist: str = ""
    date: str = ""
    batch: str = ""
    notes: str = ""

    @model_validator(mode="wrap")
    @classmethod
    def _from_text(cls, given: Any, check: Any) -> Any:
        return check({"name": given} if isinstance(given, str | int) else given)

    @field_validator("date", mode="before")
    @classmethod
    def _date_as_text(cls, given: Any) -> Any:
        return given.isoformat() if isinstance(given, date) else given


class Plan(Settings):
    rig: RelativePath
    operator: str = ""
    notes: str = ""
    frames: int = Field(default=1, ge=1, le=256)
    exposure: ExposurePolicy = ExposurePolicy()
    references: References = References()

    @field_validator("objects", "panels", check_fields=False)
    @classmethod
    def _names_differ(cls, subjects: tuple[Subject, ...]) -> tuple[Subject, ...]:
        for name, count in Counter(subject.name for subject in subjects).items():
            if count > 1:
                raise ValueError(f"'{name}' is listed {count} times. Give each its own name.")
        return subjects


class Chart(Settings):
    reference: SpectraSource
    grid: tuple[int, int] | None = None

    @field_validator("grid", mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if not (match := re.fullmatch(r"\s*(\d+)\s*[x×]\s*(\d+)\s*", str(given).lower())):
            raise ValueError(f"'{given}' is not a grid. Write columns by rows, such as \"6x4\".")
        return match.groups()


class PaintingPlan(Plan):
    chart: Chart | None = None
    verification: Chart | None = None
    objects: tuple[Subject, ...] = Field(default=(), max_length=MAX_SUBJECTS)

    @model_validator(mode="after")
    def _has_something_to_capture(self) -> Self:
        if not self.objects and not self.chart:
            raise ValueError("there is nothing to capture. Add [[objects]] or a [chart].")
        return self


class CoatingsPlan(Plan):
    """With no `angles`, the paper's 123."""

    angles: tuple[str, ...] | None = Field(default=None, min_length=1, max_length=2000)
    spots: int = Field(default=1, ge=1, le=50)
    panels: tuple[Subject, ...] = Field(min_length=1, max_length=MAX_SUBJECTS)
