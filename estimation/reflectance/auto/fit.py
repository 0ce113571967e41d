"""Fitting `auto`: first to simulated paints alone, which the pairs can then test, and then with the pairs."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ....base.threads import one_thread
from ....spectra import Floats, rmse
from ....spectra.grid import resampling_matrix
from ...kernels import distances
from ..camera import ForwardModel, fit_camera, working_grid
from ..maps import Network
from ..prior import plausible_paints, sometimes, unlike
from ..training import TYPICAL_NOISE, Noise, Training
from .gaussian_process import fit_gaussian_process, with_families_left_out
from .network import new_network, trained, with_spread

_PAINTS = 48_000
_STEPS = 1500
_ERROR_STRIDE = 4

# So many measured spectra count as much as all the built-in knowledge of paint.
_WORTH_OF_PRIOR = 1000
# However many the pairs, they may be a few colourants mixed, and say nothing of what is to be imaged.
_MAX_PAIRS_SHARE = 0.1
# A library, unlike the pairs, is what the user says is to be imaged.
_LIBRARY_WEIGHT, _MAX_LIBRARY_SHARE = 8, 0.85

# In shares of white. A linear camera misses its patches by their noise, and the Gaussian process is then not needed.
_MISFIT_TO_CORRECT = (0.004, 0.007)
# The network's error over the process's. The process is tested without whole families, so it may be a little worse.
_ADVANTAGE_NEEDED = (0.85, 1.0)
_MAX_PROCESS_SHARE = 0.95
_MAX_PROCESS_PAIRS = 300
_NEIGHBOURS = 16


@dataclass(frozen=True, eq=False)
class AutoFit:
    network: Network
    description: str
    left_out: Floats
    """Each pair's spectrum, as estimated without it or its like."""
    relative_errors: Floats
    """(samples, wavelengths): errors to be expected, each over its sample's spread."""


def fit_auto(training: Training, effort: float = 1.0) -> AutoFit:
    """`effort` scales the number of simulated paints and of training steps."""
    with one_thread():
        coarse, up = _on_working_grid(training)
        fit = _fit(coarse, int(_PAINTS * effort), int(_STEPS * effort))
    network = replace(fit.network, weights=up.T @ fit.network.weights)
    return AutoFit(network, fit.description, fit.left_out @ up, fit.relative_errors @ up)


