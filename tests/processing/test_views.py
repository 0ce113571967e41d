import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.acquisition import capture
from spectrarig.processing import Region, lamp_difference, render
from spectrarig.processing.analysis.views import (
    channels_view,
    chart_view,
    colour_view,
    mask_view,
    visible_region,
    wavelength_view,
)
from spectrarig.processing.exporting.channels import false_colour
from spectrarig.simulators.scenes import chart_corners
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.colorimetry import rgb_weights
from spectrarig.storage import open_image_result
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers

NM = wavelength_grid(400, 700, 50)
SHAPE = (150, 3900)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """Smooth, and different in each direction and at each wavelength."""
    y, x = np.indices(SHAPE)
    planes = np.array(
        [0.5 + 0.2 * np.sin(y / 60 + n) + 0.2 * np.cos(x / 200 - 2 * n) for n in range(len(NM))]
    )
    random = np.random.default_rng(0)
    mask = (random.random(SHAPE) < 0.002) * 2 ** random.integers(6, size=SHAPE)
    path = tmp_path_factory.mktemp("views") / "result.h5"
    layers = [LayerSpec.reflectance(NM), LayerSpec.bands(["blue", "red", "infrared"], [450, 650, 940])]
    with create_layers(path, SHAPE, layers, parents=[], simulated=True) as writer:
        for rows in writer.strips():
            part = planes[:, rows].astype(np.float32)
            writer.write(rows.start, 0, reflectance=part, bands=part[:3], mask=mask[rows].astype(np.uint8))
    with open_image_result(path) as result:
        yield result, planes, mask


def srgb(linear):
    return 255 * (1.055 * linear ** (1 / 2.4) - 0.055)


regions = st.builds(Region, st.integers(0, 3000), st.integers(0, 70), st.integers(1, 900), st.integers(1, 80))


def window(region, step=1):
    return np.s_[
        region.top : region.top + region.height : step, region.left : region.left + region.width : step
    ]


def test_pixel_for_pixel_it_is_the_full_rendering(scene):
    region = Region(400, 60, 300, 70)
    expected = render(scene[0], "A")[window(region)]
    assert colour_view(scene[0], region, 1, "A") == pytest.approx(expected, abs=1)


@given(regions, st.integers(1, 9), st.integers(0, len(NM) - 1))
def test_a_reduced_wavelength_shows_the_right_place(scene, region, step, index):
    expected = srgb(scene[1][index][window(region, step)])
    picture = wavelength_view(scene[0], region, step, index)
    assert picture.shape == (*expected.shape, 3)
    assert np.abs(picture - expected[..., None]).max() < 1 + step


def test_false_colour_puts_each_band_in_its_channel(scene):
    region = Region(400, 60, 300, 70)
    expected = srgb(np.dstack([scene[1][index][window(region)] for index in (2, 1, 0)]))
    channels = false_colour(scene[0], ["infrared", "red", "blue"], "bands")
    assert np.abs(channels_view(channels, region, 1) - expected).max() < 1


@given(regions, st.integers(1, 40))
def test_no_masked_pixel_is_lost(scene, region, step):
    shown = mask_view(scene[0], region, step)
    assert shown.shape == scene[2][window(region, step)].shape
    everything = np.bitwise_or.reduce(scene[2][window(region)], axis=None)
    assert np.bitwise_or.reduce(shown, axis=None) & everything == everything


def test_two_lamps_are_compared_on_block_means_and_not_where_masked(scene):
    result, planes, mask = scene
    _, under_a, difference = lamp_difference(result, "D65", "A")
    assert difference.shape == (38, 975)
    spectrum = planes[:, 40:44, 800:804].mean(axis=(1, 2))
    assert under_a[10, 200] == pytest.approx(srgb(spectrum @ rgb_weights(NM, "A")), abs=1)
    assert np.array_equal(np.isnan(difference[:37]), mask[:148].reshape(37, 4, 975, 4).any(axis=(1, 3)))


def test_a_rectangle_is_cut_to_the_picture():
    assert visible_region((10, 20), -5.5, 2.9, 30, 3.1) == (0, 2, 20, 2)
    assert visible_region((10, 20), 19.9, 9.9, 19.9, 9.9) == (19, 9, 1, 1)
    assert visible_region((10, 20), -0.1, 5, -0.1, 5) is visible_region((10, 20), 5, 10, 5, 10) is None


def test_a_chart_is_recognisable_before_any_model(write_plan, tmp_path):
    picture, shape = chart_view(capture(write_plan(tmp_path), tmp_path / "scan.h5").path)
    dark_skin, bluish_green, black, white = (
        picture[round(y), round(x)] for x, y in chart_corners(shape, (6, 4))
    )
    assert (dark_skin.argmax(), bluish_green.argmax()) == (0, 1)
    assert black.max() < 80 < 240 < white.min()
