"""The angle study: which angles to measure, and what each further one is worth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...base import InputError
from ...estimation import AnglePredictor
from ...estimation.angles import (
    Design,
    Panels,
    candidate_angles,
    checked_design,
    error_curve,
    fidelity,
    left_out_trials,
    locate_angles,
    reconstruct,
    supported_angles,
)
from ...spectra import Floats, delta_e76, rmse, specular_deg, xyz_to_lab, xyz_weights
from ...storage import Arrays, StoredModel
from .sources import AngleSource, source_name
from .training import read_training
from .travel import display_colours

METHOD_TITLES = {
    "auto": "auto",
    "pca": "paper, pooled",
    "pca-wavelength": "paper, by wavelength",
    "qr": "QR pivots",
    "cubic": "cubic",
}
STANDARD_ASPECULAR_DEG = {
    "ASTM": (15, 45, 110),
    "DIN": (25, 45, 75),
    "commercial": (-15, 15, 25, 45, 75, 110),
}

_RIVALS = ("auto", "pca", "qr", "cubic")
_FURTHER_ANGLES = 2
_ENOUGH_PANELS = 200


def select_angles(
    sources: AngleSource | Sequence[AngleSource],
    n_angles: int = 7,
    method: str = "auto",
    *,
    force: Sequence[float | str] = (),
    forbid: Sequence[float | str] = (),
    check_angle: bool = False,
    folds: int = 10,
) -> StoredModel:
    """Train on dense scans. The model is for `predict_angles`, and `storage.write_model` saves it.

    Its `details` hold `selected_deg`; `plan_deg`, which adds the `check_angle` if one is wanted; and the
    errors on left-out panels, with the angles chosen again in each of the `folds`: `accuracy` for this model,
    `errors` for each method and number of angles, and `standards` for the usual sets of angles.
    """
    if folds < 2:
        raise InputError(f"{folds} folds leave nothing to train on. Use 2 or more.")
    training = read_training(sources)
    panels, first = training.panels, training.results[0]
    predictor = AnglePredictor(
        n_angles, method, force=force, forbid=forbid, incidence_deg=panels.incidence_deg
    )
    predictor.fit(panels.reflectance, panels.view_deg)
    design = checked_design(panels, method, n_angles, force, forbid)
    study, evidence = _study(panels, first.wavelengths_nm, design, folds)

    selected_deg = predictor.selected_deg_.tolist()
    spare = np.setdiff1d(design.free, locate_angles(selected_deg, panels.view_deg))
    check_deg = None
    if check_angle and len(spare):
        check_deg = float(panels.view_deg[spare[predictor.difficulty_[spare].argmax()]])
    curve = error_curve(panels, n_angles)
    details = {
        "instrument": "goniometer",
        "method": method,
        "description": f"{METHOD_TITLES[method]}, from {n_angles} angles",
        "simulated": any(result.simulated for result in training.results),
        "incidence_deg": panels.incidence_deg,
        "view_deg": panels.view_deg.tolist(),
        "selected_deg": selected_deg,
        "check_deg": check_deg,
        "plan_deg": sorted(selected_deg + ([] if check_deg is None else [check_deg])),
        "candidates_deg": panels.view_deg[candidate_angles(curve, panels.view_deg)].tolist(),
        "trained_on": [source_name(result) for result in training.results],
        "samples": training.names,
        "notes": training.notes,
        "scan_details": first.details.get("scan_details", {}),
    }
    arrays = {f"predictor/{name}": array for name, array in predictor.to_arrays().items()}
    arrays |= {f"left_out/{name}": array for name, array in evidence.items()}
    return StoredModel(
        details | study, arrays | {"wavelengths_nm": first.wavelengths_nm, "error_curve": curve}
    )


def paper_tables(
    sources: AngleSource | Sequence[AngleSource], up_to: int = 7, per_wavelength: bool = False
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Tables 1 (reconstruction) and 2 (prediction) of Koirala et al. Like theirs, these are training errors."""
    training = read_training(sources)
    panels, weights = training.panels, xyz_weights(training.results[0].wavelengths_nm)
    truth, method = panels.reflectance, "pca-wavelength" if per_wavelength else "pca"
    reconstructions, predictions = [], []
    for count in range(1, min(up_to, supported_angles(panels, method)) + 1):
        errors = _summary(_errors(truth, reconstruct(panels, count, per_wavelength), weights))
        reconstructions.append(
            {"components": count, "fidelity": float(fidelity(panels)[count - 1]), **errors}
        )
        predictor = AnglePredictor(count, method).fit(truth, panels.view_deg)
        predicted = predictor.predict(truth[:, locate_angles(predictor.selected_deg_, panels.view_deg)])
        errors = _summary(_errors(truth, predicted, weights))
        predictions.append({"n_angles": count, "selected_deg": predictor.selected_deg_.tolist(), **errors})
    return reconstructions, predictions


