"""One smooth motion of a band, from many local shifts, some of them wrong."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...spectra import Floats
from ..warp import BEND_TERMS, Warp, bend_design, centred, spread_over

AFFINE_TERMS = 6
TERMS = AFFINE_TERMS + BEND_TERMS
# The squares' scatter understates the variance by about this much: they overlap, and outliers are played down.
SCATTER_FACTOR = 8
# Scale, rotation and the two shears, then the bend, each over its expected size as a share of the frame.
# Filters scale far more than they shear.
_PRIOR = np.zeros((4 + BEND_TERMS, TERMS))
_PRIOR[:4, :AFFINE_TERMS] = [[1, 0, 0, 0, 1, 0], [0, 1, 0, -1, 0, 0], [1, 0, 0, 0, -1, 0], [0, 1, 0, 1, 0, 0]]
_PRIOR[4:, AFFINE_TERMS:] = np.eye(BEND_TERMS)
_PRIOR /= np.array([0.02, 0.02, 0.002, 0.002, 0.01, 0.005, *[0.0005] * 6])[:, None]
_EXPECTED_SHIFT_PX = 30
# The quadratic, r⁵ and r³ terms, in the order in which they are dropped unless the squares show them.
_OPTIONAL = (slice(AFFINE_TERMS + 2, TERMS), *(slice(AFFINE_TERMS + n, AFFINE_TERMS + n + 1) for n in (1, 0)))
_NEEDED_CHI_SQUARE = 4
# A bent map is slower to apply, which is not worth a smaller gain than this. Once bent, half will do.
_NEGLIGIBLE_BEND_PX = 0.16
_HELD_VARIANCE = 1e-8


@dataclass(frozen=True)
class Motion:
    """A band's displacement over a frame of `shape`: six affine terms and a bend, with their covariance.

    `blur_variance` is in square pixels, and negative where the band is sharper than the reference.
    """

    shape: tuple[int, int]
    terms: Floats
    covariance: Floats
    blur_variance: float = 0.0
    is_radial: bool = False
    """Whether the r³ term is kept even if this band alone does not show it."""

    @classmethod
    def shift(cls, shape: tuple[int, int], x: float = 0.0, y: float = 0.0) -> "Motion":
        return cls(shape, np.pad([0.0, 0, x, 0, 0, y], (0, BEND_TERMS)), np.zeros((TERMS, TERMS)))

    @property
    def radius_px(self) -> float:
        return float(np.hypot(self.shape[0] - 1, self.shape[1] - 1) / 2)

    @cached_property
    def warp(self) -> Warp:
        centre = (np.array(self.shape[::-1]) - 1) / 2
        stretch = np.eye(2) + self.terms[:AFFINE_TERMS].reshape(2, 3)[:, :2] / self.radius_px
        shift = centre + self.terms[[2, 5]] - stretch @ centre
        return Warp.bent(self.terms[AFFINE_TERMS:], self.shape, np.column_stack([stretch, shift]))

    def design(self, points: Floats) -> Floats:
        """(points, 2, TERMS): how far each term moves each point."""
        design = np.zeros((len(points), 2, TERMS))
        design[:, 0, :2] = design[:, 1, 3:5] = centred(points, self.shape)
        design[:, 0, 2] = design[:, 1, 5] = 1
        design[:, :, AFFINE_TERMS:] = bend_design(points, self.shape)
        return design

    def at(self, points: Floats) -> Floats:
        return self.warp(points) - points

    def slopes(self, points: Floats) -> Floats:
        """(points, 2, 2): how the displacement changes for a step across, and for one down."""
        if self.warp.is_affine:
            return self.warp.matrix[:, :2] - np.eye(2)
        return np.stack([self.at(points + step) - self.at(points) for step in np.eye(2)], axis=2)

    def then(self, other: "Motion") -> "Motion":
        points = spread_over(self.shape)
        moved = other.warp(self.warp(points)) - points
        count = TERMS if (self.terms + other.terms)[AFFINE_TERMS:].any() else AFFINE_TERMS
        terms = np.linalg.lstsq(self.design(points).reshape(-1, TERMS)[:, :count], moved.ravel())[0]
        return Motion(
            self.shape,
            np.pad(terms, (0, TERMS - count)),
            self.covariance + other.covariance,
            self.blur_variance + other.blur_variance,
        )

    def covariance_at(self, points: Floats) -> Floats:
        design = self.design(points)
        return design @ self.covariance @ design.mT

    def error_px(self, points: Floats) -> Floats:
        """The standard error of the displacement at each point."""
        return np.asarray(np.sqrt(np.trace(self.covariance_at(points), axis1=1, axis2=2)))

    def refit(self, matches: "Matches", blur_variance: float) -> "Motion":
        """The simplest motion that most squares agree on, by iteratively reweighted least squares."""
        design = self.design(matches.points)
        weighted = design.mT @ matches.precision
        normal = (weighted @ design).reshape(len(design), -1)
        target = (weighted @ matches.shifts[:, :, None])[:, :, 0]
        # Where the squares say nothing, as along stripes, the band stays put, and neither turns nor stretches.
        position = design.mean(axis=0) / _EXPECTED_SHIFT_PX
        prior = _PRIOR.T @ _PRIOR / self.radius_px**2 + position.T @ position
        pull = position.T @ position @ self.terms

        terms = self.terms
        for _ in range(3):
            weights = matches.agreement(design @ terms)
            matrix, side = (weights @ normal).reshape(TERMS, TERMS) + prior, weights @ target + pull
            terms = np.linalg.solve(matrix, side)
        scores = weights[:, None] * (target - normal.reshape(-1, TERMS, TERMS) @ terms)
        scatter = SCATTER_FACTOR * scores.T @ scores + prior

        def solve(is_free: Floats) -> tuple[Floats, Floats]:
            pairs = np.outer(is_free, is_free)
            inverse = np.linalg.inv(matrix * pairs + np.diag(1 - is_free)) * pairs
            return inverse @ side, inverse @ scatter @ inverse + _HELD_VARIANCE * np.eye(TERMS)

        is_free = np.ones(TERMS)
        terms, covariance = solve(is_free)
        negligible_px = _NEGLIGIBLE_BEND_PX / 2 if self.is_radial else _NEGLIGIBLE_BEND_PX
        for group in _OPTIONAL[:-1] if self.is_radial else _OPTIONAL:
            chi_square = terms[group] @ np.linalg.solve(covariance[group, group], terms[group])
            without = is_free.copy()
            without[group] = 0
            simpler = solve(without)
            is_shown = chi_square > _NEEDED_CHI_SQUARE + 2 * len(terms[group])
            if not is_shown or np.abs(design @ (terms - simpler[0])).max() < negligible_px:
                is_free, (terms, covariance) = without, simpler
        return Motion(self.shape, terms, covariance, blur_variance, self.is_radial)


@dataclass(frozen=True)
class Matches:
    """For each square: where it is, how far it moved, the inverse covariance of that, and how alike it looks.

    `blurs` is the variance by which the band is the more blurred there, and `blur_votes` the weight of that.
    """

    points: Floats
    shifts: Floats
    precision: Floats
    likeness: Floats
    blurs: Floats
    blur_votes: Floats

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(*(np.concatenate([values, vars(other)[name]]) for name, values in vars(self).items()))

    def after(self, motion: Motion) -> "Matches":
        """The same matches, measured from a band that has itself moved by `motion`."""
        moved = motion.at(self.points)
        return replace(
            self,
            points=self.points - moved,
            shifts=self.shifts + moved,
            blurs=self.blurs + motion.blur_variance,
        )

    @property
    def information(self) -> Floats:
        return self.precision[:, 0, 0] + self.precision[:, 1, 1]

    def misfit(self, expected: Floats) -> Floats:
        """Each square's squared distance from its expected shift, in units of its own uncertainty."""
        errors = self.shifts - expected
        return np.asarray(np.einsum("ni,nij,nj->n", errors, self.precision, errors))

    def agreement(self, expected: Floats) -> Floats:
        """Cauchy weights, on a scale that shrinks as the informative squares come to agree."""
        misfits = self.misfit(expected)
        informative = np.sort(misfits[np.argsort(self.information)[len(misfits) // 2 :]])
        return np.asarray(1 / (1 + misfits / (3 * max(informative[len(informative) // 2], 0.1))))

    def scatter_px(self, expected: Floats) -> float:
        """How far the informative squares typically lie from their expected shifts, across their edges."""
        distances = np.sqrt(self.misfit(expected) / self.information)
        return float(np.quantile(distances, 0.6, weights=np.sqrt(self.information), method="inverted_cdf"))

    def blur_quantile(self, share: float) -> float:
        return float(np.quantile(self.blurs, share, weights=self.blur_votes, method="inverted_cdf"))

    def clear_blur(self, variance: float) -> float:
        """`variance` if the squares agree on it. Blended paints seem sharper here and softer there, and give less."""
        least = max(self.blur_quantile(0.25), 0) + min(self.blur_quantile(0.75), 0)
        return float(np.clip(variance, -3 * abs(least), 3 * abs(least)))

    def visible_part(self, motion: Motion) -> Motion:
        """The motion without its part along the edges, if they all run one way: that part is only noise."""
        (weak, strong), axes = np.linalg.eigh(self.precision.sum(axis=0))
        if weak > 0.01 * strong:
            return motion
        affine = np.outer(axes[:, 1], axes[:, 1]) @ motion.terms[:AFFINE_TERMS].reshape(2, 3)
        return replace(motion, terms=np.concatenate([affine.ravel(), motion.terms[AFFINE_TERMS:]]))

    def size_across_edges_px(self, motion: Motion) -> float:
        moved = motion.at(self.points)
        return self._across_edges_px(moved[:, :, None] * moved[:, None])

    def error_across_edges_px(self, motion: Motion) -> float:
        return self._across_edges_px(motion.covariance_at(self.points))

    def _across_edges_px(self, moments: Floats) -> float:
        """A root mean square taken where, and in the direction that, the subject would show it."""
        return float(np.sqrt(2 * np.sum(moments * self.precision) / self.information.sum()))
