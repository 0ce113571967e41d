"""Kubelka-Munk theory for opaque paint layers."""

import numpy as np

from .grid import Floats


def absorption_ratio(reflectance: Floats) -> Floats:
    """K/S of an opaque layer with this reflectance."""
    bounded = np.clip(reflectance, 1e-4, 1)
    return np.asarray((1 - bounded) ** 2 / (2 * bounded))


def opaque_reflectance(ratio: Floats) -> Floats:
    """The inverse of `absorption_ratio`, in the form that stays accurate for very dark paint."""
    return np.asarray(1 / (1 + ratio + np.sqrt(ratio * (ratio + 2))))


def mix_paints(reflectance: Floats, amounts: Floats) -> Floats:
    """Mix (paints, wavelengths) in the (..., paints) amounts given, by the single-constant model."""
    shares = amounts / amounts.sum(axis=-1, keepdims=True)
    return opaque_reflectance(shares @ absorption_ratio(reflectance))


def through_surface(body: Floats, outer: Floats | float, inner: Floats | float) -> Floats:
    """What is seen of a paint whose surface reflects `outer` of the light and turns back `inner` (Saunderson)."""
    return np.asarray(outer + (1 - outer) * (1 - inner) * body / (1 - inner * body))


def beneath_surface(reflectance: Floats, outer: Floats | float, inner: Floats | float) -> Floats:
    """The inverse of `through_surface`. Nothing is taken to be darker than the surface alone."""
    emerging = np.maximum(reflectance - outer, 1e-3)
    return np.asarray(emerging / ((1 - outer) * (1 - inner) + inner * emerging))
