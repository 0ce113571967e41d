"""Whether an object's bands could be a painting's, or would be far likelier with one fault undone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from ...spectra import Floats
from .mixture import GaussianMixture, fit_mixture

_COMPONENTS = 24
# Of white. Below it a response is mostly noise and surface reflection.
_BLACK = 0.01
# In log response: what a real rig's bands disagree by, beyond what its chart shows.
_LEAST_SPREAD = 0.015
# Smaller faults than these cannot be told from a choice of paints.
_GAINS = (0.4, 0.5, 0.6, 0.7, 0.78, 0.86, 1.17, 1.3, 1.45, 1.7, 2.0, 2.5)
_STRAY_LIGHT = (0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3)
_COLOURS = 96
# In the square root of a response.
_SAME_COLOUR = 0.05
# Greys are by far the commonest paints. Without a ceiling, any fault that made a painting grey would win.
_ORDINARY_QUANTILE = 0.9
# Without a floor, one glint or fluorescent retouching would outweigh the rest of the painting.
_WORST_SURPRISE = 12.0


@dataclass(frozen=True)
class BandFault:
    """The fault that best explains an object's bands. Clean paintings seldom reach a `log_odds` of 2."""

    kind: Literal["gain", "order", "stray light"]
    bands: tuple[int, ...]
    amount: float
    """The band's light as a multiple of what it should be, or the stray light as a share of white."""
    log_odds: float
    """How much the object's colours gain in mean log density when the fault is undone."""

    def describe(self, band_names: Sequence[str]) -> str:
        names = [band_names[band] for band in self.bands]
        if self.kind == "gain":
            return f"band {names[0]} seems to have {self.amount:.0%} of the light that the model expects"
        if self.kind == "stray light":
            return f"band {names[0]} seems to hold stray light of about {self.amount:.0%} of white"
        if len(names) == 2:
            return f"bands {names[0]} and {names[1]} seem to be swapped"
        return "the bands seem to be in another order"


@dataclass(frozen=True, eq=False)
class PaintDensity(GaussianMixture):
    """How common each set of log responses is among paints. Responses are about 1 on white."""

    black: Floats
    """Added before the logarithm, so that the noise of a very dark paint stays small."""
    ordinary: Floats
    """The log density from which a colour is ordinary. A commoner one is no better."""

    @classmethod
    def of(cls, responses: Floats) -> "PaintDensity":
        logs = _logs(responses, _BLACK)
        mixture = fit_mixture(logs, _COMPONENTS, _LEAST_SPREAD)
        ordinary = np.quantile(mixture.log_density(logs), _ORDINARY_QUANTILE)
        return cls(mixture.weights, mixture.means, mixture.covariances, np.array(_BLACK), np.array(ordinary))

    def likeliest_fault(self, responses: Floats, white: Floats) -> BandFault:
        """For (pixels, bands) finite responses. `white` is each band's response to a perfect white."""
        colours = np.random.default_rng(0).permutation(distinct_colours(responses / white))[:_COLOURS]
        as_they_are = self._score(colours * white)
        faults = (
            replace(fault, log_odds=self._score(corrected * white) - as_they_are)
            for fault, corrected in _with_each_fault_undone(colours)
        )
        return max(faults, key=lambda fault: fault.log_odds)

    def _score(self, responses: Floats) -> float:
        log_density = self.log_density(_logs(responses, float(self.black)).astype(np.float32))
        return float(np.clip(log_density - self.ordinary, -_WORST_SURPRISE, 0).mean())


def _with_each_fault_undone(colours: Floats) -> Iterator[tuple[BandFault, Floats]]:
    """Each fault, with the colours as they would be without it."""
    bands = np.arange(colours.shape[1])
    for band in bands.tolist():
        for gain in _GAINS:
            yield BandFault("gain", (band,), gain, 0), colours / np.where(bands == band, gain, 1)
        for stray in _STRAY_LIGHT:
            yield BandFault("stray light", (band,), stray, 0), colours - np.where(bands == band, stray, 0)
    for first, second in combinations(bands.tolist(), 2):
        order = bands.copy()
        order[[first, second]] = second, first
        yield BandFault("order", (first, second), 1, 0), colours[:, order]
    if len(bands) > 2:
        for order in (bands[::-1], np.roll(bands, 1), np.roll(bands, -1)):
            yield BandFault("order", tuple(order.tolist()), 1, 0), colours[:, order]


def distinct_colours(responses: Floats) -> Floats:
    """One of the (pixels, bands) for each colour, so that a large plain area has no more say than a small one."""
    cells = np.round(np.sqrt(np.abs(responses)) / _SAME_COLOUR)
    return np.asarray(responses[np.unique(cells, axis=0, return_index=True)[1]])


def _logs(responses: Floats, black: float) -> Floats:
    return np.asarray(np.log(np.maximum(responses + black, black / 4)))
