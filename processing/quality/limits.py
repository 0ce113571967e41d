"""The limits that a painting's capture is graded against. They are data: see configs/limits.toml."""

from importlib.resources import as_file, files
from typing import Any, Self

from pydantic import Field, model_validator

from ...base import FilePath, suggest
from ...base.settings import Settings, load_settings


class Level(Settings):
    name: str
    mean_de00: float | None = None
    p90_de00: float | None = None
    max_de00: float | None = None
    mean_de00_sl1: float | None = None
    max_de00_sl1: float | None = None

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if not self.limits:
            raise ValueError(f"level '{self.name}' limits nothing. Add a limit such as mean_de00.")
        return self

    @property
    def limits(self) -> dict[str, float]:
        return self.model_dump(exclude={"name"}, exclude_none=True)

    def is_met_by(self, figures: dict[str, Any]) -> bool:
        return all(figures[name] <= limit for name, limit in self.limits.items())


class Standard(Settings):
    name: str
    levels: tuple[Level, ...] = Field(min_length=1)


class Requirements(Settings):
    level: str
    max_rmse: float
    max_drift: float
    max_masked: float


class Limits(Settings):
    require: Requirements
    standards: tuple[Standard, ...]

    @property
    def levels(self) -> dict[str, Level]:
        return {
            f"{standard.name} {level.name}": level for standard in self.standards for level in standard.levels
        }

    @model_validator(mode="after")
    def _level_exists(self) -> Self:
        if self.require.level not in self.levels:
            raise ValueError(
                f"there is no level '{self.require.level}'. {suggest(self.require.level, self.levels)}"
            )
        return self


def load_limits(path: FilePath | None = None) -> Limits:
    with as_file(files("spectrarig.configs") / "limits.toml") as shipped:
        return load_settings(path or shipped, Limits)
