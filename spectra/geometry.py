"""The directions of lamp and detector, and their notations.

`view_deg` runs from the surface on the lamp's side, so with light at 45° the specular direction is 135°.
The trade counts from that direction instead: `45as15` is light at 45°, seen 15° from specular.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..base import InputError
from .grid import Floats, Indices

PAPER_VIEW_DEG: Floats = np.concatenate([np.arange(10, 36), np.arange(55, 126), np.arange(145, 171)]) * 1.0
"""The 123 angles of Koirala et al."""

STANDARD_ASPECULAR_DEG = {
    "ASTM": (15, 45, 110),
    "DIN": (25, 45, 75),
    "commercial": (-15, 15, 25, 45, 75, 110),
}
"""The trade's usual sets of angles, with light at 45°."""

_NUMBER = r"[-+]?\d+(?:\.\d+)?"
# Far below what a stage can tell apart, and above the rounding of a label.
_SAME_DEG = 0.01


class Geometry(NamedTuple):
    """The directions of lamp and detector.

    A non-zero `azimuth_deg` turns the view about the specular direction, starting from the side away from
    the normal, as X-Rite's notation does. `view_deg` then only says how far from specular the view is.
    """

    view_deg: float
    incidence_deg: float = 45.0
    azimuth_deg: float = 0.0

    @property
    def aspecular_deg(self) -> float:
        """From the specular direction, positive towards the normal."""
        return specular_deg(self.incidence_deg) - self.view_deg

    @property
    def label(self) -> str:
        """Such as `45as15`, or `45as25az90` out of the plane of incidence."""
        turned = f"az{self.azimuth_deg:g}" if self.azimuth_deg else ""
        return f"{self.incidence_deg:g}as{round(self.aspecular_deg, 3):zg}{turned}"

    @property
    def sort_key(self) -> tuple[float, float, float]:
        """By incidence, then the plane of incidence before other azimuths, then by stage angle."""
        return self.incidence_deg, self.azimuth_deg % 360, self.view_deg


GeometryLike: TypeAlias = Geometry | str | float
"""A geometry, its label, or a stage angle."""


def as_geometries(
    given: Iterable[GeometryLike], incidence_deg: float = 45, *, among: Sequence[Geometry] = ()
) -> tuple[Geometry, ...]:
    """A stage angle has the light at `incidence_deg`, or where it is for the geometries that it is `among`."""
    incidences = sorted({each.incidence_deg for each in among}) or [incidence_deg]

    def geometry(angle: GeometryLike) -> Geometry:
        if isinstance(angle, Geometry):
            return angle
        if len(incidences) > 1 and "as" not in _plain(angle):
            raise InputError(
                f"'{angle}' does not say where the lamp is, and the scan has it at "
                f"{' and '.join(f'{each:g}°' for each in incidences)}. Write a label such as 45as15."
            )
        return parse_geometry(angle, incidences[0])

    return tuple(map(geometry, given))


def standard_geometries(name: str, incidence_deg: float = 45) -> tuple[Geometry, ...]:
    return tuple(Geometry(90 + incidence_deg - each, incidence_deg) for each in STANDARD_ASPECULAR_DEG[name])


def view_directions(geometries: Sequence[Geometry]) -> Floats:
    """(geometries, 3) unit vectors to the detector, with z along the normal and x away from the lamp."""
    view, incidence, azimuth = np.radians(np.reshape(geometries, (-1, 3)).T)
    aspecular = np.pi / 2 + incidence - view
    azimuth = np.where(azimuth == 0, np.pi, azimuth)
    along = np.cos(aspecular)
    outwards = np.sin(aspecular) * np.cos(azimuth)
    x = along * np.sin(incidence) + outwards * np.cos(incidence)
    z = along * np.cos(incidence) - outwards * np.sin(incidence)
    return np.stack([x, np.sin(aspecular) * np.sin(azimuth), z], axis=-1)


def locate_geometries(wanted: Sequence[Geometry], among: Sequence[Geometry]) -> Indices:
    """Where each wanted geometry stands in `among`, or -1. Two notations for one direction match."""
    first, second = (
        np.column_stack([np.degrees(view_directions(each)), [geometry.incidence_deg for geometry in each]])
        for each in (wanted, among)
    )
    apart_deg = np.linalg.norm(first[:, None] - second, axis=-1)
    # The extra column stands for "nowhere", and wins unless a geometry is close enough.
    return np.asarray(np.column_stack([np.full(len(first), _SAME_DEG), apart_deg]).argmin(axis=1) - 1)


def absent_geometries(wanted: Sequence[Geometry], among: Sequence[Geometry]) -> list[Geometry]:
    return [wanted[index] for index in np.flatnonzero(locate_geometries(wanted, among) < 0).tolist()]


def sorting_order(geometries: Sequence[Geometry]) -> Indices:
    """The indices that sort them by `Geometry.sort_key`."""
    return np.array(sorted(range(len(geometries)), key=lambda index: geometries[index].sort_key), np.intp)


def sweeps(geometries: Sequence[Geometry]) -> dict[float, Indices]:
    """For each incidence, the indices of its geometries in the plane of incidence, by rising stage angle."""
    by_incidence: dict[float, list[int]] = {}
    for index in sorting_order(geometries).tolist():
        if not geometries[index].azimuth_deg:
            by_incidence.setdefault(geometries[index].incidence_deg, []).append(index)
    return {incidence_deg: np.array(indices, np.intp) for incidence_deg, indices in by_incidence.items()}


def specular_deg(incidence_deg: float = 45) -> float:
    return 90 + incidence_deg


def parse_geometry(label: str | float, incidence_deg: float = 45) -> Geometry:
    """`15as-15`, `45as25az90`, or a stage angle (120, "120°") with light at `incidence_deg`."""
    match = re.fullmatch(rf"(?:({_NUMBER})as)?({_NUMBER})(?:az({_NUMBER}))?", _plain(label))
    if not match:
        raise InputError(
            f"'{label}' is not an angle. Write a label such as 45as15 or 45as25az90, or a stage angle such as 120."
        )
    view_deg, azimuth_deg = float(match[2]), float(match[3] or 0)
    if match[1]:
        incidence_deg = float(match[1])
        view_deg = specular_deg(incidence_deg) - view_deg
    if not 0 <= incidence_deg < 90:
        raise InputError(f"'{label}' is lit from behind the panel. Incidence lies between 0° and 90°.")
    if not 0 < view_deg < 180:
        raise InputError(f"'{label}' looks from behind the panel. Stage angles lie between 0° and 180°.")
    geometry = Geometry(view_deg, float(incidence_deg), azimuth_deg)
    if azimuth_deg and view_directions([geometry])[0, 2] <= 0:
        raise InputError(f"'{label}' looks from behind the panel. Check its azimuth.")
    return geometry


def _plain(angle: str | float) -> str:
    return re.sub(r"\s|°|deg", "", str(angle).lower()).replace("−", "-").replace(",", ".")
