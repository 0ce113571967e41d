"""The imaging standards' measures, against theory and Burns' own program."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from spectrarig.estimation.spots import ProbeAgreement
from spectrarig.processing.analysis.spots.checks import spot_checks
from spectrarig.processing.charts.light import chart_light
from spectrarig.processing.charts.reference_shift import reference_shift
from spectrarig.processing.quality.frame_checks import frame_checks
from spectrarig.processing.quality.image_quality import grey_figures
from spectrarig.processing.quality.limits import load_limits
from spectrarig.processing.quality.picture_checks import focus_checks
from spectrarig.processing.quality.slanted_edge import edge_response
from spectrarig.spectra import InputError, colorchecker_classic, read_spectra
from spectrarig.spectra.datasets import colour_science
from spectrarig.storage.capture_records import CaptureFigures


def gaussian_edge(sigma_px, angle_deg, shape=(120, 64)):
    y, x = np.indices(shape) - np.array(shape)[:, None, None] / 2
    angle = np.radians(angle_deg)
    return 0.1 + 0.6 * ndtr((x * np.cos(angle) - y * np.sin(angle)) / sigma_px)


@given(st.floats(0.5, 2.5), st.floats(3, 12), st.integers(0, 3), st.booleans())
def test_sfr50_of_a_gaussian_edge_is_that_of_theory(sigma_px, angle_deg, turns, mirrored):
    image = np.rot90(gaussian_edge(sigma_px, angle_deg)[:: -1 if mirrored else 1], turns)
    response = edge_response(image)
    assert response.falls_to(0.5) == pytest.approx(np.sqrt(np.log(2) / 2) / np.pi / sigma_px, rel=0.02)
    assert response.blur_px == pytest.approx(sigma_px, rel=0.02)
    assert response.angle_deg == pytest.approx(angle_deg, abs=0.1)


def test_a_real_edge_agrees_with_sfrmat5(reference_data):
    response = edge_response(tifffile.imread(reference_data / "optics/slanted_edge.tif"))
    assert response.falls_to(0.5) == pytest.approx(0.2753, rel=0.02)
    assert response.falls_to(0.1) / 0.5 == pytest.approx(0.87, abs=0.02)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (gaussian_edge(1, 0), "runs along the pixels"),
        (np.ones((40, 40)), "no edge"),
        (gaussian_edge(1, 5)[:8], "larger"),
        (gaussian_edge(1, 5, (120, 200))[:, 36:100], "one clean edge"),
    ],
)
def test_a_region_without_a_usable_edge_is_refused(image, message):
    with pytest.raises(InputError, match=message):
        edge_response(image)


def test_greys_give_tone_balance_and_gain():
    wanted = np.array([[20, 0, 0], [50, 0, 0], [80, 0, 0], [95, 0, 0], [50, 40, 0]], float)
    got = wanted + np.array([[0, 0, 0], [2, 0, 0], [0, 0, 3], [-3, 0, 0], [9, 9, 9]])
    figures = grey_figures(wanted, got, np.array([0.5, 0.2, 0.1, 0.1, 9]))
    assert figures["tone_dl"] == (3,) and figures["noise_l"] == (0.5,)
    # CIEDE2000 divides a chroma difference by 1 + 0.045 × the mean chroma.
    assert figures["white_balance"][0] == pytest.approx(3 / (1 + 0.045 * 1.5))
    assert figures["highlight_gain"] == pytest.approx((12 / 15,))
    assert figures["other_gain"] == pytest.approx((28 / 30, 32 / 30))


def test_a_standard_is_met_only_as_far_as_its_worst_measure():
    fadgi, metamorfoze, _ = load_limits().standards
    assert fadgi.grade({"mean_de00": (1,), "sfr50": (50, 70)}) == "3-star"
    assert fadgi.grade({"mean_de00": (1,), "pixels_per_inch": (150,)}) is None
    assert (fadgi.grade({"noise_l": (1,)}), metamorfoze.grade({"noise_l": (1.6,)})) == ("3-star", "Full")


def test_a_users_limits_need_only_what_differs(tmp_path):
    (tmp_path / "limits.toml").write_text("[Require]\nMax_Drift = 0.01")
    require = load_limits(tmp_path / "limits.toml").require
    assert (require.max_drift, require.max_rmse) == (0.01, load_limits().require.max_rmse)
    (tmp_path / "limits.toml").write_text("[require]\nmax_drfit = 0.01")
    with pytest.raises(InputError, match="max_drift"):
        load_limits(tmp_path / "limits.toml")
    # In per cent, this would let any drift pass.
    (tmp_path / "limits.toml").write_text("[require]\nmax_drift = 3")
    with pytest.raises(InputError, match=r"max_drift.*0\.03"):
        load_limits(tmp_path / "limits.toml")


@given(st.floats(0.6, 1.4), st.floats(-0.01, 0.04), st.floats(-0.2, 0.2))
def test_a_charts_level_flare_and_slope_are_told_apart(level, flare, slope):
    chart, bands_nm = colorchecker_classic(), [450, 520, 590, 660]
    filters = np.exp(-(((chart.wavelengths_nm - np.array(bands_nm)[:, None]) / 35) ** 2))
    centres = 50 + 100 * np.column_stack(np.divmod(np.arange(24), 6)[::-1])
    light = np.exp(slope * (centres[:, :1] - 300) / 300)
    responses = level * (light * (chart.values @ (filters.T / filters.sum(axis=1))) + flare)
    fitted, _ = chart_light(responses, chart, bands_nm, centres, (400, 600))
    np.testing.assert_allclose(fitted.level, level, rtol=0.01)
    np.testing.assert_allclose(fitted.flare, flare, atol=0.002)
    assert fitted.spread == pytest.approx(np.log(light).std(), abs=0.005)


def moved(reference, shift_nm):
    grid_nm = reference.wavelengths_nm
    return replace(
        reference, values=np.array([np.interp(grid_nm - shift_nm, grid_nm, row) for row in reference.values])
    )


@pytest.mark.parametrize(
    ("name", "shifts_nm"),
    [
        ("paints/chart_colorchecker_24", (-20, -10, 0, 10, 20)),
        ("paints/chart_colorchecker_sg_140", (-20, -10, 0, 10, 20)),
        ("capture/reference", (-20, -10, 0, 10, 20)),
        ("paints/chart_artist_paint_24", (0, 10, 20)),
        ("paints/chart_next_generation_130", (0, 10, 20)),
        ("paints/dupont_120", (0, 10, 20)),
    ],
)
def test_a_real_references_pigments_show_a_shift_in_wavelength(reference_data, name, shifts_nm):
    reference = read_spectra(reference_data / f"{name}.csv")
    found_nm = [reference_shift(moved(reference, each)).nm for each in shifts_nm]
    assert found_nm == pytest.approx(shifts_nm, abs=3.5)


@pytest.mark.parametrize(
    "name",
    [
        "paints/usgs_pigments_36.csv",
        "paints/kremer_charts_1592.csv",
        "camera-pairs/cotton_reflectance.csv",
        "formats/xrite.cxf",
    ],
)
def test_a_reference_of_other_pigments_is_not_accused(reference_data, name):
    assert reference_shift(read_spectra(reference_data / name)) is None


@pytest.mark.parametrize(("grey", "least", "most"), [(0, 0, 0.04), (0.2, 0.12, 0.25)])
def test_a_dull_chart_shows_through_a_real_colour_camera_and_glass(reference_data, grey, least, most):
    chart, glass = colorchecker_classic(), read_spectra(reference_data / "optics/filter_catalogue.csv")
    grid_nm, nikon = chart.wavelengths_nm, colour_science().MSDS_CAMERA_SENSITIVITIES["Nikon 5100 (NPL)"]
    system = np.array(
        [
            np.interp(grid_nm, nikon.wavelengths, channel)
            * np.interp(grid_nm, glass.wavelengths_nm, glass.values[glass.row_of(name)])
            for name in ("Schott_BG39", "Schott_GG475")
            for channel in nikon.values.T
        ]
    )
    patches = (1 - grey) * chart.values + grey * chart.values.mean(axis=1, keepdims=True)
    responses = patches @ (system.T / system.sum(axis=1)) * np.random.default_rng(0).normal(1, 0.005, (24, 6))
    centres = 50 + 100 * np.column_stack(np.divmod(np.arange(24), 6)[::-1])
    assert least <= chart_light(responses, chart, [None] * 6, centres, (400, 600))[0].dullness <= most


def test_a_soft_object_needs_a_sharp_chart_or_a_sharp_edge():
    def focus(charts_px, edges_px):
        object_, *charts = (
            SimpleNamespace(alignment=SimpleNamespace(edge_blur_px=each)) for each in (3.0, *charts_px)
        )
        edges = [edge_response(gaussian_edge(each, 5)) for each in edges_px]
        return focus_checks(object_, charts, edges, load_limits().require)[0].status

    assert [focus([], []), focus([0.6], []), focus([3], [])] == ["undecided", "warn", "fail"]
    assert [focus([], [1]), focus([0.6], [3])] == ["pass", "fail"]


def test_a_figure_that_is_not_a_number_fails():
    figures = CaptureFigures.model_construct(
        bands=("a", "b"), dark=("exact", "exact"), unevenness=(), dark_excess=(0.0, np.nan)
    )
    (darks,) = frame_checks(figures, load_limits().require)
    assert darks.status == "fail" and "band 'b'" in darks.finding


@pytest.mark.parametrize(("darkest", "status"), [(0.5, "pass"), (0.05, "fail")])
def test_an_offset_that_a_gain_cancels_on_pale_paint_is_no_flare(darkest, status):
    chart = colorchecker_classic()
    spectra, right = (
        np.linspace(darkest, 0.8, 8)[:, None] * np.ones(len(chart.wavelengths_nm)),
        np.zeros(8, bool),
    )
    agreement = ProbeAgreement(gain=0.96, offset=0.025, spectra=spectra, wrong=right, veiled=right)
    guidance = SimpleNamespace(weight=0, unguided=spectra, left_out=spectra)
    checks = spot_checks(np.array(list("abcdefgh")), np.array([]), agreement, guidance, chart.wavelengths_nm)
    assert {check.name: check.status for check in checks}["flare at spots"] == status
