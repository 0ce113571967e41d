"""All tiles' offsets and turns, and the lens's distortion, by one robust least-squares fit of the tracked points."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...spectra import Floats
from ..warp import BEND_TERMS, Warp, bend_design, centred
from .stage import Pair
from .tracking import Tracks

# Each model in turn frees more: the lens's r³, its r⁵, each tile's turn, then each tile's scale and a tilt.
# These are the expected sizes of turn, scale, r³, r⁵ and the quadratic terms, as shares of the frame's radius.
_HELD = 1e-8
_MODELS = (
    (_HELD, _HELD, _HELD, _HELD, _HELD),
    (_HELD, _HELD, 0.03, _HELD, _HELD),
    (_HELD, _HELD, 0.03, 0.01, _HELD),
    (0.01, _HELD, 0.03, _HELD, _HELD),
    (0.01, _HELD, 0.03, 0.01, _HELD),
    (0.01, 0.005, 0.03, 0.01, 0.003),
)
# Neighbouring points share pixels and errors, so a term must explain this much more than chance would.
_COST_OF_A_TERM = 10
_STAGE_ERROR_PX = 100.0
_ROUNDS = 6
_FINEST_PX = 0.01


@dataclass(frozen=True, eq=False)
class Adjustment:
    """`poses` is each tile's x and y shift, turn and scale, and `bend` undoes the lens. All are in pixels."""

    shape: tuple[int, int]
    poses: Floats
    bend: Floats

    def pose(self, tile: int) -> Warp:
        """From the tile as a perfect lens would show it, to the painting."""
        centre = (np.array(self.shape[::-1]) - 1) / 2
        turn, scale = self.poses[tile, 2:] / np.hypot(*centre)
        change = np.array([[scale, -turn], [turn, scale]])
        return Warp(np.column_stack([np.eye(2) + change, self.poses[tile, :2] - change @ centre]))

    def to_picture(self, tile: int) -> Warp:
        return Warp.bent(self.bend, self.shape).then(self.pose(tile))

    def gaps(self, pair: Pair, tracks: Tracks) -> Floats:
        return self.to_picture(pair[0])(tracks.first) - self.to_picture(pair[1])(tracks.second)


def adjust(matches: Mapping[Pair, Tracks], expected: Floats, shape: tuple[int, int]) -> Adjustment:
    """The simplest model that the points support. A tile that no point ties down stays at its `expected` x, y."""
    still = Adjustment(shape, np.pad(expected, ((0, 0), (0, 2))), np.zeros(BEND_TERMS))
    if not matches:
        return still
    # The freest model says which points are wrong, and the others are then compared on the same points.
    weights = {pair: np.ones(len(tracks.first)) for pair, tracks in matches.items()}
    free = still
    for _ in range(_ROUNDS):
        free = _solve(_normal_equations(free, matches, weights), free, expected, _MODELS[-1])[0]
        distances = {
            pair: np.linalg.norm(free.gaps(pair, tracks), axis=1) for pair, tracks in matches.items()
        }
        typical = max(float(np.median(np.concatenate(list(distances.values())))), _FINEST_PX)
        weights = {pair: 1 / (typical**2 + (each / 2) ** 2) for pair, each in distances.items()}
    equations = _normal_equations(free, matches, weights)
    solutions = [_solve(equations, free, expected, model) for model in _MODELS]
    return min(solutions, key=lambda solution: solution[1])[0]


def _normal_equations(
    start: Adjustment, matches: Mapping[Pair, Tracks], weights: Mapping[Pair, Floats]
) -> tuple[Floats, Floats]:
    """For a step from `start`, in the bend's terms and then each tile's four."""
    size = BEND_TERMS + start.poses.size
    matrix, side = np.zeros((size, size)), np.zeros(size)
    lens = Warp.bent(start.bend, start.shape)
    for pair, tracks in matches.items():
        parts = [bend_design(tracks.first, start.shape) - bend_design(tracks.second, start.shape)]
        for sign, points in ((1, tracks.first), (-1, tracks.second)):
            x, y = centred(lens(points), start.shape).T
            zero, one = np.zeros(len(x)), np.ones(len(x))
            parts.append(sign * np.array([[one, zero, -y, x], [zero, one, x, y]]).transpose(2, 0, 1))
        design = np.concatenate(parts, axis=2).reshape(-1, BEND_TERMS + 8)
        weighted = design.T * np.repeat(weights[pair], 2)
        used = np.concatenate(
            [np.arange(BEND_TERMS), *(BEND_TERMS + 4 * tile + np.arange(4) for tile in pair)]
        )
        matrix[np.ix_(used, used)] += weighted @ design
        side[used] -= weighted @ start.gaps(pair, tracks).ravel()
    return matrix, side


def _solve(
    equations: tuple[Floats, Floats], start: Adjustment, expected: Floats, model: tuple[float, ...]
) -> tuple[Adjustment, float]:
    """One Gauss-Newton step under a model, and the cost by which models are compared."""
    (matrix, side), count = equations, len(expected)
    turn, scale, cubic, quintic, quadratic = np.array(model) * np.hypot(*start.shape) / 2
    sizes = np.concatenate(
        [[cubic, quintic], [quadratic] * 6, [_STAGE_ERROR_PX, _STAGE_ERROR_PX, turn, scale] * count]
    )
    is_free = sizes > 2 * _HELD * np.hypot(*start.shape)
    prior = np.diag(sizes**-2.0)
    for term in (2, 3):
        # Together the tiles neither turn nor shrink, though shrinking would close every gap.
        members = BEND_TERMS + term + 4 * np.arange(count)
        prior[np.ix_(members, members)] += 1e6
    now = np.concatenate([start.bend, start.poses.ravel()])
    centre = np.concatenate([np.zeros(BEND_TERMS), np.pad(expected, ((0, 0), (0, 2))).ravel()])
    step = np.linalg.solve(matrix + prior, side + prior @ (centre - now))
    terms = np.where(is_free, now + step, 0)
    cost = step @ matrix @ step - 2 * side @ step + _COST_OF_A_TERM * is_free.sum()
    return Adjustment(start.shape, terms[BEND_TERMS:].reshape(-1, 4), terms[:BEND_TERMS]), float(cost)
