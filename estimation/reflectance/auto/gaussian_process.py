"""A Gaussian process on the measured pairs. It needs no model of the camera, so no fault of one misleads it."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ....spectra import Floats
from ...kernels import distances, matern
from ..camera import noise_growth

_LENGTHS = (0.8, 2.0, 5.0)
_AMPLITUDES = np.array([0.003, 0.1, 3.0])
_NOISES = np.logspace(-8, 2, 16)
_FAMILIES, _FOLDS = 12, 4


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    responses: Floats
    linear_weights: Floats
    """(pairs, wavelengths)"""
    smooth_weights: Floats
    """(lengths, pairs, wavelengths)"""
    residuals: Floats
    """Leave-one-out, (pairs, wavelengths)."""

    def __call__(self, responses: Floats) -> Floats:
        linear, smooth = _kernels(responses, self.responses)
        return np.asarray(linear @ self.linear_weights + np.sum(smooth @ self.smooth_weights, axis=0))


def fit_gaussian_process(responses: Floats, reflectance: Floats) -> GaussianProcess:
    noise = np.sqrt(noise_growth(responses))
    # A soiled patch or a glint is one bad pair, and should not bend its neighbours.
    misses = np.linalg.norm(_averaged(responses, reflectance, noise).residuals, axis=1, keepdims=True)
    return _averaged(responses, reflectance, noise * np.hypot(1, misses / (3 * np.median(misses) + 1e-12)))


def with_families_left_out(responses: Floats, reflectance: Floats, most_pairs: int) -> Floats:
    """Each pair's spectrum from a process that saw none of similar shape, and at most `most_pairs` others."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.cluster.vq import vq

    shapes = reflectance / (np.linalg.norm(reflectance, axis=1, keepdims=True) + 1e-12)
    known = np.random.default_rng(0).permutation(len(shapes))[:most_pairs]
    families = fcluster(linkage(shapes[known], "ward"), _FAMILIES, "maxclust")
    folds = families[vq(shapes, shapes[known])[0]] % _FOLDS
    estimates = np.zeros_like(reflectance)
    for fold in np.unique(folds):
        if len(others := known[folds[known] != fold]) > 1:
            process = fit_gaussian_process(responses[others], reflectance[others])
            estimates[folds == fold] = process(responses[folds == fold])
    return estimates


def _averaged(responses: Floats, reflectance: Floats, noise: Floats) -> GaussianProcess:
    """The average over a grid of settings, each weighted by how well it predicts left-out pairs."""
    linear, smooth = _kernels(responses, responses)
    solutions, residuals = [], []
    for kernel, amplitude in product(smooth, _AMPLITUDES):
        power, vectors = np.linalg.eigh((linear + amplitude * kernel) / noise / noise.T)
        inverse = 1 / (np.maximum(power, 0) + _NOISES[:, None])[..., None]
        solution = vectors @ (inverse * (vectors.T @ (reflectance / noise)))
        solutions.append(solution / noise)
        # Rasmussen and Williams, "Gaussian Processes for Machine Learning", Eq. 5.12.
        residuals.append(solution * noise / (vectors**2 @ inverse))
    errors = np.linalg.norm(residuals, axis=-1).mean(axis=-1) + 1e-12
    votes = np.exp(-1.2 * np.sqrt(len(responses)) * (errors / errors.min() - 1))
    votes /= votes.sum()
    weights = np.einsum("kn,knpw->kpw", votes, solutions).reshape(len(_LENGTHS), -1, *reflectance.shape)
    return GaussianProcess(
        responses,
        weights.sum(axis=(0, 1)),
        np.einsum("a,lapw->lpw", _AMPLITUDES, weights),
        np.tensordot(votes, residuals),
    )


def _kernels(responses: Floats, known: Floats) -> tuple[Floats, Floats]:
    """The linear kernel, and a Matérn kernel of each length."""
    roots, known_roots = np.sqrt(np.abs(responses)), np.sqrt(np.abs(known))
    linear = (responses @ known.T + 0.1 * roots @ known_roots.T) / known.shape[1] + 0.01
    # Half-way to whitening: weak differences between bands say much about a spectrum, but are noisier.
    power, directions = np.linalg.eigh(np.atleast_2d(np.cov(known_roots.T)))
    stretch = directions * (power + 1e-4 * power[-1]) ** -0.25
    stretch /= np.sqrt(np.var(known_roots @ stretch, axis=0).sum())
    distance = distances(roots @ stretch, known_roots @ stretch)
    brightness = noise_growth(responses) * noise_growth(known).T
    return linear, np.array([brightness * matern(distance / length) for length in _LENGTHS])
