"""What all seven methods promise."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from spectrarig.estimation import (
    METHODS,
    TYPICAL_NOISE,
    Noise,
    estimator_from_arrays,
    left_out_estimates,
    make_estimator,
)
from spectrarig.estimation.reflectance.auto import fit as auto
from spectrarig.spectra import InputError, resample, rmse, wavelength_grid


@pytest.fixture(scope="module", params=METHODS)
def fitted(request, rig):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(auto, "_STEPS", 200)
        patch.setattr(auto, "_PAINTS", 8000)
        known = rig.surfaces[::2]
        return make_estimator(request.param, rig.grid, rig.system).fit(known @ rig.system.T, known)


def planes(estimator, responses):
    count = len(responses)
    found = np.empty((31, count), np.float32), np.empty(count, np.float32), np.empty(count, bool)
    estimator.predict_planes(np.ascontiguousarray(responses.T, dtype=np.float32), *found)
    return found


@pytest.mark.parametrize("shape", [(), (0,), (3, 4)])
def test_any_leading_shape(fitted, shape):
    assert fitted.predict(np.full((*shape, 5), 0.3)).shape == (*shape, 31)


def test_results_agree_with_float64_whatever_the_blocks(fitted, rig):
    responses = rig.surfaces @ rig.system.T
    exact = fitted._fit.map(responses * fitted._per_white.T).clip(0, 1)
    image = np.broadcast_to(responses, (400, *responses.shape))
    for threads in (1, 3):
        assert np.abs(fitted.predict(image, threads=threads) - exact).max() < 1e-4
    assert_allclose(fitted.predict(responses[7]), exact[7], atol=1e-4)
    assert_allclose(planes(fitted, responses)[0].T, exact, atol=1e-4)


@pytest.mark.filterwarnings("error")
def test_a_missing_band_spoils_its_own_pixel_only(fitted):
    responses = np.array([[0.3] * 5, [0.3, np.nan, 0.3, 0.3, 0.3], [5, -5, 5, -5, 5]])
    spectra, uncertainty, _ = planes(fitted, responses)
    assert np.isnan(spectra[:, 1]).all() and np.isnan(uncertainty[1])
    assert ((spectra[:, ::2] >= 0) & (spectra[:, ::2] <= 1)).all()


def test_only_impossible_responses_are_unfamiliar(fitted, rig, real_paints):
    lit = np.vstack([real_paints * light for light in (1, 0.3, 0.02, 0)]) @ rig.system.T
    assert planes(fitted, TYPICAL_NOISE.added_to(lit, np.random.default_rng(0)))[2].mean() < 0.005
    fluorescent, comb, negative = [0.1, 0.2, 0.6, 1.4, 1.0], [0.8, 0.02, 0.8, 0.02, 0.8], [-0.2] * 5
    assert planes(fitted, np.array([fluorescent, comb, negative]))[2].all()


def test_uncertainty_is_about_the_error(fitted, rig, real_paints):
    # The prior of `auto` holds the built-in surfaces. The others promise only paints like their training.
    unseen = real_paints if fitted.method == "auto" else rig.surfaces[1::2]
    spectra, uncertainty, _ = planes(fitted, unseen @ rig.system.T)
    assert 0.6 < uncertainty.mean() / rmse(unseen, spectra.T).mean() < 1.6
    low, high = fitted.interval(unseen @ rig.system.T)
    assert 0.8 < np.mean((low <= unseen) & (unseen <= high)) < 0.97
    assert_allclose(high, (spectra.T + uncertainty[:, None] * fitted.half_width_90).clip(0, 1), atol=1e-4)


def test_saved_arrays_give_the_same_answers(fitted, rig, tmp_path):
    np.savez(tmp_path / "model.npz", **fitted.to_arrays())
    with np.load(tmp_path / "model.npz", allow_pickle=False) as arrays:
        loaded = estimator_from_arrays(arrays)
    assert (loaded.method, loaded.description) == (fitted.method, fitted.description)
    responses = rig.chart @ rig.system.T
    for before, after in zip(planes(fitted, responses), planes(loaded, responses), strict=True):
        assert_array_equal(before, after)


def test_the_stored_names_are_those_of_the_manual(fitted):
    arrays = fitted.to_arrays()
    manual = (Path(__file__).parents[3] / "docs/methods.md").read_text("utf-8")
    rows = [
        line.split("|")[1:3] for line in manual.split("## Stored arrays")[1].splitlines() if "| `" in line
    ]
    kinds = "All", f"`{arrays['kind']}`"
    documented = {name for names, kind in rows if kind.strip() in kinds for name in re.findall(r"\w+", names)}
    assert arrays.keys() == documented


def test_a_pickle_predicts_and_a_clone_starts_afresh(fitted, rig):
    responses, thawed = rig.chart @ rig.system.T, pickle.loads(pickle.dumps(fitted))
    assert_array_equal(thawed.interval(responses), fitted.interval(responses))
    assert (clone(fitted).method, clone(fitted).description) == (fitted.method, "not fitted")


def test_scikit_learn_cross_validates_and_searches(rig):
    responses, estimator = rig.chart @ rig.system.T, make_estimator("we", rig.grid, rig.system)
    theirs = cross_val_predict(estimator, responses, rig.chart, cv=LeaveOneOut())
    assert_allclose(theirs, estimator.fit(responses, rig.chart).left_out, atol=1e-4)
    search = GridSearchCV(make_estimator("mre", rig.grid), {"order": [1, 2]}, cv=3)
    bent = np.sqrt(rig.surfaces @ rig.system.T)
    assert search.fit(bent, rig.surfaces).best_params_ == {"order": 2}


@pytest.mark.parametrize("method", ["we", "auto"])
def test_a_pipeline_may_centre_the_responses(rig, real_paints, short_training, method):
    plain = make_estimator(method, rig.grid)
    scores = [
        each.fit(rig.chart @ rig.system.T, rig.chart).score(real_paints @ rig.system.T, real_paints)
        for each in (plain, make_pipeline(StandardScaler(), clone(plain)))
    ]
    assert scores[1] == pytest.approx(scores[0], rel=0.1)


def test_a_saved_model_loads_no_slow_library(rig, tmp_path, short_training):
    np.savez(
        tmp_path / "m.npz",
        **make_estimator("auto", rig.grid).fit(rig.chart @ rig.system.T, rig.chart).to_arrays(),
    )
    script = (
        "import sys, numpy as np; from spectrarig.estimation import estimator_from_arrays;"
        "model = estimator_from_arrays(np.load('m.npz')); model.interval(np.ones(5));"
        "model.band_fault(np.ones(5));"
        "assert not {'scipy', 'sklearn', 'colour'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("grid", "bands", "pairs"), [((380, 780, 1), 3, 12), ((400, 1000, 20), 32, 24), ((500, 600, 20), 1, 24)]
)
def test_other_grids_bands_and_units(rig, short_training, method, grid, bands, pairs):
    grid = wavelength_grid(*grid)
    chart = resample(rig.chart[-pairs:], rig.grid, grid, hold_ends=True)
    responses = chart @ rig.band_passes(grid, bands).T * np.logspace(4, -2, bands)
    found = make_estimator(method, grid).fit(responses, chart).predict(responses)
    assert rmse(chart, found).mean() < 0.6 * rmse(chart, chart.mean(axis=0)).mean()


def test_left_out_estimates_are_those_of_a_fit_without_the_patch(rig):
    responses = rig.chart @ rig.system.T
    without_first = make_estimator("we", rig.grid, rig.system).fit(responses[1:], rig.chart[1:])
    twice = left_out_estimates(
        "we", np.tile(responses, (2, 1))[:30], np.tile(rig.chart, (2, 1))[:30], rig.grid, rig.system
    )
    once = left_out_estimates("we", responses, rig.chart, rig.grid, rig.system)
    assert_allclose(once[0], without_first.predict(responses[0]), atol=1e-5)
    assert_allclose(twice[0], twice[24])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda v, r: (v[:5], r[:5]), "too few"),
        (lambda v, r: (v[:20], r), "20 responses but 24 spectra"),
        (lambda v, r: (v, 100 * r), "not in percent"),
        (lambda v, r: (v, r[:, :30]), "31 wavelengths"),
        (lambda v, r: (v[:, :4], r), "system has 5"),
        (lambda v, r: (v * [1, 1, 0, 1, 1], r), "Band 3"),
        (lambda v, r: (np.where(v > 0.8, np.nan, v), r), "Row 19"),
    ],
)
def test_bad_pairs_are_refused(rig, change, message):
    with pytest.raises(InputError, match=message):
        make_estimator("we", rig.grid, rig.system).fit(*change(rig.chart @ rig.system.T, rig.chart))


def test_misuse_is_explained(rig):
    estimator = make_estimator("we", rig.grid)
    for mistake, message in (
        (lambda: make_estimator("wee", rig.grid), "Did you mean 'we'"),
        (lambda: make_estimator("we", rig.grid / 1000), "nanometres"),
        (lambda: make_estimator("we", np.linspace(400, 700, 5000)), "limit is 2,000"),
        (lambda: Noise(shot=-1), "not negative"),
        (lambda: estimator_from_arrays({}), "not a reflectance model"),
        (lambda: estimator.predict(np.ones(5)), "not been fitted"),
        (lambda: estimator.fit(rig.chart @ rig.system.T, rig.chart).predict(np.ones((5, 4))), "for 5 bands"),
    ):
        with pytest.raises(InputError, match=message):
            mistake()
