"""The limits that a painting's capture is judged and graded against. They are data: see configs/limits.toml."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from ...base import FilePath, suggest
from ...base.settings import Settings, check_settings
from ...base.toml import read_toml

COLOUR_MEASURES = ("mean_de00", "p90_de00", "max_de00", "mean_de00_sl1", "max_de00_sl1")


class Range(Settings):
    least: float | None = None
    most: float | None = None


Limit: TypeAlias = float | Range | None
"""A plain number is the most that is allowed."""


class Level(Settings):
    """One level of a standard. Each field but `name` limits the measure of that name in `image_quality`."""

    name: str
    mean_de00: float | None = None
    p90_de00: float | None = None
    max_de00: float | None = None
    mean_de00_sl1: float | None = None
    max_de00_sl1: float | None = None
    tone_de00: Limit = None
    tone_dl: Limit = None
    white_balance: Limit = None
    highlight_gain: Limit = None
    other_gain: Limit = None
    noise_l: Limit = None
    uniformity: Limit = None
    misregistration_px: Limit = None
    sfr10: Limit = None
    sfr50: Limit = None
    sfr_nyquist: Limit = None
    peak_sfr: Limit = None
    pixels_per_inch: Limit = None

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if not self.limits:
            raise ValueError(f"level '{self.name}' limits nothing. Add a limit such as mean_de00.")
        return self

    @property
    def limits(self) -> dict[str, Range]:
        given = {name: limit for name, limit in self if name != "name" and limit is not None}
        return {name: each if isinstance(each, Range) else Range(most=each) for name, each in given.items()}


class Standard(Settings):
    """`levels` come best first. Where `strict`, a figure that equals a limit does not meet it."""

    name: str
    source: str = ""
    strict: bool = False
    levels: tuple[Level, ...] = Field(min_length=1)

    def limits(self, measure: str) -> bool:
        return any(measure in level.limits for level in self.levels)

    def is_met(self, level: Level, figures: Mapping[str, tuple[float, ...]]) -> bool:
        """Whether every one of `figures` that this level limits is within its limit."""
        margins = [
            margin
            for name, limit in level.limits.items()
            for figure in figures.get(name, ())
            for margin in (
                *([] if limit.least is None else [figure - limit.least]),
                *([] if limit.most is None else [limit.most - figure]),
            )
        ]
        return all(margin > 0 if self.strict else margin >= 0 for margin in margins)

    def grade(self, figures: Mapping[str, tuple[float, ...]]) -> str | None:
        return next((level.name for level in self.levels if self.is_met(level, figures)), None)


def _as_fraction(value: float) -> float:
    if value > 1:
        raise ValueError(f"{value:g} is over 1. Give a fraction, such as {value / 100:g} for {value:g} %.")
    return value


Fraction: TypeAlias = Annotated[NonNegativeFloat, AfterValidator(_as_fraction)]


class Requirements(Settings):
    """The limit of every check. limits.toml gives each one's meaning and reason."""

    level: str
    max_rmse: Fraction
    min_gamma: NonNegativeFloat
    max_gamma: NonNegativeFloat
    max_band_shift_nm: NonNegativeFloat
    max_reference_shift_nm: NonNegativeFloat
    max_effect_de00: NonNegativeFloat
    max_combined_de00: NonNegativeFloat
    max_band_log_odds: NonNegativeFloat
    max_unexplained: Fraction
    max_movement: Fraction
    max_highlight_density: NonNegativeFloat
    max_lightest: float = Field(ge=0, le=2)
    max_quieter: NonNegativeFloat
    max_masked: Fraction
    max_unfamiliar: Fraction
    max_drift: Fraction
    max_misregistration_px: NonNegativeFloat
    max_blur_px: NonNegativeFloat
    max_defocus_px: NonNegativeFloat
    max_light_in_darks: Fraction
    max_below_dark: Fraction
    max_white_tilt: Fraction
    max_flat_step: Fraction
    max_flicker: Fraction
    max_shake_px: NonNegativeFloat
    max_seam_px: NonNegativeFloat
    max_tile_mismatch: Fraction
    max_tile_light: Fraction
    max_off_stage: Fraction
    max_uncovered: Fraction
    max_spot_gain: Fraction
    max_spot_flare: Fraction
    max_probe_gloss: Fraction
    max_spot_de00: NonNegativeFloat
    min_spots_alone: PositiveInt
    max_spot_distance_de00: NonNegativeFloat


class PaintingLimits(Settings):
    require: Requirements
    standards: tuple[Standard, ...]

    @property
    def required(self) -> tuple[Standard, Level]:
        return self._levels()[self.require.level]

    def _levels(self) -> dict[str, tuple[Standard, Level]]:
        return {
            f"{each.name} {level.name}": (each, level) for each in self.standards for level in each.levels
        }

    @model_validator(mode="after")
    def _level_exists(self) -> Self:
        if self.require.level not in self._levels():
            raise ValueError(
                f"there is no level '{self.require.level}'. {suggest(self.require.level, self._levels())}"
            )
        return self


@cache
def shipped_limits() -> PaintingLimits:
    return PaintingLimits.model_validate(
        tomllib.loads((files("spectrarig.configs") / "limits.toml").read_text("utf-8"))
    )


def load_limits(path: FilePath | None = None) -> PaintingLimits:
    """The shipped limits, with whatever the file at `path` gives in their place."""
    if path is None:
        return shipped_limits()
    values, given = shipped_limits().model_dump(exclude_none=True), _in_lower_case(read_toml(path))
    if isinstance(given.get("require"), dict):
        given["require"] = values["require"] | _in_lower_case(given["require"])
    return check_settings(values | given, PaintingLimits, Path(path))


def _in_lower_case(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}
