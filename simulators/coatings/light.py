"""Light at smooth surfaces: directions, refraction, and Fresnel's equations for s and p light."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...spectra.geometry import Geometry, view_directions

COAT_INDEX = 1.5
_INDEX_AT_550_NM: dict[str, complex] = {
    "aluminium": 0.96 + 6.69j,
    "titania": 2.4,
    "silica": 1.46,
    "mica": 1.58,
}


def refractive_index(material: str, wavelengths_nm: Floats) -> NDArray[Any]:
    """Refractive indices, with power laws for the two that change much across the visible."""
    index, relative = _INDEX_AT_550_NM[material], wavelengths_nm / 550
    if material == "aluminium":
        return np.asarray(index.real * relative**2.4 + 1j * index.imag * relative**0.95)
    return np.asarray(index + (0.2 if material == "titania" else 0.0) * (relative**-2 - 1))


def admittances(index: complex | NDArray[Any], invariant: Floats) -> NDArray[Any]:
    """A medium's optical admittance for s and p light, given Snell's invariant n sin θ.

    Light from the air is never totally reflected, so it is real wherever the index is.
    """
    normal = np.sqrt(index**2 - invariant**2)
    return np.stack([normal, index**2 / normal])


def add_interface(above: NDArray[Any], below: NDArray[Any], amplitude: NDArray[Any] | float) -> NDArray[Any]:
    fresnel = (above - below) / (above + below)
    return np.asarray((fresnel + amplitude) / (1 + fresnel * amplitude))


def directions(geometries: Sequence[Geometry]) -> tuple[Floats, Floats]:
    """Unit vectors to the lamp and the detector, as (xyz, geometry, 1). Specular light leaves towards +x."""
    incidence = np.radians([[each.incidence_deg] for each in geometries])
    lamp = np.array([-np.sin(incidence), np.zeros_like(incidence), np.cos(incidence)])
    return lamp, view_directions(geometries).T[..., None]


def polar_rad(direction: Floats) -> Floats:
    return np.asarray(np.arctan2(np.hypot(direction[0], direction[1]), direction[2]))


def half_angle_rad(lit: Floats, seen: Floats) -> Floats:
    return np.asarray(np.arccos(np.clip((lit * seen).sum(axis=0), -1, 1)) / 2)


def refract(outside: Floats) -> Floats:
    """The direction inside the coat."""
    x, y = outside[:2] / COAT_INDEX
    return np.array([x, y, np.sqrt(1 - x * x - y * y)])


def transmittance(outside_rad: Floats) -> Floats:
    """The shares of s and p light that cross the coat's surface."""
    invariant = np.sin(outside_rad)
    amplitude = add_interface(admittances(1.0, invariant), admittances(COAT_INDEX, invariant), 0.0)
    return np.asarray(1 - np.abs(amplitude) ** 2)
