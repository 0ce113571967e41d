"""Training the small network that `auto` predicts with.

No step depends on the sign or order of an eigenvector, which differ between linear-algebra libraries.
Every machine therefore starts from the same weights and takes the same steps, but for rounding.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....spectra import Floats
from ..colour_error import colour_error_matrices, relative_xyz_weights
from ..maps import DARK_OFFSET, LOG_SPREAD_RANGE, Network, network_inputs

_UNITS = 48
_BATCH = 384
# The root mean square of a step. The output layer starts at zero and needs only small weights.
_RATES = {"weights": 0.00015, "second": 0.003, "first": 0.003}
_WARM_UP_STEPS = 20
_REFRESH_STEPS = 20
_RMSE_PER_DELTA_E = 0.02
# Errors below these count by their squares, so that the loss is smooth at zero.
_SOFT_ERROR, _SOFT_DELTA_E = 1e-3, 0.05


class Batch(NamedTuple):
    """Training examples, with samples on the last axis."""

    inputs: Floats
    """Whitened."""
    reflectance: Floats
    to_colour: Floats
    """(3, 3, n): from an error in relative XYZ to one whose length is ΔE94."""


def new_network(responses: Floats, reflectance: Floats, rng: np.random.Generator) -> Network:
    """Random hidden layers that add nothing yet to a linear regression."""
    inputs = network_inputs(responses.T, DARK_OFFSET)
    power, directions = np.linalg.eigh(inputs @ inputs.T / len(responses))
    whitening = directions / np.sqrt(power + 1e-7 * power[-1]) @ directions.T
    inputs = whitening @ inputs
    moments = inputs @ inputs.T + 1e-4 * len(responses) * np.eye(len(inputs))
    weights = np.pad(np.linalg.solve(moments, inputs @ reflectance).T, ((0, 0), (_UNITS, 0)))
    first, second = (rng.normal(0, 0.4 / fan_in**0.5, (_UNITS, fan_in)) for fan_in in (len(inputs), _UNITS))
    return Network(
        weights, DARK_OFFSET, whitening, first, second, np.zeros(weights.shape[1]), LOG_SPREAD_RANGE
    )


def trained(
    network: Network, responses: Floats, reflectance: Floats, wavelengths_nm: Floats, steps: int
) -> Network:
    """A copy with a lower loss on these examples, which must be in random order."""
    network = network.in_float32()
    to_xyz = relative_xyz_weights(wavelengths_nm).astype(np.float32)
    batches = _batches(network, responses, reflectance, to_xyz)
    layers = [_Descent(getattr(network, name), rate) for name, rate in _RATES.items()]
    for step in range(steps):
        pace = min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
        factors = loss_gradients(network, batches[step % len(batches)], to_xyz)
        for layer, (by_output, inputs) in zip(layers, factors, strict=True):
            if step < 4 or step % _REFRESH_STEPS == 0:
                layer.refresh_curvature(by_output, inputs)
            layer.descend(by_output @ inputs.T, pace)
    return network


def loss_gradients(network: Network, batch: Batch, to_xyz: Floats) -> list[tuple[Floats, Floats]]:
    """For each layer from the last, the loss's gradient by its outputs, and its inputs.

    The loss is the sum of RMSE and weighted ΔE94 themselves; their squares would let the rare metamer rule.
    """
    terms = np.empty((_UNITS + len(batch.inputs), batch.inputs.shape[1]), batch.inputs.dtype)
    terms[_UNITS:] = batch.inputs
    hidden = network.activate(terms)
    error = network.weights @ terms - batch.reflectance
    colour_error = np.einsum("ijn,jn->in", batch.to_colour, to_xyz.T @ error)
    colour_error *= _RMSE_PER_DELTA_E / _lengths(colour_error, _SOFT_DELTA_E)
    by_output = error * (len(error) ** -0.5 / _lengths(error, _SOFT_ERROR))
    by_output += to_xyz @ np.einsum("ijn,in->jn", batch.to_colour, colour_error)
    by_second = (network.weights[:, :_UNITS].T @ by_output) * (terms[:_UNITS] > 0)
    by_first = (network.second.T @ by_second) * (hidden > 0)
    return [(by_output, terms), (by_second, hidden), (by_first, batch.inputs)]


def with_spread(network: Network, responses: Floats, errors: Floats) -> Network:
    """Fit the logarithm of each sample's expected RMSE to the terms: a gamma regression."""
    terms = network.terms(responses.T)
    solver = np.linalg.inv(terms @ terms.T + 1e-4 * len(errors) * np.eye(len(terms)))
    weights = solver @ (terms @ np.log(errors + 1e-5))
    for _ in range(5):
        weights += solver @ (terms @ np.minimum(errors / np.exp(weights @ terms) - 1, 5))
    return replace(network, log_spread=weights)


def _batches(network: Network, responses: Floats, reflectance: Floats, to_xyz: Floats) -> list[Batch]:
    """Cut once, since gathering rows at every step would cost as much as the arithmetic."""
    whole = (
        network.whitening @ network_inputs(responses.T, network.dark_offset),
        reflectance.T,
        np.moveaxis(colour_error_matrices(reflectance @ to_xyz), 0, -1),
    )
    parts = (np.array_split(array, max(len(responses) // _BATCH, 1), axis=-1) for array in whole)
    return [
        Batch(*(np.ascontiguousarray(a, np.float32) for a in batch)) for batch in zip(*parts, strict=True)
    ]


def _lengths(columns: Floats, softness: float) -> Floats:
    return np.asarray(np.sqrt(np.einsum("in,in->n", columns, columns) + softness**2))


class _Descent:
    """Steps of a set size along a layer's natural gradient (Martens and Grosse's K-FAC). It needs few."""

    def __init__(self, weights: Floats, rate: float) -> None:
        self._weights, self._rate, self._momentum = weights, rate, np.zeros_like(weights)
        self._output_moments, self._input_moments = (np.zeros((size, size)) for size in weights.shape)

    def refresh_curvature(self, by_output: Floats, inputs: Floats) -> None:
        self._output_moments = 0.6 * self._output_moments + by_output @ by_output.T
        self._input_moments = 0.6 * self._input_moments + inputs @ inputs.T
        self._left = _damped_inverse(self._output_moments, 1e-2)
        self._right = _damped_inverse(self._input_moments, 1e-4)

    def descend(self, gradient: Floats, pace: float) -> None:
        self._momentum += 0.1 * (gradient - self._momentum)
        change = self._left @ self._momentum @ self._right
        self._weights -= change * (
            pace * self._rate * (change.size / (np.vdot(change, change) + 1e-30)) ** 0.5
        )


def _damped_inverse(moments: Floats, damping: float) -> Floats:
    scaled = moments / (np.linalg.norm(moments) + 1e-30)
    return np.linalg.inv(scaled + damping * np.eye(len(moments))).astype(np.float32)
