"""A set of densely scanned panels, with the statistics that several methods share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.threads import slices
from ...spectra import Floats, Geometry
from ...spectra.grid import Indices

BLACK_OFFSET = 0.005
"""CIELAB's cube root turns into a straight line near black. An offset does the same, smoothly.

It defines the scale of every stored model, so it can never change.
"""
_BLOCK_PANELS = 32
# Sums over panels take fewer at a time, so that their temporary arrays stay in the processor's cache.
_CACHED_VALUES = 1 << 16


def to_root(reflectance: Floats) -> Floats:
    """A scale on which equal errors look about equal, as on CIELAB's."""
    root = np.maximum(reflectance, 0)
    root += BLACK_OFFSET
    return np.asarray(np.cbrt(root, out=root))


def from_root(root: Floats) -> Floats:
    return np.asarray(np.maximum(root * root * root - BLACK_OFFSET, 0))


def split_tone(reflectance: Floats) -> tuple[Floats, Floats]:
    """On the root scale: each panel's mean over channels (its tone), and what remains (its colour)."""
    colour = to_root(reflectance)
    tone = colour.mean(axis=2, dtype=float)
    colour -= tone[..., None]
    return tone, colour


def products(curves: Floats, columns: Indices) -> Floats:
    """Each panel's mean over channels of every angle times each of `columns`: (panels, angles, columns)."""
    return np.asarray(curves @ curves[:, columns].mT / curves.shape[2], float)


def blocks(count: int) -> list[slice]:
    """Panels a few at a time, so that work in double precision never holds a copy of them all."""
    return slices(count, _BLOCK_PANELS)


@dataclass(frozen=True, eq=False)
class Panels:
    """`reflectance` is (panels, angles, channels), with the angles in the order of `Geometry.sort_key`."""

    reflectance: Floats
    geometries: tuple[Geometry, ...]

    def without(self, rows: Indices) -> "Panels":
        return Panels(np.delete(self.reflectance, rows, axis=0), self.geometries)

    @cached_property
    def geometry_rows(self) -> Floats:
        """(angles, 3): the fields of each geometry."""
        return np.array(self.geometries)

    @cached_property
    def mean(self) -> Floats:
        """Over panels and channels, at each angle (Eq. 8)."""
        return np.asarray(self.reflectance.mean(axis=(0, 2), dtype=float))

    def centred(self) -> Iterator[Floats]:
        """Blocks of panels, less `mean`."""
        return (block - self.mean[:, None] for block in _small_blocks(self.reflectance))

    @cached_property
    def components(self) -> tuple[Floats, Floats]:
        """The pooled variances, largest first, and their (angles, components) basis (Eq. 7)."""
        variances, basis = np.linalg.eigh(_pooled_products(self.centred()))
        return np.maximum(variances[::-1], 0), basis[:, ::-1]

    @cached_property
    def tone_and_colour(self) -> tuple[Floats, Floats]:
        return split_tone(self.reflectance)

    @cached_property
    def colour_powers(self) -> Floats:
        """The mean square of each panel's colour."""
        _, colour = self.tone_and_colour
        return np.asarray(
            np.einsum("pac,pac->pa", colour, colour).mean(axis=1, dtype=float) / colour.shape[2]
        )

    @cached_property
    def root_covariances(self) -> tuple[Floats, Floats]:
        """The covariances over angles of the tones and of the colours."""
        tone, colour = self.tone_and_colour
        colours = (block.astype(float) for block in _small_blocks(colour))
        return _pooled_products([(tone - tone.mean(axis=0))[..., None]]), _pooled_products(colours)


def _small_blocks(values: Floats) -> list[Floats]:
    return [values[block] for block in slices(len(values), 1 + _CACHED_VALUES // values[0].size)]


def _pooled_products(blocks_of_curves: Iterable[Floats]) -> Floats:
    total, count = np.zeros(()), 0
    for curves in blocks_of_curves:
        columns = curves.transpose(1, 0, 2).reshape(curves.shape[1], -1)
        total, count = total + columns @ columns.T, count + columns.shape[1]
    return total / count


def left_out_rows(count: int, folds: int, enough: int) -> list[Indices]:
    """The panels that each fold leaves out. Folds stop once `enough` panels have had their turn."""
    every_fold = [np.arange(fold, count, min(folds, count)) for fold in range(min(folds, count))]
    return every_fold[: 1 + int(np.searchsorted(np.cumsum([len(rows) for rows in every_fold]), enough))]