def _study(
    panels: Panels, wavelengths_nm: Floats, chosen: Design, folds: int
) -> tuple[dict[str, Any], Arrays]:
    offered = len(chosen.forced) + len(chosen.free)
    most = min(chosen.n_angles + _FURTHER_ANGLES, offered, supported_angles(panels, chosen.method))
    rivals = [
        chosen._replace(method=method, n_angles=count)
        for count in range(max(len(chosen.forced), 1), most + 1)
        for method in dict.fromkeys((chosen.method, *_RIVALS))
    ]
    own = [each[:2] for each in rivals].index(chosen[:2])
    standards = {}
    for name, aspecular_deg in STANDARD_ASPECULAR_DEG.items():
        fixed = locate_angles(specular_deg(panels.incidence_deg) - np.array(aspecular_deg), panels.view_deg)
        if fixed.min() >= 0:
            standards[name] = Design(chosen.method, len(fixed), fixed, fixed[:0])

    designs, weights = [*rivals, *standards.values()], xyz_weights(wavelengths_nm)
    errors: list[list[Floats]] = [[] for _ in designs]
    tested, predictions = [], []
    for index, rows, predicted in left_out_trials(panels, designs, folds, _ENOUGH_PANELS):
        errors[index].append(_errors(panels.reflectance[rows], predicted, weights))
        if index == own:
            tested.append(rows)
            predictions.append(predicted)
    table = [
        {"method": design.method, "n_angles": design.n_angles, **_summary(np.concatenate(each))}
        for design, each in zip(designs, errors, strict=True)
    ]
    rows = np.concatenate(tested)
    evidence: Arrays = {"rows": rows}
    for name, values in (("measured", panels.reflectance[rows]), ("predicted", np.concatenate(predictions))):
        evidence[f"{name}_lab"] = _lab(values, weights)
        evidence[f"{name}_srgb"] = display_colours(values, wavelengths_nm)
    basis = f"{len(rows)} left-out panels, with the angles chosen again in each of {len(tested)} folds"
    return {
        "accuracy": table[own] | {"basis": basis},
        "errors": table[: len(rivals)],
        "standards": dict(zip(standards, table[len(rivals) :], strict=True)),
    }, evidence


def _errors(truth: Floats, estimate: Floats, weights: Floats) -> Floats:
    """(panels, 2): ΔE*ab (D65, 2°) and RMSE, each as a panel's mean over angles."""
    differences = delta_e76(_lab(truth, weights), _lab(estimate, weights))
    return np.stack([differences.mean(axis=1), rmse(truth, estimate).mean(axis=1)], axis=1)


def _lab(reflectance: Floats, weights: Floats) -> Floats:
    return xyz_to_lab(reflectance @ weights, weights.sum(axis=0))


def _summary(errors: Floats) -> dict[str, float]:
    names = ("mean_de", "mean_rmse", "worst_de", "worst_rmse")
    return dict(zip(names, [*errors.mean(axis=0).tolist(), *errors.max(axis=0).tolist()], strict=True))
