"""What the tiles' stated positions say about the picture, once the overlaps have given their scale and turn."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...base.units import MM_PER_INCH
from ...spectra import Floats
from ...storage import Tile

Pair: TypeAlias = tuple[int, int]

# A tile lies within this share of a frame of where its position says, unless something went wrong.
_NEAR = 0.15
_SIGNIFICANT = 3
_MOST_NEIGHBOURS = 12
# Each offset suggests a stage, and a few of them are enough to hold a good one.
_MOST_GUESSES = 200


@dataclass(frozen=True, eq=False)
class Stage:
    """`places` is each tile's x and y in the stage's units, and `matrix` turns those into pixels."""

    places: Floats
    matrix: Floats

    @property
    def pixels(self) -> Floats:
        """Where the stage put each tile."""
        return self.places @ self.matrix.T

    def offset(self, pair: Pair) -> Floats:
        return np.asarray(self.matrix @ (self.places[pair[1]] - self.places[pair[0]]))

    def refitted(self, offsets: Mapping[Pair, Floats], shape: tuple[int, int]) -> "Stage":
        """Closer to those offsets that are near it. An axis that none of them moves along stays as it is."""
        agreeing = self.agreeing(offsets, shape)
        if not agreeing:
            return self
        steps = np.array([self.places[second] - self.places[first] for first, second in agreeing])
        errors = np.array([offsets[pair] - self.offset(pair) for pair in agreeing])
        return Stage(self.places, self.matrix + np.linalg.lstsq(steps, errors, rcond=0.2)[0].T)

    def agreeing(self, offsets: Mapping[Pair, Floats], shape: tuple[int, int]) -> list[Pair]:
        first, second = np.array(list(offsets), np.intp).reshape(-1, 2).T
        expected = (self.places[second] - self.places[first]) @ self.matrix.T
        return list(compress(offsets, is_near(np.reshape(list(offsets.values()), (-1, 2)), expected, shape)))

    def rotation(self, shifts: Floats) -> float | None:
        """The camera's turn against the stage in radians, if the tiles' `shifts` follow it exactly enough to tell."""
        errors = shifts - self.pixels
        scatter = np.sum((errors - errors.mean(axis=0)) ** 2) / max(2 * len(shifts) - 6, 1)
        spread = np.sum((self.pixels - self.pixels.mean(axis=0)) ** 2)
        # Each of the stage's axes, modulo a quarter turn, weighted by how far the tiles reach along it.
        axes = self.matrix[0] + 1j * self.matrix[1]
        reach = np.var(self.places, axis=0) * np.abs(axes) ** 2
        angle = float(np.angle(np.sum((axes / np.abs(axes)) ** 4 * reach))) / 4
        return angle if len(shifts) > 3 and abs(angle) > _SIGNIFICANT * math.sqrt(scatter / spread) else None


def is_near(offset: Floats, expected: Floats, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """For one x, y offset, or for many."""
    return np.asarray((np.abs(offset - expected) < _NEAR * np.array(shape[::-1])).all(axis=-1))


def joined_groups(count: int, pairs: Iterable[Pair]) -> NDArray[np.intp]:
    """For each tile, the number of the group that `pairs` join it to. The largest is 0."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second = np.array(list(pairs), np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(first)), (first, second)), (count, count))
    groups = connected_components(graph, directed=False)[1]
    return np.asarray(np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups])


def stated_places(tiles: Sequence[Tile], shape: tuple[int, int]) -> Floats | None:
    """In millimetres, or else rows and columns as if the frames just touched. None if some tile has neither."""
    in_mm = np.array([(tile.x_mm, tile.y_mm) for tile in tiles], float)
    in_grid = np.array([(tile.column, tile.row) for tile in tiles], float) * shape[::-1]
    for places in (in_mm, in_grid):
        # A single row or column need not say which it is.
        places[:, np.isnan(places).all(axis=0)] = 0
        if np.isfinite(places).all() and len(np.unique(places, axis=0)) == len(places):
            return places
    return None


def nominal_stage(tiles: Sequence[Tile], places: Floats, pixels_per_inch: float | None) -> Stage | None:
    if pixels_per_inch and all(tile.x_mm is not None for tile in tiles):
        return Stage(places, np.eye(2) * pixels_per_inch / MM_PER_INCH)
    return None


def neighbours(places: Floats | None, count: int) -> list[Pair]:
    """The pairs with no tile between them, which in a grid are those that share a side. With no places, all."""
    if places is None:
        return list(combinations(range(count), 2))
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    nearest = np.argsort(apart)[:, 1 : 1 + _MOST_NEIGHBOURS].tolist()
    pairs = sorted({(min(a, b), max(a, b)) for a, others in enumerate(nearest) for b in others})
    return [(a, b) for a, b in pairs if not (np.maximum(apart[a], apart[b]) < 0.95 * apart[a, b]).any()]


def fit_stage(
    places: Floats, offsets: Mapping[Pair, Floats], nominal: Stage | None, shape: tuple[int, int]
) -> Stage | None:
    """The stage that most offsets agree with. Its axes may be turned, or run either way."""
    guesses = [nominal] if nominal else []
    # A stage moves on by much of a frame. A small offset is more likely a pattern that repeats.
    offsets = {pair: each for pair, each in offsets.items() if not is_near(each / 2, np.zeros(2), shape)}
    for handedness in (1, -1):
        for (first, second), offset in offsets.items():
            x, y = places[second] - places[first]
            ratio = complex(*offset) / complex(x, handedness * y)
            matrix = np.array([[ratio.real, -ratio.imag], [ratio.imag, ratio.real]]) * (1, handedness)
            guesses.append(Stage(places, matrix))
    # Of equally good guesses, the one nearest to upright is taken.
    guesses.sort(key=lambda guess: guess is not nominal and not (np.diag(guess.matrix) > 0).all())
    best = max(guesses[:_MOST_GUESSES], key=lambda guess: len(guess.agreeing(offsets, shape)), default=None)
    return best and best.refitted(offsets, shape).refitted(offsets, shape)
