"""The best few filters from a catalogue, for a lamp, a sensor and a kind of paint."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base import InputError
from ...spectra import (
    Floats,
    Illuminant,
    Spectra,
    cie_illuminant,
    resampling_matrix,
    wavelength_grid,
    xyz_weights,
)
from .auto import QUICK_EFFORT, fit_auto
from .comparison import Errors
from .filter_search import ErrorModel, best_sets
from .prior import builtin_reflectances, plausible_paints
from .system import working_grid
from .training import Noise, Training, as_reflectance

MAX_FILTERS = 16
_MAX_CATALOGUE = 5000
_PAINTS = 6000
_OWN_SHARE = 0.8


@dataclass(frozen=True)
class Exposure:
    """Each band is exposed until a white gives `white_electrons`, or until its time runs out."""

    white_electrons: float = 30_000
    read_electrons: float = 15
    longest: float = 50
    """In units of the exposure that fills the sensor with no filter."""

    def __post_init__(self) -> None:
        if not (0 < self.white_electrons < np.inf and 0 <= self.read_electrons < np.inf and self.longest > 0):
            raise InputError(
                "The electrons on white and the longest exposure must be above 0, and the read noise not below it."
            )

    def times(self, throughput: Floats) -> Floats:
        return np.minimum(1 / throughput, self.longest)

    def noise(self, throughput: Floats) -> Noise:
        electrons = self.white_electrons * throughput * self.times(throughput)
        return Noise(1 / electrons, self.read_electrons / electrons)


@dataclass(frozen=True, eq=False)
class FilterSet:
    system: Spectra
    """F, with a row for each filter by its name, from blue to red. A white gives 1."""
    exposures: Floats
    """In units of the exposure with no filter."""
    rmse: float
    delta_e94: float
    """Mean errors of `auto` for one noisy pixel, on simulated paints."""


def choose_filters(
    catalogue: Spectra,
    count: int,
    *,
    lamp: Illuminant = "D65",
    sensor: Spectra | None = None,
    paints: Spectra | None = None,
    owned: Sequence[str] = (),
    exposure: Exposure | None = None,
    wavelengths_nm: Floats | None = None,
    seed: int = 0,
) -> list[FilterSet]:
    """The best set of each size up to `count`, smallest first. Every set holds the `owned` filters.

    `sensor` is a response for each unit of power (flat if not given). Without `paints`, the built-in
    prior stands for them. Spectra are to be estimated at `wavelengths_nm`, by default 400-700 nm.
    """
    grid = wavelength_grid(400, 700, 10) if wavelengths_nm is None else working_grid(wavelengths_nm)
    xyz_weights(grid)  # Colour error is half of the aim, so a range too narrow for it is refused here.
    exposure = exposure or Exposure()
    passed = _light_passed(catalogue, lamp, sensor, grid)
    throughput = np.maximum(passed.sum(axis=1), 1e-12)
    systems = passed / throughput[:, None]
    usable = exposure.noise(throughput).variance(np.ones(1)) < 0.1**2
    forced = list(dict.fromkeys(catalogue.row_of(name) for name in owned))
    if dark := [catalogue.names[row] for row in forced if not usable[row]]:
        raise InputError(
            f"'{dark[0]}' passes almost none of this lamp's light. Leave it out, or allow a longer exposure."
        )
    if not max(1, len(forced)) <= count <= min(MAX_FILTERS, usable.sum()):
        raise InputError(
            f"{count} filters cannot be chosen: {len(forced)} are owned, {usable.sum()} in {catalogue.source} pass "
            f"enough light, and the limit is {MAX_FILTERS}. Ask for another number."
        )

    rng = np.random.default_rng(seed)
    own = None if paints is None else as_reflectance(paints.resampled(grid).values, "paints", len(grid))
    for_choice, for_test = np.split(plausible_paints(2 * _PAINTS, grid, rng, own, _OWN_SHARE).clip(0, 1), 2)
    model = ErrorModel(for_choice, grid, systems, exposure.noise(throughput), rng)
    sets = []
    for rows in best_sets(model.errors_with_each, usable, forced, count, rng):
        rows.sort(key=lambda row: float(systems[row] @ grid))
        system = Spectra(catalogue.take(rows).names, grid, systems[rows], catalogue.source)
        errors = _simulated_errors(system, exposure.noise(throughput[rows]), own, for_test, seed)
        sets.append(FilterSet(system, exposure.times(throughput[rows]), *errors))
    return sets


def filter_system(
    filters: Spectra, wavelengths_nm: Floats, lamp: Illuminant = "D65", sensor: Spectra | None = None
) -> Spectra:
    """F (filters, wavelengths) of Eq. 3, scaled so that a white gives 1 in each band."""
    passed = _light_passed(filters, lamp, sensor, wavelengths_nm)
    values = passed / np.maximum(passed.sum(axis=1, keepdims=True), 1e-12)
    return Spectra(filters.names, wavelengths_nm, values, filters.source)


def _light_passed(
    filters: Spectra, lamp: Illuminant, sensor: Spectra | None, wavelengths_nm: Floats
) -> Floats:
    """Each filter's share of the unfiltered signal, by wavelength. It is summed at 1 nm, for spiky lamps."""
    if len(filters) > _MAX_CATALOGUE:
        raise InputError(
            f"{filters.source} holds over {_MAX_CATALOGUE:,} filters. Leave out the unlikely ones."
        )
    fine_nm = np.linspace(wavelengths_nm[0], wavelengths_nm[-1], int(np.ptp(wavelengths_nm)) + 1)
    signal = np.ones(len(fine_nm))
    lamp = cie_illuminant(lamp) if isinstance(lamp, str) else lamp
    for curve in (lamp,) if sensor is None else (lamp, sensor):
        if len(curve) != 1:
            raise InputError(f"{curve.source} holds {len(curve)} curves. Give a file with just one.")
        signal *= np.maximum(curve.resampled(fine_nm).values[0], 0)
    if not signal.sum() > 0:
        raise InputError("The sensor sees none of the lamp's light in this range. Check both curves.")
    transmittance = np.maximum(filters.resampled(fine_nm).values, 0)
    return np.asarray(transmittance * signal / signal.sum() @ resampling_matrix(wavelengths_nm, fine_nm).T)


def _simulated_errors(
    system: Spectra, noise: Noise, own: Floats | None, paints: Floats, seed: int
) -> tuple[float, float]:
    grid, chart = system.wavelengths_nm, builtin_reflectances(system.wavelengths_nm).values[::8]
    training = Training(chart @ system.values.T, chart, grid, system.values, noise, own, seed)
    responses = noise.added_to(paints @ system.values.T, np.random.default_rng(seed))
    estimates = fit_auto(training, QUICK_EFFORT).network(responses).clip(0, 1)
    errors = Errors.of(paints, estimates, grid)
    return errors.mean_rmse, errors.mean_delta_e94
