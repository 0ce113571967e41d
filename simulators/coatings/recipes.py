"""Invented coatings, each drawn at random from its name."""

import math
import re
from typing import Any

from .model import Coating, Flakes, Kind, Pigment, seeded_random

_WINDOWS_NM = {"red": (760, 160), "yellow": (720, 210), "green": (525, 35), "blue": (455, 40)}
_PAPER_PANELS: dict[Kind, int] = {"metallic": 21, "pearl": 9}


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
    random = seeded_random(name, seed)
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
