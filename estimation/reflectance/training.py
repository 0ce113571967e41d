"""What an estimator learns from, checked once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base import InputError
from ...spectra import Floats, wavelength_grid
from ...spectra.grid import Indices
from .ridge import least_squares

VISIBLE_NM = wavelength_grid(400, 700, 10)
_MIN_PAIRS = 6
_MAX_BANDS = 64
_MAX_ESTIMATED_WAVELENGTHS = 2000
_MAX_REFLECTANCE = 2.0
_INFRARED_FROM_NM = 740
# Across a wider gap between two bands, a spectrum would be mostly the prior's guess.
_WIDEST_GAP_NM = 150
# In standard deviations. Light is never negative, so only centring brings a band's mean this near zero.
_CENTRED_BELOW = 0.1


@dataclass(frozen=True)
class Noise:
    """One pixel's variance is `shot` × v + `read`², in the units of the responses v.

    Each is one number, or one for each band. It describes the pixels to be predicted, not the
    chart's patches, which are averages of many pixels.
    """

    shot: float | Floats = 0.0
    read: float | Floats = 0.0

    def __post_init__(self) -> None:
        if not all(np.all(np.isfinite(part) & (np.asarray(part) >= 0)) for part in (self.shot, self.read)):
            raise InputError("The shot and read noise must be finite and not negative. Check both.")

    def variance(self, responses: Floats) -> Floats:
        return np.asarray(self.shot * np.maximum(responses, 0) + np.square(self.read))

    def added_to(self, responses: Floats, rng: np.random.Generator) -> Floats:
        return np.asarray(rng.normal(responses, np.sqrt(self.variance(responses))))


TYPICAL_NOISE = Noise(shot=1 / 30_000, read=15 / 30_000)
"""A cooled CCD's pixel with 30,000 electrons on white and 15 of read noise, for responses with white at 1."""


@dataclass(frozen=True, eq=False)
class Training:
    """Responses (pairs, bands) with their reflectance (pairs, wavelengths), and what is known of the rig."""

    responses: Floats
    reflectance: Floats
    wavelengths_nm: Floats
    system: Floats | None = None
    noise: Noise | None = None
    library: Floats | None = None
    seed: int = 0

    def __len__(self) -> int:
        return len(self.responses)

    @property
    def n_bands(self) -> int:
        return int(self.responses.shape[1])

    @property
    def band_scale(self) -> Floats:
        """About each band's response to a perfect white. Dividing by it makes the bands comparable."""
        return np.asarray(np.abs(self.responses).mean(axis=0) / self.reflectance.mean())

    @property
    def black_level(self) -> Floats:
        """Zeros, unless the responses have been centred, as by scikit-learn's `StandardScaler`."""
        mean = self.responses.mean(axis=0)
        if np.all(mean > _CENTRED_BELOW * self.responses.std(axis=0)):
            return np.zeros(self.n_bands)
        mean_spectrum = self.reflectance.mean(axis=0)
        slopes = least_squares(self.reflectance - mean_spectrum, self.responses - mean, 1e-6)
        return np.asarray(mean - mean_spectrum @ slopes)

    @property
    def samples(self) -> Indices:
        """A number for each pair, shared by repeated measurements of one sample."""
        return np.unique(self.reflectance, axis=0, return_inverse=True)[1].ravel()

    def take(self, rows: NDArray[Any]) -> "Training":
        return replace(self, responses=self.responses[rows], reflectance=self.reflectance[rows])

    def with_repeats_averaged(self) -> "Training":
        """One pair for each of `samples`."""
        samples = self.samples
        totals = np.zeros((samples.max() + 1, self.n_bands))
        np.add.at(totals, samples, self.responses)
        distinct = self.take(np.unique(samples, return_index=True)[1])
        return replace(distinct, responses=totals / np.bincount(samples)[:, None])

    def less(self, black_level: Floats) -> "Training":
        return replace(self, responses=self.responses - black_level)

    def divided_by(self, scale: Floats) -> "Training":
        """The same rig, with each band in other units."""
        return replace(
            self,
            responses=self.responses / scale,
            system=None if self.system is None else self.system / scale[:, None],
            noise=self.noise and Noise(self.noise.shot / scale, self.noise.read / scale),
        )

    def checked(self) -> "Training":
        if len(self.responses) != len(self.reflectance):
            raise InputError(
                f"There are {len(self.responses)} responses but {len(self.reflectance)} spectra. "
                "Give one of each for every sample, in the same order."
            )
        if self.n_bands > _MAX_BANDS:
            raise InputError(f"{self.n_bands} bands are too many: the limit is {_MAX_BANDS}. Bin them.")
        if (distinct := len(np.unique(self.reflectance, axis=0))) < _MIN_PAIRS:
            raise InputError(
                f"{distinct} different samples are too few to learn from. Give at least {_MIN_PAIRS}; "
                "a 24-patch chart is enough."
            )
        if len(dead := np.flatnonzero(np.ptp(self.responses, axis=0) == 0)):
            raise InputError(
                f"Band {dead[0] + 1} gives the same response to every sample. "
                "Check its filter and exposure, or leave it out."
            )
        if self.system is not None and len(self.system) != self.n_bands:
            raise InputError(
                f"The responses have {self.n_bands} bands but the system has {len(self.system)}. "
                "Give one row of the system for each band."
            )
        if self.system is not None and len(blind := np.flatnonzero(~self.system.any(axis=1))):
            raise InputError(f"Row {blind[0] + 1} of the system is all zeros. Check that filter's curve.")
        if self.noise and not {np.size(self.noise.shot), np.size(self.noise.read)} <= {1, self.n_bands}:
            raise InputError(f"The noise does not fit {self.n_bands} bands. Give one value, or one a band.")
        return self


