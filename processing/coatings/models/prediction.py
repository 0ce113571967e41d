"""Filling in a short scan from a model."""

import numpy as np
from numpy.typing import NDArray

from ....base import InputError, some
from ....base.threads import Progress, no_progress
from ....estimation.angles import AnglePredictor, blocks
from ....spectra import Floats, delta_e76, rmse, to_lab
from ....spectra.geometry import locate_geometries
from ....storage import AngleResult, Mask, Origin
from ..filling import with_room
from ..sources import AngleSource, describe_faults, on_grid, open_angles, usable_spots, usable_values
from .model import AngleModel, ModelSource

# A further measured angle refutes a prediction that misses it visibly, and by far more than its uncertainty.
_REFUTING_UNCERTAINTIES = 4.0
_REFUTING_DE = 1.0
# Among a dense scan's hundred further angles, a few may miss by chance.
_REFUTING_SHARE = 0.1


def predict_angles(
    source: AngleSource, model: ModelSource | AngleModel, *, progress: Progress = no_progress
) -> AngleResult:
    """Every angle of the model for each panel of a short scan. What was measured is kept, and marked so.

    A panel with a fault at one of the model's angles gets no prediction. The predictions for one that is
    unlike the training set, or that miss a further measured angle, are masked as unfamiliar.
    """
    model, short = matched(source, model)
    predictor = model.predictor
    values, faults = usable_values(short)
    inputs = locate_geometries(model.inputs, short.geometries)
    in_model = locate_geometries(short.geometries, predictor.geometries_)
    further = np.setdiff1d(np.flatnonzero(in_model >= 0), inputs)
    checked = in_model[further]
    new = np.setdiff1d(np.arange(len(predictor.geometries_)), in_model)
    added = [predictor.geometries_[index] for index in new]
    result, columns, uncertainty = with_room(short, added, Origin.PREDICTED)
    spots = usable_spots(short)

    spoiled = np.bitwise_or.reduce(faults[:, inputs], axis=1)
    scores = np.full(len(values), np.nan)
    refuted = np.zeros(len(values), bool)
    good = np.flatnonzero(spoiled == 0)
    for block in blocks(len(good)):
        rows = good[block]
        readings, cells = values[np.ix_(rows, inputs)], np.ix_(rows, columns)
        predicted = predictor.predict(readings)
        expected_error = predictor.uncertainty(readings)
        result.values[cells] = predicted[:, new]
        uncertainty[cells] = expected_error[:, new]
        if spots is not None and result.spots is not None:
            result.spots[cells] = _predicted_spots(spots[np.ix_(rows, inputs)], predictor)[:, new]
        scores[rows] = predictor.unfamiliarity(readings)
        truth = np.where(faults[np.ix_(rows, further)][..., None] == 0, values[np.ix_(rows, further)], np.nan)
        refuted[rows] = _refuted(
            truth, predicted[:, checked], expected_error[:, checked], short.wavelengths_nm
        )
        progress(block.stop, len(good))
    unfamiliar = (scores > 1) | refuted
    result.mask[:, columns] = (spoiled | Mask.UNFAMILIAR.where(unfamiliar))[:, None, None]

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
    model = model.adapted_to(result)
    return model, on_grid(result, model.wavelengths_nm)


def _predicted_spots(spots: Floats, predictor: AnglePredictor) -> Floats:
    """(panel, measured angle, channel, spot) to the same at every angle. An absent spot stays NaN."""
    readings = np.moveaxis(spots, 3, 1)
    predicted = np.full((*readings.shape[:2], len(predictor.geometries_), spots.shape[2]), np.nan, np.float32)
    whole = np.isfinite(readings).all(axis=(2, 3))
    predicted[whole] = predictor.predict(readings[whole])
    return np.moveaxis(predicted, 1, 3)


def _refuted(
    truth: Floats, predicted: Floats, uncertainty: Floats, wavelengths_nm: Floats
) -> NDArray[np.bool_]:
    if not truth.size:
        return np.zeros(len(truth), bool)
    visible = delta_e76(*to_lab(np.stack([truth, predicted]), wavelengths_nm)) > _REFUTING_DE
    missed = visible & (rmse(truth, predicted) > _REFUTING_UNCERTAINTIES * rmse(0 * uncertainty, uncertainty))
    return np.asarray(missed.sum(axis=1) > _REFUTING_SHARE * np.isfinite(truth[..., 0]).sum(axis=1))
