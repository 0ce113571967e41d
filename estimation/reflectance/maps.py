"""Fitted maps from responses to spectra. Each is a few plain arrays and needs NumPy alone.

A map makes terms from a (bands, n) block and multiplies them by its weights. With pixels along the
last axis, every step is one long vector operation or one matrix product.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats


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

    @abstractmethod
    def terms(self, bands: Floats) -> Floats: ...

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
