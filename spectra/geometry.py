"""Viewing angles in the plane of incidence.

`view_deg` runs from the surface on the lamp's side, so with light at 45° the specular direction is 135°.
The trade counts from that direction instead: `45as15` is light at 45°, seen 15° from specular.
"""

import re
from typing import NamedTuple

import numpy as np

from ..base import InputError
from .grid import Floats

PAPER_VIEW_DEG: Floats = np.concatenate([np.arange(10, 36), np.arange(55, 126), np.arange(145, 171)]) * 1.0
"""The 123 angles of Koirala et al."""

_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"


class Geometry(NamedTuple):
    """The directions of lamp and detector. A non-zero `azimuth_deg` turns the view about the specular one."""

    view_deg: float
    incidence_deg: float = 45.0
    azimuth_deg: float = 0.0

    @property
    def label(self) -> str:
        """Such as `45as15`, or `45as25az90` out of the plane of incidence."""
        turned = f"az{self.azimuth_deg:g}" if self.azimuth_deg else ""
        return angle_label(self.view_deg, self.incidence_deg) + turned


def specular_deg(incidence_deg: float = 45) -> float:
    return 90 + incidence_deg


def angle_label(view_deg: float, incidence_deg: float = 45) -> str:
    """120 becomes `45as15`."""
    return f"{incidence_deg:g}as{round(specular_deg(incidence_deg) - view_deg, 3) + 0.0:g}"


def parse_geometry(label: str | float, incidence_deg: float = 45) -> Geometry:
    """`15as-15`, `45as25az90`, or a stage angle with light at `incidence_deg`."""
    in_plane, _, azimuth = str(label).lower().partition("az")
    if azimuth and not re.fullmatch(_NUMBER, azimuth.strip()):
        raise InputError(f"'{label}' is not a geometry. Write one such as 45as15 or 45as25az90.")
    if stated := re.match(rf"\s*({_NUMBER})\s*°?\s*as", in_plane):
        incidence_deg = float(stated[1].replace(",", "."))
    view_deg = parse_angle(in_plane, incidence_deg)
    return Geometry(view_deg, float(incidence_deg), float(azimuth.replace(",", ".") or 0))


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
