"""A closed-form error for any set of filters, and the search for the set that makes it least."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ..reflectance.colour_error import colour_error_matrices, relative_xyz_weights
from ..reflectance.training import Noise

_COLOUR_GROUPS = 12
_RESTARTS = 12
_RMSE_PER_DELTA_E = 0.03
# Noise averages away over a few pixels and a metameric error never does, so sets are judged on 2 × 2 means.
_PIXELS_AVERAGED = 4


class ErrorModel:
    """Wiener's error with noise, within each group of similar colours.

    One covariance for all paints would miss that ΔE is decided in the dark colours, and that a
    non-linear estimator knows which kind of colour it is looking at.

    `systems` is (filters, channels, wavelengths), and `noise` is for each filter's channels in turn.
    """

    def __init__(
        self, paints: Floats, wavelengths_nm: Floats, systems: Floats, noise: Noise, rng: np.random.Generator
    ) -> None:
        from scipy.cluster.vq import kmeans, vq

        to_xyz = relative_xyz_weights(wavelengths_nm)
        roots = np.cbrt(paints @ to_xyz)
        colours = np.column_stack([roots[:, 1], 3 * np.diff(roots)])
        centres, _ = kmeans(colours, colours[rng.choice(len(colours), _COLOUR_GROUPS, replace=False)])
        labels, _ = vq(colours, centres)
        groups = [paints[labels == label] for label in np.unique(labels)]
        means = np.array([group.mean(axis=0) for group in groups])
        self._systems = systems
        self._shares = np.array([len(group) / len(paints) for group in groups])
        self._covariances = np.array([np.cov(group.T, bias=True) for group in groups])
        variances = noise.variance(means @ systems.reshape(-1, len(wavelengths_nm)).T) / _PIXELS_AVERAGED
        self._noise = variances.reshape(len(groups), *systems.shape[:2])
        self._to_colour = colour_error_matrices(means @ to_xyz) @ to_xyz.T

    def errors_with_each(self, chosen: list[int]) -> Floats:
        """RMSE plus weighted ΔE94, for the chosen filters together with each one of the catalogue."""
        left = self._covariances
        for row in chosen:
            explained = np.concatenate(self._explained(left, [row]), axis=2)
            left = left - explained @ explained.mT
        to_colour = self._to_colour
        spectral = np.einsum("gww->g", left)[:, None]
        colour = np.einsum("gcw,gcw->g", to_colour @ left, to_colour)[:, None]
        for explained in self._explained(left, slice(None)):
            spectral = spectral - np.einsum("gwf,gwf->gf", explained, explained)
            colour = colour - np.sum((to_colour @ explained) ** 2, axis=1)
        errors = np.sqrt(np.abs(spectral) / left.shape[1]) + _RMSE_PER_DELTA_E * np.sqrt(np.abs(colour))
        return np.asarray(self._shares @ errors)

    def _explained(self, covariances: Floats, rows: list[int] | slice) -> list[Floats]:
        """(groups, wavelengths, filters) for each channel: reading it takes this, squared, off a covariance."""
        parts: list[Floats] = []
        for channel, system in enumerate(self._systems[rows].swapaxes(0, 1)):
            cross = covariances @ system.T
            for earlier in parts:
                cross -= earlier * np.einsum("gwf,fw->gf", earlier, system)[:, None]
            variance = np.einsum("gwf,fw->gf", cross, system) + self._noise[:, rows, channel]
            parts.append(cross / np.sqrt(variance)[:, None])
        return parts


def best_sets(
    errors_with_each: Callable[[list[int]], Floats],
    usable: NDArray[np.bool_],
    forced: list[int],
    count: int,
    rng: np.random.Generator,
) -> Iterator[list[int]]:
    """The rows of the best set found of each size: by exchanges, from the last set and from random ones."""

    def best_addition(free: list[int]) -> tuple[float, list[int]]:
        errors = np.where(usable, errors_with_each(forced + free), np.inf)
        errors[forced + free] = np.inf
        return float(errors.min()), [*free, int(errors.argmin())]

    def exchanged(start: list[int]) -> tuple[float, list[int]]:
        error, free = best_addition(start)
        unimproved = 0
        while unimproved < len(start):
            # The oldest member gives way to the best replacement, which may be itself.
            previous, (error, free) = error, best_addition(free[1:])
            unimproved = 0 if error < previous * (1 - 1e-9) else unimproved + 1
        return error, free

    if forced:
        yield list(forced)
    free: list[int] = []
    others = np.setdiff1d(np.flatnonzero(usable), forced)
    while len(forced + free) < count:
        starts = [free, *(rng.choice(others, len(free), replace=False).tolist() for _ in range(_RESTARTS))]
        free = min(map(exchanged, starts))[1]
        yield forced + free
