"""From a catalogue, a lamp and a sensor to the best set of filters of each size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base import InputError
from ...base.threads import Progress, no_progress
from ...spectra import Floats, Illuminant, Spectra
from ...spectra.colorimetry import xyz_weights
from ...spectra.datasets import cie_illuminant
from ...spectra.grid import resampling_matrix
from ...spectra.optics import band_sensitivities
from ..reflectance import Errors, Noise, builtin_reflectances
from ..reflectance.auto import fit_auto
from ..reflectance.camera import working_grid
from ..reflectance.prior import plausible_paints
from ..reflectance.training import VISIBLE_NM, Training, as_reflectance
from .search import ErrorModel, best_sets

_MAX_FILTERS = 16
_MAX_CATALOGUE = 5000
_MAX_CHANNELS = 4
_PAINTS = 6000
_LIBRARY_SHARE = 0.8
# A filter whose brightest channel is noisier than this on white is too dark to use.
_WORST_NOISE = 0.1
# Many sets are scored. Such a fit errs a few per cent more than a full one.
_EFFORT = 0.2


@dataclass(frozen=True)
class ExposureLimits:
    """Each filter is exposed until a white gives `white_electrons`, or until its time runs out."""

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
        """For (filters, channels). A colour sensor's brightest channel ends the exposure for all."""
        return np.asarray(np.minimum(1 / throughput.max(axis=1), self.longest))

    def noise(self, throughput: Floats) -> Noise:
        """For each filter's channels in turn."""
        electrons = (self.white_electrons * throughput * self.times(throughput)[:, None]).ravel()
        return Noise(1 / electrons, self.read_electrons / electrons)


@dataclass(frozen=True, eq=False)
class FilterSet:
    filters: tuple[str, ...]
    """From blue to red."""
    system: Spectra
    """F, with a row for each filter, or for each of a colour sensor's channels behind it. A white gives 1."""
    exposures: Floats
    """For each filter, in units of the exposure with no filter."""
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
    exposure: ExposureLimits | None = None,
    wavelengths_nm: Floats | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> list[FilterSet]:
    """The best set of each size up to `count`, smallest first. Every set holds the `owned` filters.

    `sensor` is a response for each unit of power (flat if not given), with a curve for each channel of a
    colour sensor. Without `paints`, the built-in prior stands for them. Spectra are to be estimated at
    `wavelengths_nm`, by default 400-700 nm.
    """
    grid = VISIBLE_NM if wavelengths_nm is None else working_grid(wavelengths_nm)
    xyz_weights(grid)  # Colour error is half of the aim, so a range too narrow for it is refused here.
    exposure = exposure or ExposureLimits()
    systems, throughput = _light_passed(catalogue, lamp, sensor, grid)
    variances = exposure.noise(throughput).variance(np.ones(1)).reshape(throughput.shape)
    usable = variances.min(axis=1) < _WORST_NOISE**2
    forced = list(dict.fromkeys(catalogue.row_of(name) for name in owned))
    if dark := [catalogue.names[row] for row in forced if not usable[row]]:
        raise InputError(
            f"'{dark[0]}' passes almost none of this lamp's light. Leave it out, or allow a longer exposure."
        )
    if not max(1, len(forced)) <= count <= min(_MAX_FILTERS, usable.sum()):
        raise InputError(
            f"{count} filters cannot be chosen: {len(forced)} are owned, {usable.sum()} in {catalogue.source} pass "
            f"enough light, and the limit is {_MAX_FILTERS}. Ask for another number."
        )

    rng = np.random.default_rng(seed)
    library = None if paints is None else as_reflectance(paints.resampled(grid).values, "paints", len(grid))
    simulated = plausible_paints(
        2 * _PAINTS, grid, rng, [] if library is None else [(library, _LIBRARY_SHARE)]
    )
    for_choice, for_test = np.split(simulated.clip(0, 1), 2)
    model = ErrorModel(for_choice, grid, systems, exposure.noise(throughput), rng)
    sets = []
    for rows in best_sets(model.errors_with_each, usable, forced, count, rng):
        rows.sort(key=lambda row: float(np.average(systems[row] @ grid, weights=throughput[row])))
        chosen = catalogue.take(rows)
        system = _named_system(chosen, sensor, grid, systems[rows])
        errors = _simulated_errors(system, exposure.noise(throughput[rows]), library, for_test, seed)
        sets.append(FilterSet(chosen.names, system, exposure.times(throughput[rows]), *errors))
        progress(len(rows), count)
    return sets


