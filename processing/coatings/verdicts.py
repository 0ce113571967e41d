"""Panels against a master: the differences at each angle, and a verdict that names the worst."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, new_file, some
from ...spectra import Floats, angle_label, delta_e76, delta_e94, delta_e2000, write_csv
from ...storage import AngleResult, Mask
from .signals import Masks
from .sources import describe_faults
from .travel import ColourTravel, lab_to_lch

if TYPE_CHECKING:
    from .tolerances import Tolerances

FORMULAS = {
    "cie76": ("ΔE*ab", delta_e76),
    "cie94": ("ΔE94", delta_e94),
    "ciede2000": ("ΔE00", delta_e2000),
}
# The symbol of each difference, and the words for too little and too much.
_DIRECTIONS = {
    "delta_l": ("ΔL*", "darker", "lighter"),
    "delta_a": ("Δa*", "greener", "redder"),
    "delta_b": ("Δb*", "bluer", "yellower"),
    "delta_c": ("ΔC*", "duller", "more saturated"),
    "delta_h": ("ΔH*", "hue turned clockwise", "hue turned anticlockwise"),
}


class PanelVerdict(NamedTuple):
    """`predicted` is true if the verdict rests on a predicted value, of the panel or of the master."""

    name: str
    status: Literal["pass", "fail", "invalid"]
    reason: str
    predicted: bool


@dataclass(frozen=True, eq=False)
class Verification:
    """`panels` and `master` hold the angles that were judged; `result` holds the panels at all of theirs.

    `limits` has an entry for each judged angle.
    """

    result: AngleResult
    panels: ColourTravel
    master: ColourTravel
    tolerances: "Tolerances"
    limits: list[dict[str, tuple[float, float]]]
    conditions: str

    @cached_property
    def differences(self) -> dict[str, Floats]:
        """Panel minus master, as (sample, angle), under the names that the tolerances use."""
        master, lab = np.broadcast_arrays(self.master.lab, self.panels.lab)
        (_, master_chroma, master_hue), (_, chroma, hue) = (
            np.moveaxis(lab_to_lch(x), -1, 0) for x in (master, lab)
        )
        turn = np.radians((hue - master_hue + 180) % 360 - 180)
        return {
            **dict(zip(("delta_l", "delta_a", "delta_b"), np.moveaxis(lab - master, -1, 0), strict=True)),
            "delta_c": chroma - master_chroma,
            "delta_h": 2 * np.sqrt(chroma * master_chroma) * np.sin(turn / 2),
            "delta_e": FORMULAS[self.tolerances.formula][1](master, lab),
        }

    @cached_property
    def shares(self) -> Floats:
        """(sample, angle, difference): how much of each limit is used. Above 1 is out; NaN is unknown."""
        unlimited = (-np.inf, np.inf)
        ranges = np.array(
            [[limits.get(name, unlimited) for name in self.differences] for limits in self.limits]
        )
        shares = _share(np.stack(list(self.differences.values()), axis=-1), ranges[..., 0], ranges[..., 1])
        return np.where(self._faults[..., None] > 0, np.nan, shares)

    @cached_property
    def verdicts(self) -> list[PanelVerdict]:
        return [self._judge(row) for row in range(len(self.panels.names))]

    @property
    def passed(self) -> bool:
        return all(verdict.status == "pass" for verdict in self.verdicts)

    def as_result(self) -> AngleResult:
        """The panels' result with the verdicts in its details, which `report` then shows."""
        summary = {
            "master": self.master.names[0],
            "conditions": self.conditions,
            "tolerances": self.tolerances.model_dump(mode="json", exclude_none=True),
            "view_deg": self.panels.view_deg.tolist(),
            "verdicts": [verdict._asdict() for verdict in self.verdicts],
            "limit_used": [
                [None if np.isnan(x) else round(x, 3) for x in row]
                for row in self.shares.max(axis=2).tolist()
            ],
        }
        return replace(self.result, details=self.result.details | {"verification": summary})

    def rows(self) -> Iterator[dict[str, Any]]:
        """One for each panel and angle."""
        colours = np.concatenate([self.panels.lab, self.panels.lch[..., 1:]], axis=-1)
        used = self.shares.max(axis=2)
        for row, verdict in enumerate(self.verdicts):
            for column, view_deg in enumerate(self.panels.view_deg.tolist()):
                cell = row, column
                yield {
                    "panel": verdict.name,
                    "angle": angle_label(view_deg, self.panels.incidence_deg),
                    "view_deg": view_deg,
                    **dict(zip(("L", "a", "b", "C", "h"), colours[cell].tolist(), strict=True)),
                    **{name: float(values[cell]) for name, values in self.differences.items()},
                    "within_limits": "unknown"
                    if np.isnan(used[cell])
                    else "yes"
                    if used[cell] <= 1
                    else "no",
                    "values": "predicted" if self._predicted[cell] else "measured",
                    "faults": Mask(int(self._faults[cell])).describe(),
                    "flop_index": float(self.panels.flop_index[row]),
                    "delta_flop": float(self.panels.flop_index[row] - self.master.flop_index[0]),
                    "verdict": verdict.status,
                    "reason": verdict.reason,
                    "master": self.master.names[0],
                    "conditions": self.conditions,
                    "simulated": "yes" if self.result.simulated else "no",
                }

    def write_csv(self, path: FilePath) -> None:
        with new_file(path) as partial:
            write_csv(partial, list(next(self.rows())), (list(row.values()) for row in self.rows()))

    @cached_property
    def _faults(self) -> Masks:
        return self.panels.faults | self.master.faults

    @cached_property
    def _predicted(self) -> NDArray[np.bool_]:
        return ~(self.panels.measured & self.master.measured)

    def _judge(self, row: int) -> PanelVerdict:
        unusable, failures = self._unusable(row), self._failures(row)
        # What was measured can fail a panel whose predictions are in doubt, but nothing can pass it.
        merely_unfamiliar = np.isin(self._faults[row], (0, Mask.UNFAMILIAR)).all()
        status: Literal["pass", "fail", "invalid"] = "invalid" if unusable else "pass"
        if failures and merely_unfamiliar:
            status = "fail"
        reasons = [*failures, *unusable] if status == "fail" else [*unusable, *failures]
        predicted = self._predicted[row].any() and status == "pass"
        if status == "fail":
            out = self.shares[row].max(axis=1) > 1
            predicted = self._predicted[row, out].all() if out.any() else self._predicted[row].any()
        if status == "pass":
            reasons = ["within limits"]
        if predicted:
            doubt = np.fmax(self.panels.lightness_uncertainty[row], self.master.lightness_uncertainty[0])
            reasons.append(f"rests on predicted values (L* uncertain by up to {np.nanmax(doubt):.1f})")
        return PanelVerdict(self.panels.names[row], status, "; ".join(reasons), bool(predicted))

    def _unusable(self, row: int) -> list[str]:
        reasons = [
            f"{whose}{describe_faults(faults)} at {self._angles(faults > 0)}"
            for whose, faults in (("the master is ", self.master.faults[0]), ("", self.panels.faults[row]))
            if faults.any()
        ]
        flops = self.panels.flop_index[row], self.master.flop_index[0]
        if not reasons and self.tolerances.delta_flop and np.isnan(flops).any():
            reasons.append("too dark for a flop index")
        return reasons

    def _failures(self, row: int) -> list[str]:
        reasons, shares = [], np.nan_to_num(self.shares[row], posinf=1e300)
        if (out := shares.max(axis=1) > 1).any():
            # A measured angle is the better evidence, so it is named even if a predicted one is worse.
            evidence = out & ~self._predicted[row] if (out & ~self._predicted[row]).any() else out
            column = int(np.where(evidence, shares.max(axis=1), 0).argmax())
            others = f" and out at {out.sum() - 1} more of {len(out)} angles" if out.sum() > 1 else ""
            reasons.append(
                self._describe(row, column, list(self.differences)[shares[column].argmax()]) + others
            )
        change = self.panels.flop_index[row] - self.master.flop_index[0]
        if (limit := self.tolerances.delta_flop) and _share(change, *limit) > 1:
            word = "more" if change > 0 else "less"
            reasons.append(f"{word} flop (Δ index {change:+.2f}, limit {limit[int(change > 0)]:+g})")
        return reasons

    def _describe(self, row: int, column: int, name: str) -> str:
        """Such as "darker at 45as110 (ΔL* -2.31, limit -1)"."""
        cell = {key: float(values[row, column]) for key, values in self.differences.items()}
        limit = self.limits[column][name][cell[name] > 0]
        if name == "delta_e":
            leading = max(("delta_l", "delta_a", "delta_b"), key=lambda key: abs(cell[key]))
            figures = f"{FORMULAS[self.tolerances.formula][0]} {cell[name]:.2f}, limit {limit:g}"
        else:
            leading, figures = name, f"{_DIRECTIONS[name][0]} {cell[name]:+.2f}, limit {limit:+g}"
        where = angle_label(self.panels.view_deg[column], self.panels.incidence_deg)
        return f"{_DIRECTIONS[leading][1 + (cell[leading] > 0)]} at {where} ({figures})"

    def _angles(self, chosen: NDArray[np.bool_]) -> str:
        return some(
            [angle_label(angle, self.panels.incidence_deg) for angle in self.panels.view_deg[chosen]], 3
        )


def _share(difference: Floats, lowest: Floats | float, highest: Floats | float) -> Floats:
    # A limit of zero forbids that direction altogether.
    return np.asarray(
        np.abs(difference) / np.maximum(np.where(difference > 0, highest, np.abs(lowest)), 1e-6)
    )
