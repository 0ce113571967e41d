import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.acquisition import capture
from spectrarig.processing import Region, render
from spectrarig.processing.analysis.views import (
    chart_view,
    colour_view,
    mask_view,
    visible_region,
    wavelength_view,
)
from spectrarig.simulators import chart_corners
from spectrarig.spectra import wavelength_grid
from spectrarig.storage import create_image_result, open_image_result

NM = wavelength_grid(400, 700, 50)
SHAPE = (150, 3900)
CELL_PX = 6


def write(path, planes, mask, **extras):
    with create_image_result(path, SHAPE, NM, simulated=True) as writer:
        rows, columns = writer.tile
        padded = np.pad(np.concatenate([planes, mask[None]]), ((0, 0), (0, rows), (0, columns)))
        for top in range(0, SHAPE[0], rows):
            for left in range(0, SHAPE[1], columns):
                tile = padded[:, top : top + rows, left : left + columns].astype(np.float32)
                writer.write_tile(top, left, tile[:-1], tile[0], tile[-1].astype(np.uint8))
        writer.extras = extras
    return open_image_result(path)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """Smooth, and different in each direction and at each wavelength."""
    y, x = np.indices(SHAPE)
    planes = np.array(
        [0.5 + 0.2 * np.sin(y / 60 + n) + 0.2 * np.cos(x / 200 - 2 * n) for n in range(len(NM))]
    )
    random = np.random.default_rng(0)
    mask = (random.random(SHAPE) < 0.002) * 2 ** random.integers(6, size=SHAPE)
    blocks = planes.reshape(len(NM), -1, CELL_PX, SHAPE[1] // CELL_PX, CELL_PX).mean(axis=(2, 4))
    folder = tmp_path_factory.mktemp("views")
    with (
        write(folder / "plain.h5", planes, mask) as plain,
        write(folder / "overview.h5", planes * 0, mask, overview=blocks.astype(np.float16)) as with_overview,
    ):
        yield plain, with_overview, planes, mask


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
    plain, with_overview, planes, _ = scene
    expected = 255 * (1.055 * planes[index][window(region, step)] ** (1 / 2.4) - 0.055)
    # The second holds its spectra in the overview alone, so it shows that the cube is spared.
    for result in (plain, with_overview) if step >= CELL_PX else (plain,):
        picture = wavelength_view(result, region, step, index)
        assert picture.shape == (*expected.shape, 3)
        assert np.abs(picture - expected[..., None]).max() < 1 + step


@given(regions, st.integers(1, 40))
def test_no_masked_pixel_is_lost(scene, region, step):
    mask = scene[3][window(region)]
    expected = np.zeros_like(mask[::step, ::step])
    np.bitwise_or.at(expected, tuple(np.indices(mask.shape) // step), mask)
    assert np.array_equal(mask_view(scene[0], region, step), expected)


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
