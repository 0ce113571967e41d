"""The panels of one or more dense scans that are fit to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base import InputError, some
from ...estimation.angles import Panels, checked_panels, describe_angles
from ...spectra import same_grid
from ...storage import AngleResult
from .sources import (
    AngleSource,
    describe_faults,
    open_angles,
    require_alike,
    source_name,
    usable_values,
)

# An angle that fails for more than this share of the panels is given up, rather than all those panels.
_BAD_ANGLE_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Training:
    panels: Panels
    names: list[str]
    results: list[AngleResult]
    notes: list[str]


def read_training(sources: AngleSource | Sequence[AngleSource]) -> Training:
    """Panels and angles with faults are left out, each with a note."""
    listed = [sources] if isinstance(sources, str) or not isinstance(sources, Sequence) else sources
    if not listed:
        raise InputError("No scan was given. Give a dense scan of some panels, or its result.")
    first = open_angles(listed[0])
    results = [first, *(open_angles(each, first.wavelengths_nm) for each in listed[1:])]
    for result in results:
        _require_trainable(result, first)
    values, faults = map(np.concatenate, zip(*map(usable_values, results), strict=True))
    names = np.array([name for result in results for name in result.names])

    salvageable = (faults > 0).mean(axis=1) <= 0.5
    bad_angles = (faults[salvageable] > 0).sum(axis=0) > max(_BAD_ANGLE_SHARE * salvageable.sum(), 1)
    bad_panels = faults[:, ~bad_angles].any(axis=1)
    if bad_panels.all():
        raise InputError(
            f"No panel of {source_name(first)} has a usable reading at every angle "
            f"({describe_faults(faults)}). Finish the scan, or measure them again."
        )
    notes = [note for result in results for note in result.details.get("notes", ())]
    if bad_angles.any():
        angles = [describe_angles(angle, first.incidence_deg) for angle in first.view_deg[bad_angles]]
        reasons = describe_faults(faults[salvageable][:, bad_angles])
        notes.append(f"Left out, since many panels are unusable there ({reasons}): {some(angles)}.")
    if bad_panels.any():
        reasons = describe_faults(faults[bad_panels][:, ~bad_angles])
        notes.append(f"Left out of training ({reasons}): {some(names[bad_panels].tolist())}.")
    panels = checked_panels(
        values[np.ix_(~bad_panels, ~bad_angles)], first.view_deg[~bad_angles], first.incidence_deg
    )
    return Training(panels, names[~bad_panels].tolist(), results, list(dict.fromkeys(notes)))


def _require_trainable(result: AngleResult, first: AngleResult) -> None:
    if not result.measured.all():
        raise InputError(
            f"{source_name(result)} holds predicted values. Train on a dense scan, all measured."
        )
    require_alike(result, source_name(first), first.wavelengths_nm, first.incidence_deg)
    if not same_grid(result.view_deg, first.view_deg):
        raise InputError(
            f"The angles differ: {source_name(result)} has {len(result.view_deg)} and {source_name(first)} has "
            f"{len(first.view_deg)}, not all the same. Train on scans that were made with one list of angles."
        )
