import pickle
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator
from scipy.linalg import qr
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from spectrarig.estimation import AnglePredictor
from spectrarig.estimation.angles import (
    ANGLE_METHODS,
    Panels,
    candidate_angles,
    error_curve,
    fidelity,
    reconstruct,
)
from spectrarig.estimation.angles.interpolation import pchip
from spectrarig.estimation.angles.search import search_angles
from spectrarig.simulators.coatings import paper_panels
from spectrarig.spectra import InputError, delta_e76, to_lab, wavelength_grid
from spectrarig.spectra.colorimetry import xyz_to_lab
from spectrarig.spectra.geometry import PAPER_VIEW_DEG, as_geometries

NM, VIEW = wavelength_grid(400, 700, 20), PAPER_VIEW_DEG


def scanned(seed):
    clean = np.array([panel.reflectance(VIEW, NM) for panel in paper_panels(seed)])
    return clean * np.random.default_rng(seed).normal(1, 0.001, clean.shape)


TRAINING, FRESH = scanned(0), np.concatenate([scanned(10), scanned(11)])


def short(predictor, dense):
    return dense[:, np.searchsorted(VIEW, predictor.selected_deg_)]


def mean_de(predictor, dense):
    return delta_e76(to_lab(dense, NM), to_lab(predictor.predict(short(predictor, dense)), NM)).mean()


@pytest.fixture(scope="module")
def auto():
    return AnglePredictor().fit(TRAINING, VIEW)


def test_new_panels_are_predicted_at_half_the_papers_error_and_five_angles_beat_seven(auto):
    paper = mean_de(AnglePredictor(7, "pca").fit(TRAINING, VIEW), FRESH)
    assert mean_de(auto, FRESH) < paper / 2
    assert mean_de(AnglePredictor(5).fit(TRAINING, VIEW), FRESH) < paper


def test_real_finishes_left_out_in_turn(reference_data):
    finishes = np.load(reference_data / "angles" / "measured_finishes_rgb.npz")["reflectance"]
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]).T
    errors = []
    for row, finish in enumerate(finishes):
        predictor = AnglePredictor().fit(np.delete(finishes, row, axis=0), VIEW)
        pair = np.stack([finish, predictor.predict(short(predictor, finish[None]))[0]])
        errors.append(delta_e76(*xyz_to_lab(pair @ to_xyz, to_xyz.sum(axis=0))).mean())
    assert np.mean(errors) < 3.27 / 2  # the paper's pooled method gives 3.27


@given(st.integers(0, 10_000), st.integers(1, 3), st.booleans())
def test_up_to_three_angles_match_an_exhaustive_search(seed, count, with_forced):
    factors = np.random.default_rng(seed).normal(size=(14, 6))
    covariance = factors @ factors.T + 0.01 * np.eye(14)
    forced, free = np.arange(int(with_forced)), np.arange(2, 14)

    def deviation(known):
        known = list(known)
        explained = covariance[:, known] @ np.linalg.inv(covariance[np.ix_(known, known)]) @ covariance[known]
        return np.sqrt(np.delete(np.diag(covariance - explained), known)).sum()

    best = min(([*forced, *each] for each in combinations(free, count)), key=deviation)
    assert search_angles(covariance, count + len(forced), forced, free).tolist() == best


@given(st.integers(0, 10_000), st.integers(1, 5), st.sampled_from(["pca", "pca-wavelength", "qr"]))
def test_the_basis_methods_are_exact_on_data_of_their_rank(seed, rank, method):
    # With the transpose that Eq. 10 prints, they would not be.
    random = np.random.default_rng(seed)
    data = 1 + 0.1 * random.normal(size=(len(VIEW), rank)) @ random.normal(size=(12, rank, 2))
    predictor = AnglePredictor(rank, method).fit(data[:9], VIEW)
    assert np.allclose(predictor.predict(short(predictor, data[9:])), data[9:], atol=1e-6)


def test_fidelity_reconstruction_and_pivots_agree_with_other_libraries():
    panels, curves = Panels(TRAINING, as_geometries(VIEW)), np.concatenate(TRAINING.mT)
    pooled = PCA(7, svd_solver="full").fit(curves)
    assert np.allclose(fidelity(panels)[:7], pooled.explained_variance_ratio_.cumsum())
    assert np.allclose(
        np.concatenate(reconstruct(panels, 7).mT), pooled.inverse_transform(pooled.transform(curves))
    )
    one = PCA(7, svd_solver="full").fit(TRAINING[..., 3])
    assert np.allclose(
        reconstruct(panels, 7, True)[..., 3], one.inverse_transform(one.transform(TRAINING[..., 3]))
    )
    pivots = qr(pooled.components_, pivoting=True)[2][:7]
    assert AnglePredictor(7, "qr").fit(TRAINING, VIEW).selected_deg_.tolist() == sorted(VIEW[pivots])


