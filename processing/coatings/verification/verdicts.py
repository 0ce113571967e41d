"""One panel's verdict: its checks, and a reason that names the worst of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ....base import some
from ....storage import Check, Mask, Origin, Sample
from ....storage.coatings_records import PanelVerdict, Status
from ..sources import describe_faults
from ..tolerances import NEVER_NEGATIVE, SYMBOLS, Tolerances
from .colours import JudgedColours
from .figures import Figures, FigureState

# The words for too little and too much.
_DIRECTIONS = {
    "delta_l": ("darker", "lighter"),
    "delta_a": ("greener", "redder"),
    "delta_b": ("bluer", "yellower"),
    "delta_c": ("duller", "more saturated"),
    "delta_h": ("hue turned clockwise", "hue turned anticlockwise"),
    "delta_flop": ("less flop", "more flop"),
    "metamerism": ("metameric", "metameric"),
    "mean_delta_e": ("off over all angles", "off over all angles"),
}
_STATUSES: dict[int, Literal["pass", "not measured", "undecided", "fail"]] = {
    FigureState.PASS: "pass",
    FigureState.UNKNOWN: "not measured",
    FigureState.UNDECIDED: "undecided",
    FigureState.FAIL: "fail",
}


@dataclass(frozen=True, eq=False)
class Judge:
    """Turns the figures of a batch into each panel's checks and verdict."""

    colours: JudgedColours
    figures: Figures
    tolerances: Tolerances

    def verdict(self, row: int, sample: Sample, conditions: Sequence[Check]) -> PanelVerdict:
        """`conditions` are the checks of lamp and instrument. If one fails, the readings mean nothing."""
        faults = self.colours.faults[row] | self.colours.master_faults
        outcomes = self.figures.outcomes[row]
        readings = self._readings_check(row)
        limits = [self.check(row, self.figures.worst(row, among)) for among in self.figures.by_kind.values()]
        broken = [each for each in (readings, *conditions) if each.status == "fail"]
        unsettled = [each for each in conditions if each.status == "undecided"]
        # What was measured can fail a panel whose predictions are in doubt, but nothing can pass it.
        merely_unfamiliar = broken == [readings] and np.isin(faults, (0, Mask.UNFAMILIAR)).all()

        status: Status = "pass"
        if (outcomes == FigureState.FAIL).any() and (not broken or merely_unfamiliar):
            status = "fail"
        elif broken:
            status = "invalid"
        elif unsettled or (outcomes == FigureState.UNDECIDED).any():
            status = "undecided"

        unmeasured = self.colours.origin[row] != Origin.MEASURED
        to_settle = unmeasured & (
            self._angles_of(outcomes == FigureState.UNDECIDED) | (faults == Mask.UNFAMILIAR)
        )
        to_settle &= status in ("undecided", "invalid")
        reasons = [each.finding for each in (*broken, *unsettled)]
        if (outcomes == FigureState.FAIL).any():
            reasons.insert(0 if status == "fail" else len(reasons), self._failure(row))
        elif (outcomes == FigureState.UNDECIDED).any():
            worst = self.figures.worst(row, np.arange(len(outcomes)))
            reasons.append(f"too near its limit to tell {self._figures(row, worst, with_place=True)}")
        if status == "pass":
            warnings = [each for each in (*limits, *conditions) if each.status == "warn"]
            reasons = ["within limits", *(f"warning: {each.finding}" for each in warnings)]
        predicted = bool(unmeasured.any())
        if status == "fail":
            predicted = not (outcomes == FigureState.FAIL)[self._are_measured(row)].any()
        if to_settle.any():
            reasons.append(f"measure {self._labels(to_settle, 6)} to settle it")
        elif predicted and status in ("pass", "fail"):
            reasons.append(
                f"rests on {Origin(self.colours.origin[row][unmeasured].min()).name.lower()} values"
            )
        return PanelVerdict(
            name=sample.name,
            lot=sample.batch,
            status=status,
            reason="; ".join(reasons),
            predicted=predicted,
            checks=(readings, *limits, *conditions),
            settle_at=tuple(self.colours.geometries[column] for column in np.flatnonzero(to_settle)),
        )

    def check(self, row: int, index: int) -> Check:
        """One figure, with the limit on its own side."""
        figures, figure = self.figures, self.figures.figures[index]
        value = float(figures.values[row, index])
        outcome = figures.outcomes[row, index]
        if outcome == FigureState.UNKNOWN:
            return Check(name=figure.name, status="not measured", limit=figure.limit[1])
        is_near = outcome == FigureState.PASS and figures.shares[row, index] > (self.tolerances.warn_at or 1)
        return Check(
            name=figure.name,
            status="warn" if is_near else _STATUSES[outcome],
            figure=value,
            limit=figure.limit[value >= 0],
            finding=self._describe(row, index),
            remedy="Measure there, and the master too if it was not."
            if outcome == FigureState.UNDECIDED
            else "",
        )

    def _readings_check(self, row: int) -> Check:
        whose = {"the master is ": self.colours.master_faults, "": self.colours.faults[row]}
        problems = [
            f"{who}{describe_faults(faults)} at {self._labels(faults > 0)}"
            for who, faults in whose.items()
            if faults.any()
        ]
        if not problems and (self.figures.outcomes[row] == FigureState.UNKNOWN).any():
            problems.append("too dark for a flop index")
        if problems:
            return Check(
                name="readings",
                status="fail",
                finding="; ".join(problems),
                remedy="Measure there, or mend the cause.",
            )
        return Check(name="readings", status="pass", finding="every judged angle has a usable value")

    def _failure(self, row: int) -> str:
        """The worst angle, then any figure over several angles."""
        failed = self.figures.outcomes[row] == FigureState.FAIL
        at_one_angle = np.array([each.is_of_one_angle for each in self.figures.figures])
        reasons = [self._describe(row, index) for index in np.flatnonzero(failed & ~at_one_angle).tolist()]
        if (failed := failed & at_one_angle).any():
            # A measured angle is the better evidence, so it is named even if a predicted one is worse.
            measured = failed & self._are_measured(row)
            worst = int(
                np.where(measured if measured.any() else failed, self.figures.shares[row], 0).argmax()
            )
            out = self._angles_of(failed)
            others = f" and out at {out.sum() - 1} more of {len(out)} angles" if out.sum() > 1 else ""
            reasons.insert(0, self._describe(row, worst) + others)
        return "; ".join(reasons)

    def _describe(self, row: int, index: int) -> str:
        """Such as "darker at 45as110 (ΔL* -2.31, limit -1)"."""
        figure = self.figures.figures[index]
        reading = self.figures.readings[row, index]
        leading, value = figure.kind, self.figures.values[row, index]
        if leading == "delta_e":
            differences = self.figures.differences[figure.light]
            parts = {
                key: differences[key][row, reading, figure.columns[0]]
                for key in ("delta_l", "delta_a", "delta_b")
            }
            leading, value = max(parts.items(), key=lambda part: abs(part[1]))
        words = [_DIRECTIONS[leading][int(value > 0)], "at" if figure.is_of_one_angle else "", figure.place]
        return " ".join(filter(None, [*words, self._figures(row, index)]))

    def _figures(self, row: int, index: int, with_place: bool = False) -> str:
        """Such as "(spot 2, ΔE*ab 1.92 ± 0.21, limit 2)"."""
        figure = self.figures.figures[index]
        value = float(self.figures.values[row, index])
        symbol = SYMBOLS[figure.kind].replace("ΔE", self.tolerances.formula_symbol)
        sign = "" if figure.kind in NEVER_NEGATIVE else "+"
        text = f"{symbol} {value:{sign}z.2f}"
        if band := self.figures.bands[row, index]:
            text += f" ± {band:.2f}" if np.isfinite(band) else " of unknown uncertainty"
        if with_place and figure.place:
            text += f" at {figure.place}" if figure.is_of_one_angle else f" {figure.place}"
        if reading := self.figures.readings[row, index]:
            text = f"spot {reading}, {text}"
        return f"({text}, limit {figure.limit[value >= 0]:{sign}g})"

    def _are_measured(self, row: int) -> NDArray[np.bool_]:
        """Whether each figure rests on measured values alone."""
        return np.asarray(
            ~(self.figures.rests_on & (self.colours.origin[row] != Origin.MEASURED)).any(axis=1)
        )

    def _angles_of(self, chosen_figures: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.asarray(self.figures.rests_on[chosen_figures].any(axis=0))

    def _labels(self, chosen: NDArray[np.bool_], most: int = 3) -> str:
        return some([self.colours.geometries[column].label for column in np.flatnonzero(chosen)], most)
