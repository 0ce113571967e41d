"""How far to trust a prediction, learnt from training panels that were left out in turn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...spectra import Floats
from .gaussian import LocalGaussian
from .methods import Filler, Method, predict_with
from .panels import Indices, Panels, left_out_rows, to_root

_FOLDS = 5
_ENOUGH_PANELS = 150
# A panel is unfamiliar when it lies this many times as far out as nine in ten left-out panels did.
_UNFAMILIAR_MARGIN = 1.4
_WITHIN_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class Doubt:
    """For each `tested` panel: its `distances` from the others, and its mean square `misses` at each angle.

    The misses are on the root scale. `channel_shares` says how they divide among the channels.
    """

    tested: Indices
    distances: Floats
    misses: Floats
    channel_shares: Floats

    @classmethod
    def fit(cls, panels: Panels, prior: LocalGaussian, method: Method) -> Self:
        folds = list(left_out_rows(len(panels.reflectance), _FOLDS, _ENOUGH_PANELS))
        selected, distances, misses, by_channel = prior.selected, [], [], np.array(1e-18)
        for rows in folds:
            truth, others = panels.reflectance[rows], prior.without(rows)
            filler: Filler = others
            if method.filler is not LocalGaussian:
                filler = method.fit(panels.without(rows), selected)
            squares = (to_root(predict_with(filler, selected, truth[:, selected])) - to_root(truth)) ** 2
            distances.append(np.maximum(others.distances(truth[:, selected]), _WITHIN_NOISE))
            misses.append(squares.mean(axis=2))
            by_channel = by_channel + squares.sum(axis=(0, 1))
        shares = by_channel / by_channel.mean()
        return cls(np.concatenate(folds), np.concatenate(distances), np.concatenate(misses), shares)

    def unfamiliarity(self, prior: LocalGaussian, measured: Floats) -> Floats:
        limits = _UNFAMILIAR_MARGIN * np.quantile(self.distances, 0.9, axis=0)
        return np.asarray((prior.distances(measured) / limits).max(axis=1))

    def uncertainty(self, prior: LocalGaussian, measured: Floats, predicted: Floats) -> Floats:
        """What panels like these were missed by, and more for one that lies further out than they did."""
        weights = prior.likeness(measured)[:, self.tested]
        weights /= weights.sum(axis=1, keepdims=True)
        stretch = np.maximum(prior.distances(measured) / (weights @ self.distances), 1).mean(axis=1)
        by_angle = np.sqrt(weights @ self.misses) * stretch[:, None]
        return np.asarray(3 * to_root(predicted) ** 2 * by_angle[..., None] * np.sqrt(self.channel_shares))
