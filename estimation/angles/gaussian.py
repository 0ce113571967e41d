"""Our method: the Gaussian conditional mean, under a prior drawn from the panels most like the one at hand.

A panel's tone and its colour (see `split_tone`) travel differently with angle, and the eye is far less
forgiving of an error in colour. So each has a covariance of its own, and colour counts more in the choice.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from .lobes import generic_finishes
from .panels import Indices, Panels, from_root, products, split_tone
from .search import search_angles

_COLOUR_WEIGHT = 4.0
_SMOOTH_SHARE = 0.01
_SMOOTH_LENGTH = 0.75
_NEAR_SPECULAR_DEG = 15.0
_TONE_IN_COLOUR = 0.1
_NOISE_VARIANCE = 1e-6
_SHARPNESS = 5.0
_GENERIC_WEIGHT = 0.05


def choose_angles(panels: Panels, count: int, forced: Indices, free: Indices) -> Indices:
    return search_angles(selection_covariance(panels), count, forced, free)


def selection_covariance(panels: Panels) -> Floats:
    tone, colour = panels.root_covariances
    covariance = tone + _COLOUR_WEIGHT * colour
    everywhere = np.arange(len(covariance))
    return _regularised(
        covariance, _SMOOTH_SHARE * np.diag(covariance).mean(), panels.aspecular_deg, everywhere
    )


@dataclass(frozen=True, eq=False)
class LocalGaussian:
    """Of each training panel: its `tones`, the `products` of its colour, and that colour's mean square.

    The `generic` finishes follow the training panels. Together they count as about ten of those.
    """

    aspecular_deg: Floats
    selected: Indices
    tones: Floats
    colour_products: Floats
    colour_powers: Floats
    generic: NDArray[np.bool_]

    @classmethod
    def fit(cls, panels: Panels, selected: Indices) -> Self:
        both = [
            each.tone_and_colour for each in (panels, generic_finishes(panels.view_deg, panels.incidence_deg))
        ]
        tones = np.concatenate([tone for tone, _ in both])
        return cls(
            panels.aspecular_deg,
            selected,
            tones,
            np.concatenate([products(colour, selected) for _, colour in both]),
            np.concatenate([np.einsum("pac,pac->p", colour, colour) / colour[0].size for _, colour in both]),
            np.arange(len(tones)) >= len(panels.reflectance),
        )

    def without(self, rows: Indices | NDArray[np.bool_]) -> Self:
        per_panel: list[NDArray[Any]] = [self.tones, self.colour_products, self.colour_powers, self.generic]
        return type(self)(
            self.aspecular_deg, self.selected, *(np.delete(each, rows, 0) for each in per_panel)
        )

    def likeness(self, measured: Floats) -> Floats:
        """(panels, training panels) weights that sum to 1, by the shape of the tone at the measured angles."""
        from_panel, known = _shape(split_tone(measured)[0]), _shape(self.tones[:, self.selected])
        centred = known[~self.generic] - known[~self.generic].mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        whitening = axes / np.sqrt(variances + 1e-3 * variances[-1] + 1e-12)
        from_panel, known = from_panel @ whitening, known @ whitening
        distances = np.abs((from_panel**2).sum(1)[:, None] + (known**2).sum(1) - 2 * from_panel @ known.T)
        usual = np.median(distances[:, ~self.generic], axis=1, keepdims=True) + 1e-9
        weights = np.where(self.generic, _GENERIC_WEIGHT, 1) / (1 + _SHARPNESS * distances / usual) ** 3
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def predict(self, measured: Floats) -> Floats:
        tone, colour = split_tone(measured)
        mean, for_tone, for_colour = self._priors(measured, _SMOOTH_SHARE)
        surprise = (tone - mean[:, self.selected])[..., None]
        root = for_colour @ np.linalg.solve(for_colour[:, self.selected], colour)
        root += mean[..., None] + for_tone @ np.linalg.solve(for_tone[:, self.selected], surprise)
        return from_root(root)

    def distances(self, measured: Floats) -> Floats:
        """(panels, 2): root-mean-square Mahalanobis distances of the tone and the colour from their priors."""
        tone, colour = split_tone(measured)
        # Without the smooth kernel and the generic finishes, which would excuse what no panel has shown.
        mean, for_tone, for_colour = self.without(self.generic)._priors(measured, smooth_share=0)
        parts = (((tone - mean[:, self.selected])[..., None], for_tone), (colour, for_colour))
        squares = [(x * np.linalg.solve(prior[:, self.selected], x)).mean(axis=(1, 2)) for x, prior in parts]
        return np.asarray(np.sqrt(np.abs(squares)).T)

    def _priors(self, measured: Floats, smooth_share: float) -> tuple[Floats, Floats, Floats]:
        """Each panel's expected tone, and the (angles, selected) covariances of its tone and its colour."""
        weights = self.likeness(measured)
        mean = weights @ self.tones
        tone = np.tensordot(weights, products(self.tones[..., None], self.selected), 1)
        tone -= products(mean[..., None], self.selected)
        tone_power = np.abs(weights @ (self.tones**2).mean(axis=1) - (mean**2).mean(axis=1))
        colour, colour_power = np.tensordot(weights, self.colour_products, 1), weights @ self.colour_powers
        # Few panels make a poor sample, so each covariance borrows from the other.
        priors = [
            (colour + share * tone, colour_power + share * tone_power) for share in (1, _TONE_IN_COLOUR)
        ]
        for_tone, for_colour = (
            _regularised(prior, smooth_share * power[:, None, None], self.aspecular_deg, self.selected)
            for prior, power in priors
        )
        return mean, for_tone, for_colour


def _shape(tones: Floats) -> Floats:
    return np.asarray(tones / tones.mean(axis=1, keepdims=True))


def _regularised(covariance: Floats, amount: Floats, aspecular_deg: Floats, columns: Indices) -> Floats:
    """With a little of a Matérn 5/2 kernel, which allows smooth curves that no training panel has shown."""
    # Curves bend quickly near the specular direction, and ever more slowly away from it.
    place = np.arcsinh(aspecular_deg / _NEAR_SPECULAR_DEG)
    apart = np.sqrt(5) * np.abs(place[:, None] - place[columns]) / _SMOOTH_LENGTH
    smooth = (1 + apart + apart**2 / 3) * np.exp(-apart)
    return np.asarray(covariance + amount * smooth + _NOISE_VARIANCE * (apart == 0))
