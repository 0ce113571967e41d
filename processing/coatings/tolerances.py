"""A customer's limits on the difference between a panel and its master."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from ...base import InputError
from ...base.settings import RelativePath, Settings
from ...spectra import parse_angle


def _as_range(limit: Any) -> tuple[float, float]:
    ends = list(limit) if isinstance(limit, list | tuple) else [limit]
    if all(isinstance(end, int | float) and not isinstance(end, bool) for end in ends):
        if len(ends) == 1 and ends[0] > 0:
            return -ends[0], ends[0]
        if len(ends) == 2 and ends[0] <= 0 <= ends[1] and ends[0] < ends[1]:
            return ends[0], ends[1]
    raise ValueError(f"{limit!r} is not a limit. Write a positive number, or a range such as [-0.5, 1.0].")


Limit = Annotated[tuple[float, float], BeforeValidator(_as_range)]


class Limits(Settings):
    """On panel minus master. A number allows that much either way; a pair is [lowest, highest]."""

    delta_e: Limit | None = None
    delta_l: Limit | None = None
    delta_a: Limit | None = None
    delta_b: Limit | None = None
    delta_c: Limit | None = None
    delta_h: Limit | None = None

    def given(self) -> dict[str, tuple[float, float]]:
        return {name: limit for name, limit in self if limit is not None}


class Tolerances(Settings):
    """`limits` hold at each of `angles`, or else at every angle of the master. `at` overrides them by angle.

    `lamp` is the file of a measured lamp, to stand in for the CIE `illuminant`.
    """

    illuminant: str = "D65"
    lamp: RelativePath | None = None
    observer_deg: Literal[2, 10] = 10
    formula: Literal["cie76", "cie94", "ciede2000"] = "cie76"
    angles: tuple[str, ...] = ()
    limits: Limits = Limits()
    at: dict[str, Limits] = {}  # noqa: RUF012 (pydantic copies it)
    delta_flop: Limit | None = None

    @model_validator(mode="after")
    def _check_something_is_limited(self) -> Self:
        if not (self.delta_flop or any(limits.given() for limits in (self.limits, *self.at.values()))):
            raise ValueError(
                "no limit is set, so anything would pass. Add one, such as delta_e under [limits]."
            )
        return self

    def by_angle(
        self, master_deg: list[float], incidence_deg: float
    ) -> dict[float, dict[str, tuple[float, float]]]:
        """The limits at each angle that is judged, in ascending order."""

        def key(angle: str | float) -> float:
            return round(parse_angle(angle, incidence_deg), 2)

        common = self.limits.given()
        own = {key(angle): limits.given() for angle, limits in self.at.items()}
        if len(own) < len(self.at):
            raise InputError(f"The tolerances name one angle twice among {', '.join(self.at)}. Keep one.")
        angles = {*map(key, self.angles or (master_deg if common else ())), *own}
        return {angle: common | own.get(angle, {}) for angle in sorted(angles)}
