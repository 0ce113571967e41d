from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from spectrarig.estimation import TYPICAL_NOISE, make_estimator
from spectrarig.estimation.reflectance import Errors
from spectrarig.estimation.reflectance.auto import network
from spectrarig.estimation.reflectance.camera import fit_camera
from spectrarig.estimation.reflectance.colour_error import colour_error_matrices, relative_xyz_weights
from spectrarig.estimation.reflectance.prior import paints as prior
from spectrarig.estimation.reflectance.training import Training, default_wavelengths
from spectrarig.spectra import delta_e94, read_spectra, rmse, to_lab


def test_real_paints_from_a_24_patch_chart(rig, real_paints, auto_estimator):
    estimator, paints, system = auto_estimator, real_paints, rig.system
    errors = Errors.of(paints, estimator.predict(paints @ system.T), rig.grid)
    wiener = make_estimator("we", rig.grid, system).fit(rig.chart @ system.T, rig.chart)
    rival = Errors.of(paints, wiener.predict(paints @ system.T), rig.grid)
    assert errors.mean_rmse < 0.55 * rival.mean_rmse and errors.mean_delta_e94 < 0.6 * rival.mean_delta_e94
    for light in (0.5, 2):
        lit = light * paints[light * paints.max(axis=1) < 1]
        assert (
            Errors.of(lit, estimator.predict(lit @ system.T), rig.grid).mean_delta_e94 < rival.mean_delta_e94
        )
    low, high = estimator.interval(paints @ system.T)
    for third in np.array_split(np.argsort((high - low).mean(axis=1)), 3):
        assert 0.85 < np.mean(((low <= paints) & (paints <= high))[third]) < 0.96


def test_the_pairs_overrule_the_prior_on_a_real_camera(rig, reference_data, short_training):
    spectra = read_spectra(reference_data / "camera-pairs/cotton_reflectance.csv").values
    path = reference_data / "camera-pairs/cotton_responses.csv"
    responses = np.loadtxt(path, delimiter=",", skiprows=1, usecols=[3, 6, 9, 11, 14])
    auto, rbf = (make_estimator(m, rig.grid).fit(responses[::2], spectra[::2]) for m in ("auto", "re"))
    assert "Gaussian process" in auto.description
    assert (
        rmse(spectra[1::2], auto.predict(responses[1::2])).mean()
        < rmse(spectra[1::2], rbf.predict(responses[1::2])).mean()
    )


def test_a_library_of_the_paintings_own_paints_is_used(rig, painter, short_training):
    library, paints = (half.reshape(-1, 31)[::15] for half in np.split(painter("oils", 5).spectra, 2))
    fits = (
        make_estimator("auto", rig.grid, rig.system, library=own).fit(rig.chart @ rig.system.T, rig.chart)
        for own in (library, None)
    )
    with_library, without = (rmse(paints, fit.predict(paints @ rig.system.T)).mean() for fit in fits)
    assert with_library < 0.75 * without


def test_the_same_seed_gives_the_same_model(rig, short_training):
    first, second = (
        make_estimator("auto", rig.grid).fit(rig.chart @ rig.system.T, rig.chart) for _ in range(2)
    )
    assert_array_equal(first.predict(rig.system.T), second.predict(rig.system.T))


def test_many_mixtures_of_a_few_paints_do_no_harm(rig, real_paints, auto_estimator, painter):
    paint_outs = painter("oils", 7).spectra.reshape(-1, 31)[::10]
    estimator = make_estimator("auto", rig.grid, rig.system).fit(paint_outs @ rig.system.T, paint_outs)
    many, chart = (
        -each.score(real_paints @ rig.system.T, real_paints) for each in (estimator, auto_estimator)
    )
    assert many < 1.15 * chart


def test_left_out_errors_are_no_smaller_than_those_of_unseen_patches(rig, auto_estimator):
    # If the pairs leaked into the first network, the left-out error would come down to this.
    seen = rmse(rig.chart, auto_estimator.predict(rig.chart @ rig.system.T)).mean()
    assert 1.15 * seen < rmse(rig.chart, auto_estimator.left_out).mean() < 2 * seen


def test_a_colorchecker_is_new_to_the_prior(rig, monkeypatch):
    sources = []
    monkeypatch.setattr(prior, "_variations", lambda table, *_: sources.append(table) or table[:0])
    prior.plausible_paints(10, rig.grid, np.random.default_rng(0))
    assert rmse(np.vstack(sources)[:, None], rig.chart).min() > 1e-3


