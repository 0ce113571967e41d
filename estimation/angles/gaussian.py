"""Our method: the Gaussian conditional mean, under a prior drawn from the panels most like the one at hand.

A panel's tone and its colour (see `split_tone`) travel differently with angle, and the eye is far less
forgiving of an error in colour. So each has a covariance of its own, and colour counts more in the choice.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, Geometry
from ...spectra.geometry import as_geometries, locate_geometries, standard_geometries
from ...spectra.grid import Indices
from ..kernels import matern
from .lobes import generic_finishes
from .panels import Panels, from_root, products, split_tone
from .search import search_angles

COLOUR_WEIGHT = 4.0
# Verdicts are mostly given at the trade's angles, so an error there counts more in the choice.
_STANDARD_WEIGHT = 2.0
# In the highlight, one degree can hide a narrow lobe's change. A choice that near a standard angle moves onto it.
_STEEP_WITHIN_DEG = 25.0
_SNAP_DEG = 1.0
_STANDARD = (*standard_geometries("commercial"), *as_geometries(["15as-15", "15as15"]))


class Constants(NamedTuple):
    """What a prediction depends on besides its training panels. Each model stores its own."""

    smooth_share: float = 0.01
    """Of a smooth kernel, which allows curves that no training panel has shown."""
    tone_in_colour: float = 0.1
    """Few panels make a poor sample, so each covariance borrows from the other."""
    noise_variance: float = 1e-6
    sharpness: float = 5.0
    """How quickly a training panel's weight falls with its distance."""
    generic_weight: float = 0.05


def choose_angles(panels: Panels, count: int, forced: Indices, free: Indices) -> Indices:
    geometries = panels.geometries
    is_standard = locate_geometries(geometries, _STANDARD) >= 0
    weights = np.where(is_standard, _STANDARD_WEIGHT, 1)
    chosen = search_angles(selection_covariance(panels) * np.outer(weights, weights), count, forced, free)
    for standard in np.setdiff1d(free[is_standard[free]], chosen):
        apart_deg = np.abs(np.subtract([geometries[each] for each in chosen], geometries[standard])).max(
            axis=1
        )
        is_steep = abs(geometries[standard].aspecular_deg) <= _STEEP_WITHIN_DEG
        if is_steep and apart_deg.min() <= _SNAP_DEG and chosen[apart_deg.argmin()] in free:
            chosen[apart_deg.argmin()] = standard
    return np.sort(chosen)


def selection_covariance(panels: Panels) -> Floats:
    tone, colour = panels.root_covariances
    covariance, constants = tone + COLOUR_WEIGHT * colour, Constants()
    smooth = constants.smooth_share * np.diag(covariance).mean() * smooth_kernel(panels.geometries)
    return np.asarray(covariance + smooth + constants.noise_variance * np.eye(len(covariance)))


@lru_cache(maxsize=4)
def smooth_kernel(
    geometries: tuple[Geometry, ...],
    length: float = 0.75,
    near_specular_deg: float = 15.0,
    incidence_length_deg: float = 45.0,
) -> Floats:
    """A Matérn 5/2 kernel. Curves bend quickly near the specular direction, and ever more slowly away from it."""
    _, incidence_deg, azimuth_deg = np.transpose(geometries)
    outwards = np.arcsinh(np.array([each.aspecular_deg for each in geometries]) / near_specular_deg) / length
    turn = np.radians(np.where(azimuth_deg == 0, 180, azimuth_deg))
    places = np.stack(
        [outwards * np.cos(turn), outwards * np.sin(turn), incidence_deg / incidence_length_deg]
    )
    return matern(np.linalg.norm(places[:, :, None] - places[:, None], axis=0))