def filter_system(
    filters: Spectra, wavelengths_nm: Floats, lamp: Illuminant = "D65", sensor: Spectra | None = None
) -> Spectra:
    """F (bands, wavelengths) of Eq. 3, scaled so that a white gives 1 in each band."""
    return _named_system(
        filters, sensor, wavelengths_nm, _light_passed(filters, lamp, sensor, wavelengths_nm)[0]
    )


def _named_system(filters: Spectra, sensor: Spectra | None, grid: Floats, systems: Floats) -> Spectra:
    names = filters.names
    if sensor is not None and len(sensor) > 1:
        names = tuple(f"{name} {channel}" for name in names for channel in sensor.names)
    return Spectra(names, grid, systems.reshape(-1, len(grid)), filters.source)


def _light_passed(
    filters: Spectra, lamp: Illuminant, sensor: Spectra | None, grid: Floats
) -> tuple[Floats, Floats]:
    """F as (filters, channels, wavelengths), and each row's share of the brightest unfiltered signal.

    It is summed at 1 nm, for spiky lamps. Light outside the grid is taken as blocked.
    """
    if len(filters) > _MAX_CATALOGUE:
        raise InputError(
            f"{filters.source} holds over {_MAX_CATALOGUE:,} filters. Leave out the unlikely ones."
        )
    fine_nm = np.linspace(grid[0], grid[-1], int(np.ptp(grid)) + 1)
    sensor = sensor or Spectra(("flat",), fine_nm, np.ones((1, len(fine_nm))))
    if len(sensor) > _MAX_CHANNELS:
        raise InputError(
            f"{sensor.source} holds {len(sensor)} curves. Give one, or one for each colour channel."
        )
    lamp = cie_illuminant(lamp) if isinstance(lamp, str) else lamp.single("a lamp")
    unfiltered = band_sensitivities(sensor, lamp, wavelengths_nm=fine_nm)
    if not (brightest := unfiltered.values.sum(axis=1).max()) > 0:
        raise InputError("The sensor sees none of the lamp's light in this range. Check both curves.")
    channels = [
        band_sensitivities(filters, unfiltered.take([row]), wavelengths_nm=fine_nm).values
        for row in range(len(sensor))
    ]
    passed = np.stack(channels, axis=1) @ resampling_matrix(grid, fine_nm).T / brightest
    throughput = np.maximum(passed.sum(axis=2), 1e-12)
    return passed / throughput[..., None], throughput


def _simulated_errors(
    system: Spectra, noise: Noise, library: Floats | None, paints: Floats, seed: int
) -> tuple[float, float]:
    grid = system.wavelengths_nm
    chart = builtin_reflectances(grid).values[::8]
    # A colour channel that its filter blocks holds noise alone.
    usable = noise.variance(np.ones(1)) < _WORST_NOISE**2
    matrix = system.values[usable]
    noise = Noise(np.asarray(noise.shot)[usable], np.asarray(noise.read)[usable])
    network = fit_auto(Training(chart @ matrix.T, chart, grid, matrix, noise, library, seed), _EFFORT).network
    responses = noise.added_to(paints @ matrix.T, np.random.default_rng(seed))
    errors = Errors.of(paints, network(responses).clip(0, 1), grid)
    return errors.mean_rmse, errors.mean_delta_e94
