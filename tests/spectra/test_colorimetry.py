import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.spectra import (
    InputError,
    Spectra,
    colorimetry,
    datasets,
    delta_e76,
    delta_e94,
    delta_e2000,
    to_lab,
    wavelength_grid,
)
from spectrarig.spectra.colorimetry import encode_srgb, rgb_weights
from spectrarig.spectra.datasets import cie_illuminant, colour_science
from spectrarig.spectra.differences import delta_e99, delta_e_cmc

OBSERVERS = {2: "CIE 1931 2 Degree Standard Observer", 10: "CIE 1964 10 Degree Standard Observer"}

# Sharma, Wu and Dalal (2005), Table 1. They straddle the hue angle's discontinuities.
SHARMA = [
    (50, 2.6772, -79.7751, 50, 0, -82.7485, 2.0425),
    (50, -1.3802, -84.2814, 50, 0, -82.7485, 1.0000),
    (50, 0, 0, 50, -1, 2, 2.3669),
    (50, 2.49, -0.001, 50, -2.49, 0.0009, 7.1792),
    (50, 2.49, -0.001, 50, -2.49, 0.0011, 7.2195),
    (50, -0.001, 2.49, 50, 0.0009, -2.49, 4.8045),
    (50, -0.001, 2.49, 50, 0.0011, -2.49, 4.7461),
    (50, 2.5, 0, 73, 25, -18, 27.1492),
    (50, 2.5, 0, 61, -5, 29, 22.8977),
    (50, 2.5, 0, 56, -27, -3, 31.9030),
    (60.2574, -34.0099, 36.2677, 60.4626, -34.1751, 39.4387, 1.2644),
    (22.7233, 20.0904, -46.694, 23.0331, 14.973, -42.5619, 2.0373),
    (2.0776, 0.0795, -1.135, 0.9033, -0.0636, -0.5514, 0.9082),
]


def paints(nm):
    edge, peak = 1 / (1 + np.exp((590 - nm) / 12)), np.exp(-(((nm - 470) / 40) ** 2))
    return np.array([0.04 + 0.8 * edge, 0.05 + 0.5 * peak, 0.9 - 0.6 * peak, 0.1 + 2 * peak + edge])


@pytest.mark.parametrize("step_nm", [1, 5, 10])
@pytest.mark.parametrize(("illuminant", "observer_deg"), [("D65", 2), ("A", 10), ("D50", 2)])
def test_lab_agrees_with_colour_science(step_nm, illuminant, observer_deg):
    colour, nm = colour_science(), wavelength_grid(380, 780, step_nm)
    conditions = colour.MSDS_CMFS[OBSERVERS[observer_deg]], colour.SDS_ILLUMINANTS[illuminant]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        white, *xyz = (
            colour.sd_to_XYZ(colour.SpectralDistribution(values, nm), *conditions) / 100
            for values in [np.ones_like(nm), *paints(nm)]
        )
    expected = colour.XYZ_to_Lab(xyz, colour.XYZ_to_xy(white))

    listed = to_lab(paints(nm), nm, illuminant, observer_deg)
    assert delta_e76(expected, listed).max() < 0.06
    np.testing.assert_allclose(to_lab(paints(nm)[0], nm, illuminant, observer_deg), listed[0])
    cube = to_lab(paints(nm).reshape(2, 2, -1), nm, illuminant, observer_deg)
    np.testing.assert_allclose(cube, listed.reshape(2, 2, 3))


def test_ciede2000_gives_sharmas_values():
    pairs = np.array(SHARMA)
    np.testing.assert_allclose(delta_e2000(pairs[:, :3], pairs[:, 3:6]), pairs[:, 6], atol=1e-4)
    np.testing.assert_allclose(delta_e2000(pairs[:, 3:6], pairs[:, :3]), pairs[:, 6], atol=1e-4)


def test_weights_of_the_other_differences():
    grey, red = np.array([90.0, 0, 0]), np.array([90.0, 40, 0])
    assert delta_e2000(grey, grey - [5, 0, 0], weigh_lightness=False) == pytest.approx(5)
    assert delta_e94(grey, red) == pytest.approx(40)
    assert delta_e94(red, grey) == pytest.approx(40 / (1 + 0.045 * 40))


@pytest.mark.parametrize("illuminant", ["D65", "A", "FL11"])
def test_white_is_white_under_any_lamp(illuminant):
    nm = wavelength_grid(400, 700, 10)
    np.testing.assert_allclose(np.ones(31) @ rgb_weights(nm, illuminant), 1, atol=1e-3)
    np.testing.assert_allclose(to_lab(np.ones(31), nm, illuminant), [100, 0, 0], atol=1e-9)


def test_a_measured_lamp_counts_by_its_shape_alone():
    nm, lamp = wavelength_grid(400, 700, 10), cie_illuminant("A")
    dim = Spectra(("ours",), lamp.wavelengths_nm, lamp.values / 1000)
    np.testing.assert_allclose(to_lab(paints(nm), nm, dim), to_lab(paints(nm), nm, "A"))


