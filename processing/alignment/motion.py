"""One affine motion from many local shifts, some of them wrong."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats

# The tiles' scatter understates the variance by about this much: they overlap, and outliers are played down.
SCATTER_FACTOR = 8
# Scale, rotation and the two shears, each over its expected size. Filters scale far more than they shear.
_SHAPE_PRIOR = np.array(
    [[1, 0, 0, 0, 1, 0], [0, 1, 0, -1, 0, 0], [1, 0, 0, 0, -1, 0], [0, 1, 0, 1, 0, 0]]
) / [[0.02], [0.02], [0.002], [0.002]]


@dataclass(frozen=True)
class Motion:
    """A band's displacement, `terms @ (x, y, 1)`, with the covariance of those six terms.

    `blur_variance` is in square pixels, and negative where the band is sharper than the reference.
    """

    terms: Floats
    covariance: Floats
    blur_variance: float = 0.0

    @classmethod
    def shift(cls, x: float = 0.0, y: float = 0.0) -> "Motion":
        return cls(np.array([[0, 0, x], [0, 0, y]], float), np.zeros((6, 6)))

    def at(self, points: Floats) -> Floats:
        return points @ self.terms[:, :2].T + self.terms[:, 2]

    def then(self, other: "Motion") -> "Motion":
        terms = self.terms + other.terms + other.terms[:, :2] @ self.terms
        return Motion(terms, self.covariance + other.covariance, self.blur_variance + other.blur_variance)

    def covariance_at(self, points: Floats) -> Floats:
        design = _design(points)
        return design @ self.covariance @ design.mT

    def error_px(self, points: Floats) -> Floats:
        """The standard error of the displacement at each point."""
        return np.asarray(np.sqrt(np.trace(self.covariance_at(points), axis1=1, axis2=2)))


@dataclass(frozen=True)
class Matches:
    """For each tile: where it is, how far it moved, the inverse covariance of that, and how alike it looks."""

    points: Floats
    shifts: Floats
    precision: Floats
    likeness: Floats

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(*(np.concatenate([mine, vars(other)[name]]) for name, mine in vars(self).items()))

    def after(self, motion: Motion) -> "Matches":
        """The same matches, measured from a band that has itself moved by `motion`."""
        moved = motion.at(self.points)
        return Matches(self.points - moved, self.shifts + moved, self.precision, self.likeness)

    @property
    def trust(self) -> Floats:
        return self.precision[:, 0, 0] + self.precision[:, 1, 1]

    def misfit(self, motion: Motion) -> Floats:
        """Each tile's squared distance from the motion, in units of its own uncertainty."""
        errors = self.shifts - motion.at(self.points)
        return np.asarray(np.einsum("ni,nij,nj->n", errors, self.precision, errors))

    def fit(self, start: Motion, blur_variance: float) -> Motion:
        """The affine motion that most tiles agree on, by iteratively reweighted least squares."""
        design = _design(self.points)
        weighted = design.mT @ self.precision
        normal = (weighted @ design).reshape(-1, 36)
        target = (weighted @ self.shifts[:, :, None])[:, :, 0]
        # Where the tiles say nothing, as along stripes, the band stays put, and neither turns nor stretches.
        centre = self.points.mean(axis=0)
        position = _design(centre[None])[0] / 30
        prior = _SHAPE_PRIOR.T @ _SHAPE_PRIOR + position.T @ position
        pull = position.T @ start.at(centre) / 30

        motion = start
        for _ in range(3):
            weights = self._agreement(motion)
            inverse = np.linalg.inv((weights @ normal).reshape(6, 6) + prior)
            motion = Motion((inverse @ (weights @ target + pull)).reshape(2, 3), inverse)
        scores = weights[:, None] * (target - normal.reshape(-1, 6, 6) @ motion.terms.ravel())
        scatter = SCATTER_FACTOR * scores.T @ scores
        return Motion(motion.terms, inverse @ (scatter + prior) @ inverse, blur_variance)

    def leftover_px(self, motion: Motion, zones: NDArray[np.bool_]) -> Floats:
        """How far the tiles of each zone, taken together, still lie from the motion."""
        weights = zones * self._agreement(motion)
        errors = self.precision @ (self.shifts - motion.at(self.points))[:, :, None]
        # The added precision keeps a few poor tiles from passing for a misfit.
        precision = np.tensordot(weights, self.precision, 1) + 25 * np.eye(2)
        return np.asarray(
            np.linalg.norm(np.linalg.solve(precision, np.tensordot(weights, errors, 1)), axis=(1, 2))
        )

    def visible_part(self, motion: Motion) -> Motion:
        """The motion without its part along the edges, if they all run one way: that part is only noise."""
        (weak, strong), axes = np.linalg.eigh(self.precision.sum(axis=0))
        if weak > 0.01 * strong:
            return motion
        return replace(motion, terms=np.outer(axes[:, 1], axes[:, 1]) @ motion.terms)

    def size_across_edges_px(self, motion: Motion) -> float:
        moved = motion.at(self.points)
        return self._across_edges_px(moved[:, :, None] * moved[:, None])

    def error_across_edges_px(self, motion: Motion) -> float:
        return self._across_edges_px(motion.covariance_at(self.points))

    def _across_edges_px(self, squares: Floats) -> float:
        """A root mean square taken where, and in the direction that, the subject would show it."""
        return float(np.sqrt(2 * np.sum(squares * self.precision) / self.trust.sum()))

    def _agreement(self, motion: Motion) -> Floats:
        """Cauchy weights, on a scale that shrinks as the informative tiles come to agree."""
        squares = self.misfit(motion)
        informative = np.sort(squares[np.argsort(self.trust)[len(squares) // 2 :]])
        return np.asarray(1 / (1 + squares / (3 * max(informative[len(informative) // 2], 0.1))))


def _design(points: Floats) -> Floats:
    design = np.zeros((len(points), 2, 6))
    design[:, 0, :2] = design[:, 1, 3:5] = points
    design[:, 0, 2] = design[:, 1, 5] = 1
    return design
