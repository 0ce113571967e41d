"""Fitted maps from responses to spectra. Each is a few plain arrays and needs NumPy alone.

A map makes terms from a (bands, n) block and multiplies them by its weights. With pixels along the
last axis, every step is one long vector operation or one matrix product.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from math import comb
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ..perceptron import Perceptron

DARK_OFFSET = np.array(0.002)
"""Added to a response before its square root, which would otherwise magnify the noise of black."""
LOG_SPREAD_RANGE = np.array([-9.0, -1.0])
"""No spectrum is known to better than 0.0001, or to worse than 0.37."""

_EXACT = ("order", "log_density")


def with_constant(bands: Floats) -> Floats:
    terms = np.empty((1 + len(bands), bands.shape[1]), bands.dtype)
    terms[0] = 1
    terms[1:] = bands
    return terms


def monomials(bands: Floats, order: int) -> Floats:
    """1, the bands, and their products up to `order`: (terms, n)."""
    n_bands = len(bands)
    terms = np.empty((comb(n_bands + order, order), bands.shape[1]), bands.dtype)
    terms[0] = 1
    terms[1 : 1 + n_bands] = bands
    end = 1 + n_bands
    for degree in range(1, order):
        previous_end = end
        for band in range(n_bands):
            # The last terms of the previous degree are those made of this band and later ones.
            count = comb(n_bands - band + degree - 1, degree)
            np.multiply(terms[previous_end - count : previous_end], terms[1 + band], terms[end : end + count])
            end += count
    return terms


@dataclass(frozen=True, eq=False)
class Map(ABC):
    weights: Floats
    """(wavelengths, terms)"""
    dark_offset: Floats

    @abstractmethod
    def terms(self, bands: Floats) -> Floats: ...

    def spread(self, bands: Floats, terms: Floats) -> Floats:
        """Each pixel's expected error, but for a common factor. A brighter paint has more room to differ."""
        return np.asarray(np.sqrt(np.abs(bands.mean(axis=0)) + self.dark_offset))

    def in_float32(self) -> Self:
        """A copy for quick prediction."""
        arrays: dict[str, Any] = {
            name: a.astype(np.float32) for name, a in vars(self).items() if name not in _EXACT
        }
        return replace(self, **arrays)

    def __call__(self, responses: Floats) -> Floats:
        """Unclipped spectra for (n, bands) responses, in the precision of the map's own arrays."""
        return np.asarray(self.weights @ self.terms(responses.T)).T


@dataclass(frozen=True, eq=False)
class Linear(Map):
    def terms(self, bands: Floats) -> Floats:
        return with_constant(bands)


@dataclass(frozen=True, eq=False)
class Polynomial(Map):
    order: NDArray[np.int64]

    def terms(self, bands: Floats) -> Floats:
        return monomials(bands, int(self.order))


@dataclass(frozen=True, eq=False)
class RadialBasis(Map):
    """Terms: 1, x, and a Gaussian of x about each centre."""

    to_inputs: Floats
    """(inputs, 1 + bands): from responses to x, which is measured in widths of a Gaussian."""
    exponents: Floats
    """(centres, 2 + inputs): −|x − centre|² / 2 as a product with |x|², 1 and x."""

    def terms(self, bands: Floats) -> Floats:
        n_centres, n_known = self.exponents.shape
        rows = np.empty((n_known + n_centres, bands.shape[1]), bands.dtype)
        rows[1] = 1
        inputs = np.matmul(self.to_inputs, with_constant(bands), out=rows[2:n_known])
        np.einsum("in,in->n", inputs, inputs, out=rows[0])
        units = np.matmul(self.exponents, rows[:n_known], out=rows[n_known:])
        np.exp(units, out=units)
        return rows[1:]


@dataclass(frozen=True, eq=False)
class Piecewise(Map):
    """Terms: 1 and the bands in the place of the likeliest cluster, and zeros in the other places."""

    log_density: Floats
    """(clusters, second-order monomials)"""

    def terms(self, bands: Floats) -> Floats:
        # In float32, a pixel near a border would change cluster, and so spectrum, with the rounding.
        scores = self.log_density @ monomials(bands.astype(float), 2)
        chosen = (scores == scores.max(axis=0)).astype(bands.dtype)
        return np.asarray(chosen[:, None] * with_constant(bands)).reshape(-1, bands.shape[1])


def network_inputs(bands: Floats, dark_offset: Floats) -> Floats:
    """(2 × bands + 2, n). All but two grow in proportion to the light, as a spectrum does."""
    n_bands = len(bands)
    inputs = np.empty((2 * n_bands + 2, bands.shape[1]), bands.dtype)
    inputs[0] = 1
    inputs[2 : 2 + n_bands] = bands
    roots = np.abs(bands, out=inputs[2 + n_bands :])
    roots += dark_offset
    level = roots.sum(axis=0) / n_bands
    roots *= level
    np.multiply(level * level, level, out=inputs[1])
    np.sqrt(roots, out=roots)
    np.sqrt(inputs[1], out=inputs[1])
    return inputs


@dataclass(frozen=True, eq=False)
class Network(Map):
    """Two layers of rectified units. Terms: the second layer and the whitened inputs."""

    whitening: Floats
    first: Floats
    second: Floats
    log_spread: Floats
    """(terms,)"""
    log_spread_range: Floats

    @property
    def perceptron(self) -> Perceptron:
        return Perceptron(self.weights, self.second, self.first)

    def inputs(self, bands: Floats) -> Floats:
        return np.asarray(self.whitening @ network_inputs(bands, self.dark_offset))

    def terms(self, bands: Floats) -> Floats:
        return self.perceptron.layers(network_inputs(bands, self.dark_offset), self.whitening)[1]

    def spread(self, bands: Floats, terms: Floats) -> Floats:
        return np.asarray(np.exp((self.log_spread @ terms).clip(*self.log_spread_range)))
