"""Simulated paints, made from a model of pigments and from measured spectra."""

from collections.abc import Sequence

import numpy as np

from ....spectra import Floats, Spectra
from ....spectra.datasets import measured_reflectances
from ....spectra.mixing import absorption_ratio, opaque_reflectance, through_surface
from ...kernels import smooth_basis
from .absorption import random_absorption, titanium_white_absorption

_MODELLED_SHARE = 0.7
_RESEMBLANCE = 0.08
_BATCH = 6000


def builtin_reflectances(wavelengths_nm: Floats) -> Spectra:
    """The measured reflectances that colour-science ships: CIE 2017 and CQS samples, and two charts."""
    return measured_reflectances().resampled(np.asarray(wavelengths_nm, dtype=float), hold_ends=True)


def plausible_paints(
    count: int,
    wavelengths_nm: Floats,
    rng: np.random.Generator,
    measured: Sequence[tuple[Floats, float]] = (),
    unseen: Floats | None = None,
) -> Floats:
    """(count, wavelengths) paints in random order, made from the pigment model and the built-in spectra.

    `measured` holds other tables of spectra, each with the share of the paints to be made from it.
    No built-in spectrum that resembles one of `unseen` is used, so that those stay a fair test.
    """
    surfaces = builtin_reflectances(wavelengths_nm)
    # Labs test their models on a ColorChecker, which must then be new to them.
    builtin = unlike(
        surfaces.values[[not name.startswith("ColorChecker") for name in surfaces.names]], unseen
    )
    sources = [(table, share) for table, share in measured if len(table)]
    if len(builtin):
        sources.append((builtin, (1 - sum(share for _, share in sources)) * (1 - _MODELLED_SHARE)))
    paints = np.empty((count, len(wavelengths_nm)), np.float32)
    for batch in np.array_split(paints, 1 + count // _BATCH):
        batch[:] = _batch(len(batch), wavelengths_nm, rng, sources)
    return paints


def _batch(
    count: int, wavelengths_nm: Floats, rng: np.random.Generator, sources: list[tuple[Floats, float]]
) -> Floats:
    varied = [_variations(table, int(count * share), wavelengths_nm, rng) for table, share in sources]
    paints = np.vstack([_modelled(count - sum(map(len, varied)), wavelengths_nm, rng), *varied])
    # A binder scatters some blue light, and any paint may lie in a shadow or nearer the lamp.
    haze = (
        0.04
        * rng.random((count, 1)) ** 3
        * np.minimum(400 / wavelengths_nm, 1.05) ** rng.uniform(4, 12, (count, 1))
    )
    light = sometimes(0.2, rng, count, 0.25, 1.0, otherwise=1) * rng.lognormal(0, 0.07, (count, 1))
    return rng.permutation(light * (paints + haze * (1 - paints)))


def _modelled(count: int, wavelengths_nm: Floats, rng: np.random.Generator) -> Floats:
    """One or two pigments, from a faint tint to a masstone, in a slightly yellowed binder."""
    pigments = random_absorption(count, wavelengths_nm, rng)
    ratio = pigments + np.roll(pigments, 1, axis=0) * sometimes(0.75, rng, count, 0.03, 1)
    ratio *= sometimes(1, rng, count, 0.08, 300)
    ratio += sometimes(1, rng, count, 7e-4, 0.06) * (550 / wavelengths_nm) ** rng.uniform(0, 5, (count, 1))
    # Most paint in a museum is older than titanium white, or was used without white.
    ratio += sometimes(0.35, rng, count, 0.7, 2.5) * titanium_white_absorption(wavelengths_nm)
    return _painted(ratio, rng.uniform(0.75, 1, (count, 1)), wavelengths_nm, rng)


def _variations(measured: Floats, count: int, wavelengths_nm: Floats, rng: np.random.Generator) -> Floats:
    """Measured paints with their edges shifted, mixed in pairs, and made stronger or weaker."""
    if not count:
        return measured[:0]
    paints = measured[rng.integers(len(measured), size=count)]
    surface = rng.uniform(0, 0.9, (count, 1)) * np.clip(paints.min(axis=1, keepdims=True), 0, 0.045)
    # The white's cut near 400 nm belongs to the white, and stays where it is.
    shift_nm = rng.normal(0, 10, (count, 1)) * np.clip((wavelengths_nm - 400) / 50, 0, 1)
    columns = np.interp(wavelengths_nm + shift_nm, wavelengths_nm, np.arange(len(wavelengths_nm)))
    ratio = np.exp(_between_columns(np.log(absorption_ratio(paints - surface) + 1e-5), columns))
    # Measured spectra end near 750 nm. Beyond it most colourants go on clearing, each at its own pace.
    ratio *= np.exp(-sometimes(0.7, rng, count, 0.1, 3) * np.tanh(np.maximum(wavelengths_nm - 750, 0) / 120))
    ratio += np.roll(ratio, 1, axis=0) * sometimes(0.3, rng, count, 0.03, 1)
    return _painted(ratio * rng.lognormal(0, 0.7, (count, 1)), 1.0, wavelengths_nm, rng)


def _between_columns(rows: Floats, columns: Floats) -> Floats:
    """Each row, interpolated linearly at its own fractional column numbers."""
    left = np.minimum(columns.astype(np.intp), rows.shape[1] - 2)
    below, above = np.take_along_axis(rows, left, 1), np.take_along_axis(rows, left + 1, 1)
    return np.asarray(below + (columns - left) * (above - below))


def _painted(
    ratio: Floats, ground: Floats | float, wavelengths_nm: Floats, rng: np.random.Generator
) -> Floats:
    """Reflectance from K/S, changed a little at random, under a surface that reflects (Saunderson)."""
    # Glazes, washes and coarse grains all bend Kubelka and Munk's law; a power covers them.
    ratio = ratio ** rng.lognormal(0, 0.25, (len(ratio), 1))
    ripple = rng.normal(0, 0.12, ratio.shape) @ smooth_basis(wavelengths_nm, 50).T
    surface = rng.uniform(0, 0.04, (len(ratio), 1))
    body, inner = opaque_reflectance(ratio * np.exp(ripple)), rng.uniform(0, 0.6, (len(ratio), 1))
    return np.asarray(surface + (ground - surface) * through_surface(body, 0, inner))


def sometimes(
    chance: float, rng: np.random.Generator, count: int, low: float, high: float, otherwise: float = 0
) -> Floats:
    """A column of amounts, log-uniform between `low` and `high`."""
    amounts = low * (high / low) ** rng.random((count, 1))
    return np.where(rng.random((count, 1)) < chance, amounts, otherwise)


def unlike(measured: Floats, unseen: Floats | None) -> Floats:
    """The rows far from all of `unseen` in shape: a chart's reference may be on another scale."""
    if unseen is None or not len(measured):
        return measured
    shapes, avoided = (
        rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12) for rows in (measured, unseen)
    )
    # Between unit vectors, the squared distance is 2 - 2 cos.
    nearest = np.concatenate(
        [(block @ avoided.T).max(axis=1) for block in np.array_split(shapes, 1 + len(shapes) // 500)]
    )
    return np.asarray(measured[2 - 2 * nearest > _RESEMBLANCE**2])
