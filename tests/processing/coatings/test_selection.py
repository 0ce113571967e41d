from dataclasses import replace

import numpy as np
import pytest

from spectrarig.estimation import AnglePredictor
from spectrarig.processing import compare_predictions, paper_tables, predict_angles, select_angles
from spectrarig.processing.coatings import colour_travel, interpolate_angles, review_angles
from spectrarig.simulators.coatings import coating_named
from spectrarig.spectra import InputError, delta_e76, to_lab, wavelength_grid
from spectrarig.storage import Mask, Origin
from spectrarig.storage.coatings_records import AngleModelRecord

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
    record = model.record(AngleModelRecord)
    assert {(each.method, each.n_angles) for each in record.errors} == {
        (method, count) for method in ("auto", "pca", "qr", "cubic") for count in range(1, 10)
    }
    three = next(each for each in record.errors if (each.method, each.n_angles) == ("auto", 3))
    assert three.mean_de < min(record.standards[name].mean_de for name in ("ASTM", "DIN"))
    assert set(record.plan) - set(record.selected) == {record.check}


def test_a_useless_model_has_no_plan(dense):
    record = select_angles(dense, 2, "pca", force=[10, 15], folds=2).record(AngleModelRecord)
    assert record.accuracy.mean_de > 10
    assert record.plan == ()
    assert "no plan" in record.notes[-1]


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
    assert "45as10" not in details["geometries"]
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
        select_angles(predict_angles(measure(PAINTS, model.details["plan"]), model))


def test_prediction_fills_every_angle_and_keeps_what_was_measured(measure, model):
    short, truth = measure(PAINTS, [*model.details["plan"], 172]), measure(PAINTS)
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
    short = measure(PAINTS, model.details["plan"])
    short.reflectance[0, short.geometries.index(model.record(AngleModelRecord).check)] *= 4
    result = predict_angles(short, model)
    assert np.array_equal(result.mask[0, :, 0] == Mask.UNFAMILIAR, ~result.measured[0])
    assert not result.mask[1].any()


def test_a_scan_that_the_model_cannot_serve_is_refused(measure, model):
    chosen = model.details["selected"]
    with pytest.raises(InputError, match=f"lacks {chosen[0]}"):
        predict_angles(measure(PAINTS, chosen[5:]), model)
    with pytest.raises(InputError, match="lacks 45as"):
        predict_angles(measure(PAINTS, ["15as15", "15as45", "15as-15", "15as80"]), model)
    with pytest.raises(InputError, match="wavelengths differ"):
        predict_angles(measure(PAINTS, chosen, wavelength_grid(800, 900, 20)), model)


def test_a_dense_model_serves_a_handheld(measure, model):
    handheld_nm = wavelength_grid(400, 700, 10)
    angles = ["15as15", "45as110", "45as75", "45as45", "45as27", "45as15", "45as-15"]
    result = predict_angles(measure(PAINTS, angles, handheld_nm), model)
    truth = measure(PAINTS, result.geometries, handheld_nm)
    assert result.measured[0].sum() == 7 and len(result.geometries) == 27 + 2
    errors = delta_e76(colour_travel(truth).lab, colour_travel(result).lab)
    assert np.median(errors[~result.measured]) < 0.5
    assert "adapted" in result.record.notes[0]
    assert result.record.model.accuracy.n_angles == 6


def test_standard_angles_and_flop_are_interpolated_and_marked(measure):
    off_grid = measure(PAINTS, [*np.arange(10.5, 126, 2), 145, 147, 149, 151, 153])
    result = interpolate_angles(off_grid)
    truth = colour_travel(measure(PAINTS, result.geometries))
    assert (result.origin == Origin.INTERPOLATED).all()
    assert delta_e76(truth.lab, colour_travel(result).lab).max() < 0.3
    travel = colour_travel(off_grid)
    assert travel.flop_index == pytest.approx(truth.flop_index, abs=0.05)
    assert (travel.flop_origin == Origin.INTERPOLATED).all()
    with pytest.raises(InputError, match="on both sides of 45as0"):
        interpolate_angles(off_grid, ["45as0"])
    with pytest.raises(InputError, match="holds predicted values"):
        select_angles(result)


def test_a_training_panels_name_does_not_bring_back_its_values(measure, dense, model):
    same = review_angles(dense, model).test
    assert set(same.basis) == {"From the training scan, predicted with this panel left out."}
    assert same.delta_e.mean() == pytest.approx(model.details["accuracy"]["mean_de"], rel=1e-4)
    renamed = measure({"metallic-01": PAINTS["pearl-40"], "new": PAINTS["metallic-41"]})
    test = review_angles(renamed, model).test
    assert test.measured_lab == pytest.approx(colour_travel(renamed).lab)
    assert "flatters" in test.basis[0] and "never seen" in test.basis[1]
    assert review_angles(measure(PAINTS, model.details["plan"]), model).test is None


def test_a_simulated_model_marks_what_it_predicts(measure, model):
    simulated = replace(model, details=model.details | {"simulated": True})
    assert predict_angles(measure(PAINTS, model.details["selected_deg"]), simulated).simulated


def test_a_scan_given_twice_does_not_flatter_the_model(dense):
    once = select_angles(dense, 1, folds=4).details
    twice = select_angles([dense, replace(dense, values=dense.values.astype("f4"))], 1, folds=4).details
    assert twice["accuracy"] == once["accuracy"]
    assert "twice" in twice["notes"][0]
