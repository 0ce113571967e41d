"""Training an angle model: which angles to measure, and what each further one is worth."""

from collections.abc import Sequence

import numpy as np

from ....base import InputError
from ....base.threads import Progress, no_progress, one_thread
from ....estimation.angles import (
    AnglePredictor,
    Design,
    Panels,
    candidate_angles,
    checked_design,
    error_curve,
    supported_angles,
)
from ....spectra.geometry import STANDARD_ASPECULAR_DEG, GeometryLike, locate_geometries, standard_geometries
from ....storage import StoredModel
from ....storage.arrays import in_group
from ....storage.coatings_records import AngleModelRecord, LeftOutError
from ..sources import AngleSource
from .study import Study, study_designs
from .training import read_training

METHOD_TITLES = {
    "auto": "auto",
    "pca": "paper, pooled",
    "pca-wavelength": "paper, by wavelength",
    "qr": "QR pivots",
    "cubic": "cubic",
}
# A model gets no plan if its mean error is of the size that tells two paints apart. Nor does one that errs
# several times any tolerance, where another method halves that from as many angles.
_USELESS_DE = 20.0
_POOR_DE = 10.0

_RIVALS = ("auto", "pca", "qr", "cubic")
_FURTHER_ANGLES = 2


@one_thread()
def select_angles(
    sources: AngleSource | Sequence[AngleSource],
    n_angles: int = 7,
    method: str = "auto",
    *,
    force: Sequence[GeometryLike] = (),
    forbid: Sequence[GeometryLike] = (),
    check_angle: bool = False,
    folds: int = 10,
    progress: Progress = no_progress,
) -> StoredModel:
    """Train on dense scans. The model is for `predict_angles`, and `storage.write_model` saves it.

    Its record is an `AngleModelRecord`. The errors there are on left-out panels, with the angles chosen again
    in each of the `folds`. With `check_angle`, the plan adds the angle that is hardest to predict.
    """
    if folds < 2:
        raise InputError(f"{folds} folds leave nothing to train on. Use 2 or more.")
    training = read_training(sources)
    panels, geometries = training.panels, training.panels.geometries
    predictor = AnglePredictor(n_angles, method, force=force, forbid=forbid).fit(
        panels.reflectance, geometries
    )
    design = checked_design(panels, method, n_angles, force, forbid)
    rivals, standards = _rivals(panels, design), _standards(panels, method)
    study = study_designs(
        panels, training.wavelengths_nm, [design, *rivals, *standards.values()], folds, progress
    )

    spare = np.setdiff1d(design.free, predictor.selected_)
    check = [spare[predictor.difficulty_[spare].argmax()]] if check_angle and len(spare) else []
    plan, notes = sorted([*predictor.selected_, *check]), training.notes
    best_de = min(each.mean_de for each in study.errors if each.n_angles == n_angles)
    if study.accuracy.mean_de > min(_USELESS_DE, max(_POOR_DE, 2 * best_de)):
        plan, notes = [], (*notes, _why_useless(study))
    curve = error_curve(panels, n_angles)
    record = AngleModelRecord(
        method=method,
        description=f"{METHOD_TITLES[method]}, from {n_angles} angles",
        simulated=any(each.simulated for _, each in training.sources),
        geometries=geometries,
        selected=tuple(geometries[index] for index in predictor.selected_),
        selected_deg=predictor.selected_deg_.tolist(),
        check=geometries[check[0]] if check else None,
        plan=tuple(geometries[index] for index in plan),
        candidates=tuple(geometries[index] for index in candidate_angles(curve, geometries)),
        trained_on=tuple(name for name, _ in training.sources),
        samples=training.names,
        notes=notes,
        accuracy=study.accuracy,
        errors=tuple(sorted(study.errors[: 1 + len(rivals)], key=_table_order)),
        standards=dict(zip(standards, study.errors[1 + len(rivals) :], strict=True)),
        scan_details=training.sources[0][1].scan_details,
    )
    arrays = in_group(predictor.to_arrays(), "predictor") | in_group(study.left_out, "left_out")
    arrays |= {"wavelengths_nm": training.wavelengths_nm, "error_curve": curve}
    return StoredModel.of(record, arrays | {"panels": np.asarray(panels.reflectance, np.float32)})


def _rivals(panels: Panels, chosen: Design) -> list[Design]:
    """The other methods and numbers of angles."""
    offered = len(chosen.forced) + len(chosen.free)
    most = min(chosen.n_angles + _FURTHER_ANGLES, offered, supported_angles(panels, chosen.method))
    return [
        chosen._replace(method=method, n_angles=count)
        for count in range(max(len(chosen.forced), 1), most + 1)
        for method in dict.fromkeys((chosen.method, *_RIVALS))
        if (method, count) != (chosen.method, chosen.n_angles)
    ]


def _standards(panels: Panels, method: str) -> dict[str, Design]:
    """Those of the trade's sets that were scanned."""
    places = {
        name: locate_geometries(standard_geometries(name), panels.geometries)
        for name in STANDARD_ASPECULAR_DEG
    }
    return {
        name: Design(method, len(fixed), fixed, fixed[:0])
        for name, fixed in places.items()
        if fixed.min() >= 0
    }


def _table_order(error: LeftOutError) -> tuple[int, int]:
    return error.n_angles, list(METHOD_TITLES).index(error.method)


def _why_useless(study: Study) -> str:
    best = min(study.errors, key=lambda each: each.mean_de)
    remedy = "Train on more panels of one family, or ask for more angles."
    if best.mean_de <= _POOR_DE:
        remedy = f'`method="{best.method}"` with `n_angles={best.n_angles}` gives {best.mean_de:.1f}.'
    return (
        f"This model misses left-out panels by a mean ΔE*ab of {study.accuracy.mean_de:.0f}, which is too much "
        f"to be of use, so it has no plan. {remedy}"
    )
