"""The session of a camera: its setups, charts and tiles."""

import math

import numpy as np

from ...base import InputError, suggest
from ...base.settings import load_settings
from ...spectra import Spectra
from ...spectra.chart_layout import arrange_reference
from ...storage import Position, Role, Tile
from ...storage.scan.readings import MAX_TILES
from .camera_rig import CameraRig
from .drivers import find_drivers
from .optics import known_sensitivities
from .plan import ObjectTable, PaintingPlan
from .session import Axis, Session

_LIFETIME_MIN = 180


def painting_session(plan: PaintingPlan, where: str) -> Session:
    """`where` names the plan in messages."""
    rig = plan.rig if isinstance(plan.rig, CameraRig) else load_settings(plan.rig, CameraRig)
    setups = rig.setups
    for name in plan.exposure.fixed_s:
        if name not in setups:
            raise InputError(
                f"{where}: exposure.fixed_s names '{name}', which is no band. {suggest(name, setups)}"
            )
    spectra: dict[str, Spectra] = {}
    grids: dict[str, tuple[int, int]] = {}
    for role, chart in ((Role.CHART, plan.chart), (Role.VERIFICATION, plan.verification)):
        if chart:
            spectra[str(role)], grids[str(role)] = arrange_reference(chart.reference.read(), chart.grid)
    if plan.references.white:
        spectra["white"] = plan.references.white.read().single("a certificate")
    if system := known_sensitivities(rig):
        spectra["system"] = system
    tiles = {each.name: laid for each in plan.objects if (laid := _tiles(each, plan.overlap, rig, where))}

    visible = [name for name, each in setups.items() if each.use == "estimate"] or list(setups)
    axes = {}
    if tiles:
        axes["easel"] = Axis(lambda position: _easel_mm(position, rig), settle_s=rig.travel.settle_s)
    if rig.focus:
        axes["focus"] = Axis(lambda position: position.focus_mm, rig.travel.focus_backlash_mm)
    return Session(
        plan=plan,
        rig=rig,
        drivers=find_drivers(rig, plan.rig_name),
        samples=tuple(each.sample for each in plan.objects),
        positions=tuple(Position(name) for name in setups),
        reference_frames={Role.WHITE: plan.references.white_frames, Role.FLAT: plan.references.flat_frames},
        lifetime_s=60 * (plan.references.lifetime_min or _LIFETIME_MIN),
        spectra=spectra,
        axes=axes,
        setups=setups,
        tiles=tiles,
        grids=grids,
        notes=tuple(rig.simulation.unused_notes(plan.rig_name, is_camera=True)),
        lens_grid=Position(visible[len(visible) // 2]) if plan.lens_grid else None,
        objection=lambda position: (
            None
            if position.setup in setups
            else f"no filter or band of this rig, which has {', '.join(setups)}"
        ),
    )


def _tiles(painting: ObjectTable, overlap: float, rig: CameraRig, where: str) -> tuple[Tile, ...]:
    """Evenly spaced, to and fro along the rows. None if one frame shows it all."""
    if painting.size_mm is None:
        return ()
    if rig.optics.field_mm is None:
        raise InputError(
            f"{where}: '{painting.name}' has a size, but the rig does not say how much one frame shows. "
            "Add field_mm = [width, height] to its [optics]."
        )
    beyond_mm = np.maximum(np.subtract(painting.size_mm, rig.optics.field_mm), 0)
    strides = beyond_mm / np.multiply(rig.optics.field_mm, 1 - overlap)
    columns, rows = (math.ceil(round(each, 6)) + 1 for each in strides)
    if columns * rows == 1:
        return ()
    if rig.easel is None:
        raise InputError(
            f"{where}: '{painting.name}' needs {columns} × {rows} tiles, but the rig has no easel. "
            'Add an [easel]; with driver = "manual" you move it by hand.'
        )
    if columns * rows > MAX_TILES:
        raise InputError(
            f"{where}: '{painting.name}' needs {columns * rows:,} tiles, and the limit is {MAX_TILES:,}. "
            "Check that size_mm and field_mm are in millimetres."
        )
    x_mm, y_mm = (
        np.linspace(0, *each).round(3).tolist() for each in zip(beyond_mm, (columns, rows), strict=True)
    )
    return tuple(
        Tile(row, column, x_mm[column], y_mm[row])
        for row in range(rows)
        for column in sorted(range(columns), reverse=row % 2 == 1)
    )


def _easel_mm(position: Position, rig: CameraRig) -> tuple[float, float] | None:
    if (tile := position.tile) is None:
        return None
    (x_mm, y_mm), (x_sign, y_sign) = rig.travel.origin_mm, rig.travel.signs
    return x_mm + x_sign * (tile.x_mm or 0), y_mm + y_sign * (tile.y_mm or 0)
