"""Metallic, pearl and solid paints, from the physics of tilted flakes under a clear coat.

The model is after Germer and Nadal (2001).
Light refracts into the coat, meets the flakes that happen to be tilted towards the detector, and refracts
out again. What passes between the flakes is scattered by a pigmented base. Any roughness of the coat adds a
colourless haze; its mirror reflection is not part of a `Coating`.
"""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..spectra import Floats, opaque_reflectance
from ..spectra.geometry import Geometry, view_directions

Kind: TypeAlias = Literal["metallic", "pearl", "solid"]

_COAT_INDEX = 1.5
_INTERNAL_REFLECTANCE = 0.596  # of diffuse light, from inside a coat of that index
_INDEX_AT_550_NM = {"aluminium": 0.96 + 6.69j, "titania": 2.4, "silica": 1.46, "mica": 1.58}
_WINDOWS_NM = {"red": (760, 160), "yellow": (720, 210), "green": (525, 35), "blue": (455, 40)}
_PAPER_PANELS: dict[Kind, int] = {"metallic": 21, "pearl": 9}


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
            each.astype(np.float32) for each in (_COAT_INDEX * np.sin(local_rad), wavelengths_nm)
        )
        below = _admittances(_index(self.core, wavelengths_nm), invariant)
        amplitude = np.zeros_like(below)
        for material, thickness_nm in reversed(self.films):
            film = _admittances(_index(material, wavelengths_nm), invariant)
            amplitude = _add_interface(film, below, amplitude) * np.exp(
                4j * np.pi * thickness_nm * film[0] / wavelengths_nm
            )
            below = film
        return np.asarray(np.abs(_add_interface(_admittances(_COAT_INDEX, invariant), below, amplitude)) ** 2)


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
    """`tint` colours the binder above the flakes, and `base` is the K/S of the paint beneath them.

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
        outside = _directions(geometries)
        (lit, lit_passes), (seen, seen_passes) = (
            (_refract(each), _passes(_polar_rad(each))) for each in outside
        )
        passes = lit_passes * seen_passes / _COAT_INDEX**2
        haze = self.haze.lobe(*outside) * (1 - _passes(_half_angle_rad(*outside)))

        local_rad = _half_angle_rad(lit, seen)
        glitter = sum(each.lobe(lit, seen) * each.mirror(local_rad, wavelengths_nm) for each in self.flakes)
        path = 1 / lit[2] + 1 / seen[2]
        tinted = np.exp(-path * self.tint.absorption(wavelengths_nm))

        body = opaque_reflectance(self.base.absorption(wavelengths_nm))
        body = body * (1 - sum(each.coverage for each in self.flakes))
        diffuse = body / (1 - _INTERNAL_REFLECTANCE * body)
        return np.asarray((haze + passes * (glitter * tinted + diffuse)).mean(axis=0))

    def batch(self, seed: int, amount: float = 1.0) -> "Coating":
        """The same paint, mixed and sprayed again. At `amount` 1 each quantity strays by about 1 %."""
        random = _random(self.name, seed)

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


def paper_panels(seed: int = 0) -> list[Coating]:
    """21 metallic and 9 pearl panels, as many and as varied as those of Koirala et al."""
    return [
        coating_named(f"{kind}-{number:02d}", seed)
        for kind, count in _PAPER_PANELS.items()
        for number in range(1, count + 1)
    ]


def coating_named(name: str, seed: int = 0) -> Coating:
    """The same paint for the same name and seed: metallic, unless the name says "pearl" or "solid".

    The words red, yellow, green and blue choose its pigment. "black glass" and "stable tile" are the
    standards that check an instrument, and are the same for any seed.
    """
    words = re.findall("[a-z]+", name.lower())
    if "glass" in words:
        return Coating(name, "solid", (), Pigment(), Pigment(black=1000))
    if "tile" in words:  # Green, since its steep flanks show a shift in wavelength.
        return Coating(name, "solid", (), Pigment(), Pigment(4, *_WINDOWS_NM["green"], black=0.05))
    random = _random(name, seed)
    window_nm = random.choice([random.uniform(430, 540), random.uniform(700, 780)])
    width_nm = random.uniform(30, 60) if window_nm < 600 else random.uniform(150, 200)
    for word in words:
        window_nm, width_nm = _WINDOWS_NM.get(word, (window_nm, width_nm))

    def pigment(strength: float, black: float) -> Pigment:
        return Pigment(strength, window_nm, width_nm, black)

    def between(low: float, high: float) -> float:
        return math.exp(random.uniform(math.log(low), math.log(high)))

    def flakes(coverage: float, slope: float, **build: Any) -> Flakes:
        return Flakes(coverage, slope, random.uniform(1, 2.5), random.normal(0, 2.3), **build)

    if "solid" in name.lower():
        return Coating(name, "solid", (), Pigment(), pigment(between(0.3, 10), between(0.005, 0.5)))
    haze = Flakes(random.random() ** 2, between(0.04, 0.3), random.uniform(1, 2))
    if "pearl" in name.lower():
        titania = ("titania", random.uniform(50, 160))
        # A silica platelet of even thickness travels much further in hue than coated mica does.
        travelling = {"core": "titania", "films": (titania, ("silica", random.uniform(300, 600)))}
        build = travelling if random.random() < 0.6 else {"core": "mica", "films": (titania,)}
        coverage = random.uniform(0.4, 0.8)
        mixture = (
            flakes(0.7 * coverage, between(0.1, 0.25), **build),
            flakes(0.3 * coverage, between(0.2, 0.45), **build),
        )
        tint = pigment(between(0.01, 0.1), 0)
        return Coating(name, "pearl", mixture, tint, pigment(between(0.02, 1), between(0.005, 0.3)), haze)
    coverage, flat_slope = random.uniform(0.2, 0.6), between(0.04, 0.2)
    # The flatter the flakes lie, the fewer manage it.
    flat_share = random.uniform(0.2, 0.8) * min(1, (flat_slope / 0.15) ** 2)
    mixture = (
        flakes(coverage * flat_share, flat_slope),
        flakes(coverage * (1 - flat_share), between(0.2, 0.5)),
    )
    tint = pigment(between(0.02, 1.0), between(0.03, 0.4))
    return Coating(name, "metallic", mixture, tint, pigment(2 * tint.strength, between(0.01, 0.3)), haze)


def _random(name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def _index(material: str, wavelengths_nm: Floats) -> NDArray[Any]:
    """Refractive indices, with power laws for the two that change much across the visible."""
    index, relative = complex(_INDEX_AT_550_NM[material]), wavelengths_nm / 550
    if material == "aluminium":
        return np.asarray(index.real * relative**2.4 + 1j * index.imag * relative**0.95)
    return np.asarray(index + (0.2 if material == "titania" else 0.0) * (relative**-2 - 1))


def _admittances(index: complex | NDArray[Any], invariant: Floats) -> NDArray[Any]:
    """A medium's optical admittance for s and p light, given Snell's invariant n sin θ."""
    normal = np.sqrt(index**2 - invariant**2 + 0j)
    return np.stack([normal, index**2 / normal])


def _add_interface(above: NDArray[Any], below: NDArray[Any], amplitude: NDArray[Any] | float) -> NDArray[Any]:
    fresnel = (above - below) / (above + below)
    return np.asarray((fresnel + amplitude) / (1 + fresnel * amplitude))


def _directions(geometries: Sequence[Geometry]) -> tuple[Floats, Floats]:
    """Unit vectors to the lamp and the detector, as (xyz, geometry, 1). Specular light leaves towards +x."""
    incidence = np.radians([[each.incidence_deg] for each in geometries])
    lamp = np.array([-np.sin(incidence), np.zeros_like(incidence), np.cos(incidence)])
    return lamp, view_directions(geometries).T[..., None]


def _polar_rad(direction: Floats) -> Floats:
    return np.asarray(np.arctan2(np.hypot(direction[0], direction[1]), direction[2]))


def _half_angle_rad(lit: Floats, seen: Floats) -> Floats:
    return np.asarray(np.arccos(np.clip((lit * seen).sum(axis=0), -1, 1)) / 2)


def _refract(outside: Floats) -> Floats:
    """The direction inside the coat."""
    x, y = outside[:2] / _COAT_INDEX
    return np.array([x, y, np.sqrt(1 - x * x - y * y)])


def _passes(outside_rad: Floats) -> Floats:
    """The shares of s and p light that cross the coat's surface."""
    invariant = np.sin(outside_rad)
    amplitude = _add_interface(_admittances(1.0, invariant), _admittances(_COAT_INDEX, invariant), 0.0)
    return np.asarray(1 - np.abs(amplitude) ** 2)
