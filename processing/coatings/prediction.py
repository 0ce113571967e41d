"""Filling in a short scan, and setting predictions against measurements."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, InputError, some
from ...estimation import AnglePredictor
from ...estimation.angles import describe_angles, locate_angles
from ...spectra import Floats, delta_e76, rmse, to_lab
from ...storage import AngleResult, Mask, StoredModel, read_model
from .signals import Indices, flag
from .sources import (
    AngleSource,
    describe_faults,
    open_angles,
    require_alike,
    source_name,
    usable_values,
)
from .travel import display_colours

AngleModel: TypeAlias = FilePath | StoredModel

# A further measured angle refutes a prediction that misses it visibly, and by far more than its uncertainty.
_REFUTING_UNCERTAINTIES = 4.0
_REFUTING_DE = 1.0


@dataclass(frozen=True, eq=False)
class Comparison:
    """Measured against predicted, as (sample, angle, 3). Lab is for D65 and the 2° observer."""

    names: tuple[str, ...]
    view_deg: Floats
    measured_lab: Floats
    predicted_lab: Floats
    measured_srgb: NDArray[np.uint8]
    predicted_srgb: NDArray[np.uint8]

    @property
    def delta_e(self) -> Floats:
        return delta_e76(self.measured_lab, self.predicted_lab)


def predict_angles(source: AngleSource, model: AngleModel) -> AngleResult:
    """Every angle of the model for each panel of a short scan. What was measured is kept, and marked so.

    A panel with a fault at one of the model's angles gets no prediction. The predictions for one that is
    unlike the training set, or that miss a further measured angle, are masked as unfamiliar.
    """
    model, short, predictor, inputs = _prepare(source, model)
    values, faults = usable_values(short)
    spoiled = np.bitwise_or.reduce(faults[:, inputs], axis=1)
    good, view_deg = spoiled == 0, predictor.view_deg_
    predicted, uncertainty = np.full((2, len(values), len(view_deg), values.shape[2]), np.nan, np.float32)
    scores = np.full(len(values), np.nan)
    readings = values[good][:, inputs]
    predicted[good], uncertainty[good] = predictor.predict(readings), predictor.uncertainty(readings)
    scores[good] = predictor.unfamiliarity(readings)

    places = locate_angles(short.view_deg, view_deg)
    further = np.setdiff1d(np.flatnonzero(places >= 0), inputs)
    truth = np.where(faults[:, further, None] == 0, values[:, further], np.nan)
    refuted = _refuted(
        truth, predicted[:, places[further]], uncertainty[:, places[further]], short.wavelengths_nm
    )
    unfamiliar = (scores > 1) | refuted

    names, notes = np.array(short.names), list(short.details.get("notes", ()))
    if not good.all():
        notes.append(
            f"Nothing is predicted for {some(names[~good].tolist())}: a reading that the model needs is "
            f"{describe_faults(spoiled)}. Measure again."
        )
    if unfamiliar.any():
        notes.append(
            f"Unlike the training set, so the predictions are masked: {some(names[unfamiliar].tolist())}. "
            "Scan such panels at every angle, and add them to the training set."
        )
    about = ("method", "description", "selected_deg", "accuracy", "trained_on")
    details = {key: value for key, value in short.details.items() if key != "verification"} | {
        "notes": notes,
        "model": {key: model.details[key] for key in about} | {"fingerprint": model.fingerprint},
        "unfamiliarity": [None if np.isnan(score) else round(score, 3) for score in scores.tolist()],
    }
    mask = np.broadcast_to((spoiled | flag(unfamiliar, Mask.UNFAMILIAR))[:, None, None], predicted.shape)
    simulated = short.simulated or model.details["simulated"]
    return _merged(
        replace(short, simulated=simulated, details=details), view_deg, predicted, uncertainty, mask
    )


def compare_predictions(model: AngleModel, source: AngleSource | None = None) -> Comparison:
    """The model's own left-out training panels; or those of a dense scan, predicted from the model's angles."""
    if source is None:
        model = open_angle_model(model)
        evidence = model.under("left_out")
        names = tuple(model.details["samples"][row] for row in evidence.pop("rows"))
        return Comparison(names, np.array(model.details["view_deg"]), **evidence)
    _, dense, predictor, inputs = _prepare(source, model)
    values, faults = usable_values(dense)
    values[faults > 0] = np.nan
    places, good = locate_angles(dense.view_deg, predictor.view_deg_), ~faults[:, inputs].any(axis=1)
    pair = np.stack([values[:, places >= 0]] * 2)
    pair[1, ~good], pair[1, good] = np.nan, predictor.predict(values[good][:, inputs])[:, places[places >= 0]]
    grid = dense.wavelengths_nm
    return Comparison(
        dense.names, dense.view_deg[places >= 0], *to_lab(pair, grid), *display_colours(pair, grid)
    )


def open_angle_model(model: AngleModel) -> StoredModel:
    return model if isinstance(model, StoredModel) else read_model(model, "goniometer")


def _prepare(
    source: AngleSource, model: AngleModel
) -> tuple[StoredModel, AngleResult, AnglePredictor, Indices]:
    """The two opened and checked against each other, with the places of the model's angles in the scan."""
    model = open_angle_model(model)
    result = open_angles(source, model.arrays["wavelengths_nm"])
    predictor = AnglePredictor.from_arrays(model.under("predictor"))
    require_alike(result, "the model", model.arrays["wavelengths_nm"], predictor.incidence_deg)
    if not result.measured.all():
        raise InputError(
            f"{source_name(result)} already holds predictions. Give the scan that it was made from."
        )
    inputs = locate_angles(predictor.selected_deg_, result.view_deg)
    if inputs.min() < 0:
        raise InputError(
            f"{source_name(result)} lacks {describe_angles(predictor.selected_deg_[inputs < 0], result.incidence_deg)}"
            ", which the model needs. Measure with the plan that `angles select` wrote for this model."
        )
    return model, result, predictor, inputs


def _refuted(
    truth: Floats, predicted: Floats, uncertainty: Floats, wavelengths_nm: Floats
) -> NDArray[np.bool_]:
    if not truth.size:
        return np.zeros(len(truth), bool)
    visible = delta_e76(*to_lab(np.stack([truth, predicted]), wavelengths_nm)) > _REFUTING_DE
    missed = visible & (rmse(truth, predicted) > _REFUTING_UNCERTAINTIES * rmse(0 * uncertainty, uncertainty))
    # Among a dense scan's hundred further angles, a few may miss by chance.
    return np.asarray(missed.sum(axis=1) > 0.1 * np.isfinite(truth[..., 0]).sum(axis=1))


def _merged(
    short: AngleResult, model_deg: Floats, predicted: Floats, uncertainty: Floats, mask: NDArray[np.uint8]
) -> AngleResult:
    """The predictions, with each measured angle in its place whether or not the model knows it."""
    absent = locate_angles(model_deg, short.view_deg) < 0
    view_deg = np.concatenate([short.view_deg, model_deg[absent]])
    order = view_deg.argsort()

    def join(measured: NDArray[Any], filled: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([measured, filled[:, absent]], axis=1)[:, order]

    return replace(
        short,
        view_deg=view_deg[order],
        reflectance=join(short.reflectance, predicted),
        mask=join(short.mask, mask),
        measured=join(short.measured, np.zeros(predicted.shape[:2], bool)),
        uncertainty=join(np.zeros(short.mask.shape, np.float32), uncertainty),
        spread=None if short.spread is None else join(short.spread, np.full_like(predicted, np.nan)),
    )
