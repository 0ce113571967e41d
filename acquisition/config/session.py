"""A plan with its rig and every file they name, loaded and checked before anything moves."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...base import FilePath, InputError, suggest
from ...base.settings import check_settings
from ...base.toml import read_toml
from ...instruments import Device, Lab
from ...spectra import (
    PAPER_VIEW_DEG,
    Floats,
    Geometry,
    Spectra,
    angle_label,
    arrange_reference,
    parse_angle,
    wavelength_grid,
)
from ...storage import Position, Role
from .drivers import find_driver
from .plan import CoatingsPlan, PaintingPlan, Plan, Subject
from .rig import CameraRig, GoniometerRig, Rig


@dataclass(frozen=True, eq=False)
class Session:
    """`positions` are the bands or angles. `spectra` and `grids` go into the scan."""

    plan: Plan
    rig: Rig
    drivers: dict[str, Callable[[Lab], Device] | None]
    subjects: tuple[Subject, ...]
    positions: tuple[Position, ...]
    spots: int
    lifetime_s: float
    spectra: dict[str, Spectra]
    grids: dict[str, tuple[int, int]]

    @property
    def details(self) -> dict[str, Any]:
        return {
            "plan": self.plan.model_dump(mode="json"),
            "rig": self.rig.model_dump(mode="json"),
            "operator": self.plan.operator,
            "objects": [subject.model_dump(exclude_defaults=True) for subject in self.subjects],
            "spots": self.spots,
            "notes": [note for table in self.spectra.values() for note in table.notes],
        }


def load_session(plan_path: FilePath) -> Session:
    path = Path(plan_path)
    values = read_toml(path)
    keys = {key.lower() for key in values}
    if "rig" not in keys and "shutter" in keys:
        raise InputError(f"{path} is a rig file. Give the plan that names it.")
    if keys & {"panels", "angles", "spots"}:
        coatings = check_settings(values, CoatingsPlan, path)
        return _coatings(coatings, check_settings(read_toml(coatings.rig), GoniometerRig, coatings.rig), path)
    painting = check_settings(values, PaintingPlan, path)
    return _painting(painting, check_settings(read_toml(painting.rig), CameraRig, painting.rig), path)


def _painting(plan: PaintingPlan, rig: CameraRig, path: Path) -> Session:
    bands = [each.name for each in rig.filters]
    for name in sorted(plan.exposure.fixed_s.keys() - set(bands)):
        raise InputError(
            f"{path}: exposure.fixed_s names '{name}', which is no filter. {suggest(name, bands)}"
        )
    spectra: dict[str, Spectra] = {}
    grids: dict[str, tuple[int, int]] = {}
    for role, chart in ((Role.CHART, plan.chart), (Role.VERIFICATION, plan.verification)):
        if chart:
            spectra[str(role)], grids[str(role)] = arrange_reference(chart.reference.read(), chart.grid)
    if plan.references.white:
        spectra["white"] = plan.references.white.read().single("a certificate")
    if rig.optics.system or (rig.optics.filters and rig.optics.lamp and rig.optics.sensor):
        spectra["system"] = _system(rig)
    positions = tuple(Position(name) for name in bands)
    lifetime_s = 60 * (plan.references.lifetime_min or 180)
    return Session(plan, rig, _drivers(plan, rig), plan.objects, positions, 1, lifetime_s, spectra, grids)


def _coatings(plan: CoatingsPlan, rig: GoniometerRig, path: Path) -> Session:
    geometry = rig.geometry
    if plan.exposure.fixed_s:
        raise InputError(
            f"{path}: exposure.fixed_s is for filters; at each angle the time adapts. Remove it."
        )
    view_deg = sorted({parse_angle(angle, geometry.incidence_deg) for angle in plan.angles or PAPER_VIEW_DEG})
    refused = [
        f"{angle:g}° ({angle_label(angle, geometry.incidence_deg)}) is {why}"
        for angle in view_deg
        if (why := geometry.objection(angle))
    ]
    if refused:
        listed = "; ".join(refused[:6]) + (f"; and {len(refused) - 6} more" if refused[6:] else "")
        raise InputError(f"{path}: {listed}. List other angles, or change [geometry] in {plan.rig.name}.")
    spectra = {}
    if plan.references.white:
        spectra["white"] = _by_angle(plan.references.white.read(), np.array(view_deg), geometry.incidence_deg)
    positions = tuple(Position(geometry=Geometry(float(angle), geometry.incidence_deg)) for angle in view_deg)
    lifetime_s = 60 * (plan.references.lifetime_min or 60)
    return Session(
        plan, rig, _drivers(plan, rig), plan.panels, positions, plan.spots, lifetime_s, spectra, {}
    )


def _drivers(plan: Plan, rig: Rig) -> dict[str, Callable[[Lab], Device] | None]:
    return {kind: find_driver(kind, table, plan.rig) for kind, table in rig.devices.items()}


def _system(rig: CameraRig) -> Spectra:
    optics = rig.optics
    source = optics.system or optics.filters
    assert source is not None
    curves = source.read("emission" if optics.system else "transmittance")
    curves = curves.take([curves.row_of(each.name) for each in rig.filters])
    factors = [
        curves,
        *(each.read("emission").single("a lamp or sensor") for each in (optics.lamp, optics.sensor) if each),
    ]
    first_nm = max(380, *(np.ceil(each.wavelengths_nm[0] / 2) * 2 for each in factors))
    shared_nm = wavelength_grid(first_nm, min(780, *(each.wavelengths_nm[-1] for each in factors)), 2)
    product = np.prod(np.broadcast_arrays(*(each.resampled(shared_nm).values for each in factors)), axis=0)
    for name, total in zip(curves.names, product.sum(axis=1), strict=True):
        if not total > 0:
            raise InputError(f"{curves.source}: '{name}' passes no visible light. Check its curve.")
    return Spectra(curves.names, shared_nm, product, curves.source, curves.notes)


def _by_angle(certificate: Spectra, view_deg: Floats, incidence_deg: float) -> Spectra:
    """A certificate's rows are named by angle, and are interpolated to the plan's. One row serves for all."""
    if len(certificate) == 1:
        return certificate
    try:
        known_deg = np.array([parse_angle(name, incidence_deg) for name in certificate.names])
    except InputError as error:
        raise InputError(f"{certificate.source}: each spectrum must be named by its angle. {error}") from None
    if view_deg[0] < known_deg.min() or view_deg[-1] > known_deg.max():
        raise InputError(
            f"{certificate.source} covers {known_deg.min():g}-{known_deg.max():g}°, but the plan needs "
            f"{view_deg[0]:g}-{view_deg[-1]:g}°. Measure fewer angles, or give a fuller certificate."
        )
    order = np.argsort(known_deg)
    values = np.array(
        [np.interp(view_deg, known_deg[order], column) for column in certificate.values[order].T]
    )
    names = tuple(angle_label(angle, incidence_deg) for angle in view_deg)
    return Spectra(names, certificate.wavelengths_nm, values.T, certificate.source, certificate.notes)
