"""The six estimators of Bochko, Tsumura and Miyake, "A Spectral Color Imaging System for Estimating
Spectral Reflectance of Paint". Equation numbers are theirs; docs/methods.md lists each departure.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from ...base import InputError
from ...base.threads import one_thread
from ...spectra import Floats
from .camera import ForwardModel, fit_camera, given_camera, noise_growth
from .maps import DARK_OFFSET, Linear, Map, Piecewise, Polynomial, RadialBasis, monomials, with_constant
from .ridge import least_squares
from .training import Noise, Training

_RBF_UNITS = 20
_RBF_EM_STEPS = 7
# Wide Gaussians are nearly alike. This keeps their weights small enough for float32 to be right to about 1e-4.
_RBF_PENALTY = 3e-9
_WEAK_COMPONENTS = 4
_FIRST_CLUSTERS = 10
_MAX_CLUSTERED = 1200
_MAX_TERMS = 2500
# Responses that vary less than this, in power, are lost in the rounding of float32.
_RCOND = 1e-8


def fit_pce(training: Training) -> Map:
    """Eqs. 6-12."""
    mean, basis = principal_components(training.reflectance)
    to_weights = _component_weights(training, basis)
    weights = basis[:, : len(to_weights)] @ to_weights
    weights[:, 0] += mean
    return Linear(weights, DARK_OFFSET)


def fit_we(training: Training) -> Map:
    """Eqs. 13-14 when the noise is given, and otherwise Eqs. 15-16."""
    camera, noise = _camera(training, training.noise)
    correlation = training.reflectance.T @ training.reflectance / len(training)
    gain = _wiener(correlation, camera.system, noise)
    return Linear(np.column_stack([-gain @ camera.flare, gain]), DARK_OFFSET)


def fit_mre(training: Training, order: int = 2) -> Map:
    """Eqs. 17-20."""
    if order < 1 or comb(training.n_bands + order, order) > _MAX_TERMS:
        raise InputError(f"Order {order} cannot be fitted to {training.n_bands} bands. Use order 1 or 2.")
    terms = monomials(training.responses.T, order)[1:].T
    weights = least_squares(terms, training.reflectance).T
    return Polynomial(np.column_stack([np.zeros(len(weights)), weights]), DARK_OFFSET, np.array(order))


def fit_rpce(training: Training, weak_components: int = _WEAK_COMPONENTS) -> Map:
    """Eqs. 21-27: PCE, and the next components predicted from its weights."""
    mean, basis = principal_components(training.reflectance)
    to_weights = _component_weights(training, basis)
    strong, weak = np.split(basis[:, : len(to_weights) + weak_components], [len(to_weights)], axis=1)
    network = _rbf_network(training, to_weights, (training.reflectance - mean) @ weak)
    # The network's inputs are PCE's weights, shifted and scaled, so PCE is linear in them too.
    pce = strong @ to_weights
    pce[:, 0] += mean
    to_terms = np.vstack([np.eye(1, 1 + training.n_bands), network.to_inputs])
    weights = weak @ network.weights
    weights[:, : len(to_terms)] += pce @ np.linalg.pinv(to_terms)
    return replace(network, weights=weights)


def fit_plwe(training: Training) -> Map:
    """Eqs. 28-29."""
    camera, noise = _camera(training, training.noise)
    mixture = _mixture(training.responses, count_clusters(training.responses, training.seed), training.seed)
    labels = mixture.predict(training.responses)
    pooled = np.cov(training.reflectance.T, bias=True)
    blocks, densities = [], []
    for cluster in np.unique(labels):
        members = training.take(labels == cluster)
        mean = members.reflectance.mean(axis=0)
        # As though each cluster had a few more members, drawn from the whole set.
        shrinkage = training.n_bands / (training.n_bands + len(members))
        covariance = (1 - shrinkage) * np.cov(members.reflectance.T, bias=True) + shrinkage * pooled
        gain = _wiener(covariance, camera.system, noise)
        blocks += [mean - gain @ members.responses.mean(axis=0), gain]
        densities.append(_log_density(mixture, cluster))
    return Piecewise(np.column_stack(blocks), DARK_OFFSET, np.array(densities))


def fit_re(training: Training) -> Map:
    """Eqs. 30-31."""
    return _rbf_network(training, np.eye(1 + training.n_bands)[1:], training.reflectance)


FITS: dict[str, Callable[[Training], Map]] = {
    "pce": fit_pce,
    "we": fit_we,
    "mre": fit_mre,
    "rpce": fit_rpce,
    "plwe": fit_plwe,
    "re": fit_re,
}


def principal_components(reflectance: Floats) -> tuple[Floats, Floats]:
    """The mean, and the eigenvectors of Eq. 6 as columns, strongest first."""
    mean = reflectance.mean(axis=0)
    _, singular, vectors = np.linalg.svd(reflectance - mean, full_matrices=False)
    return mean, vectors[singular > 1e-9 * singular[0]].T


def count_clusters(responses: Floats, seed: int = 0) -> int:
    """The components that variational Bayes keeps, of ten: those with enough members for a covariance."""
    from sklearn.mixture import BayesianGaussianMixture

    enough = 2 * (responses.shape[1] + 1)
    if (most := min(_FIRST_CLUSTERS, len(responses) // enough)) < 2:
        return 1
    mixture = BayesianGaussianMixture(
        n_components=most,
        weight_concentration_prior_type="dirichlet_distribution",
        weight_concentration_prior=1e-3,
        random_state=seed,
    )
    labels = _fitted(mixture, responses).predict(responses)
    return max(1, int(np.sum(np.bincount(labels) >= max(enough, 0.02 * len(responses)))))


def _component_weights(training: Training, basis: Floats) -> Floats:
    """Eq. 9 with its centring, as a matrix for (1, v)."""
    camera, misfit = _camera(training, None)
    basis = basis[:, : training.n_bands]
    # Without misfit this is the inverse of F B, or least squares where there are fewer components than bands.
    inverse = _wiener(np.diag(np.var(training.reflectance @ basis, axis=0)), camera.system @ basis, misfit)
    return np.column_stack([-inverse @ training.responses.mean(axis=0), inverse])


def _camera(training: Training, noise: Noise | None) -> tuple[ForwardModel, Floats]:
    """The camera and its noise matrix, which includes whatever an estimated F fails to explain."""
    camera = fit_camera(training)[0] if training.system is None else given_camera(training.system, training)
    moments = camera.misfit_covariance * np.mean(noise_growth(training.responses) ** 2)
    return camera, moments + (np.diag(noise.variance(training.responses).mean(axis=0)) if noise else 0)


def _wiener(moments: Floats, system: Floats, noise: Floats) -> Floats:
    """Eq. 13."""
    cross = system @ moments
    return np.asarray(np.linalg.lstsq(cross @ system.T + noise, cross, rcond=_RCOND)[0].T)


def _rbf_network(training: Training, to_inputs: Floats, targets: Floats) -> RadialBasis:
    """EM places the centres, as in Netlab; the width is half the greatest distance between two."""
    # Centred inputs keep |x|² small, and with it the rounding error of the exponents.
    to_inputs = np.column_stack([-to_inputs[:, 1:] @ training.responses.mean(axis=0), to_inputs[:, 1:]])
    inputs = (to_inputs @ with_constant(training.responses.T)).T
    units = min(_RBF_UNITS, len(np.unique(inputs, axis=0)))
    centres = _mixture(
        inputs, units, training.seed, covariance_type="spherical", max_iter=_RBF_EM_STEPS
    ).means_
    width = np.linalg.norm(centres[:, None] - centres, axis=-1).max() / 2
    centres = centres / width
    exponents = np.column_stack([np.full(units, -0.5), -0.5 * np.sum(centres**2, axis=1), centres])
    weights = np.zeros((targets.shape[1], 1 + len(to_inputs) + units))
    network = RadialBasis(weights, DARK_OFFSET, to_inputs / width, exponents)
    gaussians = network.terms(training.responses.T)[-units:].T
    level, mean = gaussians.mean(axis=0), targets.mean(axis=0)
    weights[:, -units:] = least_squares(gaussians - level, targets - mean, _RBF_PENALTY).T
    weights[:, 0] = mean - weights[:, -units:] @ level
    return network


def _mixture(points: Floats, n_components: int, seed: int, **options: Any) -> Any:
    from sklearn.mixture import GaussianMixture

    return _fitted(GaussianMixture(n_components, random_state=seed, **options), points)


def _fitted(mixture: Any, points: Floats) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(), one_thread():
        # The paper stops EM early on purpose, and a partition need not be the best one.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return mixture.fit(points[:: -(-len(points) // _MAX_CLUSTERED)])


def _log_density(mixture: Any, cluster: int) -> Floats:
    """A component's weighted log density, as coefficients of `monomials(v, 2)`."""
    mean, precision = mixture.means_[cluster], mixture.precisions_[cluster]
    constant = (
        np.log(mixture.weights_[cluster]) + (np.linalg.slogdet(precision)[1] - mean @ precision @ mean) / 2
    )
    products = (np.diag(np.diag(precision)) / 2 - precision)[np.triu_indices(len(mean))]
    return np.concatenate([[constant], precision @ mean, products])
