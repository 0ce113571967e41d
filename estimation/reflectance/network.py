"""Training the small network that `auto` predicts with."""

from dataclasses import dataclass, replace

import numpy as np

from ...spectra import Floats
from .colour_error import colour_error_matrices, relative_xyz_weights
from .maps import Network, network_inputs

_UNITS = 48
_BATCH = 384
_RATE = 0.02
# The output layer starts at zero and needs only small weights.
_OUTPUT_RATE_SHARE = 0.05
_RMSE_PER_DELTA_E = 0.02


def new_network(responses: Floats, reflectance: Floats, rng: np.random.Generator) -> Network:
    """Random hidden layers that add nothing yet to a linear regression."""
    inputs = network_inputs(responses.T)
    power, directions = np.linalg.eigh(inputs @ inputs.T / len(responses))
    whitening = (directions / np.sqrt(power + 1e-7 * power[-1])).T
    linear = np.linalg.lstsq((whitening @ inputs).T, reflectance, rcond=1e-2)[0].T
    weights = np.pad(linear, ((0, 0), (_UNITS, 0)))
    first, second = (rng.normal(0, 0.4 / fan_in**0.5, (_UNITS, fan_in)) for fan_in in (len(inputs), _UNITS))
    return Network(weights, whitening, first, second, np.zeros(weights.shape[1]))


def trained(
    network: Network,
    responses: Floats,
    reflectance: Floats,
    wavelengths_nm: Floats,
    steps: int,
    rng: np.random.Generator,
) -> Network:
    """Lower the mean of RMSE and ΔE94 themselves; their squares would let the rare metamer rule."""
    network = network.in_float32()
    to_xyz = relative_xyz_weights(wavelengths_nm)
    to_colour = colour_error_matrices(reflectance @ to_xyz).astype(np.float32)
    responses, reflectance, to_xyz = (a.astype(np.float32) for a in (responses, reflectance, to_xyz))
    layers = _Soap(network.weights, _OUTPUT_RATE_SHARE), _Soap(network.second), _Soap(network.first)
    for step, batch in enumerate(rng.integers(len(responses), size=(steps, _BATCH))):
        hidden, terms = network.layers(responses[batch].T)
        error = network.weights @ terms - reflectance[batch].T
        colour_error = np.einsum("nij,jn->in", to_colour[batch], to_xyz.T @ error)
        by_output = _direction(error) / len(error) ** 0.5
        by_output += (
            _RMSE_PER_DELTA_E
            * to_xyz
            @ np.einsum("nij,in->jn", to_colour[batch], _direction(colour_error, 0.05))
        )
        by_second = (network.weights[:, :_UNITS].T @ by_output) * (terms[:_UNITS] > 0)
        by_first = (network.second.T @ by_second) * (hidden > 0)
        gradients = by_output @ terms.T, by_second @ hidden.T, by_first @ terms[_UNITS:].T
        for layer, gradient in zip(layers, gradients, strict=True):
            layer.descend(gradient, step, _RATE * min((step + 1) / 20, 1 - step / steps))
    return network


def with_spread(network: Network, responses: Floats, errors: Floats) -> Network:
    """Fit the logarithm of each sample's expected RMSE to the terms: a gamma regression."""
    terms = network.terms(responses.T)
    solver = np.linalg.solve(terms @ terms.T + 1e-4 * len(errors) * np.eye(len(terms)), terms)
    weights = solver @ np.log(errors + 1e-5)
    for _ in range(5):
        weights += solver @ np.minimum(errors / np.exp(weights @ terms) - 1, 5)
    return replace(network, log_spread=weights)


def _direction(columns: Floats, softness: float = 1e-3) -> Floats:
    """The gradient of each column's length."""
    return np.asarray(columns / np.sqrt(np.einsum("in,in->n", columns, columns) + softness**2))


@dataclass
class _Soap:
    """Adam in the eigenvectors of a layer's gradients (Vyas et al., "SOAP"). It needs few steps."""

    weights: Floats
    scale: float = 1.0

    def __post_init__(self) -> None:
        self.momentum, self.power = np.zeros_like(self.weights), np.zeros_like(self.weights)
        self.by_row, self.by_column = (np.zeros((size, size), np.float32) for size in self.weights.shape)

    def descend(self, gradient: Floats, step: int, rate: float) -> None:
        self.by_row += 0.05 * (gradient @ gradient.T - self.by_row)
        self.by_column += 0.05 * (gradient.T @ gradient - self.by_column)
        if step < 4 or step % 30 == 0:
            self.left, self.right = np.linalg.eigh(self.by_row)[1], np.linalg.eigh(self.by_column)[1]
        self.momentum += 0.1 * (gradient - self.momentum)
        self.power += 0.05 * ((self.left.T @ gradient @ self.right) ** 2 - self.power)
        change = self.left.T @ self.momentum @ self.right / (np.sqrt(self.power) + 1e-8)
        # Just after the eigenvectors turn, the powers belong to the old ones, and a step could be huge.
        self.weights -= self.left @ (rate * self.scale * change.clip(-1, 1)) @ self.right.T
