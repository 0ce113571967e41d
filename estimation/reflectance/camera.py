"""The camera of Eq. 3, v = F r + n, estimated from a chart or corrected by one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...spectra.grid import resampling_matrix
from ..kernels import smooth_basis
from .training import Training

_FINEST_STEP_NM = 5
_MAX_WORKING_WAVELENGTHS = 101
_SMOOTH_OVER_NM = 15.0
_FLARE_SCALE = 0.3
_CLEAR_GAIN = 1.1
_PENALTIES = np.logspace(-11, 1, 37)


@dataclass(frozen=True, eq=False)
class ForwardModel:
    """The responses that a reflectance gives."""

    system: Floats
    flare: Floats
    """Each band's response to a perfect black."""
    misfit_covariance: Floats
    """Of what the model misses, over `noise_growth`."""

    def ideal(self, reflectance: Floats) -> Floats:
        return np.asarray(reflectance @ self.system.T + self.flare)

    @property
    def white(self) -> Floats:
        return np.asarray(self.system.sum(axis=1) + self.flare)

    def with_misfit(self, responses: Floats, rng: np.random.Generator) -> Floats:
        """With random errors like the misfit, whose tails are longer than a Gaussian's."""
        # Unlike NumPy's default, an SVD, this factor is the same with every linear-algebra library.
        factor = np.linalg.cholesky(self.misfit_covariance + 1e-20 * np.eye(len(self.flare)))
        size = noise_growth(responses) * rng.lognormal(-0.05, 0.3, (len(responses), 1))
        return np.asarray(responses + size * (rng.standard_normal(responses.shape) @ factor.T))


def noise_growth(responses: Floats) -> Floats:
    """How errors grow with brightness, as a column."""
    return np.asarray(np.sqrt(np.abs(responses).mean(axis=1, keepdims=True) + 0.05))


def working_grid(wavelengths_nm: Floats) -> Floats:
    """The grid itself or, if it is finer than a paint's spectrum needs, a coarser one."""
    count = min(int(np.ptp(wavelengths_nm) / _FINEST_STEP_NM) + 2, _MAX_WORKING_WAVELENGTHS)
    if len(wavelengths_nm) <= count:
        return wavelengths_nm
    return np.linspace(wavelengths_nm[0], wavelengths_nm[-1], count)


def fit_camera(training: Training) -> tuple[ForwardModel, Floats]:
    """The given F (or none) with the smooth change that the pairs call for, keeping it positive.

    Also returns what it misses in each pair's responses, when fitted without that pair.
    """
    # A patch measured twice must be left out twice, or it would be its own answer.
    samples = training.samples
    merged = training.with_repeats_averaged()
    system, flare, misfit = _fit_distinct(merged)
    misfit = misfit[samples] + training.responses - merged.responses[samples]
    return ForwardModel(system, flare, _shrunk_covariance(misfit / noise_growth(training.responses))), misfit


def _fit_distinct(training: Training) -> tuple[Floats, Floats, Floats]:
    coarse_nm = working_grid(training.wavelengths_nm)
    down = resampling_matrix(training.wavelengths_nm, coarse_nm)
    up = resampling_matrix(coarse_nm, training.wavelengths_nm)
    start: Floats = np.zeros((training.n_bands, len(down)))
    if training.system is not None:
        start, _ = _with_gains(training.system, training)
    growth = noise_growth(training.responses)
    terms = np.column_stack([training.reflectance @ down, np.ones(len(training))]) / growth
    unexplained = (training.responses - training.reflectance @ start.T) / growth
    basis = np.pad(smooth_basis(coarse_nm, _SMOOTH_OVER_NM), (0, 1))
    basis[-1, -1] = _FLARE_SCALE
    # A dark frame that was too bright leaves a little negative flare.
    lowest = np.column_stack([-np.maximum(start @ up.T, 0), np.full(len(start), -0.02)])
    changes, misfit = _smooth_regression(terms, unexplained, basis, lowest)
    if training.system is not None:
        # A true F would only take on the chart's noise. Any correction must prove itself on left-out pairs.
        as_given = (training.responses - training.reflectance @ training.system.T) / growth
        if np.mean(as_given**2) < _CLEAR_GAIN * np.mean(misfit**2):
            return training.system, np.zeros(training.n_bands), as_given * growth
    return start + changes[:, :-1] @ down.T, changes[:, -1], misfit * growth


def given_camera(system: Floats, training: Training) -> ForwardModel:
    """F as given, except for any band's gain that the pairs plainly contradict."""
    corrected, contradicted = _with_gains(system, training)
    system = np.where(contradicted[:, None], corrected, system)
    return ForwardModel(system, np.zeros(training.n_bands), np.zeros((training.n_bands,) * 2))


def _shrunk_covariance(misfit: Floats) -> Floats:
    """Uneven light moves all bands together, so the misfit is far from independent between them."""
    moments = misfit.T @ misfit / len(misfit)
    variances = np.diag(moments)
    shared = (moments**2 / (np.outer(variances, variances) + 1e-40))[~np.eye(len(moments), dtype=bool)]
    # A small chart shows correlations that are chance. Schäfer and Strimmer's shrinkage removes them.
    chance = np.clip(np.sum((1 - shared) ** 2) / (len(misfit) * shared.sum() + 1e-9), 0.1, 1)
    return np.asarray((1 - chance) * moments + chance * np.diag(variances))


def _with_gains(system: Floats, training: Training) -> tuple[Floats, NDArray[np.bool_]]:
    """F with each band's gain fitted, and whether that gain differs from 1 by five standard errors."""
    expected = training.reflectance @ system.T
    power = np.sum(expected**2, axis=0)
    gain = np.sum(expected * training.responses, axis=0) / power
    standard_error = np.std(training.responses - gain * expected, axis=0) / np.sqrt(power)
    return system * gain[:, None], np.abs(gain - 1) > 5 * standard_error


def _smooth_regression(
    terms: Floats, targets: Floats, basis: Floats, lowest: Floats
) -> tuple[Floats, Floats]:
    """For each column of targets, weights above `lowest` with the prior `basis` × white noise.

    The prior's strength is the likeliest one. Returns the weights as rows, and leave-one-out residuals.
    """
    from scipy.optimize import nnls

    left, singular, right = np.linalg.svd(terms @ basis, full_matrices=False)
    projected = left.T @ targets
    beyond = np.sum((targets - left @ projected) ** 2, axis=0) + 1e-20
    penalties = singular[0] ** 2 * _PENALTIES[:, None]
    shrunk = penalties / (penalties + singular**2)
    minus_log_evidence = len(terms) * np.log(shrunk @ projected**2 + beyond) - np.log(shrunk).sum(
        axis=1, keepdims=True
    )

    roughness = np.linalg.inv(basis)
    compact = singular[:, None] * right @ roughness
    weights, residuals = lowest.copy(), np.empty_like(targets)
    for band, penalty in enumerate(penalties[minus_log_evidence.argmin(axis=0), 0]):
        design = np.vstack([compact, np.sqrt(penalty) * roughness])
        wanted = np.pad(projected[:, band], (0, len(basis))) - design @ lowest[band]
        above = nnls(design, wanted, maxiter=100 * len(basis))[0]
        weights[band] += above
        leverage = np.sum((left @ np.linalg.qr(design[:, above > 0])[0][: len(compact)]) ** 2, axis=1)
        residuals[:, band] = (targets[:, band] - terms @ weights[band]) / np.maximum(1 - leverage, 1e-6)
    return weights, residuals
