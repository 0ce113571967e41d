"""Lining up panels, a master and the tolerances for a verdict."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...base import FilePath, InputError, some, suggest
from ...estimation.angles import describe_angles, locate_angles
from ...spectra import Floats, read_spectra, specular_deg
from ...storage import AngleResult, Mask, StoredModel
from .prediction import AngleModel, open_angle_model, predict_angles
from .sources import AngleSource, open_angles, require_alike, source_name
from .travel import FLOP_ASPECULAR_DEG, ColourTravel, colour_travel
from .verdicts import FORMULAS, Verification

if TYPE_CHECKING:
    from .tolerances import Tolerances


def verify_panels(
    source: AngleSource,
    master: AngleSource,
    tolerances: "FilePath | Tolerances",
    *,
    master_name: str | None = None,
    model: AngleModel | None = None,
) -> Verification:
    """Judge each panel of `source` against a master. Missing, saturated or unfamiliar data never passes.

    `master` is a scan or result (with `master_name` if it holds several panels), or the name of one of the
    panels themselves. With a `model`, the angles that either lacks are predicted first.
    """
    from ...base.settings import load_settings
    from .tolerances import Tolerances

    if not isinstance(tolerances, Tolerances):
        tolerances = load_settings(tolerances, Tolerances)
    model = None if model is None else open_angle_model(model)
    panels, reference = _open_both(
        source, master, master_name, None if model is None else model.arrays["wavelengths_nm"]
    )
    if model is not None:
        panels, reference = _predicted_alike(panels, reference, model)
    require_alike(panels, "the master", reference.wavelengths_nm, reference.incidence_deg)

    limits = tolerances.by_angle(reference.view_deg.tolist(), reference.incidence_deg)
    if tolerances.delta_flop:
        flop_deg = np.round(specular_deg(reference.incidence_deg) - FLOP_ASPECULAR_DEG, 2).tolist()
        limits = dict(sorted(({angle: {} for angle in flop_deg} | limits).items()))
    judged_deg = np.array(list(limits))
    if (lacking := locate_angles(judged_deg, reference.view_deg) < 0).any():
        raise InputError(
            f"The tolerances need {describe_angles(judged_deg[lacking], reference.incidence_deg)}, where the "
            "master was not measured. Measure it there, give a model to predict it, or change the tolerances."
        )
    notes = [*panels.details.get("notes", ()), *reference.details.get("notes", ())]
    if (locate_angles(judged_deg, panels.view_deg) < 0).any():
        notes.append(
            "The panels were not measured at every angle that is judged. Give a model to predict the others, "
            "or list the measured ones under `angles` in the tolerances."
        )
    elif model is None and (~panels.measured).any() and reference.measured.all():
        notes.append(
            "Predictions set against a measured master carry the model's own error. "
            "Give the model as well, and that error cancels."
        )

    lamp = tolerances.illuminant if tolerances.lamp is None else read_spectra(tolerances.lamp, "emission")
    travels = (
        _at_angles(colour_travel(each, lamp, tolerances.observer_deg), judged_deg)
        for each in (panels, reference)
    )
    light = tolerances.illuminant if tolerances.lamp is None else tolerances.lamp.name
    conditions = f"{light}, {tolerances.observer_deg}° observer, {FORMULAS[tolerances.formula][0]}"
    result = replace(
        panels,
        simulated=panels.simulated or reference.simulated,
        details=panels.details | {"notes": list(dict.fromkeys(notes))},
    )
    return Verification(result, next(travels), next(travels), tolerances, list(limits.values()), conditions)


def _open_both(
    source: AngleSource, master: AngleSource, name: str | None, wavelengths_nm: Floats | None
) -> tuple[AngleResult, AngleResult]:
    if isinstance(master, AngleResult) or Path(master).is_file():
        masters = open_angles(master, wavelengths_nm)
        if name is None and len(masters.names) > 1:
            raise InputError(
                f"{source_name(masters)} holds {len(masters.names)} panels ({some(list(masters.names))}). "
                "Say which is the master with --master-name."
            )
        row = 0 if name is None else _row_of(name, masters, f"{source_name(masters)} has no panel '{name}'.")
        return open_angles(source, masters.wavelengths_nm), _take(masters, [row])
    panels = open_angles(source, wavelengths_nm)
    row = _row_of(str(master), panels, f"'{master}' is neither a file nor a panel of {source_name(panels)}.")
    if len(panels.names) == 1:
        raise InputError(
            f"{source_name(panels)} holds only the master. Give the scan of the panels to judge."
        )
    return _take(panels, [each for each in range(len(panels.names)) if each != row]), _take(panels, [row])


def _row_of(name: str, result: AngleResult, problem: str) -> int:
    if name not in result.names:
        raise InputError(f"{problem} {suggest(name, result.names)}")
    return result.names.index(name)


def _take(result: AngleResult, rows: list[int]) -> AngleResult:
    return replace(_sliced(result, rows), names=tuple(result.names[row] for row in rows))


def _sliced(result: AngleResult, index: Any) -> AngleResult:
    return replace(result, **{name: each[index] for name, each in vars(result).items() if np.ndim(each) > 1})


def _predicted_alike(panels: AngleResult, master: AngleResult, model: StoredModel) -> list[AngleResult]:
    """Where the panels are predicted the master is too, so that the model's error cancels in the difference."""
    known_deg, filled = panels.view_deg[panels.measured.all(axis=0)], []
    for result in (panels, master):
        kept = result.measured.all(axis=0) & (locate_angles(result.view_deg, known_deg) >= 0)
        short = replace(_sliced(result, np.s_[:, kept]), view_deg=result.view_deg[kept])
        complete = locate_angles(model.details["view_deg"], short.view_deg).min() >= 0
        filled.append(short if complete else predict_angles(short, model))
    return filled


def _at_angles(travel: ColourTravel, view_deg: Floats) -> ColourTravel:
    """An angle that was never measured is missing."""
    columns = locate_angles(view_deg, travel.view_deg)
    absent = {"lab": np.nan, "srgb": 0, "mean_reflectance": np.nan, "lightness_uncertainty": 0}
    arrays: dict[str, Any] = {}
    for name, filler in (absent | {"measured": True, "faults": Mask.MISSING}).items():
        arrays[name] = getattr(travel, name)[:, columns]
        arrays[name][:, columns < 0] = filler
    return replace(travel, view_deg=view_deg, **arrays)