def test_candidates_are_the_ends_and_extrema_on_a_five_degree_grid():
    view_deg = np.arange(10.0, 171)
    curve = np.cos(np.radians(4 * (view_deg - 44)))
    assert view_deg[candidate_angles(curve, as_geometries(view_deg))].tolist() == [10, 45, 90, 135, 170]


def test_the_paper_takes_the_best_combination_of_its_candidates():
    panels = Panels(TRAINING, as_geometries(VIEW))
    basis, centred = panels.components[1][:, :3], TRAINING - panels.mean[:, None]

    def mean_rmse(rows):
        predicted = basis @ np.linalg.solve(basis[list(rows)], centred[:, rows])
        return np.sqrt(((predicted - centred) ** 2).mean(axis=2)).mean()

    best = min(combinations(candidate_angles(error_curve(panels, 3), panels.geometries), 3), key=mean_rmse)
    assert AnglePredictor(3, "pca").fit(TRAINING, VIEW).selected_deg_.tolist() == VIEW[list(best)].tolist()


@pytest.mark.parametrize("method", ANGLE_METHODS)
def test_every_method_obeys_constraints_keeps_measurements_and_survives_saving(method):
    banned = VIEW[VIEW > 160]
    predictor = AnglePredictor(6, method, force=["45as45", 25], forbid=banned).fit(TRAINING, VIEW)
    chosen, measured = predictor.selected_deg_, short(predictor, FRESH)
    assert {25, 90} <= set(chosen) and chosen.max() <= 160 and (np.diff(chosen) > 0).sum() == 5
    predicted = predictor.predict(measured)
    assert np.array_equal(short(predictor, predicted), measured)
    assert predicted.max() > 1

    arrays = predictor.to_arrays()
    assert all(array.dtype != object for array in arrays.values())
    restored = AnglePredictor.from_arrays(arrays)
    for name in ("predict", "uncertainty", "unfamiliarity"):
        assert np.array_equal(getattr(restored, name)(measured), getattr(predictor, name)(measured))


def test_angles_may_come_in_any_order(auto):
    order = np.random.default_rng(0).permutation(len(VIEW))
    shuffled = AnglePredictor().fit(TRAINING[:, order], VIEW[order])
    assert np.array_equal(shuffled.selected_deg_, auto.selected_deg_)
    assert np.allclose(shuffled.predict(short(auto, FRESH)), auto.predict(short(auto, FRESH))[:, order])


def test_gaps_are_filled_close_to_the_physics(auto):
    gap_deg = np.array([8.0, 40, 45, 50])
    truth = np.array([panel.reflectance(gap_deg, NM) for panel in paper_panels(10)])
    filled = auto.predict(short(auto, FRESH[:30]), gap_deg)
    assert (np.median(np.abs(filled / truth - 1), axis=(0, 2)) < [0.06, 0.01, 0.01, 0.01]).all()


def test_two_uncertainties_cover_about_nine_tenths_of_the_errors(auto):
    measured = short(auto, FRESH)
    uncertainty = auto.uncertainty(measured)
    assert not short(auto, uncertainty).any()
    within = np.abs(auto.predict(measured) - FRESH) < 2 * uncertainty
    assert 0.88 < within[uncertainty > 0].mean() < 0.99


