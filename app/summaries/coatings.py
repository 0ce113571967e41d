"""The rows and series about coatings that the commands, the report and the console all show."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...processing.coatings import METHOD_TITLES, ColourTravel, PredictionTest, Verification
from ...processing.coatings.filling import WIDEST_STEP_DEG
from ...processing.coatings.tolerances import SYMBOLS
from ...processing.coatings.travel import display_colours
from ...spectra import Floats, Geometry
from ...spectra.geometry import STANDARD_ASPECULAR_DEG, locate_geometries, sorting_order, standard_geometries
from ...storage import Check, Origin
from ...storage.coatings_records import AngleModelRecord, LeftOutError, PanelVerdict, VerificationRecord
from .tables import Table

ANGLE_AXIS = "Angle from specular (°)"
"""Of every plot against angle. It is the number after "as" in a label such as 45as15."""

_MOST_COLUMNS = 12
_DIFFERENCES = ("delta_l", "delta_a", "delta_b", "delta_c", "delta_h", "delta_e")


class Trace(NamedTuple):
    """One panel's colours at one incidence and azimuth, by rising angle from specular.

    `origin` is "measured", "predicted" or "interpolated".
    """

    origin: str
    geometries: tuple[Geometry, ...]
    lab: Floats

    @property
    def sweep(self) -> str:
        """Such as "light at 45°" or "light at 45°, azimuth 90°"."""
        first = self.geometries[0]
        return f"light at {first.incidence_deg:g}°" + (
            f", azimuth {first.azimuth_deg:g}°" if first.azimuth_deg else ""
        )

    @property
    def labels(self) -> list[str]:
        return [each.label for each in self.geometries]

    @property
    def aspecular_deg(self) -> Floats:
        return np.array([each.aspecular_deg for each in self.geometries])

    @property
    def srgb(self) -> NDArray[np.uint8]:
        return display_colours(self.lab)

    @property
    def is_dense(self) -> bool:
        """Whether it is drawn as a line. Otherwise it is dots, since nothing is known between them."""
        return len(self.geometries) > _MOST_COLUMNS and not gaps(self.aspecular_deg).all()

    @property
    def marks(self) -> list[int]:
        """The points to label on the a*b* path: all of a few, or else the trade's usual angles."""
        if len(self.geometries) <= _MOST_COLUMNS:
            return list(range(len(self.geometries)))
        return np.flatnonzero(np.isin(self.aspecular_deg, STANDARD_ASPECULAR_DEG["commercial"])).tolist()

    def broken(self, values: Floats) -> Floats:
        """One value a point, with NaN put in at each gap so that a line breaks there."""
        return broken(self.aspecular_deg, values)


def gaps(angles_deg: Floats) -> NDArray[np.bool_]:
    """Whether each step between angles is too wide to draw a line across."""
    return np.asarray(np.abs(np.diff(angles_deg)) > WIDEST_STEP_DEG)


def broken(angles_deg: Floats, values: Floats) -> Floats:
    return np.insert(np.asarray(values, float), np.flatnonzero(gaps(angles_deg)) + 1, np.nan)


def sweep_columns(geometries: Sequence[Geometry]) -> list[NDArray[np.intp]]:
    """The indices of each incidence and azimuth, by rising angle from specular."""
    groups: dict[tuple[float, float], list[int]] = {}
    for index in sorting_order(geometries).tolist():
        groups.setdefault(geometries[index].sort_key[:2], []).insert(0, index)
    return [np.array(indices, np.intp) for indices in groups.values()]


def panel_traces(travel: ColourTravel, row: int) -> list[Trace]:
    """A value with any fault is left out."""
    return [
        trace
        for origin in Origin
        for trace in _traces(
            origin.name.lower(),
            travel.geometries,
            travel.lab[row],
            (travel.faults[row] == 0) & (travel.origin[row] == origin),
        )
    ]


def tested_traces(test: PredictionTest, row: int) -> list[Trace]:
    """The measured colours, then the predicted ones at the same angles."""
    known = np.isfinite(test.delta_e[row])
    both = {"measured": test.measured_lab[row], "predicted": test.predicted_lab[row]}
    return [trace for origin, lab in both.items() for trace in _traces(origin, test.geometries, lab, known)]


