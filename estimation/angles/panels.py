"""A set of densely scanned panels, with the statistics that several methods share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, specular_deg

Indices: TypeAlias = NDArray[np.intp]

# CIELAB's cube root turns into a straight line near black. An offset does the same, smoothly.
_BLACK_OFFSET = 0.005


def to_root(reflectance: Floats) -> Floats:
    """A scale on which equal errors look about equal, as on CIELAB's."""
    return np.cbrt(np.maximum(reflectance, 0) + _BLACK_OFFSET)


def from_root(root: Floats) -> Floats:
    return np.asarray(np.maximum(root * root * root - _BLACK_OFFSET, 0))


def products(curves: Floats, columns: Indices) -> Floats:
    """Each panel's mean over channels of every angle times each of `columns`: (panels, angles, columns)."""
    return np.asarray(curves @ curves[:, columns].transpose(0, 2, 1) / curves.shape[2])


def _pooled_products(curves: Floats) -> Floats:
    total = np.zeros((curves.shape[1],) * 2)
    for panel in curves:
        total += panel @ panel.T
    total /= curves.shape[0] * curves.shape[2]
    return total


@dataclass(frozen=True, eq=False)
class Panels:
    """`reflectance` is (panels, angles, channels), with the angles ascending."""

    reflectance: Floats
    view_deg: Floats
    incidence_deg: float = 45.0

    def without(self, rows: Indices) -> "Panels":
        return replace(self, reflectance=np.delete(self.reflectance, rows, axis=0))

    @property
    def aspecular_deg(self) -> Floats:
        return specular_deg(self.incidence_deg) - self.view_deg

    @cached_property
    def mean(self) -> Floats:
        """Over panels and channels, at each angle (Eq. 8)."""
        return np.asarray(self.reflectance.mean(axis=(0, 2)))

    @cached_property
    def centred(self) -> Floats:
        return self.reflectance - self.mean[:, None]

    @cached_property
    def components(self) -> tuple[Floats, Floats]:
        """The pooled variances, largest first, and their (angles, components) basis (Eq. 7)."""
        variances, basis = np.linalg.eigh(_pooled_products(self.centred))
        return np.maximum(variances[::-1], 0), basis[:, ::-1]

    @cached_property
    def tone_and_colour(self) -> tuple[Floats, Floats]:
        return split_tone(self.reflectance)

    @cached_property
    def root_covariances(self) -> tuple[Floats, Floats]:
        """The covariances over angles of the tones and of the colours."""
        tone, colour = self.tone_and_colour
        return _pooled_products((tone - tone.mean(axis=0))[..., None]), _pooled_products(colour)


def split_tone(reflectance: Floats) -> tuple[Floats, Floats]:
    """On the root scale: each panel's mean over channels (its tone), and what remains (its colour)."""
    colour = to_root(reflectance)
    tone = colour.mean(axis=2)
    colour -= tone[..., None]
    return tone, colour


def left_out_rows(count: int, folds: int, enough: int) -> Iterator[Indices]:
    """The panels that each fold leaves out. Folds stop once `enough` panels have had their turn."""
    tested = 0
    for fold in range(min(folds, count)):
        rows = np.arange(fold, count, min(folds, count))
        yield rows
        tested += len(rows)
        if tested >= enough:
            return