def test_only_panels_unlike_the_training_set_are_unfamiliar(auto):
    batches = np.array([panel.batch(1, 8).reflectance(VIEW, NM) for panel in paper_panels(0)])
    assert auto.unfamiliarity(short(auto, batches)).max() < 1
    assert np.mean(auto.unfamiliarity(short(auto, FRESH)) > 1) < 0.1
    assert np.mean(auto.unfamiliarity(short(auto, FRESH[:, ::-1])) > 1) > 0.8
    assert auto.unfamiliarity(100 * short(auto, FRESH)).min() > 1


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({}, TRAINING[:3], "Too few panels"),
        ({"n_angles": 124}, TRAINING, "offers only 123"),
        ({"n_angles": 0}, TRAINING, "not a number of angles"),
        ({}, np.ones_like(TRAINING) * np.linspace(0.1, 1, 30)[:, None, None], "vary in only 1"),
        ({"method": "pca"}, np.ones_like(TRAINING), "vary in only 0"),
        ({"method": "pcs"}, TRAINING, "Did you mean 'pca'"),
        ({"force": [44]}, TRAINING, r"nearest is 45as100 \(35°\)"),
        ({"force": [90], "forbid": ["45as45"]}, TRAINING, "both forced and forbidden"),
        ({"n_angles": 1, "force": [25, 90]}, TRAINING, "2 angles are forced"),
        ({}, TRAINING[:, 1:], "122 angles, but 123 are listed"),
        ({}, TRAINING[0], r"Give \(samples, angles, channels\)"),
        ({}, np.where(TRAINING > 2, np.nan, TRAINING), "missing or infinite"),
    ],
)
def test_bad_training_is_refused(settings, data, message):
    with pytest.raises(InputError, match=message):
        AnglePredictor(**settings).fit(data, VIEW)


def test_bad_readings_are_refused(auto):
    with pytest.raises(InputError, match="6 angles, but the predictor needs 7"):
        auto.predict(FRESH[:, :6])
    with pytest.raises(InputError, match="15 wavelengths"):
        auto.predict(FRESH[:, :7, 1:])
    with pytest.raises(InputError, match="not been trained"):
        AnglePredictor().predict(FRESH[:, :7])


def test_it_is_a_scikit_learn_estimator(auto):
    panels, template = TRAINING[:, ::4], AnglePredictor(3, geometries=VIEW[::4].tolist())
    first = clone(template).fit(panels[10:]).predict(panels[:10])
    assert np.array_equal(cross_val_predict(template, panels, cv=3)[:10], first)
    pipeline = make_pipeline(FunctionTransformer(np.abs), template)
    search = GridSearchCV(pipeline, {"anglepredictor__n_angles": [1, 5]}, cv=2).fit(panels, panels)
    assert search.best_params_ == {"anglepredictor__n_angles": 5}
    assert np.array_equal(pickle.loads(pickle.dumps(auto)).predict(FRESH), auto.predict(FRESH))


@pytest.mark.parametrize("method", ANGLE_METHODS)
def test_geometries_over_two_incidences_and_out_of_plane(method):
    labels = [f"45as{each}" for each in (-15, 15, 25, 45, 75, 110)] + ["45as25az90"]
    labels += [f"15as{each}" for each in (-45, -15, 15, 45, 80)]
    training, fresh = (
        np.array([each.at(as_geometries(labels), NM) for each in paper_panels(seed)]) for seed in (0, 9)
    )
    predictor = AnglePredictor(5, method).fit(training, labels)
    measured = fresh[:, predictor.selected_]
    predicted = predictor.predict(measured)
    assert np.array_equal(predicted[:, predictor.selected_], measured)
    assert np.array_equal(AnglePredictor.from_arrays(predictor.to_arrays()).predict(measured), predicted)
    assert delta_e76(to_lab(fresh, NM), to_lab(predicted, NM)).mean() < (2 if method == "auto" else 12)
    with pytest.raises(InputError, match="does not say where the lamp is"):
        AnglePredictor(5, method, force=[90]).fit(training, labels)


def test_real_mock_ups_with_whole_pigments_left_out(reference_data):
    data, errors = np.load(reference_data / "angles" / "ma_t12_mockups.npz"), []
    reflectance, pigments = data["reflectance"], data["pigment"]
    for left_out in (pigments == each for each in np.unique(pigments)):
        predicted = (
            AnglePredictor(4).fit(reflectance[~left_out], data["geometry"]).predict(reflectance[left_out])
        )
        errors += list(
            delta_e76(*to_lab(np.stack([reflectance[left_out], predicted]), data["wavelength_nm"]))
        )
    assert np.mean(errors) < 0.85 * 0.595  # pooled PCA with its best combination gives 0.595


@given(st.integers(0, 10_000), st.integers(2, 6))
def test_the_cubic_baseline_agrees_with_scipy(seed, count):
    random = np.random.default_rng(seed)
    known_deg = np.sort(random.choice(VIEW, count, replace=False))
    values = random.integers(0, 6, (4, count, 5)) / 4  # with level stretches and turns
    expected = PchipInterpolator(known_deg, values, axis=1)(VIEW.clip(known_deg[0], known_deg[-1]))
    assert np.allclose(pchip(known_deg, values, VIEW), expected)
