"""What the angle methods refuse, and why."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...base import InputError
from ...spectra import Floats, angle_label, parse_angle
from .methods import Design, method_named
from .panels import Indices, Panels

MIN_PANELS = 4
MAX_ANGLES = 1000
SAME_DEG = 0.01


def as_reflectance(reflectance: ArrayLike) -> Floats:
    values = np.asarray(reflectance, float)
    if values.ndim != 3 or 0 in values.shape[1:]:
        raise InputError(f"Reflectance of shape {values.shape} was given. Give (samples, angles, channels).")
    if not np.isfinite(values).all():
        raise InputError(
            f"Sample {np.argwhere(~np.isfinite(values))[0, 0]} has missing or infinite values. "
            "Leave it out, or measure it again."
        )
    return values


def checked_panels(reflectance: ArrayLike, view_deg: ArrayLike, incidence_deg: float = 45.0) -> Panels:
    values, angles = as_reflectance(reflectance), np.asarray(view_deg, float)
    if angles.shape != values.shape[1:2]:
        raise InputError(
            f"The reflectance has {values.shape[1]} angles, but view_deg lists {angles.size}. "
            "Give one angle for each, with reflectance as (samples, angles, channels)."
        )
    if not 2 <= len(angles) <= MAX_ANGLES:
        raise InputError(f"The scan has {len(angles)} angles. Train on a scan of 2 to {MAX_ANGLES:,}.")
    order = angles.argsort()
    if not (np.isfinite(angles).all() and np.all(np.diff(angles[order]) > SAME_DEG)):
        raise InputError("view_deg repeats an angle, or has one that is not a number. List each angle once.")
    return Panels(values if np.all(np.diff(order) > 0) else values[:, order], angles[order], incidence_deg)


def locate_angles(wanted_deg: ArrayLike, view_deg: Floats) -> Indices:
    """Where each wanted angle stands in `view_deg`, or -1."""
    apart = np.abs(np.reshape(wanted_deg, (-1, 1)) - view_deg)
    # The extra column stands for "nowhere", and wins unless an angle is close enough.
    found = np.column_stack([np.full(len(apart), SAME_DEG), apart]).argmin(axis=1)
    return np.asarray(found - 1)


def describe_angles(view_deg: ArrayLike, incidence_deg: float) -> str:
    """Such as "120° (45as15), 25° (45as110)"."""
    return ", ".join(f"{angle:g}° ({angle_label(angle, incidence_deg)})" for angle in np.ravel(view_deg))


def checked_design(
    panels: Panels, method: str, count: int, force: Sequence[float | str], forbid: Sequence[float | str]
) -> Design:
    method_named(method)
    forced, forbidden = (_scanned(panels, angles) for angles in (force, forbid))
    if len(both := np.intersect1d(forced, forbidden)):
        listed = describe_angles(panels.view_deg[both], panels.incidence_deg)
        raise InputError(f"{listed} is both forced and forbidden. Drop it from one list.")
    free = np.setdiff1d(np.arange(len(panels.view_deg)), [*forced, *forbidden])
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


def _scanned(panels: Panels, angles: Sequence[float | str]) -> Indices:
    wanted_deg = np.array([parse_angle(angle, panels.incidence_deg) for angle in np.ravel(angles).tolist()])
    found = locate_angles(wanted_deg, panels.view_deg)
    for angle in wanted_deg[found < 0]:
        nearest = panels.view_deg[np.abs(panels.view_deg - angle).argmin()]
        raise InputError(
            f"{describe_angles(angle, panels.incidence_deg)} is not among the training scan's angles. "
            f"The nearest is {describe_angles(nearest, panels.incidence_deg)}."
        )
    return np.unique(found)
