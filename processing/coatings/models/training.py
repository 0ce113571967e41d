"""The panels of one or more dense scans that are fit to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....base import InputError, some
from ....estimation.angles import Panels, checked_panels, describe_angles
from ....spectra import Floats
from ....spectra.geometry import locate_geometries
from ....spectra.grid import describe_grid, same_grid
from ....storage import AngleResult
from ....storage.coatings_records import AngleRecord
from ..sources import AngleSource, describe_faults, open_angles, usable_values

# An angle that fails for more than this share of the panels is given up, rather than all those panels.
_BAD_ANGLE_SHARE = 0.25
# An exported table rounds by less than this, and two measurements differ by far more.
_SAME_SHARE = 1e-5


@dataclass(frozen=True, eq=False)
class TrainingPanels:
    """`sources` has the name and the record of each scan."""

    panels: Panels
    wavelengths_nm: Floats
    names: tuple[str, ...]
    sources: list[tuple[str, AngleRecord]]
    notes: tuple[str, ...]


def read_training(sources: AngleSource | Sequence[AngleSource]) -> TrainingPanels:
    """Panels and angles with faults, and repeated panels, are left out, each with a note."""
    listed = [sources] if isinstance(sources, str) or not isinstance(sources, Sequence) else sources
    if not listed:
        raise InputError("No scan was given. Give a dense scan of some panels, or its result.")
    first = open_angles(listed[0])
    results = [first, *(open_angles(each, first.wavelengths_nm) for each in listed[1:])]
    for result in results:
        _require_trainable(result, first)
    parts = [usable_values(result) for result in results]
    values, faults = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    names = np.array([name for result in results for name in result.names])

    salvageable = (faults > 0).mean(axis=1) <= 0.5
    bad_angles = (faults[salvageable] > 0).sum(axis=0) > max(_BAD_ANGLE_SHARE * salvageable.sum(), 1)
    bad_panels = faults[:, ~bad_angles].any(axis=1)
    if bad_panels.all():
        raise InputError(
            f"No panel of {first.source} has a usable reading at every angle "
            f"({describe_faults(faults)}). Finish the scan, or measure them again."
        )
    notes = [note for result in results for note in result.record.notes]
    if bad_angles.any():
        angles = [describe_angles([first.geometries[column]]) for column in np.flatnonzero(bad_angles)]
        reasons = describe_faults(faults[salvageable][:, bad_angles])
        notes.append(f"Left out, since many panels are unusable there ({reasons}): {some(angles)}.")
    if bad_panels.any():
        reasons = describe_faults(faults[bad_panels][:, ~bad_angles])
        notes.append(f"Left out of training ({reasons}): {some(names[bad_panels].tolist())}.")
    if (repeats := _repeats(values) & ~bad_panels).any():
        bad_panels = bad_panels | repeats
        notes.append(f"Given twice with the same readings, and used once: {some(names[repeats].tolist())}.")
    if bad_angles.any() or bad_panels.any():
        values = values[np.ix_(~bad_panels, ~bad_angles)]
    return TrainingPanels(
        checked_panels(values, [first.geometries[column] for column in np.flatnonzero(~bad_angles)]),
        first.wavelengths_nm,
        tuple(names[~bad_panels].tolist()),
        [(result.source, result.record) for result in results],
        tuple(dict.fromkeys(notes)),
    )


def _repeats(values: Floats) -> NDArray[np.bool_]:
    """Which panels only repeat an earlier one, as a scan's result does. Left out, they would predict each other."""
    levels = np.array([np.nansum(panel, dtype=float) for panel in values])
    repeats = np.zeros(len(values), bool)
    for row in range(1, len(values)):
        candidates = values[np.flatnonzero(np.isclose(levels[:row], levels[row], _SAME_SHARE))]
        repeats[row] = any(np.allclose(each, values[row], _SAME_SHARE, equal_nan=True) for each in candidates)
    return repeats


def _require_trainable(result: AngleResult, first: AngleResult) -> None:
    result.require_spectra()
    if not result.measured.all():
        raise InputError(
            f"{result.source} holds predicted values, or interpolated ones. Train on a dense scan, all measured."
        )
    if not same_grid(result.wavelengths_nm, first.wavelengths_nm):
        raise InputError(
            f"The wavelengths differ: {result.source} has {describe_grid(result.wavelengths_nm)} and {first.source} "
            f"has {describe_grid(first.wavelengths_nm)}. Process both with the same `wavelengths_nm=`."
        )
    columns = locate_geometries(result.geometries, first.geometries)
    if not np.array_equal(columns, np.arange(len(first.geometries))):
        raise InputError(
            f"The angles differ: {result.source} has {len(result.geometries)} and {first.source} has "
            f"{len(first.geometries)}, not all the same. Train on scans that were made with one list of angles."
        )
