"""All tiles' offsets and turns, and the lens's distortion, by one robust least-squares fit of the tracked points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...spectra import Floats
from ..warp import BEND_TERMS, Warp, bend_design, centred
from .stage import Pair
from .tracking import Tracks

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_HELD = 1e-8


class _Model(NamedTuple):
    """The expected size of each kind of term, as a share of the frame's radius. By default it is held at zero."""

    turn: float = _HELD
    scale: float = _HELD
    cubic: float = _HELD
    quintic: float = _HELD
    quadratic: float = _HELD


class _Equations(NamedTuple):
    matrix: "csc_array"
    side: Floats


# Each in turn frees more: the lens's r³, its r⁵, each tile's turn, then each tile's scale and a tilt.
_MODELS = (
    _Model(),
    _Model(cubic=0.03),
    _Model(cubic=0.03, quintic=0.01),
    _Model(turn=0.01, cubic=0.03),
    _Model(turn=0.01, cubic=0.03, quintic=0.01),
    _Model(turn=0.01, scale=0.005, cubic=0.03, quintic=0.01, quadratic=0.003),
)
# Neighbouring points share pixels and errors, so a term must explain this much more than chance would.
_COST_OF_A_TERM = 10
_STAGE_ERROR_PX = 100.0
_ROUNDS = 6
_FINEST_PX = 0.01
# Tiles that share less of a frame than this touch only at a corner.
_LEAST_OVERLAP = 0.05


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

    @cached_property
    def to_picture(self) -> list[Warp]:
        """From each tile's frame to the painting."""
        lens = Warp.bent(self.bend, self.shape)
        return [lens.then(self.pose(tile)) for tile in range(len(self.poses))]

    def gaps(self, pair: Pair, tracks: Tracks) -> Floats:
        return self.to_picture[pair[0]](tracks.first) - self.to_picture[pair[1]](tracks.second)

    def overlaps(self) -> dict[Pair, Floats]:
        """The pairs of tiles that share paint, each with the second's offset in the first."""
        shifts, size = self.poses[:, :2], np.array(self.shape[::-1])
        shares = np.maximum(1 - np.abs(shifts[:, None] - shifts) / size, 0).prod(axis=2)
        pairs = np.argwhere(np.triu(shares > _LEAST_OVERLAP, 1)).tolist()
        return {(first, second): shifts[second] - shifts[first] for first, second in pairs}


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
) -> _Equations:
    """For a step from `start`, in the bend's terms and then each tile's four."""
    from scipy import sparse

    side = np.zeros(BEND_TERMS + start.poses.size)
    lens = Warp.bent(start.bend, start.shape)
    blocks, places = [], []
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
        side[used] -= weighted @ start.gaps(pair, tracks).ravel()
        blocks.append(weighted @ design)
        places.append(np.meshgrid(used, used))
    rows, columns = np.stack(places, axis=1).reshape(2, -1)
    return _Equations(sparse.csc_array((np.ravel(blocks), (rows, columns)), (len(side), len(side))), side)


def _solve(
    equations: _Equations, start: Adjustment, expected: Floats, model: _Model
) -> tuple[Adjustment, float]:
    """One Gauss-Newton step under a model, and the cost by which models are compared."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    radius_px = np.hypot(*start.shape) / 2
    turn, scale, cubic, quintic, quadratic = np.array(model) * radius_px
    of_a_tile = [_STAGE_ERROR_PX, _STAGE_ERROR_PX, turn, scale]
    sizes = np.array([cubic, quintic, *[quadratic] * 6, *of_a_tile * len(expected)])
    is_free = sizes > 2 * _HELD * radius_px
    now = np.concatenate([start.bend, start.poses.ravel()])
    likeliest = np.concatenate([np.zeros(BEND_TERMS), np.pad(expected, ((0, 0), (0, 2))).ravel()])

    # The turns and the scales each sum to zero: shrinking all tiles together would close every gap.
    sums = np.zeros((2, len(now)))
    sums[0, BEND_TERMS + 2 :: 4] = sums[1, BEND_TERMS + 3 :: 4] = 1
    matrix = sparse.bmat([[equations.matrix + sparse.diags(sizes**-2.0), sums.T], [sums, None]], "csc")
    side = np.concatenate([equations.side + (likeliest - now) / sizes**2, -sums @ now])
    step = spsolve(matrix, side)[: len(now)]

    terms = np.where(is_free, now + step, 0)
    cost = step @ (equations.matrix @ step) - 2 * equations.side @ step + _COST_OF_A_TERM * is_free.sum()
    return Adjustment(start.shape, terms[BEND_TERMS:].reshape(-1, 4), terms[:BEND_TERMS]), float(cost)
