"""Each figure that the tolerances limit: its value, its guard band, and whether it is within the limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ....spectra import Floats, delta_e76, delta_e94, delta_e2000
from ....spectra.colorimetry import lab_to_lch, metamerism_index
from ....spectra.differences import delta_e99, delta_e_cmc
from ....spectra.geometry import locate_geometries
from ..tolerances import NEVER_NEGATIVE, SYMBOLS, AngleLimits, Tolerances
from ..travel import flop_geometries, flop_index
from .colours import JudgedColours

MOST_OVERSHOOT = 1.05
"""A guard band may reach this far past a limit. Smaller errors are within what two measurements differ by."""

_FORMULAS = {"cie76": delta_e76, "cie94": delta_e94, "ciede2000": delta_e2000, "din99": delta_e99}


class FigureState(IntEnum):
    PASS = 0
    UNKNOWN = 1
    UNDECIDED = 2
    FAIL = 3


class Figure(NamedTuple):
    """`kind` is its key in the tolerances, `columns` are the angles it rests on, and `light` is an index.

    `place` is such as "45as15" or "45as15 under A".
    """

    kind: str
    columns: tuple[int, ...]
    light: int
    limit: tuple[float, float]
    place: str

    @property
    def name(self) -> str:
        return f"{SYMBOLS[self.kind]} {self.place}".strip()

    @property
    def is_of_one_angle(self) -> bool:
        return self.kind not in ("mean_delta_e", "delta_flop")


@dataclass(frozen=True, eq=False)
class Figures:
    """Each array is (panel, figure), for the panel's worst `reading`: 0 is its mean, and 1 its first spot.

    `differences` has, for each light, the (panel, reading, angle) arrays by their keys in the tolerances.
    """

    figures: list[Figure]
    values: Floats
    bands: Floats
    shares: Floats
    outcomes: NDArray[np.intp]
    readings: NDArray[np.intp]
    differences: list[dict[str, Floats]]

    @classmethod
    def judge(
        cls, colours: JudgedColours, tolerances: Tolerances, limits: Sequence[AngleLimits | None]
    ) -> Self:
        """`limits` has an entry for each judged angle: None for one that only the flop index needs."""
        weights = np.array([(each and each.weights) or (1, 1, 1) for each in limits])
        by_light = [_with_bands(colours, light, tolerances, weights) for light in range(len(colours.lab))]
        figures, values, bands = zip(*_limited(colours, by_light, tolerances, limits), strict=True)
        value = np.stack(values, axis=-1)
        band = np.nan_to_num(np.stack(bands, axis=-1), nan=np.inf, posinf=np.inf)

        lowest = np.array([-np.inf if each.kind in NEVER_NEGATIVE else each.limit[0] for each in figures])
        highest = np.array([each.limit[1] for each in figures])

        def share(difference: Floats) -> Floats:
            # A limit of zero forbids that direction altogether.
            room = np.clip(np.where(difference > 0, highest, -lowest), 1e-6, 1e12)
            return np.asarray(np.abs(difference) / room)

        faulty = (colours.faults | colours.master_faults) > 0
        unknown = np.stack([faulty[:, each.columns].any(axis=1) for each in figures], axis=-1)[:, None]
        shares = np.where(unknown, np.nan, share(value))
        is_safe = (shares <= 1) & (np.maximum(share(value - band), share(value + band)) <= MOST_OVERSHOOT)
        outcomes = np.select(
            [np.isnan(shares), share(np.clip(0, value - band, value + band)) > 1, is_safe],
            [FigureState.UNKNOWN, FigureState.FAIL, FigureState.PASS],
            FigureState.UNDECIDED,
        )
        worst = (outcomes + np.nan_to_num(shares / (1 + shares))).argmax(axis=1)[:, None]
        value, band, shares, outcomes = [
            np.take_along_axis(each, worst, axis=1)[:, 0] for each in (value, band, shares, outcomes)
        ]
        return cls(list(figures), value, band, shares, outcomes, worst[:, 0], [each for each, _ in by_light])

    @cached_property
    def by_kind(self) -> dict[str, NDArray[np.intp]]:
        """The indices of each kind's figures."""
        kinds = np.array([each.kind for each in self.figures])
        return {kind: np.flatnonzero(kinds == kind) for kind in SYMBOLS if kind in kinds}

    @cached_property
    def rests_on(self) -> NDArray[np.bool_]:
        """(figure, angle)."""
        angles = np.arange(self.differences[0]["delta_e"].shape[-1])
        return np.array([np.isin(angles, each.columns) for each in self.figures])

    def worst(self, row: int, among: NDArray[np.intp]) -> int:
        """The figure with the worst outcome, and of those the one whose guard band reaches furthest."""
        size = np.maximum(np.abs(self.values[row, among]), 1e-9)
        reach = np.nan_to_num(np.maximum(self.shares[row, among], 1e-9) * (1 + self.bands[row, among] / size))
        return int(among[np.lexsort([reach, self.outcomes[row, among]])[-1]])

    def at_each_angle(self, per_figure: NDArray[Any]) -> Floats:
        """(panel, angle): the largest of a (panel, figure) array over each angle's own figures, or 0."""
        largest = np.zeros((len(per_figure), self.rests_on.shape[1]))
        for index, figure in enumerate(self.figures):
            if figure.is_of_one_angle:
                largest[:, figure.columns[0]] = np.maximum(
                    largest[:, figure.columns[0]], per_figure[:, index]
                )
        return largest


