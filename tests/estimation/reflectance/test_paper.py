"""Each method against the paper's equations, written out directly, or against scikit-learn."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import inv
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from spectrarig.estimation import Noise, left_out_estimates, make_estimator
from spectrarig.estimation.reflectance import paper, ridge
from spectrarig.estimation.reflectance.maps import monomials
from spectrarig.spectra import InputError, rmse


def estimate(rig, method, **options):
    estimator = make_estimator(method, rig.grid, rig.system, **options)
    return estimator.fit(rig.surfaces @ rig.system.T, rig.surfaces).predict(rig.chart @ rig.system.T)


def test_pce_is_eqs_11_and_12(rig):
    pca, f = PCA(5).fit(rig.surfaces), rig.system
    b = pca.components_.T
    expected = (rig.chart - pca.mean_) @ f.T @ (b @ inv(f @ b)).T + pca.mean_
    assert_allclose(estimate(rig, "pce"), expected.clip(0, 1), atol=1e-5)


@pytest.mark.parametrize("read", [0, 0.02])
def test_we_is_eqs_14_and_16(rig, read):
    r, f = rig.surfaces.T @ rig.surfaces / len(rig.surfaces), rig.system
    expected = rig.chart @ f.T @ (r @ f.T @ inv(f @ r @ f.T + read**2 * np.eye(5))).T
    assert_allclose(estimate(rig, "we", noise=Noise(read=read)), expected.clip(0, 1), atol=1e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_mre_is_least_squares_on_products(rig, order):
    model = make_pipeline(
        PolynomialFeatures(order, include_bias=False), LinearRegression(fit_intercept=False)
    )
    expected = model.fit(rig.surfaces @ rig.system.T, rig.surfaces).predict(rig.chart @ rig.system.T)
    assert_allclose(estimate(rig, "mre", order=order), expected.clip(0, 1), atol=1e-4)


def test_too_many_terms_are_refused(rig):
    with pytest.raises(InputError, match="Order 20"):
        estimate(rig, "mre", order=20)


def test_rpce_keeps_pces_weights_and_adds_four(rig):
    components = PCA().fit(rig.surfaces).components_
    added = np.abs((estimate(rig, "rpce") - estimate(rig, "pce")) @ components.T)
    typical = np.median(added, axis=0)
    assert typical[5:9].min() > 1e-3
    assert np.delete(typical, range(5, 9)).max() < 1e-5


def test_plwe_finds_two_linear_families(rig):
    rng = np.random.default_rng(0)
    families = [
        level + rng.normal(0, 0.02, (150, 5)) @ rig.chart[rows]
        for level, rows in ((0.25, np.s_[:5]), (0.7, np.s_[10:15]))
    ]
    spectra = np.vstack(families)
    responses = spectra @ rig.system.T
    assert paper.count_clusters(responses) == 2
    piecewise, linear = (
        rmse(spectra, left_out_estimates(m, responses, spectra, rig.grid, rig.system)).mean()
        for m in ("plwe", "we")
    )
    assert piecewise < 0.7 * linear


@pytest.mark.parametrize("method", ["mre", "re"])
def test_a_small_chart_does_not_make_regression_collapse(rig, method):
    estimator = make_estimator(method, rig.grid).fit(rig.chart @ rig.system.T, rig.chart)
    # Plain least squares leaves more than 0.04.
    assert rmse(rig.surfaces, estimator.predict(rig.surfaces @ rig.system.T)).mean() < 0.03


@given(st.integers(1, 6), st.integers(1, 4), st.integers(0, 99))
def test_monomials_are_scikit_learns(bands, order, seed):
    values = np.random.default_rng(seed).normal(size=(7, bands))
    assert_allclose(monomials(values.T, order).T, PolynomialFeatures(order).fit_transform(values))


def test_ridge_picks_the_penalty_that_cross_validation_would(monkeypatch):
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(12, 10))
    targets = terms[:, :2] + rng.normal(0, 0.7, (12, 2))
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([1e-6, 0.05, 100]))
    rivals = [Ridge(p * np.linalg.norm(terms, 2) ** 2, fit_intercept=False) for p in ridge._PENALTIES]
    best = min(
        rivals, key=lambda r: np.sum((cross_val_predict(r, terms, targets, cv=LeaveOneOut()) - targets) ** 2)
    )
    assert_allclose(ridge.least_squares(terms, targets), best.fit(terms, targets).coef_.T)


def test_the_example_ranks_the_methods_as_fig_5_does(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "bochko_analyses.py"))
    points, estimates = example["synthetic_test"]()
    error = {method: rmse(points, found).mean() for method, found in estimates.items()}
    assert min(error, key=error.get) == "re"
    assert max(error[m] for m in ("mre", "rpce", "plwe")) < min(error["pce"], error["we"])
    example["main"](None, tmp_path / "figures.png")
    assert "Table 1" in capsys.readouterr().out
    assert (tmp_path / "figures.png").stat().st_size > 10_000
