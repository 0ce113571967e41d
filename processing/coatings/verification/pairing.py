"""Lining up panels with their master: on one grid, at the same angles, and predicted alike."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....base import InputError, some, suggest
from ....spectra import Floats, Geometry
from ....spectra.geometry import absent_geometries, locate_geometries
from ....spectra.grid import describe_grid, same_grid
from ....storage import AngleResult, Mask
from ..models.model import AngleModel
from ..models.prediction import predict_angles
from ..sources import AngleSource, covers, on_grid, open_angles, require_colour


class Pair(NamedTuple):
    """`model` is set if it predicted both from the same angles, so that its error cancels in their difference.

    `master_on_file` has the angles at which the master need not be measured again with a further scan.
    """

    panels: AngleResult
    master: AngleResult
    model: AngleModel | None = None
    master_on_file: tuple[Geometry, ...] = ()


def pair_up(
    source: AngleSource,
    master: AngleSource,
    name: str | None,
    model: AngleModel | None,
    wanted: Sequence[Geometry],
) -> Pair:
    """The model predicts its own angles, and if it can, the `wanted` ones."""
    panels, standard, is_one_scan = _open_both(source, master, name, model.wavelengths_nm if model else None)
    pair = _on_one_grid(panels, standard)
    on_file = () if is_one_scan else _measured_only(pair.master).geometries
    return (pair if model is None else _predicted_alike(pair, model, wanted))._replace(master_on_file=on_file)


def _open_both(
    source: AngleSource, master: AngleSource, name: str | None, wavelengths_nm: Floats | None
) -> tuple[AngleResult, AngleResult, bool]:
    """The panels, the master, and whether they come from one scan."""
    # Unlike Path's, this test never raises on a panel's name that no file could have.
    if isinstance(master, AngleResult) or name is not None or os.path.isfile(master):  # noqa: PTH113
        masters = open_angles(master, wavelengths_nm)
        if name is None and len(masters.names) > 1:
            raise InputError(
                f"{masters.source} holds {len(masters.names)} panels ({some(list(masters.names))}). "
                "Say which is the master with `master_name=`."
            )
        row = 0 if name is None else _row_of(name, masters, f"{masters.source} has no panel '{name}'.")
        require_colour(masters, f"The master '{masters.names[row]}' ({masters.source})")
        panels = open_angles(source, masters.wavelengths_nm)
        if not (source is master or (panels.record.scan and panels.record.scan == masters.record.scan)):
            return panels, masters.take([row]), False
        name = masters.names[row]
    else:
        panels, name = open_angles(source, wavelengths_nm), str(master)
        masters = panels
        row = _row_of(name, panels, f"'{name}' is neither a file nor a panel of {panels.source}.")
    others = [each for each, other in enumerate(panels.names) if other != name]
    if not others:
        raise InputError(f"{panels.source} holds only the master. Give the scan of the panels to judge.")
    return panels.take(others), masters.take([row]), True


def _row_of(name: str, result: AngleResult, problem: str) -> int:
    if name not in result.names:
        raise InputError(f"{problem} {suggest(name, result.names)}")
    return result.names.index(name)


def _on_one_grid(panels: AngleResult, master: AngleResult) -> Pair:
    """Two ranges would give one paint two colours, so the wider is cut to the narrower."""
    require_colour(panels, panels.source)
    own_nm, master_nm = panels.wavelengths_nm, master.wavelengths_nm
    if panels.is_lab or master.is_lab or same_grid(own_nm, master_nm):
        return Pair(panels, master)
    difference = (
        f"The master '{master.names[0]}' ({master.source}) has {describe_grid(master_nm)}, "
        f"but the panels have {describe_grid(own_nm)}."
    )
    if not (covers(master_nm, own_nm) or covers(own_nm, master_nm)):
        raise InputError(f"{difference} Process the master again with the panels' `wavelengths_nm=`.")
    grid = own_nm if covers(master_nm, own_nm) else master_nm
    note = f"{difference} Both are compared on {describe_grid(grid)}."
    return Pair(on_grid(panels, grid).noting(note), on_grid(master, grid))


def _predicted_alike(pair: Pair, model: AngleModel, wanted: Sequence[Geometry]) -> Pair:
    panels, master = (_measured_only(each) for each in pair[:2])
    if not any(absent_geometries(model.record.geometries, each.geometries) for each in (panels, master)):
        return pair
    short, reference = _shared_with(panels, master), _shared_with(master, panels)
    # Whichever lacks the model's angles is the one that an error should name.
    model = model.adapted_to(
        reference if absent_geometries(model.inputs, master.geometries) else short, wanted
    )
    filled = predict_angles(short, model)
    if len(short.geometries) < len(panels.geometries):
        # An angle that the master lacks cannot be judged as measured, but it can still refute a prediction.
        refuted = Mask.UNFAMILIAR.found_in(
            np.bitwise_or.reduce(predict_angles(panels, model).mask, axis=(1, 2))
        )
        marks = Mask.UNFAMILIAR.where(refuted[:, None] & ~filled.measured)
        filled = replace(filled, mask=filled.mask | marks[..., None])
    return Pair(filled, predict_angles(reference, model), model)


def _measured_only(result: AngleResult) -> AngleResult:
    return replace(result.at(np.flatnonzero(result.measured.all(axis=0))), uncertainty=None)


def _shared_with(result: AngleResult, other: AngleResult) -> AngleResult:
    columns = np.flatnonzero(locate_geometries(result.geometries, other.geometries) >= 0)
    if not len(columns):
        raise InputError(
            f"{result.source} and {other.source} share no measured angle. Measure the master with the panels' plan."
        )
    return result.at(columns)
