"""All bands fitted at once, for subjects where one band alone does not predict another.

Where several paints meet in a square, no band is a multiple of another, but the bands still span fewer
dimensions than there are of them. Misalignment adds dimensions, so the maps that leave least in the weakest
ones are the right ones.
"""

from dataclasses import replace

import numpy as np

from ...base.threads import map_blocks, slices
from ...spectra import Floats
from ..rasters import Image
from .motion import AFFINE_TERMS, SCATTER_FACTOR, TERMS, Motion
from .squares import FREEDOM, Template, Windows, derivatives

_MAX_ROUNDS = 4
_TOLERANCE_PX = 0.02
_FLOOR_PX = 0.02
_SQUARES_AT_ONCE = 400


def refine_together(
    template: Template, bands: list[Windows], motions: list[Motion], reference: int
) -> list[Motion]:
    """Improve on `motions`, which count as evidence too, each by its covariance."""
    count, scale = len(bands), bands[0].binning
    blurs = np.array([motion.blur_variance for motion in motions]) / scale**2
    extras = blurs.max() - blurs
    smooth = [band.smoothed(extra) for band, extra in zip(bands, extras, strict=True)]
    noise = np.array([band.noise_energy(extra) for band, extra in zip(bands, extras, strict=True)])
    design = motions[reference].design(template.points) / scale

    start = np.array([motion.terms for motion in motions])
    # A bend that a band did not show by itself stays out.
    is_free = (start != 0) | (np.arange(TERMS) < AFFINE_TERMS)
    is_free[reference] = False
    free = is_free.ravel()
    prior = np.zeros((count, TERMS, count, TERMS))
    for band in np.flatnonzero(is_free[:, 0]):
        prior[band, :, band] = np.linalg.inv(motions[band].covariance)
    prior = prior.reshape(start.size, -1)[np.ix_(free, free)]
    terms, covariance = start.copy(), np.diag(np.concatenate([np.diag(each.covariance) for each in motions]))

    for _ in range(_MAX_ROUNDS):
        cuts = [template.cut(*each, border=1) for each in zip(bands, smooth, motions, strict=True)]
        used = design * np.all([whole for _, _, whole in cuts], axis=0)[:, None, None]
        sides, matrices = _equations(np.stack([squares for squares, _, _ in cuts], axis=1), noise)
        scores = (sides.reshape(-1, count, 2) @ used).reshape(len(used), -1)[:, free]
        halves = (matrices.reshape(len(used), -1, 2) @ used).reshape(len(used), count, 2, -1)
        normal = np.tensordot(used, halves, ((0, 1), (0, 2))).transpose(1, 0, 2)
        inverse = np.linalg.inv(normal.reshape(start.size, -1)[np.ix_(free, free)] + prior)
        step = np.zeros_like(terms)
        step[is_free] = inverse @ (scores.sum(axis=0) + prior @ (start - terms)[is_free])
        terms = terms + step
        covariance[np.ix_(free, free)] = inverse @ (SCATTER_FACTOR * scores.T @ scores + prior) @ inverse
        blocks = covariance.reshape(count, TERMS, count, TERMS)
        motions = [
            replace(motion, terms=terms[band], covariance=blocks[band, :, band])
            for band, motion in enumerate(motions)
        ]
        if np.abs(design @ step.T).max() < _TOLERANCE_PX:
            break
    return motions


def _equations(squares: Image, noise: Floats) -> tuple[Floats, Floats]:
    """Those of all (squares, bands, y, x), a few squares at a time, whose derivatives then fit in the cache."""
    bands = squares.shape[1]

    def of_block(block: slice) -> tuple[Floats, Floats]:
        rows = derivatives(squares[block].reshape(-1, *squares.shape[2:]))
        rows = rows.reshape(-1, bands, *rows.shape[1:])
        return _square_equations(rows[:, :, 0], rows[:, :, 2:], noise)

    sides, matrices = zip(
        *map_blocks(of_block, slices(len(squares), max(_SQUARES_AT_ONCE // bands, 1))), strict=True
    )
    return np.concatenate(sides), np.concatenate(matrices)


def _square_equations(values: Image, slopes: Image, noise: Floats) -> tuple[Floats, Floats]:
    """Each square's Gauss-Newton equations for an x and a y shift of every band: right side and matrix.

    `values` is (squares, bands, pixels) and `slopes` (squares, bands, 2, pixels).
    """
    squares, bands, _ = values.shape
    slopes = slopes.reshape(squares, 2 * bands, -1)
    slope_gram = slopes @ slopes.mT
    steepness = np.diagonal(slope_gram, axis1=1, axis2=2).reshape(squares, bands, 2).sum(axis=2)
    # Each band counts in units of its noise, and of the least shift that it could be trusted to show.
    unit = 1 / np.sqrt(noise + _FLOOR_PX**2 * steepness + 1e-9)
    slope_unit = np.repeat(unit, 2, axis=1)
    slope_gram = slope_gram * slope_unit[:, :, None] * slope_unit[:, None]
    cross = (values @ slopes.mT) * unit[:, :, None] * slope_unit[:, None]
    energies, axes = np.linalg.eigh((values @ values.mT) * unit[:, :, None] * unit[:, None])

    # Dimensions well above both the noise and the weakest one are the subject's. The rest should be empty.
    level = 1 + np.maximum(energies[:, :1], 0)
    inverse = energies / (energies**2 + (3 * level) ** 2)
    subject = energies * inverse
    emptiness = FREEDOM * subject[:, -1:] * (1 - subject) / level
    weights = (axes * emptiness[:, None] @ axes.mT).repeat(2, axis=2)
    # A shift that only mimics the subject's own dimensions cannot be seen.
    visible = slope_gram - cross.mT @ (axes * inverse[:, None] @ axes.mT) @ cross
    return np.sum(weights * cross, axis=1), weights.repeat(2, axis=1) * visible
