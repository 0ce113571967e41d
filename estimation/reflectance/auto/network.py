"""Teaching the network that `auto` predicts with: its loss, and the size of its errors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....spectra import Floats
from ...perceptron import Perceptron, whitening_matrix
from ..colour_error import colour_error_matrices, relative_xyz_weights
from ..maps import DARK_OFFSET, LOG_SPREAD_RANGE, Network, network_inputs

_UNITS = 48
# Much larger steps make the training chaotic: each machine's rounding then leads to another network.
_RATES = (0.000065, 0.00052, 0.00104)
_RMSE_PER_DELTA_E = 0.02
# Errors below these count by their squares, so that the loss is smooth at zero.
_SOFT_ERROR, _SOFT_DELTA_E = 1e-3, 0.05


def new_network(responses: Floats, reflectance: Floats, rng: np.random.Generator) -> Network:
    """Random hidden layers that add nothing yet to a linear regression."""
    inputs = network_inputs(responses.T, DARK_OFFSET)
    whitening = whitening_matrix(inputs)
    inputs = whitening @ inputs
    moments = inputs @ inputs.T + 1e-4 * len(responses) * np.eye(len(inputs))
    weights, second, first = Perceptron.random(np.linalg.solve(moments, inputs @ reflectance).T, _UNITS, rng)
    return Network(
        weights, DARK_OFFSET, whitening, first, second, np.zeros(weights.shape[1]), LOG_SPREAD_RANGE
    )


def trained(
    network: Network, responses: Floats, reflectance: Floats, wavelengths_nm: Floats, steps: int
) -> Network:
    """A copy with a lower loss on these examples, which must be in random order."""
    to_xyz = relative_xyz_weights(wavelengths_nm).astype(np.float32)
    to_colour = np.moveaxis(colour_error_matrices(reflectance @ to_xyz), 0, -1)
    examples = network.inputs(responses.T), reflectance.T, to_colour
    weights, second, first = network.perceptron.trained(
        examples, partial(loss_gradient, to_xyz), _RATES, steps
    )
    return replace(network, weights=weights, second=second, first=first)


def loss_gradient(to_xyz: Floats, estimates: Floats, batch: Sequence[Floats]) -> Floats:
    """Of the sum of RMSE and weighted ΔE94 themselves; their squares would let the rare metamer rule."""
    _, reflectance, to_colour = batch
    error = estimates - reflectance
    colour_error = np.einsum("ijn,jn->in", to_colour, to_xyz.T @ error)
    colour_error *= _RMSE_PER_DELTA_E / _lengths(colour_error, _SOFT_DELTA_E)
    error *= len(error) ** -0.5 / _lengths(error, _SOFT_ERROR)
    return np.asarray(error + to_xyz @ np.einsum("ijn,in->jn", to_colour, colour_error))


def with_spread(network: Network, responses: Floats, truth: Floats) -> tuple[Network, Floats]:
    """The network with each estimate's expected RMSE fitted, and these samples' errors in units of it."""
    terms = network.terms(responses.T)
    errors = (network.weights @ terms).T - truth
    sizes = np.sqrt(np.mean(errors**2, axis=1))
    # A gamma regression with a logarithmic link.
    solver = np.linalg.inv(terms @ terms.T + 1e-4 * len(sizes) * np.eye(len(terms)))
    weights = solver @ (terms @ np.log(sizes + 1e-5))
    for _ in range(5):
        weights += solver @ (terms @ np.minimum(sizes / np.exp(weights @ terms) - 1, 5))
    network = replace(network, log_spread=weights)
    return network, errors / network.spread(responses.T, terms)[:, None]


def _lengths(columns: Floats, softness: float) -> Floats:
    return np.asarray(np.sqrt(np.einsum("in,in->n", columns, columns) + softness**2))
