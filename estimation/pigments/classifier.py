"""The probability that each paint is present, learnt from simulated mixtures as an instrument sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...spectra import Floats
from ..perceptron import Perceptron, whitening_matrix
from .mixtures import simulate_mixtures
from .palette import Palette
from .scattering import Scattering

NONE_OF_THESE = "none of these"

_MIXTURES, _BATCH = 80_000, 5000
_UNITS = 64
_STEPS = 2000
_RATES = (0.02, 0.01, 0.01)
# Of white. Below it a band is mostly noise and surface reflection.
_BLACK = 0.02
# Two paints are alike when each, alone or with white, gives the other this share of its own probability.
_ALIKE_FROM = 0.4


@dataclass(frozen=True, eq=False)
class PaintClassifier:
    names: tuple[str, ...]
    """The palette's paints, then `NONE_OF_THESE`."""
    whitening: Floats
    network: Perceptron
    alike: tuple[tuple[str, str], ...] = ()
    """The pairs of paints that these bands cannot tell apart."""

    @classmethod
    def fit(
        cls,
        palette: Palette,
        scattering: Scattering,
        observe: Callable[[Floats, np.random.Generator], Floats],
        effort: float = 1.0,
    ) -> "PaintClassifier":
        """`observe` gives the (n, bands) values, noise included, that (n, wavelengths) paints would give."""
        rng = np.random.default_rng(0)
        seen, labels = [], []
        for _ in range(max(round(effort * _MIXTURES / _BATCH), 1)):
            mixtures = simulate_mixtures(palette, scattering, _BATCH, rng)
            seen.append(observe(mixtures.reflectance, rng))
            labels.append(mixtures.present)
        bands, present = (np.vstack(each).T.astype(np.float32) for each in (seen, labels))
        inputs = _inputs(bands)
        whitening = whitening_matrix(inputs.astype(float)).astype(np.float32)
        start = Perceptron.random(np.zeros((len(present), len(inputs))), _UNITS, rng)
        network = start.trained((whitening @ inputs, present), _loss_gradient, _RATES, int(effort * _STEPS))
        fitted = cls((*palette.names, NONE_OF_THESE), whitening, network)
        return replace(fitted, alike=fitted._alike(bands, present))

    def probabilities(self, bands: Floats) -> Floats:
        """(names, n) float32 for (bands, n). A mixture has several paints, so they need not sum to 1."""
        return _logistic(self.network.output @ self.network.layers(_inputs(bands), self.whitening)[1])

    def _alike(self, bands: Floats, present: Floats) -> tuple[tuple[str, str], ...]:
        single = present.sum(axis=0) == 1
        totals = present[:-1, single] @ self.probabilities(bands[:, single])[:-1].T
        shares = totals / (np.diag(totals)[:, None] + 1e-9)
        pairs = np.argwhere(np.triu(np.sqrt(shares * shares.T) > _ALIKE_FROM, 1))
        return tuple((self.names[first], self.names[second]) for first, second in pairs)


def _inputs(bands: Floats) -> Floats:
    """1, the bands, and their logarithms."""
    inputs = np.empty((2 * len(bands) + 1, bands.shape[1]), np.float32)
    inputs[0], inputs[1 : 1 + len(bands)] = 1, bands
    np.log(np.abs(bands + np.float32(_BLACK)) + np.float32(1e-3), out=inputs[1 + len(bands) :])
    return inputs


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def _loss_gradient(log_odds: Floats, batch: Sequence[Floats]) -> Floats:
    """Of the cross-entropy, which is least when the probabilities are calibrated."""
    return np.asarray(_logistic(log_odds) - batch[1])
