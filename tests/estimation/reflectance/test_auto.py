import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from spectrarig.estimation import TYPICAL_NOISE, Errors, make_estimator
from spectrarig.estimation.reflectance import prior
from spectrarig.estimation.reflectance.colour_error import colour_error_matrices, relative_xyz_weights
from spectrarig.estimation.reflectance.system import fit_camera
from spectrarig.estimation.reflectance.training import Training
from spectrarig.spectra import delta_e94, mix_paints, read_spectra, rmse, to_lab


def test_real_paints_from_a_24_patch_chart(rig, reference_data):
    names = "chart_colorchecker_24", "winsor_newton_240", "gamblin_43", "usgs_pigments_36"
    chart, *sets = (
        read_spectra(reference_data / f"paints/{n}.csv").resampled(rig.grid).values for n in names
    )
    system, paints = (
        read_spectra(reference_data / "optics/five_band_system.csv", "emission").values,
        np.vstack(sets),
    )
    estimator = make_estimator("auto", rig.grid, system).fit(chart @ system.T, chart)
    errors = Errors.of(paints, estimator.predict(paints @ system.T), rig.grid)
    # Wiener estimation leaves 0.0201 and 1.10.
    assert errors.mean_rmse < 0.011 and errors.mean_delta_e94 < 0.55
    for light in (0.5, 2):
        lit = light * paints[light * paints.max(axis=1) < 1]
        assert Errors.of(lit, estimator.predict(lit @ system.T), rig.grid).mean_delta_e94 < 0.9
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


def test_a_library_of_unusual_paints_is_used(rig, short_training):
    rng = np.random.default_rng(0)
    pigments = rig.chart[[12, 13, 14, 15, 18]] * (0.8 + 0.2 * np.sin(rig.grid / 8))
    library, paints = np.split(mix_paints(pigments, rng.dirichlet(np.full(5, 0.4), 200)), 2)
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


def test_no_fold_has_its_patches_in_the_prior(rig, short_training, monkeypatch):
    pools, vary = [], prior._variations
    estimator = make_estimator("auto", rig.grid).fit(rig.chart @ rig.system.T, 1.2 * rig.chart)
    monkeypatch.setattr(
        prior, "_variations", lambda measured, *rest: pools.append(measured) or vary(measured, *rest)
    )
    assert estimator.left_out.shape == rig.chart.shape
    # The built-in spectra hold this very chart. Each patch must be missing from at least its own fold.
    present = [rmse(rig.chart[:, None], builtin).min(axis=1) < 1e-3 for builtin in pools[::2]]
    assert len(present) > 1 and not np.all(present, axis=0).any()


@pytest.mark.parametrize("given_system", [False, True])
def test_the_chart_puts_a_wrong_or_missing_system_right(rig, given_system):
    def camera(spectra):
        return spectra @ (rig.band_passes(rig.grid, 5, 80) * np.linspace(0.9, 1.1, 5)[:, None]).T + 0.01

    responses = TYPICAL_NOISE.added_to(camera(rig.chart), np.random.default_rng(0)) * 0.1 + 0.9 * camera(
        rig.chart
    )
    model = fit_camera(Training(responses, rig.chart, rig.grid, rig.system if given_system else None))
    assert np.std(model.ideal(rig.surfaces) - camera(rig.surfaces)) < 1e-3
    assert_allclose(model.flare, 0.01, atol=1e-3)


def test_a_true_system_is_left_alone(rig):
    responses = TYPICAL_NOISE.added_to(rig.surfaces @ rig.system.T, np.random.default_rng(0))
    assert_array_equal(fit_camera(Training(responses, rig.surfaces, rig.grid, rig.system)).system, rig.system)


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
