"""Simulated mixtures of a palette, with all that a palette's spectra leave unknown drawn at random.

A masstone gives only the ratio of a paint's absorption to its scattering. How strongly it scatters, and how
much its surface reflects, differ from one mixture to the next, so that no one law of mixing is relied on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, absorption_ratio, opaque_reflectance
from ...spectra.mixing import beneath_surface, through_surface
from ..reflectance.camera import smooth_basis
from ..reflectance.prior import plausible_paints
from ..reflectance.prior.absorption import titanium_white_absorption
from .palette import Palette

PRESENT_FROM = 0.15
"""A paint is present when it is this share of the coloured paint."""
WHITE_ALONE_FROM = 0.98

_MEMBERS = 4
_FOREIGN_CHANCE = 0.2
_MAX_OUTER, _MAX_INNER = 0.04, 0.6
# In K/S. Where a tint differs less than this from its masstone, the pair says nothing about scattering.
_LEAST_CONTRAST = 0.03


class Mixtures(NamedTuple):
    reflectance: Floats
    present: NDArray[np.bool_]
    """(mixtures, paints + 1). A white counts only where it is alone; the last is a paint from outside."""


def simulate_mixtures(palette: Palette, count: int, rng: np.random.Generator) -> Mixtures:
    grid, paints = palette.wavelengths_nm, palette.paints
    is_white = np.array([paint.is_white for paint in paints])
    members = rng.choice(np.flatnonzero(~is_white), (count, _MEMBERS))
    amounts = rng.gamma(rng.uniform(0.1, 0.7, (count, 1)), size=members.shape) + 1e-9
    amounts /= amounts.sum(axis=1, keepdims=True)
    white_share = (rng.random(count) > 0.08) / (1 + np.exp(rng.normal(0.4, 2, count)))

    table = np.array([paint.masstone for paint in paints], np.float32).clip(1e-3)
    masstones = table[members]
    foreign = np.flatnonzero(rng.random(count) < _FOREIGN_CHANCE)
    largest = amounts[foreign].argmax(axis=1)
    masstones[foreign, largest] = plausible_paints(len(foreign), grid, rng).clip(0.002, 0.95)
    members[foreign, largest] = len(paints)
    whites = rng.choice(np.flatnonzero(is_white), count) if is_white.any() else None
    white = table[whites] if whites is not None else _unknown_whites(count, grid, rng)

    outer = (min(table.min(), _MAX_OUTER) * rng.random((count, 1))).astype(np.float32)
    inner = (_MAX_INNER * np.sqrt(rng.random((count, 1)))).astype(np.float32)
    ratios = absorption_ratio(beneath_surface(masstones, outer[..., None], inner[..., None]))
    white_ratio = absorption_ratio(beneath_surface(white, outer, inner))
    scattering = _unknown_scattering(masstones, grid, rng)
    for index, paint in enumerate(paints):
        if paint.tints:
            rows, _ = where = np.nonzero(members == index)
            chosen = rng.integers(len(paint.tints), size=len(rows))
            tints, shares = (np.array(part)[chosen] for part in zip(*paint.tints, strict=True))
            tint_ratio = absorption_ratio(beneath_surface(tints, outer[rows], inner[rows]))
            scattering[where] = _from_tint(
                ratios[where], tint_ratio, white_ratio[rows], shares, scattering[where]
            )

    scattering *= (amounts * (1 - white_share[:, None]))[..., None]
    absorption = np.einsum("nmw,nmw->nw", scattering, ratios) + white_share[:, None] * white_ratio
    ratio = absorption / (scattering.sum(axis=1) + white_share[:, None])
    # Another batch of the same paint, another binder and some age all change it a little.
    ratio *= np.exp(rng.normal(0, 0.03, ratio.shape) @ smooth_basis(grid, 80).T)
    reflectance = through_surface(opaque_reflectance(ratio), outer, inner) * rng.lognormal(
        0, 0.02, (count, 1)
    )

    shares = np.zeros((count, len(paints) + 1))
    np.add.at(shares, (np.arange(count)[:, None], members), amounts)
    present = shares > PRESENT_FROM
    alone = np.flatnonzero(white_share > WHITE_ALONE_FROM)
    present[alone] = False
    present[alone, -1 if whites is None else whites[alone]] = True
    return Mixtures(reflectance.astype(np.float32), present)


def _unknown_whites(count: int, grid: Floats, rng: np.random.Generator) -> Floats:
    """Lead or zinc white, or titanium white with its cut in the violet."""
    ratio = rng.uniform(0.002, 0.02, (count, 1)) + rng.integers(
        2, size=(count, 1)
    ) * titanium_white_absorption(grid)
    return opaque_reflectance(ratio)


def _unknown_scattering(masstones: Floats, grid: Floats, rng: np.random.Generator) -> Floats:
    """Relative to white's. Dark paints are mostly transparent, and small particles scatter blue light more."""
    across = (grid.clip(400, 800) - 550) / 150
    # In the logarithm: a level, a slope, a bend, a rise in the violet, and a wave.
    curves = np.array(
        [np.ones(len(grid)), -across, across**2 - 1 / 3, np.exp(-6 * (across + 1)), np.sin(3 * across)]
    )
    sizes = rng.normal(
        [-0.9, 0.2, 0.1, 0.4, 0], [1, 0.25, 0.3, 0.5, 0.15], (*masstones.shape[:2], len(curves))
    )
    brightness = masstones.mean(axis=2, keepdims=True)
    # A pigment may scatter less where it absorbs.
    dispersion = 0.5 * rng.random(brightness.shape, np.float32) ** 3 * np.log(masstones / brightness + 0.01)
    return np.asarray(brightness**0.4 * np.exp((sizes @ curves).astype(np.float32) + dispersion))


def _from_tint(masstone: Floats, tint: Floats, white: Floats, shares: Floats, guess: Floats) -> Floats:
    """The scattering that makes a masstone and white give the tint, all as K/S. Else the `guess`."""
    gained, lost = np.maximum(tint - white, 0), np.maximum(masstone - tint, 0)
    certainty = lost**2 / (lost**2 + _LEAST_CONTRAST**2)
    per_odds = gained / (lost + 1e-6) + 1e-4
    # A tint of unknown proportions gives the curve's shape alone.
    log_odds = np.sum(certainty * np.log(guess / per_odds), axis=1) / (certainty.sum(axis=1) + 1e-9)
    odds = np.where(np.isnan(shares), np.exp(log_odds), (1 - shares) / shares)
    return np.asarray((per_odds * odds[:, None]) ** certainty * guess ** (1 - certainty))
