"""A parametric model of how artists' pigments absorb light.

Each family is a few absorption bands at their textbook positions. Nothing here is measured data:
the model only has to make the kinds of curve that real pigments make, in about the right variety.
"""

from typing import NamedTuple

import numpy as np

from ....spectra import Floats

_TAIL = 9


class AbsorptionPeak(NamedTuple):
    """A peak with Gaussian sides; a very wide side makes it an absorption edge."""

    centre_nm: float
    below_nm: float
    above_nm: float
    height: float = 1.0


class Family(NamedTuple):
    share: float
    """How common it is on a palette."""
    shift_nm: float
    """How far its members lie to either side of the bands given."""
    floor: float
    """Absorption where it is clearest."""
    bands: tuple[AbsorptionPeak, ...]


def _family(share: float, shift_nm: float, floor: float, *bands: tuple[float, ...]) -> Family:
    return Family(share, shift_nm, floor, tuple(AbsorptionPeak(*band) for band in bands))


FAMILIES = {
    "cadmium yellow": _family(3, 30, 1e-4, (462, 900, 12), (462, 900, 40, 0.012)),
    "cadmium red, vermilion": _family(3, 36, 3e-4, (560, 900, 14), (560, 900, 42, 0.02)),
    "arylide yellow": _family(3, 14, 1e-4, (425, 45, 25), (462, 25, 15, 0.7), (470, 90, 45, 0.008)),
    "diarylide, gamboge": _family(3, 22, 2e-4, (435, 50, 35), (485, 30, 19, 0.6), (490, 90, 50, 0.015)),
    "azo and pyrrole red": _family(4, 22, 2e-4, (495, 65, 30), (552, 28, 15), (550, 300, 45, 0.025)),
    "quinacridone": _family(
        3, 13, 1e-3, (525, 42, 22), (565, 16, 17, 0.8), (560, 60, 48, 0.05), (360, 50, 35, 0.3)
    ),
    "madder, carmine": _family(
        3, 14, 1e-3, (515, 52, 28), (555, 22, 21, 0.6), (550, 90, 55, 0.06), (370, 50, 45, 0.45)
    ),
    "rhodamine lake": _family(1, 18, 1e-3, (550, 36, 20), (550, 70, 45, 0.05), (360, 50, 40, 0.1)),
    "dioxazine": _family(
        1.5, 10, 6e-3, (560, 48, 32), (622, 22, 24, 0.65), (620, 50, 60, 0.08), (350, 50, 30, 0.4)
    ),
    "manganese violet": _family(1.5, 20, 0.015, (540, 38, 45), (355, 50, 32, 0.4), (800, 90, 90, 0.08)),
    "cobalt violet": _family(
        1, 10, 0.01, (485, 18, 20, 0.4), (535, 22, 22, 0.7), (582, 22, 18), (350, 50, 35, 0.2)
    ),
    "ultramarine": _family(3, 8, 6e-3, (598, 42, 48), (365, 50, 26, 0.25), (620, 70, 110, 0.06)),
    "cobalt blue, smalt": _family(
        3,
        7,
        0.01,
        (548, 17, 18, 0.65),
        (587, 20, 20),
        (628, 18, 16),
        (480, 16, 25, 0.04),
        (350, 50, 35, 0.06),
    ),
    "cerulean, cobalt teal": _family(2.5, 12, 0.02, (585, 26, 25, 0.8), (638, 24, 19), (360, 50, 50, 0.2)),
    "phthalocyanine blue": _family(
        3, 10, 5e-3, (615, 38, 40), (710, 45, 60, 0.8), (345, 50, 38, 0.6), (560, 40, 40, 0.06)
    ),
    "phthalocyanine green": _family(2.5, 10, 6e-3, (645, 38, 40), (725, 40, 60, 0.8), (365, 50, 42, 0.7)),
    "Prussian blue, azurite": _family(2.5, 25, 0.03, (690, 88, 120), (340, 50, 38, 0.3)),
    "indigo, indanthrone": _family(1.5, 20, 0.08, (630, 78, 55), (340, 50, 45, 0.5)),
    "viridian": _family(1.5, 10, 0.04, (622, 42, 48), (425, 45, 30, 0.55), (330, 50, 35, 0.6)),
    "cobalt green": _family(1, 8, 0.06, (605, 32, 25), (655, 25, 16), (400, 60, 45, 0.6)),
    "chromium oxide": _family(1, 6, 0.1, (602, 32, 48, 0.8), (460, 36, 28), (360, 50, 25, 1.5)),
    "copper green, green earth": _family(1.5, 22, 0.08, (740, 95, 120), (370, 50, 55)),
    "yellow ochre": _family(
        4, 10, 6e-3, (400, 90, 38), (482, 32, 32, 0.4), (655, 55, 45, 0.018), (900, 90, 90, 0.05)
    ),
    "red ochre": _family(
        4, 12, 6e-3, (525, 300, 28), (400, 90, 50, 0.3), (630, 70, 55, 0.06), (870, 70, 90, 0.05)
    ),
    "umber, sienna": _family(4, 30, 0.08, (400, 90, 105), (500, 90, 40, 0.25), (600, 200, 150, 0.1)),
    "Naples yellow": _family(2.5, 25, 1e-3, (400, 90, 45), (440, 90, 75, 0.05)),
    "black": _family(2, 100, 0.5, (400, 300, 400)),
}


def random_absorption(count: int, wavelengths_nm: Floats, rng: np.random.Generator) -> Floats:
    """(count, wavelengths) absorption curves with a peak near 1, each a new member of some family."""
    shares = np.array([family.share for family in FAMILIES.values()])
    counts = rng.multinomial(count, shares / shares.sum())
    curves = []
    for family, members in zip(FAMILIES.values(), counts, strict=True):
        centre_nm, below_nm, above_nm, height = np.array(family.bands).T[..., None]
        each_pigment, each_band = (members, 1, 1), (members, len(family.bands), 1)
        shift_nm = family.shift_nm * rng.uniform(-1, 1, each_pigment) + rng.normal(0, 5, each_band)
        offset_nm = wavelengths_nm - centre_nm - shift_nm
        width_nm = np.where(offset_nm < 0, below_nm, above_nm) * rng.lognormal(0.1, 0.18, each_band)
        # Gaussian near the peak and exponential far from it, as in Urbach's rule.
        shape = np.exp(_TAIL * (1 - np.sqrt(1 + (offset_nm / width_nm) ** 2 / _TAIL)))
        bands = height * rng.lognormal(0, 0.35, each_band) * shape
        curves.append(bands.sum(axis=1) + family.floor * rng.lognormal(-0.6, 0.7, (members, 1)))
    return rng.permutation(np.vstack(curves))


def titanium_white_absorption(wavelengths_nm: Floats) -> Floats:
    """K/S of rutile, whose band gap cuts off the violet below 410 nm."""
    return np.asarray(2 - 2 * np.tanh((wavelengths_nm - 387) / 13))