def default_wavelengths(band_centres_nm: Iterable[float], known_nm: Floats | None = None) -> Floats:
    """Where to estimate: 400-700 nm, and on into the near infrared as far as the bands reach.

    `known_nm` is the grid of the chart's reference, past which nothing is estimated.
    """
    first_nm, last_nm = (0, np.inf) if known_nm is None else known_nm[[0, -1]]
    reach_nm = VISIBLE_NM[-1]
    for centre_nm in sorted(band_centres_nm):
        if reach_nm < centre_nm <= min(last_nm, reach_nm + _WIDEST_GAP_NM):
            reach_nm = centre_nm
    grid = (
        wavelength_grid(400, 10 * np.ceil(reach_nm / 10), 10) if reach_nm >= _INFRARED_FROM_NM else VISIBLE_NM
    )
    covered = grid[(grid >= first_nm) & (grid <= last_nm)]
    return covered if len(covered) > 1 else grid


def as_wavelengths(wavelengths_nm: ArrayLike) -> Floats:
    grid = np.array(wavelengths_nm, dtype=float)
    if (
        grid.ndim != 1
        or len(grid) < 2
        or not np.all(np.diff(grid) > 0)
        or not 100 <= grid[0] < grid[-1] < 1e5
    ):
        raise InputError("The wavelengths must be a rising list in nanometres, such as 400, 410, … 700.")
    if len(grid) > _MAX_ESTIMATED_WAVELENGTHS:
        raise InputError(
            f"{len(grid):,} wavelengths are too many to estimate: the limit is {_MAX_ESTIMATED_WAVELENGTHS:,}. "
            "Give `wavelengths_nm=` a larger step; 10 nm holds a paint's spectrum."
        )
    return grid


def as_table(values: ArrayLike, name: str, n_wavelengths: int | None = None) -> Floats:
    """A finite (rows, columns) copy."""
    table = np.array(values, dtype=float)
    if table.ndim != 2 or not table.size or n_wavelengths not in (None, table.shape[1]):
        columns = f"{n_wavelengths} wavelengths" if n_wavelengths else "bands"
        raise InputError(f"The shape of the {name} is {table.shape}. Give a table of (rows, {columns}).")
    if len(rows := np.flatnonzero(~np.isfinite(table).all(axis=1))):
        raise InputError(f"Row {rows[0] + 1} of the {name} has a missing or infinite value. Leave it out.")
    return table


def as_reflectance(values: ArrayLike, name: str, n_wavelengths: int) -> Floats:
    table = as_table(values, name, n_wavelengths)
    if table.max() > _MAX_REFLECTANCE or table.mean() <= 0:
        raise InputError(
            f"The values of the {name} run from {table.min():g} to {table.max():g}. "
            "Give reflectance as a fraction, not in percent."
        )
    return table
