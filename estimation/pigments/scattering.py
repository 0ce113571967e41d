"""How each paint's scattering varies with wavelength: what is usual, and what a painting's own colours show.

A dark masstone says little about the hue of its tints, but the painting is full of them. Fitting all the paints
at once also keeps two of them from claiming the same passage.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...spectra import Floats
from ...spectra.mixing import absorption_ratio, beneath_surface, opaque_reflectance, through_surface
from .palette import Palette

MAX_OUTER, MAX_INNER = 0.04, 0.6
"""The most that a paint's surface reflects from outside, and from inside."""

_USUAL_SIZES, _USUAL_SPREADS = np.array([0.2, 0.1, 0.4, 0, 0]), np.array([0.3, 0.3, 0.5, 0.15, 0.7])
_SPREAD_LEFT = 0.6
# With more, pairs of paints explain any colour, and the fit is slow.
_MOST_PAINTS_FITTED = 12
_SHARES = (0.1, 0.28, 0.5, 0.72, 0.9)
_STRENGTHS = np.geomspace(0.03, 40, 16)
# Pixels of one passage repeat each other. The whole painting counts as this many colours.
_COLOURS = 30
# Bands are compared as square roots. The tolerance across a line of tints narrows step by step; along it,
# it spans the gaps between the strengths that are tried.
_DARK, _TOLERANCES, _ALONG = 0.01, np.geomspace(0.03, 0.006, 16).tolist(), 0.04
# The density, in units of the tolerance above, of colours that no one or two paints explain.
_UNEXPLAINED, _UNEXPLAINED_SPREAD = 0.01, 0.1


class Scattering(NamedTuple):
    """The logarithm of scattering, less its level, is a sum of `curves`. These are their likely sizes."""

    sizes: Floats
    """(paints + 1, curves). The last is for a paint from outside the palette."""
    spreads: Floats

    @classmethod
    def usual(cls, palette: Palette) -> "Scattering":
        count = len(palette.paints) + 1
        return cls(np.tile(_USUAL_SIZES, (count, 1)), np.tile(_USUAL_SPREADS, (count, 1)))


def curves(wavelengths_nm: Floats) -> Floats:
    """A slope, a bend, a rise in the violet, a wave, and a slope in the infrared."""
    infrared = np.clip((wavelengths_nm - 700) / 300, 0, 1)
    across = (wavelengths_nm.clip(400, 800) - 550) / 150
    return np.array([-across, across**2 - 1 / 3, np.exp(-6 * (across + 1)), np.sin(3 * across), infrared])


def fit_scattering(palette: Palette, to_bands: Floats, pixels: Floats) -> Scattering:
    """Move the tints of each paint, and of each pair, onto the painting's (n, bands) `pixels`.

    It is expectation-maximisation, with one Gauss-Newton step a round. `to_bands` is (wavelengths, bands).
    """
    scattering, rows = Scattering.usual(palette), palette.coloured_rows
    if len(rows) > _MOST_PAINTS_FITTED or not len(pixels) or all(palette.paints[row].tints for row in rows):
        return scattering
    tints = _Tints(palette, to_bands)
    roots = np.sqrt(np.abs(pixels) + _DARK).astype(np.float32)
    # Half of what is unknown comes from the white and the surface, which all the paints share.
    precision = np.linalg.inv(np.kron(np.eye(len(rows)) + 1, np.diag(_USUAL_SPREADS**2)))
    change = np.zeros(len(precision))
    for tolerance in _TOLERANCES:
        colours, slopes = tints.at(_USUAL_SIZES + change.reshape(len(rows), -1))
        lengths = np.linalg.norm(colours, axis=1)
        lighter = colours / lengths[:, None]
        slack = _ALONG**2 / (_ALONG**2 + tolerance**2)
        shares = _likelihoods(roots, lighter, lengths, slack, tolerance)
        shares *= tints.frequencies
        shares /= shares.sum(axis=1, keepdims=True) + _UNEXPLAINED * (tolerance / _UNEXPLAINED_SPREAD) ** 4

        counts = shares.sum(axis=0)
        misses = shares.T @ roots - counts[:, None] * colours
        weighted_slopes = slopes - slack * lighter[..., None] * (lighter[:, None] @ slopes)
        weighted_slopes *= _COLOURS / len(roots) / (tolerance**2 + _TOLERANCES[-1] ** 2 / 2)
        curvature = np.tensordot(weighted_slopes * counts[:, None, None], slopes, ((0, 1), (0, 1)))
        change += np.linalg.solve(
            curvature + precision, np.tensordot(misses, weighted_slopes) - precision @ change
        )
    scattering.sizes[rows] += change.reshape(len(rows), -1)
    scattering.spreads[rows] *= _SPREAD_LEFT
    return scattering