def describe_test(test: PredictionTest, row: int) -> str:
    errors = test.delta_e[row][np.isfinite(test.delta_e[row])]
    if not errors.size:
        return "Nothing could be predicted for this panel."
    return f"{test.basis[row]} Mean ΔE*ab {errors.mean():.2f}, largest {errors.max():.2f} (D65, 2° observer)."


def tabulated(geometries: Sequence[Geometry]) -> list[int]:
    """The angles worth a column, from the highlight outwards: all of a few, or else the trade's usual ones."""
    in_order = np.concatenate(sweep_columns(geometries))
    if len(geometries) <= _MOST_COLUMNS:
        return list(in_order.tolist())
    usual = locate_geometries(standard_geometries("commercial"), geometries)
    evenly = in_order[np.linspace(0, len(geometries) - 1, len(usual)).round().astype(int)]
    return list((usual if usual.min() >= 0 else evenly).tolist())


def batch_table(record: VerificationRecord) -> Table:
    """A row a panel, with the flop index as it was judged. There is a column of lots if any has one."""
    has_lots = any(each.lot for each in record.verdicts)
    return Table(
        ["panel", *(["lot"] if has_lots else []), "verdict", "flop index", "reason"],
        [
            [
                each.name,
                *([each.lot] if has_lots else []),
                each.status.upper(),
                judged_flop(each),
                each.reason,
            ]
            for each in record.verdicts
        ],
    )


def judged_flop(verdict: PanelVerdict) -> str:
    return describe_flop(verdict.flop_index, verdict.flop_origin)


def describe_flop(flop_index: float | None, origin: int) -> str:
    if flop_index is None or math.isnan(flop_index):
        return "–"
    return f"{flop_index:.1f}" + ("" if origin == Origin.MEASURED else f" ({Origin(origin).name.lower()})")


def angle_table(verification: Verification, name: str | None = None, *, with_colours: bool = False) -> Table:
    """A row an angle: for the panel `name`, or else for every panel."""
    titles = {key: SYMBOLS[key] for key in _DIFFERENCES}
    if with_colours:
        titles = {"L": "L*", "a": "a*", "b": "b*", "C": "C*", "h": "h"} | titles
    for light in verification.judge.tolerances.other_illuminants:
        titles |= {f"delta_e_{light}": f"ΔE {light}", f"metamerism_{light}": f"MI {light}"}
    if verification.result.spots is not None:
        titles["worst_spot_delta_e"] = "worst spot's ΔE"
    named = ["panel", "angle"] if name is None else ["angle"]
    return Table(
        [*named, "values", *titles.values(), "within"],
        [
            [
                *(row[key] for key in named),
                row["faults"] or row["values"],
                *(figure_text(row[key]) for key in titles),
                row["within_limits"],
            ]
            for row in verification.rows(name)
        ],
    )


def check_table(checks: Sequence[Check]) -> Table:
    rows = [
        [
            each.name,
            each.status,
            figure_text(each.figure),
            figure_text(each.limit, "zg"),
            f"{each.finding}. {each.remedy}".strip(". "),
        ]
        for each in checks
    ]
    return Table(["check", "status", "figure", "limit", "finding"], rows)


def study_table(record: AngleModelRecord) -> Table:
    """The mean (and the worst panel's) left-out ΔE*ab, for each number of angles and each method."""
    by_count: dict[int, dict[str, str]] = {}
    for error in record.errors:
        by_count.setdefault(error.n_angles, {})[METHOD_TITLES[error.method]] = mean_and_worst(error)
    return Table(
        ["angles", *by_count[record.accuracy.n_angles]],
        [[str(count), *row.values()] for count, row in by_count.items()],
    )


def mean_and_worst(error: LeftOutError) -> str:
    return f"{error.mean_de:.2f} ({error.worst_de:.1f})"


def _traces(origin: str, geometries: Sequence[Geometry], lab: Floats, kept: NDArray[np.bool_]) -> list[Trace]:
    chosen = (columns[kept[columns]] for columns in sweep_columns(geometries))
    return [
        Trace(origin, tuple(geometries[index] for index in each), lab[each]) for each in chosen if len(each)
    ]


def figure_text(value: float | None, form: str = "z.2f") -> str:
    """A dash stands for an unknown figure."""
    return "–" if value is None or math.isnan(value) else format(value, form)
