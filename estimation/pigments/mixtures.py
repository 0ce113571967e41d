"""Simulated mixtures of a palette, with all that a palette's spectra leave unknown drawn at random.

A masstone gives only the ratio of a paint's absorption to its scattering. How strongly it scatters, and how
much its surface reflects, differ from one mixture to the next, so that no one law of mixing is relied on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...spectra.mixing import absorption_ratio, beneath_surface, opaque_reflectance, through_surface
from ..kernels import smooth_basis
from ..reflectance.prior import plausible_paints
from .palette import Palette
from .scattering import MAX_INNER, MAX_OUTER, Scattering, curves

PRESENT_FROM = 0.15
"""A paint is present when it is this share of the coloured paint."""
WHITE_ALONE_FROM = 0.98

_MEMBERS = 4
# How often the main paint is from outside. More would name more missing paints, and question more that are there.
_FOREIGN_CHANCE = 0.25
# In K/S. Where a tint differs less than this from its masstone, the pair says nothing about scattering.
_LEAST_CONTRAST = 0.03


class Mixtures(NamedTuple):
    reflectance: Floats
    present: NDArray[np.bool_]
    """(mixtures, paints + 1). A white counts only where it is alone; the last is a paint from outside."""


def simulate_mixtures(palette: Palette, likely: Scattering, count: int, rng: np.random.Generator) -> Mixtures:
    grid, paints = palette.wavelengths_nm, palette.paints
    members = rng.choice(palette.coloured_rows, (count, _MEMBERS))
    amounts = rng.gamma(rng.uniform(0.05, 0.6, (count, 1)), size=members.shape) + 1e-9
    amounts /= amounts.sum(axis=1, keepdims=True)
    white_share = (rng.random(count) > 0.08) / (1 + np.exp(rng.normal(0.4, 2, count)))

    table = palette.masstones
    masstones = table[members]
    foreign = np.flatnonzero(rng.random(count) < _FOREIGN_CHANCE)
    largest = amounts[foreign].argmax(axis=1)
    masstones[foreign, largest] = plausible_paints(len(foreign), grid, rng).clip(0.002, 0.95)
    members[foreign, largest] = len(paints)
    whites = rng.integers(len(palette.whites), size=count)
    white = palette.whites[whites]

    outer = (min(table.min(), MAX_OUTER) * rng.random((count, 1))).astype(np.float32)
    inner = (MAX_INNER * np.sqrt(rng.random((count, 1)))).astype(np.float32)
    ratios = absorption_ratio(beneath_surface(masstones, outer[..., None], inner[..., None]))
    white_ratio = absorption_ratio(beneath_surface(white, outer, inner))
    scattering = _random_scattering(
        masstones, rng.normal(likely.sizes[members], likely.spreads[members]), grid, rng
    )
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
    present[alone, np.take(palette.white_rows, whites[alone]) if palette.white_rows else -1] = True
    return Mixtures(reflectance.astype(np.float32), present)


def _random_scattering(masstones: Floats, sizes: Floats, grid: Floats, rng: np.random.Generator) -> Floats:
    """Relative to white's. Dark paints are mostly transparent ones."""
    level = rng.normal(0.4 * np.log(masstones.mean(axis=2, keepdims=True)) - 0.9, 1)
    return np.asarray(np.exp(level + sizes @ curves(grid), dtype=np.float32))


def _from_tint(masstone: Floats, tint: Floats, white: Floats, shares: Floats, guess: Floats) -> Floats:
    """The scattering that makes a masstone and white give the tint, all as K/S. Else the `guess`."""
    gained, lost = np.maximum(tint - white, 0), np.maximum(masstone - tint, 0)
    certainty = lost**2 / (lost**2 + _LEAST_CONTRAST**2)
    per_odds = gained / (lost + 1e-6) + 1e-4
    # A tint of unknown proportions gives the curve's shape alone.
    log_odds = np.sum(certainty * np.log(guess / per_odds), axis=1) / (certainty.sum(axis=1) + 1e-9)
    odds = np.where(np.isnan(shares), np.exp(log_odds), (1 - shares) / shares)
    return np.asarray((per_odds * odds[:, None]) ** certainty * guess ** (1 - certainty))
