from dataclasses import replace

import numpy as np
import pytest

from spectrarig.estimation import AnglePredictor
from spectrarig.processing import compare_predictions, paper_tables, predict_angles, select_angles
from spectrarig.simulators.coatings import coating_named
from spectrarig.spectra import InputError, delta_e76, to_lab, wavelength_grid
from spectrarig.storage import Mask

PAINTS = {name: coating_named(name) for name in ("metallic-41", "pearl-40")}


def test_the_quoted_error_comes_from_panels_that_chose_nothing(dense, model):
    errors = []
    for fold in range(3):
        predictor = AnglePredictor().fit(np.delete(dense.reflectance, np.s_[fold::3], axis=0), dense.view_deg)
        truth = dense.reflectance[fold::3]
        predicted = predictor.predict(truth[:, np.isin(dense.view_deg, predictor.selected_deg_)])
        errors += list(delta_e76(*to_lab(np.stack([truth, predicted]), dense.wavelengths_nm)).mean(axis=1))
    accuracy = model.details["accuracy"]
    assert (accuracy["mean_de"], accuracy["worst_de"]) == pytest.approx((np.mean(errors), max(errors)))
    assert compare_predictions(model).delta_e.mean(axis=1) == pytest.approx(errors)


def test_the_study_covers_the_rivals_and_the_standard_angles(model):
    details = model.details
    assert {(row["method"], row["n_angles"]) for row in details["errors"]} == {
        (method, count) for method in ("auto", "pca", "qr", "cubic") for count in range(1, 10)
    }
    three = next(row for row in details["errors"] if (row["method"], row["n_angles"]) == ("auto", 3))
    assert three["mean_de"] < min(details["standards"][name]["mean_de"] for name in ("ASTM", "DIN"))
    assert set(details["plan_deg"]) - set(details["selected_deg"]) == {details["check_deg"]}


def test_the_papers_tables(dense):
    reconstructions, predictions = paper_tables(dense, 4)
    assert np.all(np.diff([row["fidelity"] for row in reconstructions]) > 0)
    assert [len(row["selected_deg"]) for row in predictions] == [1, 2, 3, 4]
    assert all(
        a["mean_rmse"] < 1.05 * b["mean_rmse"] for a, b in zip(reconstructions, predictions, strict=True)
    )


def test_faulty_panels_and_angles_are_left_out_but_weak_ends_are_not(dense):
    dense.mask[..., 0], dense.reflectance[..., 0] = Mask.WEAK, np.nan
    dense.mask[:12, dense.view_deg == 125, 9] = Mask.SATURATED
    dense.mask[20, 3] = Mask.MISSING
    details = select_angles(dense, 1, folds=2).details
    assert 125 not in details["view_deg"]
    assert set(dense.names) - set(details["samples"]) == {"metallic-21"}
    assert "45as10" in details["notes"][0] and "(missing): metallic-21" in details["notes"][1]


def test_training_scans_must_agree(dense, measure, model):
    with pytest.raises(InputError, match="angles differ"):
        select_angles([dense, measure(PAINTS, [25, 90])])
    with pytest.raises(InputError, match="wavelengths differ"):
        select_angles([dense, measure(PAINTS, wavelengths_nm=wavelength_grid(400, 700, 10))])
    with pytest.raises(InputError, match="Too few panels"):
        select_angles(measure(PAINTS))
    with pytest.raises(InputError, match="holds predicted values"):
        select_angles(predict_angles(measure(PAINTS, model.details["plan_deg"]), model))


def test_prediction_fills_every_angle_and_keeps_what_was_measured(measure, model):
    short, truth = measure(PAINTS, [*model.details["plan_deg"], 172]), measure(PAINTS)
    result = predict_angles(short, model)
    assert result.view_deg.tolist() == [*truth.view_deg, 172]
    assert np.array_equal(result.reflectance[:, result.measured[0]], short.reflectance)
    assert np.array_equal(result.uncertainty.any(axis=2), ~result.measured)
    assert np.median(np.abs(result.reflectance[:, :-1] / truth.reflectance - 1)) < 0.02
    assert not result.mask.any()
    assert 0 < compare_predictions(model, truth).delta_e.mean() < 1.5


def test_a_fault_spoils_only_its_panels_predictions(measure, model):
    short = measure(PAINTS, model.details["selected_deg"])
    short.mask[0, 4, 10] = Mask.SATURATED
    result = predict_angles(short, model)
    assert (result.mask[0, ~result.measured[0]] == Mask.SATURATED).all()
    assert np.isnan(result.reflectance[0, ~result.measured[0]]).all()
    assert not result.mask[1].any()


def test_the_check_angle_catches_what_the_others_cannot_see(measure, model):
    short = measure(PAINTS, model.details["plan_deg"])
    short.reflectance[0, short.view_deg == model.details["check_deg"]] *= 4
    result = predict_angles(short, model)
    assert np.array_equal(result.mask[0, :, 0] == Mask.UNFAMILIAR, ~result.measured[0])
    assert not result.mask[1].any()


def test_a_short_scan_must_fit_the_model(measure, model):
    chosen = model.details["selected_deg"]
    with pytest.raises(InputError, match=rf"lacks {chosen[0]:g}° \(45as{135 - chosen[0]:g}\)"):
        predict_angles(measure(PAINTS, chosen[1:]), model)
    with pytest.raises(InputError, match="wavelengths differ"):
        predict_angles(measure(PAINTS, chosen, wavelength_grid(390, 790, 20)), model)
    with pytest.raises(InputError, match="lit at 15°"):
        predict_angles(replace(measure(PAINTS, chosen), incidence_deg=15), model)


def test_a_simulated_model_marks_what_it_predicts(measure, model):
    simulated = replace(model, details=model.details | {"simulated": True})
    assert predict_angles(measure(PAINTS, model.details["selected_deg"]), simulated).simulated
