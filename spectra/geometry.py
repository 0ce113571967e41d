"""Viewing angles in the plane of incidence.

`view_deg` runs from the surface on the lamp's side, so with light at 45° the specular direction is 135°.
The trade counts from that direction instead: `45as15` is light at 45°, seen 15° from specular.
"""

import re

import numpy as np

from .errors import InputError
from .grid import Floats

PAPER_VIEW_DEG: Floats = np.concatenate([np.arange(10, 36), np.arange(55, 126), np.arange(145, 171)]) * 1.0
"""The 123 angles of Koirala et al."""

_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"


def specular_deg(incidence_deg: float = 45) -> float:
    return 90 + incidence_deg


def angle_label(view_deg: float, incidence_deg: float = 45) -> str:
    """120 becomes `45as15`."""
    return f"{incidence_deg:g}as{round(specular_deg(incidence_deg) - view_deg, 3) + 0.0:g}"


def parse_angle(angle: str | float, incidence_deg: float = 45) -> float:
    """A stage angle (120, "120°") or an aspecular one ("45as15"), as `view_deg`."""
    text = re.sub(r"\s|°|deg", "", str(angle).lower()).replace("−", "-")
    match = re.fullmatch(rf"(?:({_NUMBER})as)?({_NUMBER})", text)
    if not match:
        raise InputError(f"'{angle}' is not an angle. Write a stage angle such as 120, or 45as15.")
    view_deg = float(match[2].replace(",", "."))
    if match[1]:
        if float(match[1].replace(",", ".")) != incidence_deg:
            raise InputError(
                f"'{angle}' asks for light at {match[1]}°, but it falls at {incidence_deg:g}°. "
                f"Write {incidence_deg:g}as{match[2]}."
            )
        view_deg = specular_deg(incidence_deg) - view_deg
    if not 0 < view_deg < 180:
        raise InputError(f"'{angle}' looks from behind the panel. Stage angles lie between 0° and 180°.")
    return view_deg