def _fit(training: Training, count: int, steps: int) -> AutoFit:
    rng = np.random.default_rng(training.seed)
    grid = training.wavelengths_nm
    camera, misfit = fit_camera(training)
    as_pixels = partial(_as_pixels, noise=training.noise, rng=rng)

    # Nothing like a pair is among the first paints, so every pair is a left-out test of the first network.
    spectra = _paints(training, count // 2, rng, with_pairs=False)
    responses = as_pixels(camera.with_misfit(camera.ideal(spectra), rng))
    network = trained(new_network(responses, spectra, rng), responses, spectra, grid, steps)
    left_out = network(camera.ideal(training.reflectance) + misfit)
    share, left_out = _process_share(training, misfit, left_out)

    taught = int(share * count)
    spectra = _paints(training, count - taught, rng, with_pairs=True)
    responses = camera.with_misfit(camera.ideal(spectra), rng)
    teacher_errors = np.zeros_like(spectra)
    description = "paint physics"
    if taught:
        order = rng.permutation(count)
        examples = zip(
            (responses, spectra, teacher_errors),
            _process_examples(training, camera, taught, rng),
            strict=True,
        )
        responses, spectra, teacher_errors = (np.vstack(both)[order] for both in examples)
        description += f" ({1 - share:.0%}) and a Gaussian process ({share:.0%})"
    responses = as_pixels(responses)
    network = trained(network, responses, spectra, grid, 2 * steps if taught else steps)

    # A sample is enough to learn the size of the errors, and keeps the memory small on a fine grid.
    truth = spectra[::_ERROR_STRIDE] + teacher_errors[::_ERROR_STRIDE]
    network, relative_errors = with_spread(network, responses[::_ERROR_STRIDE], truth)
    return AutoFit(network, description, left_out, relative_errors)


def _paints(training: Training, count: int, rng: np.random.Generator, *, with_pairs: bool) -> Floats:
    """Simulated paints, some of them variations of the library and of the pairs."""
    pairs = training.reflectance
    unseen = None if with_pairs else pairs
    library = pairs[:0] if training.library is None else unlike(training.library, unseen)
    weight = _LIBRARY_WEIGHT * len(library)
    measured = [(library, min(weight / (weight + _WORTH_OF_PRIOR), _MAX_LIBRARY_SHARE))]
    if with_pairs:
        measured.append((pairs, min(len(pairs) / (len(pairs) + _WORTH_OF_PRIOR), _MAX_PAIRS_SHARE)))
    return plausible_paints(count, training.wavelengths_nm, rng, measured, unseen)


def _process_share(training: Training, misfit: Floats, by_network: Floats) -> tuple[float, Floats]:
    """How much of the teaching the process does, and the left-out estimates of that blend.

    The process learns the pairs' colourants along with the camera's faults, and on other paints that does
    harm. So it teaches only if there are faults, and if it does well on families that it has not seen.
    """
    need = np.interp(np.sqrt(np.mean(misfit**2)), _MISFIT_TO_CORRECT, [0, 1])
    if not need:
        return 0.0, by_network
    by_process = with_families_left_out(training.responses, training.reflectance, _MAX_PROCESS_PAIRS)
    network_error, process_error = (
        rmse(training.reflectance, each).mean() for each in (by_network, by_process)
    )
    merit = np.interp(network_error / (process_error + 1e-9), _ADVANTAGE_NEEDED, [0, 1])
    share = round(float(_MAX_PROCESS_SHARE * need * merit), 2)
    return share, share * by_process + (1 - share) * by_network


def _process_examples(
    training: Training, camera: ForwardModel, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Responses near the pairs, the process's spectra for them, and errors such as it makes.

    Elsewhere the simulated paints are the only teachers, so the network falls back on them.
    """
    chosen, further = np.split(rng.permutation(len(training)), [_MAX_PROCESS_PAIRS])
    known = training.responses[chosen]
    process = fit_gaussian_process(known, training.reflectance[chosen])

    roots = np.sqrt(np.abs(known))
    neighbours = np.argsort(distances(roots, roots), axis=1)[:, 1 : 1 + _NEIGHBOURS]
    anchors = rng.integers(len(known), size=count)
    towards = neighbours[anchors, rng.integers(neighbours.shape[1], size=(3, count))]
    moves = rng.normal(0.1, 0.3, (3, count, 1)) * (known[towards] - known[anchors])
    moved = (known[anchors] + moves.sum(axis=0)) * rng.lognormal(0, 0.05, (count, 1))
    nearby = np.abs(camera.with_misfit(moved, rng))
    spectra = np.vstack([process(block) for block in np.array_split(nearby, 1 + count // 500)])

    # The process knows the samples at one brightness only. A colour must survive shade and strong light.
    light = sometimes(0.06, rng, count, 0.35, 2.5, otherwise=1)
    responses, spectra, errors = light * nearby, light * spectra, light * process.residuals[anchors]
    # Pairs too many for the process teach the network directly.
    direct = training.take(further[: count // 2])
    responses[: len(direct)], spectra[: len(direct)] = direct.responses, direct.reflectance
    errors[: len(direct)] = 0
    return responses, spectra, errors


def _as_pixels(responses: Floats, noise: Noise | None, rng: np.random.Generator) -> Floats:
    """With the stated noise; if none is stated, with anything from none to a good camera's."""
    if noise:
        return noise.added_to(responses, rng)
    amount = rng.random((len(responses), 1)) ** 3
    return np.asarray(responses + amount * (TYPICAL_NOISE.added_to(responses, rng) - responses))


def _on_working_grid(training: Training) -> tuple[Training, Floats]:
    """The training on a grid that bounds the cost, and the matrix that takes spectra back."""
    grid = working_grid(training.wavelengths_nm)
    down = resampling_matrix(training.wavelengths_nm, grid)
    up = resampling_matrix(grid, training.wavelengths_nm)
    coarse = replace(
        training,
        wavelengths_nm=grid,
        reflectance=training.reflectance @ down,
        system=None if training.system is None else training.system @ up.T,
        library=None if training.library is None else training.library @ down,
    )
    return coarse, up
