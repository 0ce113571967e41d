from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from spectrarig.estimation import estimator_from_arrays, make_estimator
from spectrarig.estimation.reflectance.mixture import fit_mixture
from spectrarig.spectra import read_spectra
from spectrarig.storage import read_model

FAULT_LIMIT = 2
NAMES = ("violet", "blue", "green", "orange", "red")


@pytest.fixture(scope="module", params=["with its camera", "format 1"])
def estimator(request, rig):
    fitted = make_estimator("we", rig.grid).fit(rig.chart @ rig.system.T, rig.chart)
    if request.param == "format 1":
        arrays = fitted.to_arrays()
        return estimator_from_arrays(
            {k: a for k, a in arrays.items() if not k.startswith(("camera", "density"))}
        )
    return fitted


@pytest.mark.parametrize(("count", "white"), [(8, 0), (8, -4), (8, 3), (1, 0)])
@pytest.mark.parametrize("family", ["gamblin", "oils"])
def test_clean_paintings_are_not_accused(estimator, rig, painter, family, count, white):
    responses = painter(family, count, white=white).spectra @ rig.system.T
    assert estimator.band_fault(responses).log_odds < FAULT_LIMIT


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda v: v * [1, 1, 0.5, 1, 1], "band green seems to have 50%"),
        (lambda v: v[..., [0, 3, 2, 1, 4]], "blue and orange seem to be swapped"),
        (lambda v: np.roll(v, 1, axis=-1), "another order"),
        (lambda v: v + np.array([0, 0.15, 0, 0, 0]), "band blue seems to hold stray light"),
    ],
)
def test_a_fault_is_named(estimator, rig, painter, spoil, words):
    fault = estimator.band_fault(spoil(painter("gamblin", 9, white=-1).spectra @ rig.system.T))
    assert fault.log_odds > FAULT_LIMIT
    assert words in fault.describe(NAMES)


def test_a_real_camera_is_not_accused(rig, reference_data):
    spectra = read_spectra(reference_data / "camera-pairs/cotton_reflectance.csv").values
    path = reference_data / "camera-pairs/cotton_responses.csv"
    responses = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 17))
    estimator = make_estimator("we", rig.grid).fit(responses[::8], spectra[::8])
    assert estimator.band_fault(responses).log_odds < FAULT_LIMIT / 2


@pytest.mark.parametrize("method", ["auto", "auto-gp", "mre", "plwe", "re", "rpce"])
def test_a_released_model_judges_its_own_chart(method):
    stored = read_model(Path(__file__).parents[2] / f"released/format1/camera-model-{method}.h5")
    estimator = estimator_from_arrays(stored.under("estimator"))
    responses = stored.arrays["chart/responses"]
    assert estimator.band_fault(responses).log_odds < 0.5
    assert estimator.band_fault(responses[:, [0, 3, 2, 1, 4]]).log_odds > FAULT_LIMIT


def test_the_mixture_finds_two_clouds_and_has_scipys_density():
    rng = np.random.default_rng(0)
    points = rng.permutation(np.vstack([rng.normal(0, 1, (600, 2)), rng.normal(6, 0.5, (200, 2))]))
    mixture = fit_mixture(points, 2, 0.01, steps=60)
    assert_allclose(sorted(mixture.weights), [0.25, 0.75], atol=0.01)
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    density = sum(weight * multivariate_normal(mean, spread).pdf(points) for weight, mean, spread in parts)
    assert_allclose(mixture.log_density(points), np.log(density))
