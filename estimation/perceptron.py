"""Training a small network: two layers of rectified units, and an output that also sees the inputs.

Samples lie along the last axis. No step depends on the sign or order of an eigenvector, which differ between
linear-algebra libraries, and no gradient jumps. With small enough steps, rounding errors then die away instead
of growing, and every machine arrives at the same network.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..base.threads import one_thread
from ..spectra import Floats

Batch = TypeVar("Batch", bound=Sequence[Floats])

_BATCH = 384
_WARM_UP_STEPS = 20
_REFRESH_STEPS = 60
_RAMP = 0.04


class Perceptron(NamedTuple):
    output: Floats
    """(outputs, units + inputs)"""
    second: Floats
    first: Floats

    @classmethod
    def random(cls, linear: Floats, units: int, rng: np.random.Generator) -> "Perceptron":
        """Hidden layers that add nothing yet to the (outputs, inputs) matrix `linear`."""
        first, second = (rng.normal(0, 0.4 / size**0.5, (units, size)) for size in (linear.shape[1], units))
        return cls(np.pad(linear, ((0, 0), (units, 0))), second, first)

    def layers(self, inputs: Floats, whitening: Floats | None = None) -> tuple[Floats, Floats]:
        """The first layer, and the terms that `output` multiplies: the second layer above the whitened inputs."""
        units = len(self.second)
        # In one piece, the allocator keeps this memory between calls. Fresh pages would double the time.
        rows = np.empty((2 * units + len(inputs), inputs.shape[1]), inputs.dtype)
        hidden, terms = rows[:units], rows[units:]
        if whitening is None:
            terms[units:] = inputs
        else:
            np.matmul(whitening, inputs, out=terms[units:])
        np.matmul(self.first, terms[units:], out=hidden)
        zeros = np.zeros(terms.shape[1], terms.dtype)  # NumPy compares with a row faster than with a scalar.
        np.maximum(hidden, zeros, out=hidden)
        np.maximum(np.matmul(self.second, hidden, out=terms[:units]), zeros, out=terms[:units])
        return hidden, terms

    def gradients(
        self, batch: Batch, by_outputs: Callable[[Floats, Batch], Floats]
    ) -> list[tuple[Floats, Floats]]:
        """For each layer from the last, the loss's gradient by its outputs, and its inputs."""
        units, inputs = len(self.second), batch[0]
        hidden, terms = self.layers(inputs)
        by_output = by_outputs(self.output @ terms, batch)
        by_second = (self.output[:, :units].T @ by_output) * _slopes(terms[:units])
        by_first = (self.second.T @ by_second) * _slopes(hidden)
        return [(by_output, terms), (by_second, hidden), (by_first, inputs)]

    def trained(
        self,
        examples: Sequence[Floats],
        by_outputs: Callable[[Floats, Sequence[Floats]], Floats],
        rates: tuple[float, float, float],
        steps: int,
    ) -> "Perceptron":
        """A float32 copy with a lower loss.

        `examples` is the whitened inputs, in random order, then whatever else `by_outputs` needs to give the
        loss's gradient. `rates` is the root mean square of each layer's steps.
        """
        # Cut once, since gathering columns at every step would cost as much as the arithmetic.
        count = max(examples[0].shape[1] // _BATCH, 1)
        parts = zip(*(np.array_split(array, count, axis=-1) for array in examples), strict=True)
        batches = [[np.ascontiguousarray(array, np.float32) for array in batch] for batch in parts]
        network = Perceptron(*(layer.astype(np.float32) for layer in self))
        descents = [_Descent(layer, rate) for layer, rate in zip(network, rates, strict=True)]
        with one_thread():
            for step in range(steps):
                pace = min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
                factors = network.gradients(batches[step % count], by_outputs)
                for descent, (by_output, inputs) in zip(descents, factors, strict=True):
                    if step < 4 or step % _REFRESH_STEPS == 0:
                        descent.refresh_curvature(by_output, inputs)
                    descent.descend(by_output @ inputs.T, pace)
        return network


def whitening_matrix(inputs: Floats) -> Floats:
    """The one symmetric matrix that gives (inputs, n) unit second moments."""
    power, directions = np.linalg.eigh(inputs @ inputs.T / inputs.shape[1])
    return np.asarray(directions / np.sqrt(power + 1e-7 * power[-1]) @ directions.T)


def _slopes(activations: Floats) -> Floats:
    """A rectifier's slope, rising from 0 to 1 over `_RAMP`. A jump would let a rounding error switch it."""
    slopes = activations * (1 / _RAMP)
    return np.asarray(np.minimum(slopes, np.ones(slopes.shape[1], slopes.dtype), out=slopes))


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
