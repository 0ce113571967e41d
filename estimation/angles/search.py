"""The angles that leave the least uncertainty about all the others, for a given covariance over angles."""

import numpy as np

from ...spectra import Floats
from ...spectra.grid import Indices

_EXHAUSTIVE_ANGLES = 3
_MAX_EXHAUSTIVE_CANDIDATES = 32


def remaining_deviation(covariance: Floats, chosen: Indices) -> float:
    """The mean standard deviation over all angles once `chosen` are known: what the search minimises."""
    return float(np.sqrt(np.abs(np.diag(_given(covariance, chosen)))).mean())


def search_angles(covariance: Floats, count: int, forced: Indices, free: Indices) -> Indices:
    """`forced`, and the best of `free` to make up `count`, ascending.

    Up to three free angles are searched exhaustively, on a thinned grid if it is dense, and then exchanged.
    More are added greedily and then exchanged.
    """
    covariance, count = _given(covariance, forced), count - len(forced)
    if count == 0:
        return np.sort(forced)
    starts = [free[:0]]
    if 1 < count <= _EXHAUSTIVE_ANGLES:
        stride = 1 + (len(free) - 1) // _MAX_EXHAUSTIVE_CANDIDATES
        starts = _best_of_all(covariance, count, free[::stride])
    contenders = [_exchange(covariance, count, start, free) for start in starts]
    return np.sort(
        np.concatenate([forced, min(contenders, key=lambda each: remaining_deviation(covariance, each))])
    )


def _given(covariance: Floats, known: Indices) -> Floats:
    rows = covariance[known]
    return np.asarray(covariance - rows.T @ (np.linalg.inv(rows[:, known]) @ rows))


def _deviations(variances: Floats, rows: Floats, pivots: Floats) -> Floats:
    """The summed deviation after measuring each of the angles whose covariances are `rows`. It overwrites them."""
    rows *= rows
    rows /= pivots[..., None]
    rows -= variances
    return np.asarray(np.sqrt(np.abs(rows, out=rows), out=rows) @ np.ones(rows.shape[-1], rows.dtype))


def _best_addition(covariance: Floats, chosen: Indices, free: Indices) -> int:
    remaining = _given(covariance, chosen).astype(np.float32)
    others = free[(free[:, None] != chosen).all(axis=1)]
    variances = np.diag(remaining)
    return int(others[_deviations(variances, remaining[others], variances[others]).argmin()])


def _exchange(covariance: Floats, count: int, chosen: Indices, free: Indices) -> Indices:
    while len(chosen) < count:
        chosen = np.append(chosen, _best_addition(covariance, chosen, free))
    # Each step gives up the oldest angle for the best one. A set that comes round again cannot be bettered.
    seen = set()
    while (key := tuple(chosen)) not in seen:
        seen.add(key)
        chosen = np.append(chosen[1:], _best_addition(covariance, chosen[1:], free))
    return chosen


def _best_of_all(covariance: Floats, count: int, free: Indices) -> list[Indices]:
    """The leading pairs or triples of all. They are ranked in single precision, so a few are kept."""
    groups = [(free[:0], free, free)]
    if count == 3:
        groups = [(free[at : at + 1], free[:at], free[at + 1 :]) for at in range(1, len(free) - 1)]
    leaders = []
    for middle, firsts, lasts in groups:
        remaining = _given(covariance, middle)
        variances = np.diag(remaining)
        slopes = remaining[firsts] / variances[firsts, None]
        after_first = (variances - slopes * remaining[firsts]).astype(np.float32)
        rows = -slopes[:, lasts, None].astype(np.float32) * remaining[firsts, None].astype(np.float32)
        rows += remaining[lasts].astype(np.float32)
        pivots = np.where(firsts[:, None] == lasts, np.inf, after_first[:, lasts])
        deviations = _deviations(after_first[:, None], rows, pivots)
        first, last = np.unravel_index(deviations.argmin(), deviations.shape)
        leaders.append((deviations.min(), np.array([firsts[first], *middle, lasts[last]])))
    return [angles for _, angles in sorted(leaders, key=lambda each: each[0])[:3]]
