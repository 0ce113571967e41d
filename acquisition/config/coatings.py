"""The session of a spectrometer: its geometries, panels and white tile."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...base import InputError, some
from ...base.settings import check_settings, load_settings
from ...base.text import quoted
from ...spectra import Geometry, Spectra
from ...spectra.formats import find_rows, keyword
from ...spectra.geometry import PAPER_VIEW_DEG, as_geometries, sweeps
from ...storage import Position, Role, Sample
from .drivers import find_drivers
from .goniometer_rig import GoniometerRig
from .plan import CoatingsPlan, PanelList, SampleTable
from .session import Axis, Session

_LIFETIME_MIN = 60
_PANEL_COLUMNS = {name: name for name in Sample.model_fields} | {
    "batch": "batch|lot",
    "standard": "standard|master",
}
_SPOT_COLUMNS = ("x", "y", "radius_px")
"""Of a list of spots on a painting. They are for processing."""


def coatings_session(plan: CoatingsPlan, where: str) -> Session:
    """`where` names the plan in messages."""
    rig = plan.rig if isinstance(plan.rig, GoniometerRig) else load_settings(plan.rig, GoniometerRig)
    if plan.exposure.fixed_s:
        raise InputError(
            f"{where}: exposure.fixed_s is for a camera; at each angle the time adapts. Remove it."
        )
    geometries = _geometries(plan, rig)
    refused = [
        f"{each.view_deg:g}° ({each.label}) is {why}"
        for each in geometries
        if (why := rig.objection(each, allow_glare=plan.specular))
    ]
    if refused:
        raise InputError(f"{where}: {some(refused)}. List other angles, or change {plan.rig_name}.")
    spectra = {}
    if plan.references.white:
        spectra["white"] = _by_geometry(plan.references.white.read(), geometries, rig.geometry.incidence_deg)
    notes = rig.simulation.unused_notes(plan.rig_name, is_camera=False)
    panels = _listed(plan.panels, notes) if isinstance(plan.panels, Path) else plan.panels
    return Session(
        plan=plan,
        rig=rig,
        drivers=find_drivers(rig, plan.rig_name),
        samples=tuple(each.sample for each in panels),
        notes=tuple(notes),
        positions=tuple(Position(geometry=each) for each in geometries),
        reference_frames={Role.WHITE: plan.references.white_frames},
        lifetime_s=60 * (plan.references.lifetime_min or _LIFETIME_MIN),
        spectra=spectra,
        axes=_axes(rig),
        spots=plan.spots,
        placing="Place {}." if rig.stage else "Put the probe on {}.",
        retakes_renew_references=True,
        adapts_each_reading=True,
        objection=lambda position: (
            rig.objection(position.geometry, allow_glare=plan.specular) if position.geometry else "no angle"
        ),
        in_glare=frozenset(Position(geometry=each) for each in geometries if rig.objection(each)),
    )


def _geometries(plan: CoatingsPlan, rig: GoniometerRig) -> list[Geometry]:
    """By incidence and then by viewing angle. Labels bring their own incidence, and stage angles take each."""
    geometries: set[Geometry] = set()
    for incidence_deg in plan.incidences_deg or [rig.geometry.incidence_deg]:
        if plan.angles:
            geometries.update(as_geometries(plan.angles, incidence_deg))
        elif rig.stage is None:
            geometries.add(Geometry(rig.geometry.view_deg, incidence_deg))
        elif plan.incidences_deg is None:
            geometries.update(as_geometries(PAPER_VIEW_DEG.tolist(), incidence_deg))
        else:
            sweep = as_geometries(
                np.arange(PAPER_VIEW_DEG[0], PAPER_VIEW_DEG[-1] + 1).tolist(), incidence_deg
            )
            # If it can reach none of them, the reason is the lamp's, and is reported.
            geometries.update([each for each in sweep if not rig.objection(each)] or sweep[:1])
    return sorted(geometries, key=lambda each: each.sort_key)


def _axes(rig: GoniometerRig) -> dict[str, Axis]:
    arms, axes = rig.geometry, {}
    if rig.lamp_stage:
        axes["lamp_stage"] = Axis(
            lambda at: at.geometry and arms.lamp_deg(at.geometry), settle_s=arms.settle_s
        )
    if rig.stage:
        run_up_deg = -arms.backlash_deg if arms.stage_reversed else arms.backlash_deg
        axes["stage"] = Axis(
            lambda at: at.geometry and arms.stage_deg(at.geometry), run_up_deg, arms.settle_s
        )
    return axes


def _listed(path: Path, notes: list[str]) -> tuple[SampleTable, ...]:
    """The rows of a table with a `name` column, such as a list of spots on a painting."""
    rows = find_rows(path, _PANEL_COLUMNS, required=["name"])
    if not rows:
        raise InputError(f"{path} lists no panels. Give it a column headed 'name', and a row for each.")
    others = dict.fromkeys(heading for row in rows for heading in row.others)
    if unused := [quoted(heading) for heading in others if keyword(heading) not in _SPOT_COLUMNS]:
        notes.append(f"{path}: these columns were not used: {some(unused)}.")
    return check_settings({"panels": [row.cells for row in rows]}, PanelList, path).panels


def _by_geometry(certificate: Spectra, geometries: Sequence[Geometry], incidence_deg: float) -> Spectra:
    """A certificate's rows are named by angle, and are interpolated to the plan's. One row serves for all."""
    if len(certificate) == 1:
        return certificate
    try:
        known = as_geometries(certificate.names, incidence_deg)
    except InputError as error:
        raise InputError(f"{certificate.source}: each spectrum must be named by its angle. {error}") from None
    values = np.empty((len(geometries), len(certificate.wavelengths_nm)))
    for lit_deg, wanted in sweeps(geometries).items():
        rows = sweeps(known).get(lit_deg, np.array([], np.intp))
        known_deg, view_deg = [known[row].view_deg for row in rows], [geometries[n].view_deg for n in wanted]
        if not known_deg or view_deg[0] < known_deg[0] or view_deg[-1] > known_deg[-1]:
            covered = f"{known_deg[0]:g}-{known_deg[-1]:g}°" if known_deg else "nothing"
            raise InputError(
                f"{certificate.source} covers {covered} with light at {lit_deg:g}°, but the plan needs "
                f"{view_deg[0]:g}-{view_deg[-1]:g}°. Measure fewer angles, or give a fuller certificate."
            )
        values[wanted] = np.transpose(
            [np.interp(view_deg, known_deg, each) for each in certificate.values[rows].T]
        )
    names = tuple(each.label for each in geometries)
    return Spectra(names, certificate.wavelengths_nm, values, certificate.source, certificate.notes)
