"""The lots judged against one master, their control limits, and the trends that point to a coming failure."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...spectra import Floats
from ...spectra.grid import Indices
from ...storage import Check

_FEWEST_LOTS = 5
_BASELINE_LOTS = 20
_MOVING_RANGE_IN_SIGMAS = 1.128
"""Shewhart's d2: the mean difference between successive values of a stable process."""
_TREND_LOTS = (12, 30)
"""A short run shows a quick drift soon, and a long one shows a slow drift at all."""
_TREND_CHANCE = 0.005
"""How often a stable figure would show such a slope. It is small because every lot has dozens of figures."""
_LOTS_AHEAD = 5
_SCATTER_SIGMAS = 2
_NEAR_SHARE = 0.8


class LotEntry(NamedTuple):
    """A line of a history. `id` fetches the whole verdict. `date` is in UTC."""

    id: int
    lot: str
    panel: str
    date: str
    status: str
    operator: str
    instrument: str
    master_version: int
    simulated: bool


class ControlLimits(NamedTuple):
    """Of an individuals chart: the mean of the first lots, and three of their standard deviations either side."""

    centre: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class History:
    """Oldest first. `series` and `limits` give each check's figure and limit for every lot, or NaN."""

    master: str
    lots: list[LotEntry]
    series: dict[str, Floats]
    limits: dict[str, Floats]

    @cached_property
    def used(self) -> Floats:
        """For each lot, the largest share of a limit that any of its figures used."""
        used = np.full(len(self.lots), np.nan)
        for name in self.series:
            np.fmax(used, self.shares(name), out=used)
        return used

    def shares(self, name: str) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.abs(self.series[name] / self.limits[name]))

    @cached_property
    def comparable(self) -> Indices:
        """The lots that describe today's process: valid, of the latest version, and real if any is."""
        usable = [row for row, lot in enumerate(self.lots) if lot.status != "invalid"]
        usable = [row for row in usable if not self.lots[row].simulated] or usable
        latest = max((self.lots[row].master_version for row in usable), default=0)
        return np.array([row for row in usable if self.lots[row].master_version == latest], np.intp)

    def control_limits(self, name: str) -> ControlLimits | None:
        """None until there are enough lots."""
        figures = self.series[name][self._known(name)[:_BASELINE_LOTS]]
        if len(figures) < _FEWEST_LOTS:
            return None
        centre = float(figures.mean())
        reach = 3 * float(np.abs(np.diff(figures)).mean()) / _MOVING_RANGE_IN_SIGMAS
        return ControlLimits(centre, centre - reach, centre + reach)

    @cached_property
    def warnings(self) -> list[Check]:
        """A check for each figure that is heading for its limit or staying close to it, the worst first."""
        return sorted(
            self._warnings(),
            key=lambda check: -np.nan_to_num(self.shares(check.name)[self._known(check.name)[-1]]),
        )

    def _known(self, name: str) -> Indices:
        return self.comparable[np.isfinite(self.series[name][self.comparable])]

    def _warnings(self) -> Iterator[Check]:
        for name, series in self.series.items():
            rows = self._known(name)[-max(_TREND_LOTS) :]
            if not len(rows) or rows[-1] != self.comparable[-1]:
                continue
            figures = series[rows].astype(float)
            limit = float(self.limits[name][rows[-1]])
            findings = [*(_drift(figures[-lots:], limit) for lots in _TREND_LOTS), _crowding(figures, limit)]
            if finding := next(filter(None, findings), None):
                remedy = "Look for a change in the paint, its application or the instrument."
                yield Check(
                    name=name,
                    status="warn",
                    figure=figures[-1],
                    limit=limit,
                    finding=f"{name} {finding}",
                    remedy=remedy,
                )


def _drift(figures: Floats, limit: float) -> str | None:
    """A slope that chance would seldom give, and that brings the figure, with its scatter, to the limit soon."""
    from scipy.special import stdtrit

    count = len(figures)
    if count < _FEWEST_LOTS:
        return None
    side, lots = np.sign(limit) or 1, np.arange(count) - (count - 1) / 2
    slope = lots @ figures / (lots @ lots)
    scatter = np.sqrt(np.sum((figures - figures.mean() - slope * lots) ** 2) / (count - 2))
    is_real = side * slope * np.sqrt(lots @ lots) > stdtrit(count - 2, 1 - _TREND_CHANCE) * scatter
    ahead = figures.mean() + slope * (lots[-1] + _LOTS_AHEAD)
    if not is_real or side * (ahead - limit) + _SCATTER_SIGMAS * scatter < 0:
        return None
    moved = f"has moved by {slope:+.2g} per lot over the last {count} lots, to {figures[-1]:.2f}"
    if side * (figures[-1] - limit) > 0:
        return f"{moved}, which is beyond its limit of {limit:.3g}."
    return (
        f"{moved}. At that rate it is likely to go beyond its limit of {limit:.3g} within {_LOTS_AHEAD} lots."
    )


def _crowding(figures: Floats, limit: float) -> str | None:
    """The latest lot and one of the two before it are close to the limit, or past it."""
    near = figures[-3:] / limit > _NEAR_SHARE if limit else np.zeros(1, bool)
    if not near[-1] or near.sum() < 2:
        return None
    return f"has used over {_NEAR_SHARE:.0%} of its limit of {limit:.3g} in {near.sum()} of the last {len(near)} lots."
