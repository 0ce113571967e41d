"""What the angle methods refuse, and why."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...base import InputError
from ...spectra import Floats, Geometry
from ...spectra.geometry import (
    GeometryLike,
    absent_geometries,
    as_geometries,
    locate_geometries,
    sorting_order,
    view_directions,
)
from ...spectra.grid import Indices
from .methods import Design, method_named
from .panels import Panels

MIN_PANELS = 4
MAX_ANGLES = 1000


def as_reflectance(reflectance: ArrayLike) -> Floats:
    """A finite (samples, angles, channels) array. Single precision is kept, to save memory."""
    values = np.asarray(reflectance)
    values = values if values.dtype == np.float32 else np.asarray(values, float)
    if values.ndim != 3 or 0 in values.shape[1:]:
        raise InputError(f"Reflectance of shape {values.shape} was given. Give (samples, angles, channels).")
    if not np.isfinite(values).all():
        raise InputError(
            f"Sample {np.argwhere(~np.isfinite(values))[0, 0]} has missing or infinite values. "
            "Leave it out, or measure it again."
        )
    return values


def checked_panels(reflectance: ArrayLike, geometries: Sequence[Geometry]) -> Panels:
    values = as_reflectance(reflectance)
    if len(geometries) != values.shape[1]:
        raise InputError(
            f"The reflectance has {values.shape[1]} angles, but {len(geometries)} are listed. "
            "Give one angle for each, with reflectance as (samples, angles, channels)."
        )
    if not 2 <= len(geometries) <= MAX_ANGLES:
        raise InputError(f"The scan has {len(geometries)} angles. Train on a scan of 2 to {MAX_ANGLES:,}.")
    for index, first in enumerate(locate_geometries(geometries, geometries).tolist()):
        if first != index:
            raise InputError(f"{describe_angles([geometries[index]])} is listed twice. List each angle once.")
    order = sorting_order(geometries)
    in_order = values if np.all(np.diff(order) > 0) else values[:, order]
    return Panels(in_order, tuple(geometries[index] for index in order))


def describe_angles(geometries: Iterable[Geometry]) -> str:
    """Such as "45as15 (120°), 45as25az90": the label, and the stage angle where there is one."""
    return ", ".join(
        each.label if each.azimuth_deg else f"{each.label} ({each.view_deg:g}°)" for each in geometries
    )


def checked_design(
    panels: Panels, method: str, count: int, force: Iterable[GeometryLike], forbid: Iterable[GeometryLike]
) -> Design:
    method_named(method)
    forced, forbidden = (_scanned(panels, angles) for angles in (force, forbid))
    if len(both := np.intersect1d(forced, forbidden)):
        listed = describe_angles(panels.geometries[index] for index in both)
        raise InputError(f"{listed} is both forced and forbidden. Drop it from one list.")
    free = np.setdiff1d(np.arange(len(panels.geometries)), [*forced, *forbidden])
    if not isinstance(count, int | np.integer) or count < 1:
        raise InputError(f"{count!r} is not a number of angles. Ask for a whole number, 1 or more.")
    if count < len(forced):
        raise InputError(f"{len(forced)} angles are forced, but only {count} are wanted. Ask for more.")
    if count > len(forced) + len(free):
        raise InputError(
            f"{count} angles are wanted, but the scan offers only {len(forced) + len(free)}. "
            "Ask for fewer, or train on a denser scan."
        )
    return Design(method, int(count), forced, free)


def supported_angles(panels: Panels, method: str) -> int:
    """The number of independent ways in which the panels vary with angle, as the method sees them."""
    variances = (
        np.linalg.eigvalsh(np.add(*panels.root_covariances)) if method == "auto" else panels.components[0]
    )
    return min(int((variances > max(1e-13 * variances.max(), 1e-24)).sum()), len(panels.reflectance))


def require_support(panels: Panels, design: Design) -> None:
    count = len(panels.reflectance)
    if count < max(MIN_PANELS, design.n_angles):
        raise InputError(
            f"Too few panels: choosing {design.n_angles} angles takes at least {max(MIN_PANELS, design.n_angles)}, "
            f"and there are {count}. Scan more panels (20 or more varied ones work well)"
            f"{', or ask for fewer angles' if count >= MIN_PANELS else ''}."
        )
    if design.n_angles > (supported := supported_angles(panels, design.method)):
        raise InputError(
            f"{design.n_angles} angles are more than the data supports: the panels vary in only {supported} "
            "independent ways. Ask for fewer angles, or train on more varied panels."
        )


def _scanned(panels: Panels, angles: Iterable[GeometryLike]) -> Indices:
    wanted = as_geometries([angles] if isinstance(angles, str) else angles, among=panels.geometries)
    if lacking := absent_geometries(wanted, panels.geometries):
        absent = lacking[0]
        closeness = view_directions(panels.geometries) @ view_directions([absent])[0]
        closeness -= [abs(each.incidence_deg - absent.incidence_deg) for each in panels.geometries]
        raise InputError(
            f"{describe_angles([absent])} is not among the training scan's angles. "
            f"The nearest is {describe_angles([panels.geometries[closeness.argmax()]])}."
        )
    return np.unique(locate_geometries(wanted, panels.geometries))
