"""A batch of panels judged against a master, and the forms that its verdicts take."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np

from ....base import FilePath, new_file
from ....spectra import Floats, Geometry
from ....spectra.colorimetry import lab_to_lch
from ....spectra.formats import write_csv
from ....spectra.geometry import absent_geometries
from ....storage import AngleResult, Check, Mask, Origin
from ....storage.coatings_records import WORST_FIRST, PanelVerdict, Status, VerificationRecord
from ....storage.hdf5 import as_json
from ..signals import Masks
from ..travel import ColourTravel
from .figures import FigureState
from .verdicts import Judge

_WITHIN = {
    FigureState.PASS: "yes",
    FigureState.UNKNOWN: "unknown",
    FigureState.UNDECIDED: "undecided",
    FigureState.FAIL: "no",
}


@dataclass(frozen=True, eq=False)
class Verification:
    """`result` holds the panels at all their angles, with the verdicts in its record and the master beside it."""

    result: AngleResult
    record: VerificationRecord
    judge: Judge
    master: ColourTravel
    master_on_file: tuple[Geometry, ...]

    @property
    def verdicts(self) -> tuple[PanelVerdict, ...]:
        return self.record.verdicts

    @property
    def status(self) -> Status:
        """The worst of the panels'."""
        return min((each.status for each in self.verdicts), key=WORST_FIRST.index)

    @property
    def passed(self) -> bool:
        return self.status == "pass"

    @property
    def summary(self) -> str:
        return summarise(self.record)

    @property
    def checks(self) -> tuple[Check, ...]:
        """Every panel's, each under its panel's name."""
        return tuple(
            check.model_copy(update={"name": f"{each.name}: {check.name}"})
            for each in self.verdicts
            for check in each.checks
        )

    @property
    def notes(self) -> tuple[str, ...]:
        return self.result.record.notes

    @property
    def simulated(self) -> bool:
        return self.result.simulated

    @cached_property
    def differences(self) -> dict[str, Floats]:
        """Each panel's mean minus the master, as (sample, angle), under the names that the tolerances use."""
        return {key: values[:, 0] for key, values in self.judge.figures.differences[0].items()}

    def settling_plan(self) -> tuple[list[Geometry], list[str]]:
        """The angles and the panels to measure so that no verdict rests on an uncertain prediction; or none."""
        unsettled = [each for each in self.verdicts if each.settle_at]
        if not unsettled:
            return [], []
        measured = [
            self.result.geometries[column] for column in np.flatnonzero(self.result.measured.all(axis=0))
        ]
        angles = sorted(
            {*measured, *(angle for each in unsettled for angle in each.settle_at)},
            key=lambda each: each.sort_key,
        )
        master = [self.record.master] if absent_geometries(angles, self.master_on_file) else []
        return angles, [*master, *(each.name for each in unsettled)]

    def to_json(self) -> dict[str, Any]:
        overall = {"status": self.status, "summary": self.summary, "simulated": self.simulated}
        return overall | {"notes": list(self.notes), **self._provenance} | as_json(self.record)

    def rows(self, name: str | None = None) -> Iterator[dict[str, Any]]:
        """One for each panel and angle, or for each angle of the panel `name`."""
        colours = self.judge.colours
        columns, outcomes, faults = self._by_angle
        for row, verdict in enumerate(self.verdicts):
            flop = np.nan if verdict.flop_index is None else verdict.flop_index
            for column, geometry in enumerate(colours.geometries if name in (None, verdict.name) else ()):
                yield {
                    "panel": verdict.name,
                    "angle": geometry.label,
                    "view_deg": geometry.view_deg,
                    **{key: float(values[row, column]) for key, values in columns.items()},
                    "within_limits": _WITHIN[outcomes[row, column]],
                    "values": Origin(colours.origin[row, column]).name.lower(),
                    "faults": Mask(int(faults[row, column])).describe(),
                    "flop_index": flop,
                    "delta_flop": flop - float(self.master.flop_index[0]),
                    "verdict": verdict.status,
                    "reason": verdict.reason,
                    "lot": verdict.lot,
                    **self._provenance,
                    "simulated": "yes" if self.simulated else "no",
                }

    def write_csv(self, path: FilePath) -> None:
        with new_file(path) as partial:
            write_csv(partial, list(next(self.rows())), (list(row.values()) for row in self.rows()))

    @cached_property
    def _by_angle(self) -> tuple[dict[str, Floats], Floats, Masks]:
        """(panel, angle) arrays: each column of figures, the outcomes, and the faults."""
        colours, figures = self.judge.colours, self.judge.figures
        lab = colours.lab[0, :, 0]
        faults = colours.faults | colours.master_faults
        columns = dict(
            zip("LabCh", np.moveaxis(np.dstack([lab, lab_to_lch(lab)[..., 1:]]), -1, 0), strict=True)
        )
        columns |= self.differences
        for light, values in zip(
            self.judge.tolerances.other_illuminants, figures.differences[1:], strict=True
        ):
            columns |= {f"{key}_{light}": values[key][:, 0] for key in ("delta_e", "metamerism")}
        columns["worst_spot_delta_e"] = figures.differences[0]["delta_e"].max(axis=1)
        columns |= {"guard_band_l": colours.bands[:, 0, :, 0], "guard_band_ab": colours.bands[:, 0, :, 1]}
        outcomes = np.where(faults > 0, FigureState.UNKNOWN, figures.at_each_angle(figures.outcomes))
        return columns, outcomes, faults

    @cached_property
    def _provenance(self) -> dict[str, str]:
        record, model = self.record, self.result.record.model
        return {
            "scan": self.result.source,
            "master": record.master,
            "master_source": record.master_source,
            "conditions": record.conditions,
            "limits": record.limits,
            "tolerances_source": record.tolerances_source,
            "model": "" if model is None else model.name or model.description,
            "date": record.date,
        }


def summarise(record: VerificationRecord) -> str:
    """Such as "2 pass, 1 fail against master"."""
    return f"{count_statuses(each.status for each in record.verdicts)} against {record.master}"


def count_statuses(statuses: Iterable[str]) -> str:
    """Such as "2 pass, 1 fail"."""
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]:,} {status}" for status in get_args(Status) if counts[status])
