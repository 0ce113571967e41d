"""Setting a model's predictions against measurements, fairly."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....estimation.angles import blocks
from ....spectra import Floats, Geometry, Illuminant, delta_e76, to_lab
from ....spectra.geometry import absent_geometries, locate_geometries
from ....storage import AngleResult
from ..sources import AngleSource, open_angles, usable_values
from ..travel import ColourTravel, colour_travel
from .model import AngleModel, ModelSource
from .prediction import matched, predict_angles

# Storing a spectrum in single precision moves its colour by less than this, and measuring it again by more.
_SAME_READING_DE = 1e-3

_UNSEEN = "The model has never seen this panel."
_LEFT_OUT = "From the training scan, predicted with this panel left out."
_SEEN = "The model was trained on a panel of this name, which flatters the prediction."


@dataclass(frozen=True, eq=False)
class PredictionTest:
    """Measured against predicted L*a*b* (D65, 2° observer), as (sample, angle, 3).

    `basis` says for each panel how fair a test it is.
    """

    names: tuple[str, ...]
    geometries: tuple[Geometry, ...]
    measured_lab: Floats
    predicted_lab: Floats
    basis: tuple[str, ...]

    @property
    def delta_e(self) -> Floats:
        return delta_e76(self.measured_lab, self.predicted_lab)


def compare_predictions(model: ModelSource | AngleModel, source: AngleSource | None = None) -> PredictionTest:
    """The model's own left-out training panels; or those of a dense scan, predicted from the model's angles.

    A panel that the model learnt from would flatter it. Where the scan holds the very readings of one, its
    prediction is the one that was made with it left out.
    """
    model = AngleModel.open(model)
    stored = model.stored.under("left_out")
    names = tuple(model.record.samples[row] for row in stored["rows"])
    left_out = PredictionTest(
        names,
        model.record.geometries,
        stored["measured_lab"],
        stored["predicted_lab"],
        (_LEFT_OUT,) * len(names),
    )
    if source is None:
        return left_out
    model, dense = matched(source, model)
    values, faults = usable_values(dense)
    inputs = locate_geometries(model.inputs, dense.geometries)
    places = locate_geometries(dense.geometries, model.predictor.geometries_)
    geometries = tuple(each for each, place in zip(dense.geometries, places, strict=True) if place >= 0)
    measured = np.where(faults[..., None] == 0, to_lab(values, dense.wavelengths_nm), np.nan)[:, places >= 0]
    predicted = np.full_like(measured, np.nan)
    good = np.flatnonzero(~faults[:, inputs].any(axis=1))
    for rows in (good[block] for block in blocks(len(good))):
        spectra = model.predictor.predict(values[rows][:, inputs])[:, places[places >= 0]]
        predicted[rows] = to_lab(spectra, dense.wavelengths_nm)

    basis = [_SEEN if name in model.record.samples else _UNSEEN for name in dense.names]
    columns = locate_geometries(geometries, left_out.geometries)
    trained_lab = left_out.measured_lab[:, columns]
    for row, colours in enumerate(measured):
        # The first angle rules out nearly all, which spares comparing the others.
        for twin in np.flatnonzero(delta_e76(trained_lab[:, 0], colours[0]) < _SAME_READING_DE):
            if delta_e76(trained_lab[twin], colours).max() < _SAME_READING_DE:
                predicted[row] = left_out.predicted_lab[twin, columns]
                basis[row] = _LEFT_OUT
    return PredictionTest(dense.names, geometries, measured, predicted, tuple(basis))


class Review(NamedTuple):
    """A scan as it is shown. `test` is there if a model was given and the scan is dense enough to test it."""

    result: AngleResult
    travel: ColourTravel
    test: PredictionTest | None


def review_angles(
    source: AngleSource,
    model: ModelSource | None = None,
    illuminant: Illuminant | None = None,
    observer_deg: int | None = None,
) -> Review:
    """A model fills in a short scan, and is tested against a dense one. A predicted result stays as it is."""
    opened = None if model is None else AngleModel.open(model)
    result = open_angles(source, opened.wavelengths_nm if opened else None)
    test = None
    if opened and result.measured.all():
        to_predict = absent_geometries(opened.record.geometries, opened.inputs)
        if len(absent_geometries(to_predict, result.geometries)) < len(to_predict) / 2:
            test = compare_predictions(opened, result)
        else:
            result = predict_angles(result, opened)
    return Review(result, colour_travel(result, illuminant, observer_deg), test)