def colour_differences(
    master: Floats, lab: Floats, tolerances: Tolerances, weights: Floats
) -> dict[str, Floats]:
    """Panel minus master, under the names that the tolerances use."""
    master, lab = np.broadcast_arrays(master, lab)
    (_, master_chroma, master_hue), (_, chroma, hue) = (
        np.moveaxis(lab_to_lch(x), -1, 0) for x in (master, lab)
    )
    turn = np.radians((hue - master_hue + 180) % 360 - 180)
    parts = dict(zip(("delta_l", "delta_a", "delta_b"), np.moveaxis(lab - master, -1, 0), strict=True))
    parts |= {
        "delta_c": chroma - master_chroma,
        "delta_h": 2 * np.sqrt(chroma * master_chroma) * np.sin(turn / 2),
    }
    if tolerances.formula == "weighted":
        weighted = np.stack([parts["delta_l"], parts["delta_c"], parts["delta_h"]], axis=-1) / weights
        return parts | {"delta_e": np.linalg.norm(weighted, axis=-1)}
    if tolerances.formula == "cmc":
        return parts | {"delta_e": delta_e_cmc(master, lab, *tolerances.cmc)}
    return parts | {"delta_e": _FORMULAS[tolerances.formula](master, lab)}


def _with_bands(
    colours: JudgedColours, light: int, tolerances: Tolerances, weights: Floats
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The differences, and how far each moves when the colour does by its guard band along each axis."""
    master, lab = colours.master_lab[light], colours.lab[light]
    values = colour_differences(master, lab, tolerances, weights)
    squares = {key: np.zeros_like(each) for key, each in values.items()}
    for axis in range(3) if colours.origin.any() else ():
        step = colours.bands[..., min(axis, 1), None] * np.eye(3)[axis]
        ends = [np.maximum(lab + side * step, [0, -np.inf, -np.inf]) for side in (1, -1)]
        moved = [colour_differences(master, end, tolerances, weights) for end in ends]
        for key in values:
            squares[key] += np.where(
                step[..., axis] == 0, 0, np.maximum(*((each[key] - values[key]) ** 2 for each in moved))
            )
    bands = {key: np.sqrt(each) for key, each in squares.items()}
    if light:
        pairs = (colours.master_lab[0], colours.lab[0]), (master, lab)
        values["metamerism"] = metamerism_index(*pairs, tolerances.metamerism_correction)
        bands["metamerism"] = colours.bands[..., 1]
    return values, bands


def _limited(
    colours: JudgedColours,
    by_light: list[tuple[dict[str, Floats], dict[str, Floats]]],
    tolerances: Tolerances,
    limits: Sequence[AngleLimits | None],
) -> Iterator[tuple[Figure, Floats, Floats]]:
    """Each figure, with its (panel, reading) values and guard bands."""
    limited = {column: each for column, each in enumerate(limits) if each is not None}
    averaged = tuple(limited)
    for light, (values, bands) in enumerate(by_light):
        under = f"under {tolerances.other_illuminants[light - 1]}" if light else ""
        for column, own in limited.items():
            for kind, limit in own.given().items():
                if kind in values:
                    figure = Figure(
                        kind, (column,), light, limit, f"{colours.geometries[column].label} {under}".strip()
                    )
                    yield figure, values[kind][..., column], bands[kind][..., column]
        if tolerances.mean_delta_e:
            mean, band = (each["delta_e"][..., averaged].mean(axis=-1) for each in (values, bands))
            yield Figure("mean_delta_e", averaged, light, tolerances.mean_delta_e, under), mean, band
    if tolerances.delta_flop:
        columns = locate_geometries(flop_geometries(colours.geometries), colours.geometries)
        lightness, band = (
            np.moveaxis(each[..., columns, 0], -1, 0) for each in (colours.lab[0], colours.bands)
        )
        flop = flop_index(*lightness)
        steps = [
            flop_index(*(lightness + side[:, None, None] * band)) - flop for side in np.diag([1, -1, -1])
        ]
        change = flop - flop_index(*colours.master_lab[0, columns, 0])
        yield (
            Figure("delta_flop", tuple(columns), 0, tolerances.delta_flop, ""),
            change,
            np.linalg.norm(steps, axis=0),
        )
