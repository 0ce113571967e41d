"""The method of Koirala, Hauta-Kasari, Hiltunen and Parkkinen, and the QR pivots of its basis."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Self

import numpy as np

from ...base.threads import slices
from ...spectra import Floats, Geometry
from ...spectra.geometry import sweeps
from ...spectra.grid import Indices
from .panels import Panels, products

_CANDIDATE_STEP_DEG = 5.0
_MAX_COMBINATIONS = 20_000
_SHORTLIST = 50
_BLOCK_SETS = 512


@dataclass(frozen=True, eq=False)
class LinearMap:
    """`offset + gain @ measured`, for one map that serves every channel or for one map a channel.

    `gain` is (maps, angles, selected), and `offset` is (angles, maps).
    """

    gain: Floats
    offset: Floats

    @classmethod
    def from_basis(cls, basis: Floats, mean: Floats, selected: Indices) -> Self:
        # Eq. 10 prints a transpose here, but a few rows of an orthonormal basis are not orthonormal.
        gain = basis @ np.linalg.pinv(basis[:, selected])
        return cls(gain, mean - np.einsum("mas,sm->am", gain, mean[selected]))

    def predict(self, measured: Floats) -> Floats:
        if len(self.gain) == 1:
            return np.asarray(self.offset + self.gain[0] @ measured)
        return np.asarray(self.offset + (self.gain @ measured.T).T)


def pooled_map(panels: Panels, selected: Indices) -> LinearMap:
    basis = panels.components[1][None, :, : len(selected)]
    return LinearMap.from_basis(basis, panels.mean[:, None], selected)


def wavelength_map(panels: Panels, selected: Indices) -> LinearMap:
    mean, basis = _wavelength_components(panels, len(selected))
    return LinearMap.from_basis(basis, mean, selected)


def fidelity(panels: Panels) -> Floats:
    """The share of the variance that the first 1, 2, … pooled components hold (Eq. 4)."""
    variances, _ = panels.components
    return np.asarray(np.cumsum(variances) / variances.sum())


def reconstruct(panels: Panels, count: int, per_wavelength: bool = False) -> Floats:
    """The panels as their first `count` components give them (Eqs. 5 and 6)."""
    if per_wavelength:
        mean, basis = _wavelength_components(panels, count)
        return np.asarray(mean + (basis @ (basis.mT @ (panels.reflectance - mean).T)).T)
    basis = panels.components[1][:, :count]
    rebuilt = basis @ np.concatenate([basis.T @ each for each in panels.centred()])
    rebuilt += panels.mean[:, None]
    return np.asarray(rebuilt)


def error_curve(panels: Panels, count: int) -> Floats:
    """The mean RMSE of that reconstruction at each angle (Fig. 3)."""
    basis = panels.components[1][:, :count]
    total = np.zeros(len(panels.geometries))
    for residual in panels.centred():
        residual -= basis @ (basis.T @ residual)
        total += np.sqrt(np.vecdot(residual, residual) / residual.shape[2]).sum(axis=0)
    return total / len(panels.reflectance)


def candidate_angles(curve: Floats, geometries: Sequence[Geometry]) -> Indices:
    """The ends and the local extrema of an error curve, read in steps of 5° as the paper's evidently were.

    Each incidence has a curve of its own, and every geometry out of the plane is a candidate.
    """
    candidates = [index for index, each in enumerate(geometries) if each.azimuth_deg]
    for sweep in sweeps(geometries).values():
        steps = [sweep[0]]
        for index in sweep:
            if geometries[index].view_deg >= geometries[steps[-1]].view_deg + _CANDIDATE_STEP_DEG - 1e-6:
                steps.append(index)
        grid = np.unique([*steps, sweep[-1]])
        rises = np.diff(curve[grid])
        candidates += [grid[0], *grid[1:-1][rises[1:] * rises[:-1] < 0], grid[-1]]
    return np.unique(candidates)


def choose_angles(panels: Panels, count: int, forced: Indices, free: Indices) -> Indices:
    """The combination of candidates that predicts the training panels with the least mean RMSE."""
    wanted = count - len(forced)
    candidates = np.intersect1d(candidate_angles(error_curve(panels, count), panels.geometries), free)
    if len(candidates) < wanted:
        candidates = np.union1d(candidates, np.setdiff1d(pivot_angles(panels, count, forced, free), forced))
    variances, basis = panels.components
    while comb(len(candidates), wanted) > _MAX_COMBINATIONS:
        # Noise makes extrema of its own. Those that the components say least about go first.
        candidates = np.delete(candidates, (basis[candidates, :count] ** 2).sum(axis=1).argmin())
    chosen = np.array(list(combinations(candidates.tolist(), wanted)), np.intp)
    sets = np.sort(np.hstack([np.tile(forced, (len(chosen), 1)), chosen]))

    # The mean square error has a closed form, which spares working out most sets' mean RMSE. The two tiny
    # additions give a set that cannot tell the components apart a huge error, in place of no answer.
    unexplained = basis[:, count:] * variances[count:] @ basis[:, count:].T
    unexplained += 1e-14 * variances[0] * np.eye(len(basis))

    def inverses(some_sets: Indices) -> Floats:
        return np.linalg.inv(basis[some_sets, :count] + 1e-12 * np.eye(count))

    def excess(some_sets: Indices) -> Floats:
        inverse = inverses(some_sets)
        spread = inverse @ unexplained[some_sets[..., None], some_sets[:, None]]
        return np.asarray(np.einsum("sij,sij->s", spread, inverse))

    errors = np.concatenate([excess(sets[block]) for block in slices(len(sets), _BLOCK_SETS)])
    best = sets[np.argsort(errors)[:_SHORTLIST]]
    return np.asarray(best[_mean_rmse(panels, best, basis[:, :count] @ inverses(best)).argmin()])


def pivot_angles(panels: Panels, count: int, forced: Indices, free: Indices) -> Indices:
    """Sparse sensor placement: the pivots of a QR factorisation of the basis, with `forced` taken first."""
    rows, chosen = panels.components[1][:, :count], forced.tolist()
    for step in range(count):
        if step >= len(chosen):
            lengths = (rows**2).sum(axis=1)
            lengths[chosen] = -1
            chosen.append(int(free[lengths[free].argmax()]))
        pivot = rows[chosen[step]]
        rows = rows - np.outer(rows @ pivot, pivot) / (pivot @ pivot + 1e-30)
    return np.sort(np.array(chosen, np.intp))


def _wavelength_components(panels: Panels, count: int) -> tuple[Floats, Floats]:
    """The (angles, channels) mean and the (channels, angles, count) bases of Eqs. 2 and 3."""
    mean = panels.reflectance.mean(axis=0, dtype=float)
    axes, strengths, _ = np.linalg.svd((panels.reflectance - mean).T, full_matrices=False)
    real = strengths[:, None, :count] > 1e-9 * strengths.max()
    return mean, axes[..., :count] * real


def _mean_rmse(panels: Panels, sets: Indices, gains: Floats) -> Floats:
    """For each set of angles and its (angles, set) gain, from second moments and not from every channel."""
    used = np.unique(sets)
    moments = [(products(each, used), np.vecdot(each, each) / each.shape[2]) for each in panels.centred()]
    # As (angles, used, panels) and (angles, panels).
    cross, powers = (np.moveaxis(np.concatenate(each), 0, -1).copy() for each in zip(*moments, strict=True))
    among_used = cross[used]
    errors = []
    for places, gain in zip(np.searchsorted(used, sets), gains, strict=True):
        pairs = (gain[:, :, None] * gain[:, None]).reshape(len(gain), -1)
        squares = powers + pairs @ among_used[places[:, None], places].reshape(pairs.shape[1], -1)
        squares -= 2 * (gain[:, None] @ cross[:, places])[:, 0]
        errors.append(np.sqrt(np.abs(squares)).mean())
    return np.array(errors)
