"""A customer's limits on the difference between a panel and its master."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from ...base import InputError
from ...base.settings import RelativePath, Settings
from ...spectra import Geometry, parse_geometry
from ...spectra.geometry import (
    STANDARD_ASPECULAR_DEG,
    absent_geometries,
    as_geometries,
    locate_geometries,
    specular_deg,
    standard_geometries,
)
from .travel import flop_geometries

SYMBOLS = {
    "delta_e": "ΔE",
    "delta_l": "ΔL*",
    "delta_a": "Δa*",
    "delta_b": "Δb*",
    "delta_c": "ΔC*",
    "delta_h": "ΔH*",
    "metamerism": "metamerism index",
    "mean_delta_e": "mean ΔE",
    "delta_flop": "Δ flop index",
}
_FORMULA_SYMBOLS = {
    "cie76": "ΔE*ab",
    "cie94": "ΔE94",
    "ciede2000": "ΔE00",
    "din99": "ΔE99",
    "weighted": "weighted ΔE",
}
NEVER_NEGATIVE = ("delta_e", "metamerism", "mean_delta_e")


def _as_range(limit: Any) -> tuple[float, float]:
    ends = list(limit) if isinstance(limit, list | tuple) else [limit]
    if all(isinstance(end, int | float) and not isinstance(end, bool) for end in ends):
        if len(ends) == 1 and ends[0] > 0:
            return -ends[0], ends[0]
        if len(ends) == 2 and ends[0] <= 0 <= ends[1] and ends[0] < ends[1]:
            return ends[0], ends[1]
    raise ValueError(f"{limit!r} is not a limit. Write a positive number, or a range such as [-0.5, 1.0].")


Limit = Annotated[tuple[float, float], BeforeValidator(_as_range)]


class AngleLimits(Settings):
    """On panel minus master. A number allows that much either way; a pair is [lowest, highest].

    `weights` divide ΔL*, ΔC* and ΔH* in the "weighted" formula.
    """

    delta_e: Limit | None = None
    delta_l: Limit | None = None
    delta_a: Limit | None = None
    delta_b: Limit | None = None
    delta_c: Limit | None = None
    delta_h: Limit | None = None
    metamerism: Limit | None = None
    weights: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None

    def given(self) -> dict[str, tuple[float, float]]:
        return {name: limit for name, limit in self if limit is not None and name != "weights"}

    def describe(self) -> str:
        parts = [_describe(name, limit) for name, limit in self.given().items()]
        if self.weights:
            parts.append(f"weights {':'.join(f'{each:g}' for each in self.weights)}")
        return ", ".join(parts)


class Tolerances(Settings):
    """`limits` hold at each of `angles`, or else at every angle of the master. `at` overrides them by angle.

    `lamp` is the file of a measured lamp, to stand in for the CIE `illuminant`. The limits also hold under each
    of `other_illuminants`. A figure past the share `warn_at` of its limit passes with a warning.
    """

    illuminant: str = "D65"
    lamp: RelativePath | None = None
    other_illuminants: tuple[str, ...] = ()
    observer_deg: Literal[2, 10] = 10
    formula: Literal["cie76", "cie94", "ciede2000", "cmc", "din99", "weighted"] = "cie76"
    cmc: tuple[PositiveFloat, PositiveFloat] = (2, 1)
    metamerism_correction: Literal["additive", "multiplicative"] = "additive"
    angles: tuple[str, ...] = ()
    limits: AngleLimits = AngleLimits()
    at: dict[str, AngleLimits] = Field(default_factory=dict)
    mean_delta_e: Limit | None = None
    delta_flop: Limit | None = None
    warn_at: Annotated[float, Field(gt=0, lt=1)] | None = None

    @field_validator("illuminant", mode="before")
    @classmethod
    def _check_one_illuminant(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError("give one light here, and list the rest under other_illuminants.")
        return given

    @model_validator(mode="after")
    def _check_every_key_has_an_effect(self) -> Self:
        tables = (self.limits, *self.at.values())
        if not (self.delta_flop or self.mean_delta_e or any(each.given() for each in tables)):
            raise ValueError(
                "no limit is set, so anything would pass. Add one, such as delta_e under [limits]."
            )
        if any(each.weights for each in tables) != (self.formula == "weighted"):
            raise ValueError('weights and formula = "weighted" go together. Give both, or neither.')
        if self.cmc != (2, 1) and self.formula != "cmc":
            raise ValueError('cmc applies only to formula = "cmc". Set that, or remove cmc.')
        if any(each.metamerism for each in tables) and not self.other_illuminants:
            raise ValueError('metamerism needs a second light. Add one, such as other_illuminants = ["A"].')
        if self.lamp and self.illuminant != "D65":
            raise ValueError(
                "both illuminant and lamp are set. Keep one, or list it under other_illuminants."
            )
        return self

    @property
    def formula_symbol(self) -> str:
        return _FORMULA_SYMBOLS.get(self.formula, f"ΔE CMC({self.cmc[0]:g}:{self.cmc[1]:g})")

    def describe(self) -> str:
        """Such as "ΔE ≤ 2; at 45as15 ΔE ≤ 3; Δ flop index ±1"."""
        parts = [
            self.limits.describe(),
            *(f"at {angle} {each.describe()}" for angle, each in self.at.items()),
        ]
        parts += [
            _describe(name, limit)
            for name in ("mean_delta_e", "delta_flop")
            if (limit := getattr(self, name))
        ]
        if self.warn_at:
            parts.append(f"a warning past {self.warn_at:.0%} of a limit")
        return "; ".join(part for part in parts if part)

    def labelled(self) -> list[Geometry]:
        """The angles that they name outright, whatever the master has."""
        named = as_geometries(angle for angle in (*self.angles, *self.at) if "as" in angle.lower())
        return [*named, *(standard_geometries("ASTM") if self.delta_flop else ())]

    def by_angle(self, of_master: Sequence[Geometry]) -> dict[Geometry, AngleLimits]:
        """The limits at each angle that is judged."""
        overridden = [_geometry(angle, of_master) for angle in self.at]
        if len(set(locate_geometries(overridden, overridden).tolist())) < len(overridden):
            raise InputError(f"The tolerances name one angle twice among {', '.join(self.at)}. Keep one.")
        listed = [_geometry(angle, of_master) for angle in dict.fromkeys(self.angles)]
        if self.limits.given() or self.mean_delta_e:
            listed = listed or list(of_master)
        elif unlimited := absent_geometries(
            listed, [*overridden, *(flop_geometries(of_master) if self.delta_flop else ())]
        ):
            raise InputError(
                f"The tolerances list {unlimited[0].label} under angles, but set no limit there. "
                "Add one under [limits], or remove that angle."
            )
        return dict.fromkeys(absent_geometries(listed, overridden), self.limits) | {
            geometry: self.limits.model_copy(
                update={key: value for key, value in limits if value is not None}
            )
            for geometry, limits in zip(overridden, self.at.values(), strict=True)
        }


def _geometry(angle: str, of_master: Sequence[Geometry]) -> Geometry:
    """A bare number is a stage angle, unless the trade could mean it as an angle from specular."""
    if bare := re.fullmatch(
        r"\s*([-+]?\d+(?:\.\d+)?)\s*(?:°|deg)?\s*", angle.replace("−", "-").replace(",", ".")
    ):
        number, incidence_deg = float(bare[1]), of_master[-1].incidence_deg
        aspecular = Geometry(specular_deg(incidence_deg) - number, incidence_deg)
        if number in STANDARD_ASPECULAR_DEG["commercial"] or not absent_geometries([aspecular], of_master):
            as_stage = (
                f", or {parse_geometry(number, incidence_deg).label} for that stage angle"
                if number > 0
                else ""
            )
            raise InputError(
                f"The angle {angle} in the tolerances is ambiguous. "
                f"Write {aspecular.label} for {number:g}° from specular{as_stage}."
            )
    return as_geometries([angle], among=of_master)[0]


def _describe(name: str, limit: tuple[float, float]) -> str:
    low, high = limit
    if name in NEVER_NEGATIVE:
        return f"{SYMBOLS[name]} ≤ {high:g}"
    return f"{SYMBOLS[name]} ±{high:g}" if low == -high else f"{SYMBOLS[name]} {low:g} to {high:g}"
