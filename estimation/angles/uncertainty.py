"""The uncertainty of a prediction, learnt from training panels that were left out in turn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...spectra import Floats
from ...spectra.grid import Indices
from .gaussian import LocalGaussian
from .methods import Filler, Method, predict_with
from .panels import Panels, left_out_rows, to_root

_FOLDS = 5
_ENOUGH_PANELS = 150
# A panel is unfamiliar when it lies this many times as far out as nine in ten left-out panels did.
_UNFAMILIAR_MARGIN = 1.4
_WITHIN_NOISE = 0.1
# A batch can differ where nothing is measured while it matches where something is. With one measured angle,
# such a difference may be this many times the plausible one; each further angle leaves it less room.
_HIDDEN_DIFFERENCE = 12.0
_TONE_IN_COLOUR = 0.1


@dataclass(frozen=True, eq=False)
class LeftOut:
    """For each `tested` panel: its `distances` from the others, and its mean square `misses` at each angle.

    The misses are on the root scale. `channel_shares` says how they divide among the channels.
    `limits` are the distances of tone and colour beyond which a panel is unfamiliar.
    """

    tested: Indices
    distances: Floats
    misses: Floats
    channel_shares: Floats
    limits: Floats

    @classmethod
    def fit(cls, panels: Panels, prior: LocalGaussian, method: Method, fitted: Filler) -> Self:
        folds = left_out_rows(len(panels.reflectance), _FOLDS, _ENOUGH_PANELS)
        selected = prior.selected
        distances = []
        misses = []
        by_channel = np.array(1e-18)
        for rows in folds:
            truth = panels.reflectance[rows].astype(float)
            others = prior.without(rows)
            is_prior = isinstance(fitted, LocalGaussian)
            filler = others if is_prior else method.fit(panels.without(rows), selected)
            squares = (to_root(predict_with(filler, selected, truth[:, selected])) - to_root(truth)) ** 2
            distances.append(np.maximum(others.distances(truth[:, selected]), _WITHIN_NOISE))
            misses.append(squares.mean(axis=2))
            by_channel = by_channel + squares.sum(axis=(0, 1))
        limits = _UNFAMILIAR_MARGIN * np.quantile(np.concatenate(distances), 0.9, axis=0)
        shares = by_channel / by_channel.mean()
        return cls(np.concatenate(folds), np.concatenate(distances), np.concatenate(misses), shares, limits)

    def unfamiliarity(self, prior: LocalGaussian, measured: Floats) -> Floats:
        return np.asarray((prior.distances(measured) / self.limits).max(axis=1))

    def uncertainty(self, prior: LocalGaussian, measured: Floats, predicted: Floats) -> Floats:
        """What panels like these were missed by, and more for one that lies further out than they did."""
        misses, stretch = self._expected(prior, measured)
        by_angle = np.sqrt(misses) * stretch[:, None]
        return np.asarray(3 * to_root(predicted) ** 2 * by_angle[..., None] * np.sqrt(self.channel_shares))

    def of_differences(
        self, prior: LocalGaussian, measured: Floats, standard: Floats, plausible: float
    ) -> Floats:
        """(panels, angles, 2): the uncertainty in tone and in colour of each panel less `standard`.

        A panel that lies a tenth as far from its standard as two paints do from each other is missed by a
        tenth as much. Both, and the `plausible` difference, are on the root scale.
        """
        misses, stretch = self._expected(prior, standard[None])
        # The few panels most like the standard may have been easy by chance.
        by_angle = np.sqrt((misses[0] + self.misses.mean(axis=0)) / 2 * stretch)
        separations, usual = prior.separations(measured, standard)
        hidden = _HIDDEN_DIFFERENCE / len(prior.selected) ** 2 * plausible / usual
        whole = (separations**2).sum(axis=1) + hidden**2
        sizes = np.sqrt(np.column_stack([whole, separations[:, 1] ** 2 + _TONE_IN_COLOUR * whole]))
        return np.asarray(by_angle[:, None] * sizes[:, None])

    def _expected(self, prior: LocalGaussian, measured: Floats) -> tuple[Floats, Floats]:
        weights = prior.likeness(measured)[:, self.tested]
        weights /= weights.sum(axis=1, keepdims=True)
        stretch = np.maximum(prior.distances(measured) / (weights @ self.distances), 1).mean(axis=1)
        return weights @ self.misses, stretch
