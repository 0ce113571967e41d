"""Filling in a short scan from a model."""

import numpy as np
from numpy.typing import NDArray

from ....base import InputError, some
from ....estimation.angles import blocks
from ....spectra import Floats, delta_e76, rmse, to_lab
from ....spectra.geometry import locate_geometries
from ....storage import AngleResult, Mask, Origin
from ..filling import with_angles
from ..signals import flag
from ..sources import AngleSource, describe_faults, on_grid, open_angles, usable_spots, usable_values
from .model import AngleModel, ModelSource

# A further measured angle refutes a prediction that misses it visibly, and by far more than its uncertainty.
_REFUTING_UNCERTAINTIES = 4.0
_REFUTING_DE = 1.0
# Among a dense scan's hundred further angles, a few may miss by chance.
_REFUTING_SHARE = 0.1


def predict_angles(source: AngleSource, model: ModelSource | AngleModel) -> AngleResult:
    """Every angle of the model for each panel of a short scan. What was measured is kept, and marked so.

    A panel with a fault at one of the model's angles gets no prediction. The predictions for one that is
    unlike the training set, or that miss a further measured angle, are masked as unfamiliar.
    """
    model, short = matched(source, model)
    predictor, (values, faults) = model.predictor, usable_values(short)
    inputs = locate_geometries(model.inputs, short.geometries)
    spoiled = np.bitwise_or.reduce(faults[:, inputs], axis=1)
    predicted, uncertainty = np.full(
        (2, len(values), len(predictor.geometries_), values.shape[2]), np.nan, "f4"
    )
    scores, good = np.full(len(values), np.nan), np.flatnonzero(spoiled == 0)
    for rows in (good[block] for block in blocks(len(good))):
        readings = values[rows][:, inputs]
        predicted[rows], uncertainty[rows] = predictor.predict(readings), predictor.uncertainty(readings)
        scores[rows] = predictor.unfamiliarity(readings)

    places = locate_geometries(short.geometries, predictor.geometries_)
    further = np.setdiff1d(np.flatnonzero(places >= 0), inputs)
    truth = np.where(faults[:, further, None] == 0, values[:, further], np.nan)
    expected = predicted[:, places[further]], uncertainty[:, places[further]]
    unfamiliar = (scores > 1) | _refuted(truth, *expected, short.wavelengths_nm)

    names, notes = np.array(short.names), list(model.notes)
    if spoiled.any():
        notes.append(
            f"Nothing is predicted for {some(names[spoiled > 0].tolist())}: a reading that the model needs is "
            f"{describe_faults(spoiled)}. Measure again."
        )
    if unfamiliar.any():
        notes.append(
            f"Unlike the training set, so the predictions are masked: {some(names[unfamiliar].tolist())}. "
            "Scan such panels at every angle, and add them to the training set."
        )
    new = np.setdiff1d(np.arange(len(predictor.geometries_)), places)
    predicted, spots = predicted[:, new], _predicted_spots(short, model)
    result = with_angles(
        short,
        [predictor.geometries_[index] for index in new],
        Origin.PREDICTED,
        values=predicted,
        mask=np.broadcast_to((spoiled | flag(unfamiliar, Mask.UNFAMILIAR))[:, None, None], predicted.shape),
        uncertainty=uncertainty[:, new],
        spots=None if spots is None else spots[:, new],
    )
    return result.noting(
        *notes,
        simulated=short.simulated or model.record.simulated,
        model=model.used,
        unfamiliarity=tuple(None if np.isnan(score) else round(score, 3) for score in scores.tolist()),
        verification=None,
    )


def matched(source: AngleSource, model: ModelSource | AngleModel) -> tuple[AngleModel, AngleResult]:
    """The two opened, and brought to the same angles and wavelengths."""
    model = AngleModel.open(model)
    result = open_angles(source, model.wavelengths_nm)
    if not result.measured.all():
        raise InputError(f"{result.source} already holds predictions. Give the scan that it was made from.")
    model = model.serving(result)
    return model, on_grid(result, model.wavelengths_nm)


def _predicted_spots(short: AngleResult, model: AngleModel) -> Floats | None:
    if (spots := usable_spots(short)) is None:
        return None
    readings = np.moveaxis(spots[:, locate_geometries(model.inputs, short.geometries)], 3, 1)
    predicted = np.full((*readings.shape[:2], len(model.predictor.geometries_), spots.shape[2]), np.nan, "f4")
    whole = np.isfinite(readings).all(axis=(2, 3))
    predicted[whole] = model.predictor.predict(readings[whole])
    return np.moveaxis(predicted, 1, 3)


def _refuted(
    truth: Floats, predicted: Floats, uncertainty: Floats, wavelengths_nm: Floats
) -> NDArray[np.bool_]:
    if not truth.size:
        return np.zeros(len(truth), bool)
    visible = delta_e76(*to_lab(np.stack([truth, predicted]), wavelengths_nm)) > _REFUTING_DE
    missed = visible & (rmse(truth, predicted) > _REFUTING_UNCERTAINTIES * rmse(0 * uncertainty, uncertainty))
    return np.asarray(missed.sum(axis=1) > _REFUTING_SHARE * np.isfinite(truth[..., 0]).sum(axis=1))
