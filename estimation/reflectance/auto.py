"""The default estimator: paint physics and a Gaussian process, distilled into one small network."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, resampling_matrix, rmse
from .gaussian_process import GaussianProcess, fit_gaussian_process
from .maps import Network
from .network import new_network, trained, with_spread
from .prior import plausible_paints, sometimes, unlike
from .system import CameraModel, fit_camera, noise_growth, working_grid
from .training import TYPICAL_NOISE, Noise, Training

QUICK_EFFORT = 0.16
"""For when many fits are needed. Such a fit errs a few per cent more than a full one."""

_PAINTS = 60_000
_STEPS = 2200
_MAX_PROCESS_PAIRS = 300
_MAX_PROCESS_SHARE = 0.97
_NEIGHBOURS = 16
_ERROR_STRIDE = 5
# So many measured pairs count as much as all the built-in knowledge of paint.
_WORTH_OF_PRIOR = 1000
_MAX_OWN_SHARE = 0.85
# One of the user's own paints says more about their paintings than one patch of a chart.
_LIBRARY_WEIGHT = 8


@dataclass(frozen=True, eq=False)
class AutoFit:
    network: Network
    description: str
    relative_errors: Floats
    """(samples, wavelengths): errors to be expected, each over its sample's spread."""


def fit_auto(training: Training, effort: float = 1.0) -> AutoFit:
    """`effort` scales the number of simulated paints and of training steps."""
    from threadpoolctl import threadpool_limits

    # The matrices are so small that sharing them between threads is several times slower.
    with threadpool_limits(1):
        coarse, up = _on_working_grid(training)
        fit = _fit(coarse, int(_PAINTS * effort), int(_STEPS * effort))
    network = replace(fit.network, weights=up.T @ fit.network.weights)
    return AutoFit(network, fit.description, fit.relative_errors @ up)


def _fit(training: Training, count: int, steps: int) -> AutoFit:
    rng = np.random.default_rng(training.seed)
    grid, camera = training.wavelengths_nm, fit_camera(training)
    library = (
        [] if training.library is None else [unlike(training.library, training.unseen)] * _LIBRARY_WEIGHT
    )
    own = np.vstack([training.reflectance, *library])
    own_share = min(len(own) / (len(own) + _WORTH_OF_PRIOR), _MAX_OWN_SHARE)
    spectra = plausible_paints(count, grid, rng, own, own_share, training.unseen)
    responses = _as_pixels(camera.strayed(camera.ideal(spectra), rng), training.noise, rng)
    network = trained(new_network(responses, spectra, rng), responses, spectra, grid, steps // 4, rng)

    chosen = rng.permutation(len(training))[:_MAX_PROCESS_PAIRS]
    pairs = training.take(chosen)
    process = fit_gaussian_process(pairs.responses, pairs.reflectance)
    share = _process_share(network, process, camera.ideal(pairs.reflectance), camera.misfit[chosen], pairs)

    process_errors = np.zeros_like(spectra)
    if taught := int(share * count):
        anchors, nearby = _around(pairs.responses, taught, camera, rng)
        lessons = np.vstack([process(block) for block in np.array_split(nearby, 1 + taught // 500)])
        # The process knows the samples at one brightness only. A colour must survive shade and strong light.
        light = sometimes(0.06, rng, taught, 0.35, 2.5, otherwise=1)
        responses[:taught] = _as_pixels(light * nearby, training.noise, rng)
        spectra[:taught], process_errors[:taught] = light * lessons, light * process.residuals[anchors]
        if len(further := np.setdiff1d(np.arange(len(training)), chosen)[: taught // 2]):
            # Pairs too many for the process teach the network directly.
            responses[: len(further)] = _as_pixels(training.responses[further], training.noise, rng)
            spectra[: len(further)], process_errors[: len(further)] = training.reflectance[further], 0
    network = trained(network, responses, spectra, grid, steps, rng)

    # A sample is enough to learn the size of the errors, and keeps the memory small on a fine grid.
    responses, truth = responses[::_ERROR_STRIDE], spectra[::_ERROR_STRIDE] + process_errors[::_ERROR_STRIDE]
    errors = network(responses) - truth
    network = with_spread(network, responses, np.sqrt(np.mean(errors**2, axis=1)))
    spread = network.spread(responses.T, network.terms(responses.T))
    blend = (
        f"paint physics ({1 - share:.0%}) and a Gaussian process ({share:.0%})" if taught else "paint physics"
    )
    return AutoFit(network, blend, errors / spread[:, None])


def _process_share(
    network: Network, process: GaussianProcess, ideal: Floats, misfit: Floats, pairs: Training
) -> float:
    """How much of the teaching the process does, by its error and the network's on left-out pairs."""
    physics = network(ideal + misfit * noise_growth(pairs.responses))
    physics_error = rmse(pairs.reflectance, physics).mean()
    advantage = physics_error / (np.sqrt(np.mean(process.residuals**2, axis=1)).mean() + 1e-9)
    # A chart repeats a few pigments, which flatters the process: on other paints it would do worse. So it
    # must win clearly, unless the errors are the camera's doing, which it mends for every paint alike.
    camera_part = min(rmse(physics, network(ideal)).mean() / physics_error, 1) ** 2
    needed = 1.45 - 0.72 * camera_part
    return round(float(np.interp(advantage, [needed, needed + 0.2], [0, _MAX_PROCESS_SHARE])), 2)


def _as_pixels(responses: Floats, noise: Noise | None, rng: np.random.Generator) -> Floats:
    """With the stated noise; if none is stated, with anything from none to a good camera's."""
    if noise:
        return noise.added_to(responses, rng)
    amount = rng.random((len(responses), 1)) ** 3
    return np.asarray(responses + amount * (TYPICAL_NOISE.added_to(responses, rng) - responses))


def _around(
    responses: Floats, count: int, camera: CameraModel, rng: np.random.Generator
) -> tuple[NDArray[np.int64], Floats]:
    """New responses among the measured ones, and the row that each started from."""
    from scipy.spatial import KDTree

    roots = np.sqrt(np.abs(responses))
    neighbours = KDTree(roots).query(roots, min(_NEIGHBOURS + 1, len(roots)))[1][:, 1:]
    anchors = rng.integers(len(responses), size=count)
    towards = neighbours[anchors, rng.integers(neighbours.shape[1], size=(3, count))]
    moves = rng.normal(0.1, 0.3, (3, count, 1)) * (responses[towards] - responses[anchors])
    moved = (responses[anchors] + moves.sum(axis=0)) * rng.lognormal(0, 0.05, (count, 1))
    return anchors, np.abs(camera.strayed(moved, rng))


def _on_working_grid(training: Training) -> tuple[Training, Floats]:
    """The training on a grid that bounds the cost, and the matrix that takes spectra back."""
    grid = working_grid(training.wavelengths_nm)
    down, up = (
        resampling_matrix(training.wavelengths_nm, grid),
        resampling_matrix(grid, training.wavelengths_nm),
    )
    coarse = replace(
        training,
        wavelengths_nm=grid,
        reflectance=training.reflectance @ down,
        system=None if training.system is None else training.system @ up.T,
        library=None if training.library is None else training.library @ down,
        unseen=None if training.unseen is None else training.unseen @ down,
    )
    return coarse, up