def test_srgb_encoding():
    linear = np.random.default_rng(0).random(2000) ** 3
    assert np.abs(encode_srgb(linear) - 255 * colour_science().cctf_encoding(linear, "sRGB")).max() < 0.62
    assert encode_srgb(np.array([-1, np.nan, 7])).tolist() == [0, 0, 255]


def test_what_cannot_give_a_colour_is_refused():
    with pytest.raises(InputError, match="too narrow"):
        to_lab(np.ones(11), wavelength_grid(500, 600, 10))
    with pytest.raises(InputError, match="not a CIE illuminant"):
        cie_illuminant("D66")


@given(st.integers(0, 1000))
def test_colour_differences_agree_with_colour_science(seed):
    rng, theirs = np.random.default_rng(seed), colour_science().difference
    first = rng.uniform([0, -120, -120], [160, 120, 120], (2, 40, 3))
    second = first + rng.normal(size=first.shape) * np.logspace(-3, 2, 40)[:, None] * [0.1, 1, 1]
    first[0, :5, 1:], second[0, 3:8, 1:] = 0, 0
    for ours, oracle in (
        (delta_e94, theirs.delta_E_CIE1994),
        (delta_e2000, theirs.delta_E_CIE2000),
        (delta_e_cmc, theirs.delta_E_CMC),
        (delta_e99, theirs.delta_E_DIN99),
    ):
        np.testing.assert_allclose(ours(first, second), oracle(first, second), atol=1e-9)
        np.testing.assert_allclose(ours(first[1, 0], second), oracle(first[1, 0], second), atol=1e-9)
        assert ours(first[1, 0], first[1, 0]) == 0 and np.isnan(ours(first[1, 0], [50, np.nan, 0]))


@pytest.mark.parametrize(("illuminant", "space"), [("A", "sRGB"), ("D65", "ProPhoto RGB")])
def test_rgb_agrees_with_colour_science(illuminant, space):
    colour, nm = colour_science(), wavelength_grid(400, 700, 10)
    to_xyz = colorimetry.xyz_weights(nm, illuminant)
    white_xy = colour.XYZ_to_xy(to_xyz.sum(axis=0))
    expected = colour.XYZ_to_RGB(paints(nm) @ to_xyz, colour.RGB_COLOURSPACES[space], white_xy, "Bradford")
    np.testing.assert_allclose(paints(nm) @ rgb_weights(nm, illuminant, space), expected, atol=1e-9)


def test_colour_sciences_scale_changes_no_table():
    with colour_science().domain_range_scale("1"):
        tables = datasets._read_tables()
    np.testing.assert_equal(tables, datasets._tables())


@given(st.integers(0, 1000))
def test_cielab_agrees_with_colour_science_and_inverts(seed):
    colour, white = datasets.colour_science(), np.array([0.95, 1, 1.09])
    xyz = np.random.default_rng(seed).random((9, 3)) ** 6 * 4
    lab = colorimetry.xyz_to_lab(xyz, white)
    np.testing.assert_allclose(lab, colour.XYZ_to_Lab(xyz, colour.XYZ_to_xy(white)), atol=1e-9)
    np.testing.assert_allclose(colorimetry.lab_to_xyz(lab, white), xyz, atol=1e-12)


def test_the_published_metamerism_index():
    reference = np.array([[39.0908, -21.3269, 22.6657], [38.83253, -19.8787, 20.0453]])
    test = np.array([[38.17781, -17.4939, 21.0618], [37.9013, -19.56327, 16.9346]])
    assert colorimetry.metamerism_index(reference, test) == pytest.approx(3.82676, abs=1e-5)

    white_a = colorimetry.xyz_weights(wavelength_grid(380, 780, 5), "A", 10).sum(axis=0) * 100
    reference = colorimetry.xyz_to_lab([[7.6576, 10.7116, 5.0731], [7.6933, 10.5616, 5.54474]], 100)
    test = colorimetry.xyz_to_lab([[8.96442, 10.1878, 1.6663], [8.56438, 10.0324, 1.9315]], white_a)
    assert colorimetry.metamerism_index(reference, test, "multiplicative") == pytest.approx(3.79070, abs=2e-4)


@pytest.mark.parametrize(("name", "cie"), [("TL84", "FL11"), ("cwf", "FL2"), ("F12", "FL12"), ("d65", "D65")])
def test_trade_names_of_lamps(name, cie):
    expected = datasets.colour_science().SDS_ILLUMINANTS[cie].values
    assert np.array_equal(datasets.cie_illuminant(name).values[0], expected)


def test_the_cie_tables_survive_a_damaged_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    load = datasets._tables.__wrapped__
    expected = load()["illuminant D65"]
    [cached] = tmp_path.iterdir()
    assert np.array_equal(load()["illuminant D65"], expected)
    cached.write_bytes(cached.read_bytes()[:999])
    assert np.array_equal(load()["illuminant D65"], expected)
    assert set(datasets.illuminant_names()) == set(datasets.colour_science().SDS_ILLUMINANTS)
