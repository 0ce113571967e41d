"""A second predictor for a handheld's few geometries, which is blended with the Gaussian one.

Between two geometries, a paint's spectrum mostly gains a colourless *gloss* from its surface, and its *body*
colour is scaled by a *gain*. The two travel differently, and a coloured panel shows which is which.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...spectra import Floats
from ...spectra.grid import Indices
from .gaussian import COLOUR_WEIGHT, LocalGaussian
from .panels import BLACK_OFFSET, Panels, to_root

# Among dense angles the neighbours tell more than the spectra do, and the blend gains nothing.
_MOST_GEOMETRIES = 24
_PANELS_PER_ANGLE = 4
# A spectrum that varies by less than this share of its level is too grey to tell gloss from gain.
_GREY = 0.08
_RIDGE = 3e-6
# The constant terms are scaled down, so that the ridge holds them back as it does the small differences.
_CONSTANT_SCALE = 0.05
_SHARES = np.array([0, 0.25, 0.5, 0.75])
_MOST_TRIED = 200
_REWEIGHTINGS = 3


def suits(panels: Panels, count: int) -> bool:
    samples, geometries, channels = panels.reflectance.shape
    return geometries <= _MOST_GEOMETRIES and channels >= 3 and 1 < count <= samples / _PANELS_PER_ANGLE


@dataclass(frozen=True, eq=False)
class GlossBlend:
    """A regression, weighted by likeness, that makes up `share` of each prediction.

    `moments` holds each training panel's (terms, terms + angles) products, and `constants` is (grey, ridge).
    """

    gaussian: LocalGaussian
    moments: Floats
    constants: Floats
    share: Floats

    @classmethod
    def fit(cls, panels: Panels, selected: Indices) -> Self:
        """With the share that best predicts each panel from the others."""
        truth = panels.reflectance.astype(float)
        gaussian = LocalGaussian.fit(panels, selected)
        moments = _weighted_moments(truth, selected)
        blend = cls(gaussian, moments, np.array([_GREY, _RIDGE]), np.zeros(()))

        truth = truth[:_MOST_TRIED]
        weights = gaussian.likeness(truth[:, selected])
        np.fill_diagonal(weights, 0)
        ours, regressed = blend._both(truth[:, selected], weights / weights.sum(axis=1, keepdims=True))
        misses = (to_root(ours + share * (regressed - ours)) - to_root(truth) for share in _SHARES)
        errors = [
            float(np.sqrt(each.mean(axis=2) ** 2 + COLOUR_WEIGHT * each.var(axis=2)).mean())
            for each in misses
        ]
        return cls(gaussian, moments, blend.constants, np.asarray(_SHARES[np.argmin(errors)]))

    def predict(self, measured: Floats) -> Floats:
        ours, regressed = self._both(measured, self.gaussian.likeness(measured))
        return np.asarray(ours + self.share * (regressed - ours))

    def _both(self, measured: Floats, weights: Floats) -> tuple[Floats, Floats]:
        grey, ridge = self.constants
        body, terms = _terms(measured, grey)
        real = weights[:, ~self.gaussian.generic]
        coefficients = _solved(np.tensordot(real / real.sum(axis=1, keepdims=True), self.moments, 1), ridge)
        return self.gaussian.predict(measured, weights), np.maximum(body + coefficients.mT @ terms, 0)


def improve_angles(panels: Panels, chosen: Indices, free: Indices) -> Indices:
    """Exchange one of the `free` angles at a time, while that leaves the regression less to guess."""
    truth, count = panels.reflectance.astype(float), len(panels.geometries)
    body, terms = _terms(truth, _GREY)
    rows = terms * _visibility(body)
    moments = (rows @ rows.mT).mean(axis=0) / truth.shape[2]

    def deviation(angles: Indices) -> float:
        # Measuring `angles` tells only how their terms differ from their own mean.
        contrasts = np.eye(count) - np.eye(count)[angles].mean(axis=0)
        known = np.zeros((3 * len(angles) + 2, len(moments)))
        known[:-2, :-2] = np.kron(np.eye(3), contrasts[angles])
        known[-2:, -2:] = np.eye(2)
        both = np.vstack([known, np.pad(contrasts, ((0, 0), (0, len(moments) - count)))])
        joint = both @ moments @ both.T
        explained = (_solved(joint[: len(known)], _RIDGE) * joint[: len(known), len(known) :]).sum(axis=0)
        return float(np.sqrt(np.abs(np.diag(joint)[len(known) :] - explained)).mean())

    while True:
        swaps = [
            np.sort(np.where(chosen == old, new, chosen))
            for old in np.intersect1d(chosen, free)
            for new in np.setdiff1d(free, chosen)
        ]
        if (best := min([chosen, *swaps], key=deviation)) is chosen:
            return chosen
        chosen = best


def _weighted_moments(truth: Floats, selected: Indices) -> Floats:
    """Each panel's products of terms. An odd panel counts less the more it is missed by."""
    body, terms = _terms(truth[:, selected], _GREY)
    rows = np.concatenate([terms, truth - body], axis=1) * _visibility(body)
    count = terms.shape[1]
    moments = rows[:, :count] @ rows.mT / truth.shape[2]
    weights = np.ones(len(truth))
    for _ in range(_REWEIGHTINGS):
        coefficients = _solved(np.average(moments, axis=0, weights=weights), _RIDGE)
        misses = ((rows[:, count:] - coefficients.T @ rows[:, :count]) ** 2).mean(axis=(1, 2))
        weights = 1 / np.maximum(misses / (np.median(misses) + 1e-18), 1)
    return np.asarray(moments * (weights / weights.mean())[:, None, None])


def _visibility(body: Floats) -> Floats:
    """How much an error in reflectance shows at this level: the slope of the root scale, but for a factor."""
    return np.asarray((np.maximum(body, 0) + BLACK_OFFSET) ** (-2 / 3))


def _terms(spectra: Floats, grey: float) -> tuple[Floats, Floats]:
    """Each panel's mean spectrum; and each angle's difference from it, its gloss, its gain, and two constants."""
    body = spectra.mean(axis=1, keepdims=True)
    differences, weights = spectra - body, _visibility(body) ** 2
    weights /= weights.sum(axis=2, keepdims=True)

    def mean(values: Floats) -> Floats:
        return np.asarray((weights * values).sum(axis=2, keepdims=True))

    level, flat = mean(body), np.ones_like(body)
    gain = mean(differences * (body - level)) / (mean((body - level) ** 2) + (grey * level) ** 2 + 1e-12)
    gloss = mean(differences) - gain * level
    parts = [differences, gloss * flat, gain * body, _CONSTANT_SCALE * flat, 2 * _CONSTANT_SCALE * body]
    return body, np.concatenate(parts, axis=1)


def _solved(moments: Floats, ridge: float) -> Floats:
    """The (…, terms, angles) coefficients, from the (…, terms, terms + angles) products."""
    count = moments.shape[-2]
    return np.asarray(np.linalg.solve(moments[..., :count] + ridge * np.eye(count), moments[..., count:]))
