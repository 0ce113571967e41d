"""Metallic, pearl and solid paints, from the physics of tilted flakes under a clear coat.

The model is after Germer and Nadal (2001).
Light refracts into the coat, meets the flakes that happen to be tilted towards the detector, and refracts
out again. What passes between the flakes is scattered by a pigmented base. Any roughness of the coat adds a
colourless haze; its mirror reflection is not part of a `Coating`.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...spectra import Floats
from ...spectra.geometry import Geometry
from ...spectra.mixing import opaque_reflectance
from .light import (
    COAT_INDEX,
    add_interface,
    admittances,
    directions,
    half_angle_rad,
    polar_rad,
    refract,
    refractive_index,
    transmittance,
)

Kind: TypeAlias = Literal["metallic", "pearl", "solid"]

_INTERNAL_REFLECTANCE = 0.596  # of diffuse light, from inside a coat of that index


@dataclass(frozen=True)
class Flakes:
    """One kind of flake, hiding the share `coverage` of the base.

    `slope` is the root-mean-square slope. `shape` bends its distribution from exponential (1) to Gaussian
    (2) and beyond. `lean_deg` is the mean tilt that spraying leaves. `films` are (material, nm), from the
    outside to the `core`.
    """

    coverage: float
    slope: float
    shape: float = 1.0
    lean_deg: float = 0.0
    core: str = "aluminium"
    films: tuple[tuple[str, float], ...] = ()

    def slope_density(self, slopes: Floats) -> Floats:
        area, moment = math.gamma(2 / self.shape), math.gamma(4 / self.shape)
        width = self.slope * math.sqrt(area / moment)
        return np.asarray(
            self.shape / (2 * math.pi * width**2 * area) * np.exp(-((slopes / width) ** self.shape))
        )

    def lobe(self, lit: Floats, seen: Floats) -> Floats:
        """The reflectance factor that these flakes would have as perfect mirrors, between two directions."""
        x, y, z = lit + seen  # The normal of the flakes that reflect the one into the other.
        lean_rad = math.radians(self.lean_deg)
        cos, sin = math.cos(lean_rad), math.sin(lean_rad)
        slopes = np.hypot(x * cos - z * sin, y) / np.abs(z * cos + x * sin)
        foreshortening = 4 * lit[2] * seen[2] * (z * z / (x * x + y * y + z * z)) ** 2
        return np.asarray(np.pi * self.coverage * self.slope_density(slopes) / foreshortening)

    def mirror(self, local_rad: Floats, wavelengths_nm: Floats) -> Floats:
        """One flake's reflectance as (polarisation, angle, wavelength), by Airy's sum."""
        # In single precision, for speed: this is most of a dry run's arithmetic.
        invariant, wavelengths_nm = (
            each.astype(np.float32) for each in (COAT_INDEX * np.sin(local_rad), wavelengths_nm)
        )
        below = admittances(refractive_index(self.core, wavelengths_nm), invariant)
        amplitude = np.zeros_like(below)
        for material, thickness_nm in reversed(self.films):
            film = admittances(refractive_index(material, wavelengths_nm), invariant)
            amplitude = add_interface(film, below, amplitude) * np.exp(
                4j * np.pi * thickness_nm * film[0] / wavelengths_nm
            )
            below = film
        return np.asarray(np.abs(add_interface(admittances(COAT_INDEX, invariant), below, amplitude)) ** 2)


@dataclass(frozen=True)
class Pigment:
    """Absorption that rises either side of a clear window; a window past the red end makes an edge."""

    strength: float = 0.0
    window_nm: float = 550.0
    width_nm: float = 60.0
    black: float = 0.0

    def absorption(self, wavelengths_nm: Floats) -> Floats:
        outside = (np.abs(wavelengths_nm - self.window_nm) - self.width_nm) / 14
        return np.asarray(self.black + self.strength * (1 + np.tanh(outside / 2)) / 2)


@dataclass(frozen=True)
class Coating:
    """A paint: flakes in a binder coloured by `tint`, over a base whose K/S is `base`.

    `haze` describes the rough share of the coat's surface, whose facets scatter as flakes do.
    """

    name: str
    kind: Kind
    flakes: tuple[Flakes, ...]
    tint: Pigment
    base: Pigment
    haze: Flakes = Flakes(coverage=0.0, slope=0.1)

    def reflectance(self, view_deg: ArrayLike, wavelengths_nm: Floats, incidence_deg: float = 45.0) -> Floats:
        """Reflectance factors (π × BRDF) in the plane of incidence, as (angles, wavelengths)."""
        return self.at([Geometry(each, incidence_deg) for each in np.ravel(view_deg)], wavelengths_nm)

    def at(self, geometries: Sequence[Geometry], wavelengths_nm: Floats) -> Floats:
        """Reflectance factors at any incidence and azimuth, as (geometries, wavelengths)."""
        outside = directions(geometries)
        (lit, lit_passes), (seen, seen_passes) = (
            (refract(each), transmittance(polar_rad(each))) for each in outside
        )
        passes = lit_passes * seen_passes / COAT_INDEX**2
        haze = self.haze.lobe(*outside) * (1 - transmittance(half_angle_rad(*outside)))

        local_rad = half_angle_rad(lit, seen)
        builds = {(each.core, each.films): each for each in self.flakes}
        mirrors = {build: each.mirror(local_rad, wavelengths_nm) for build, each in builds.items()}
        glitter = sum(each.lobe(lit, seen) * mirrors[each.core, each.films] for each in self.flakes)
        path = 1 / lit[2] + 1 / seen[2]
        tinted = np.exp(-path * self.tint.absorption(wavelengths_nm))

        body = opaque_reflectance(self.base.absorption(wavelengths_nm))
        body = body * (1 - sum(each.coverage for each in self.flakes))
        diffuse = body / (1 - _INTERNAL_REFLECTANCE * body)
        return np.asarray((haze + passes * (glitter * tinted + diffuse)).mean(axis=0))

    def batch(self, seed: int, amount: float = 1.0) -> "Coating":
        """The same paint, mixed and sprayed again. At `amount` 1 each quantity strays by about 1 %."""
        random = seeded_random(self.name, seed)

        def stray(value: float, share: float = 1.0) -> float:
            return value * math.exp(0.01 * amount * share * random.normal())

        def remix(pigment: Pigment) -> Pigment:
            return replace(pigment, strength=stray(pigment.strength), black=stray(pigment.black))

        flakes = tuple(
            replace(
                each,
                coverage=min(stray(each.coverage, 0.5), each.coverage / sum(f.coverage for f in self.flakes)),
                slope=stray(each.slope),
                films=tuple((material, stray(nm, 0.1)) for material, nm in each.films),
            )
            for each in self.flakes
        )
        return replace(self, flakes=flakes, tint=remix(self.tint), base=remix(self.base))


def seeded_random(name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(name.encode())])