@dataclass(frozen=True, eq=False)
class LocalGaussian:
    """Of each training panel: its `tones`, the `products` of its colour, and that colour's mean square.

    The `generic` finishes follow the training panels. Together they count as about ten of those.
    `smooth` holds the `selected` columns of the smooth kernel.
    """

    selected: Indices
    smooth: Floats
    constants: Floats
    tones: Floats
    colour_products: Floats
    colour_powers: Floats
    generic: NDArray[np.bool_]

    @classmethod
    def fit(cls, panels: Panels, selected: Indices) -> Self:
        both = panels, generic_finishes(panels.geometries)
        tones = np.concatenate([each.tone_and_colour[0] for each in both])
        return cls(
            selected,
            smooth_kernel(panels.geometries)[:, selected],
            np.array(Constants()),
            tones,
            np.concatenate([products(each.tone_and_colour[1], selected) for each in both]),
            np.concatenate([each.colour_powers for each in both]),
            np.arange(len(tones)) >= len(panels.reflectance),
        )

    def without(self, rows: Indices | NDArray[np.bool_]) -> Self:
        per_panel = ("tones", "colour_products", "colour_powers", "generic")
        return replace(self, **{name: np.delete(getattr(self, name), rows, 0) for name in per_panel})

    def likeness(self, measured: Floats) -> Floats:
        """(panels, training panels) weights that sum to 1, by the shape of the tone at the measured angles."""
        from_panel, known = _shape(split_tone(measured)[0]), _shape(self.tones[:, self.selected])
        centred = known[~self.generic] - known[~self.generic].mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        whitening = axes / np.sqrt(variances + 1e-3 * variances[-1] + 1e-12)
        from_panel, known = from_panel @ whitening, known @ whitening
        distances = np.abs((from_panel**2).sum(1)[:, None] + (known**2).sum(1) - 2 * from_panel @ known.T)
        usual = np.median(distances[:, ~self.generic], axis=1, keepdims=True) + 1e-9
        constants = Constants(*self.constants)
        weights = np.where(self.generic, constants.generic_weight, 1)
        weights = weights / (1 + constants.sharpness * distances / usual) ** 3
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def predict(self, measured: Floats, weights: Floats | None = None) -> Floats:
        """`weights` stand in for the `likeness`."""
        tone, colour = split_tone(measured)
        mean, for_tone, for_colour = self._priors(self.likeness(measured) if weights is None else weights)
        surprise = (tone - mean[:, self.selected])[..., None]
        root = for_colour @ np.linalg.solve(for_colour[:, self.selected], colour)
        root += mean[..., None] + for_tone @ np.linalg.solve(for_tone[:, self.selected], surprise)
        return from_root(root)

    def distances(self, measured: Floats) -> Floats:
        """(panels, 2): root-mean-square Mahalanobis distances of the tone and the colour from their priors."""
        tone, colour = split_tone(measured)
        # Without the smooth kernel and the generic finishes, which would excuse what no panel has shown.
        strict = replace(self.without(self.generic), smooth=0 * self.smooth)
        mean, *covariances = strict._priors(strict.likeness(measured))
        return self._lengths(tone - mean[:, self.selected], colour, covariances)

    def separations(self, measured: Floats, standard: Floats) -> tuple[Floats, float]:
        """The same distances from one `standard` panel, and the usual distance in tone between such paints."""
        tone, colour = map(np.subtract, split_tone(measured), split_tone(standard[None]))
        _, *covariances = self._priors(self.likeness(standard[None]))
        usual = np.sqrt(np.diag(covariances[0][0, self.selected]).mean())
        return self._lengths(tone, colour, covariances), float(usual)

    def _lengths(self, tone: Floats, colour: Floats, covariances: list[Floats]) -> Floats:
        squares = [
            (part * np.linalg.solve(covariance[:, self.selected], part)).mean(axis=(1, 2))
            for part, covariance in zip((tone[..., None], colour), covariances, strict=True)
        ]
        return np.asarray(np.sqrt(np.abs(squares)).T)

    def _priors(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Each panel's expected tone, and the (angles, selected) covariances of its tone and its colour."""
        constants, mean = Constants(*self.constants), weights @ self.tones
        tone = ((weights[:, None] * self.tones[:, self.selected].T) @ self.tones).mT
        tone -= mean[..., None] * mean[:, None, self.selected]
        tone_power = np.abs(weights @ (self.tones**2).mean(axis=1) - (mean**2).mean(axis=1))
        colour = np.tensordot(weights, self.colour_products, 1)
        colour_power = weights @ self.colour_powers
        noise = constants.noise_variance * (np.arange(len(self.smooth))[:, None] == self.selected)

        def covariance(tone_share: float) -> Floats:
            amount = constants.smooth_share * (colour_power + tone_share * tone_power)
            return np.asarray(colour + tone_share * tone + amount[:, None, None] * self.smooth + noise)

        return mean, covariance(1), covariance(constants.tone_in_colour)


def _shape(tones: Floats) -> Floats:
    return np.asarray(tones / tones.mean(axis=1, keepdims=True))