def _likelihoods(roots: Floats, lighter: Floats, lengths: Floats, slack: float, tolerance: float) -> Floats:
    """(pixels, tints), but for a factor. A miss along a tint's direction `lighter` is forgiven by the share `slack`."""
    along = roots @ lighter.T.astype(np.float32)
    distances = np.square(along - lengths.astype(np.float32))
    distances *= 1 - slack
    distances -= np.square(along, out=along)
    distances += np.square(roots).sum(axis=1, keepdims=True)
    distances /= -2 * tolerance**2
    return np.asarray(np.exp(np.maximum(distances, -40, out=distances), out=distances))


class _Tints:
    """Each paint and each pair of paints, in several proportions and with more or less white."""

    def __init__(self, palette: Palette, to_bands: Floats) -> None:
        masstones, self._to_bands = palette.masstones, to_bands
        self._surface = min(masstones.min(), MAX_OUTER) / 2, 2 * MAX_INNER / 3
        self._ratios = absorption_ratio(beneath_surface(masstones[palette.coloured_rows], *self._surface))
        self._white = absorption_ratio(beneath_surface(palette.whites.mean(axis=0), *self._surface))
        self._curves, singles = curves(palette.wavelengths_nm), np.eye(len(self._ratios))
        pairs = [share * a + (1 - share) * b for a, b in combinations(singles, 2) for share in _SHARES]
        amounts = np.vstack([singles, *pairs])[:, None] * _STRENGTHS[:, None] / self._ratios.mean(axis=1)
        self._amounts = amounts.reshape(-1, len(singles))
        # Single paints are as common as all the pairs together.
        frequencies = np.concatenate(
            [np.full(len(singles), 1 / len(singles)), np.ones(len(pairs)) / max(len(pairs), 1)]
        )
        self.frequencies = np.repeat(frequencies / 2 / len(_STRENGTHS), len(_STRENGTHS)).astype(np.float32)

    def at(self, sizes: Floats) -> tuple[Floats, Floats]:
        """Their (tints, bands) square roots for these sizes of curve, and the (tints, bands, sizes) slopes."""
        (outer, inner), scattering = self._surface, np.exp(sizes @ self._curves)
        total = self._amounts @ scattering + 1
        ratio = (self._amounts @ (scattering * self._ratios) + self._white) / total
        body = opaque_reflectance(ratio)
        roots = np.sqrt(np.abs(through_surface(body, outer, inner) @ self._to_bands) + _DARK)
        by_ratio = (
            (1 - outer) * (1 - inner) / (1 - inner * body) ** 2 * 2 * body**2 / np.minimum(body**2 - 1, -1e-6)
        )
        by_log_scattering = (by_ratio / total)[:, None] * scattering * (self._ratios - ratio[:, None])
        by_size = np.tensordot(by_log_scattering, self._to_bands[..., None] * self._curves.T[:, None], 1)
        by_size *= self._amounts[..., None, None] / (2 * roots[:, None, :, None])
        return roots, by_size.swapaxes(1, 2).reshape(*roots.shape, -1)