def test_rounding_does_not_move_the_figure_that_a_verdict_quotes(rig, auto_estimator):
    rounded = (rig.chart @ rig.system.T).astype(np.float32)
    other = make_estimator("auto", rig.grid, rig.system).fit(rounded, rig.chart)
    first, second = (Errors.of(rig.chart, each.left_out, rig.grid) for each in (auto_estimator, other))
    assert first.mean_delta_e94 == pytest.approx(second.mean_delta_e94, abs=0.005)


def test_the_gradients_are_those_of_the_stated_loss(rig, monkeypatch):
    monkeypatch.setattr("spectrarig.estimation.perceptron._RAMP", 1e-12)
    rng = np.random.default_rng(0)
    spectra, to_xyz = rig.surfaces[:40], relative_xyz_weights(rig.grid)
    responses = spectra @ rig.system.T
    start = network.new_network(responses, spectra, rng)
    start = replace(start, weights=start.weights + rng.normal(0, 0.01, start.weights.shape))
    to_colour = colour_error_matrices(spectra @ to_xyz)

    def loss(candidate):
        error = candidate(responses) - spectra
        colour = np.linalg.norm(np.einsum("nij,nj->ni", to_colour, error @ to_xyz), axis=1)
        return np.sum(np.hypot(np.linalg.norm(error, axis=1), 1e-3) / 31**0.5 + 0.02 * np.hypot(colour, 0.05))

    batch = start.inputs(responses.T), spectra.T, np.moveaxis(to_colour, 0, -1)
    gradients = start.perceptron.gradients(batch, partial(network.loss_gradient, to_xyz))
    for name, (by_output, inputs) in zip(("weights", "second", "first"), gradients, strict=True):
        step = rng.normal(0, 1e-7, getattr(start, name).shape)
        up, down = (loss(replace(start, **{name: getattr(start, name) + each})) for each in (step, -step))
        assert (up - down) / 2 == pytest.approx(np.sum(by_output @ inputs.T * step), rel=1e-4)


@pytest.mark.parametrize(
    ("centres_nm", "known_nm", "span_nm"),
    [
        ([430, 550, 670], None, (400, 700)),
        ([450, 650, 720, 840, 960], (380, 730), (400, 700)),
        ([365, 450, 650, 735, 850, 940], (350, 1100), (400, 940)),
        ([450, 650, 735, 850, 940], (410, 900), (410, 850)),
        ([450, 650, 940], (350, 1100), (400, 700)),
    ],
)
def test_estimates_reach_as_far_as_both_bands_and_chart(centres_nm, known_nm, span_nm):
    grid = default_wavelengths(centres_nm, known_nm and np.array(known_nm))
    assert (grid[0], grid[-1]) == span_nm


@pytest.mark.parametrize("given_system", [False, True])
def test_the_chart_puts_a_wrong_or_missing_system_right(rig, given_system):
    def camera(spectra):
        return spectra @ (rig.band_passes(rig.grid, 5, 80) * np.linspace(0.9, 1.1, 5)[:, None]).T + 0.01

    responses = TYPICAL_NOISE.added_to(camera(rig.chart), np.random.default_rng(0)) * 0.1 + 0.9 * camera(
        rig.chart
    )
    model = fit_camera(Training(responses, rig.chart, rig.grid, rig.system if given_system else None))[0]
    assert np.std(model.ideal(rig.surfaces) - camera(rig.surfaces)) < 1e-3
    assert_allclose(model.flare, 0.01, atol=1e-3)


def test_a_true_system_is_left_alone(rig):
    responses = TYPICAL_NOISE.added_to(rig.surfaces @ rig.system.T, np.random.default_rng(0))
    assert_array_equal(
        fit_camera(Training(responses, rig.surfaces, rig.grid, rig.system))[0].system, rig.system
    )


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_first_order_colour_error_is_delta_e94(rig, seed):
    rng = np.random.default_rng(seed)
    paints = prior.plausible_paints(30, rig.grid, rng).astype(float)
    assert ((paints > 0) & (paints < 1.4)).all()
    change, to_xyz = paints * rng.normal(0, 1e-5, paints.shape), relative_xyz_weights(rig.grid)
    linear = np.einsum("nij,nj->ni", colour_error_matrices(paints @ to_xyz), change @ to_xyz)
    exact = delta_e94(to_lab(paints, rig.grid), to_lab(paints + change, rig.grid))
    assert_allclose(np.linalg.norm(linear, axis=1), exact, rtol=0.01)
