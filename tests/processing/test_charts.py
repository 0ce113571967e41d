from functools import cache

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from spectrarig.processing.charts import checked_corners, draw_overlay, locate_chart
from spectrarig.simulators import paint_chart, painting
from spectrarig.spectra import InputError, colorchecker_classic, read_spectra
from spectrarig.spectra.chart_layout import arrange_reference

BANDS_NM = np.array([430.0, 490, 550, 610, 670])
CORNERS = np.array([[70.0, 60], [250, 70], [240, 170], [80, 180]])


@pytest.fixture(scope="module")
def classic():
    return colorchecker_classic()


@cache
def clutter():
    return painting((240, 320), 1).reflectance(BANDS_NM)


def photograph(reference, grid=(6, 4), corners=CORNERS, gap=0.03, fill=0.85):
    """A chart in front of a painting, under uneven light and a strong cast, with its bands in no order."""
    columns, rows = grid
    cells = np.float32([[0, 0], [columns - 1, 0], [columns - 1, rows - 1], [0, rows - 1]])
    pixels = np.indices((240, 320), np.float32)[::-1].transpose(1, 2, 0)
    where = cv2.perspectiveTransform(pixels, cv2.getPerspectiveTransform(np.float32(corners), cells))
    cell = np.rint(where).astype(int)
    image = clutter().copy()
    image[np.all((where > -0.8) & (where < np.subtract(grid, 0.2)), axis=2)] = gap
    on_patch = np.all((cell >= 0) & (cell < grid) & (np.abs(where - cell) <= fill / 2), axis=2)
    image[on_patch] = reference.resampled(BANDS_NM).values[cell[on_patch] @ [1, columns]]
    image = cv2.GaussianBlur(image, (0, 0), 0.6) * np.linspace(0.6, 1, 320)[:, None]
    image += np.random.default_rng(0).normal(0, 0.002, image.shape)
    return np.float32(image * [900, 0.02, 1, 40, 3]).transpose(2, 0, 1)[[3, 0, 2, 4, 1]]


@pytest.fixture(scope="module")
def image(classic):
    return photograph(classic)


@settings(max_examples=12)
@given(st.floats(0, 360), st.floats(0.4, 0.9), st.sampled_from([0.03, 0.85]), st.sampled_from([0.7, 0.85, 1]))
def test_a_chart_is_found_at_any_angle_and_size(classic, angle_deg, scale, gap, fill):
    corners = cv2.transform(CORNERS[None], cv2.getRotationMatrix2D((160, 120), angle_deg, scale))[0]
    found = locate_chart(photograph(classic, (6, 4), corners, gap, fill), classic, (6, 4))
    assert found.corners == pytest.approx(corners, abs=2)
    assert found.outliers == ()


def test_a_mirrored_chart_keeps_its_patch_order(classic, image):
    found = locate_chart(image[:, :, ::-1], classic, (6, 4))
    assert found.corners == pytest.approx(CORNERS * [-1, 1] + [319, 0], abs=1.5)


@pytest.mark.parametrize("corners", [None, CORNERS])
def test_gamma_is_no_disagreement(classic, image, corners):
    found = locate_chart(np.maximum(image, 0) ** 0.45, classic, (6, 4), corners)
    assert found.corners == pytest.approx(CORNERS, abs=1.5)
    assert found.outliers == ()


def test_quads_lie_within_their_patches(classic, image):
    quads = locate_chart(image, classic, (6, 4), CORNERS).quads
    to_cells = cv2.getPerspectiveTransform(np.float32(CORNERS), np.float32([[0, 0], [5, 0], [5, 3], [0, 3]]))
    cells = np.array([[[patch % 6, patch // 6]] for patch in range(24)])
    assert np.abs(cv2.perspectiveTransform(quads, to_cells) - cells).max() < 0.3


def test_swapped_patches_are_outliers(classic, image):
    order = [*range(13), 14, 13, *range(15, 24)]
    assert locate_chart(image, classic.take(order), (6, 4)).outliers == (13, 14)


@pytest.mark.parametrize(
    ("order", "grid", "message"),
    [
        (np.random.default_rng(0).permutation(24), (6, 4), "colours do not match"),
        (np.arange(24).reshape(4, 6)[[1, 0, 2, 3]].ravel(), (6, 4), "colours do not match"),
        (np.arange(24).reshape(4, 6).T.ravel(), (6, 4), "column by column"),
        (range(24), (4, 6), 'with `grid="6x4"`'),
        (range(24), (8, 3), "shows 6x4 patches"),
    ],
)
def test_a_reference_in_the_wrong_order_is_refused(classic, image, order, grid, message):
    with pytest.raises(InputError, match=message):
        locate_chart(image, classic.take(order), grid)


@pytest.mark.parametrize("corners", [None, CORNERS])
def test_another_charts_reference_is_refused(image, corners):
    with pytest.raises(InputError, match="do not match"):
        locate_chart(image, paint_chart(), (6, 4), corners)


def test_a_picture_without_a_chart_says_so(classic):
    with pytest.raises(InputError, match=r"No chart of 6x4.*`corners=`"):
        locate_chart(np.moveaxis(clutter(), 2, 0), classic, (6, 4))


@pytest.mark.parametrize(
    ("corners", "message"),
    [
        (CORNERS[:3], "eight numbers"),
        (np.add(CORNERS, [75, 0]), r"\(325, 70\) is outside"),
        (CORNERS * np.nan, "is outside the image"),
        (CORNERS[::-1], "anticlockwise"),
        (CORNERS[[0, 2, 1, 3]], "cross"),
        (CORNERS[[2, 3, 0, 1]], "if corner 3 is the first patch"),
        (CORNERS[[1, 2, 3, 0]], "if corner 4 is the first patch"),
        (CORNERS + 12, "found without them"),
    ],
)
def test_wrong_corners_say_what_is_wrong(classic, image, corners, message):
    with pytest.raises(InputError, match=message):
        locate_chart(image, classic, (6, 4), checked_corners(corners, image.shape[1:]))


def test_the_overlay_marks_the_first_and_the_excluded_patches(classic, image):
    grey = np.full((240, 320, 3), 128, np.uint8)
    picture = draw_overlay(grey, locate_chart(image, classic, (6, 4), CORNERS).quads, [23]).astype(int)
    red, green, blue = picture.transpose(2, 0, 1)
    assert np.argwhere(green - blue > 100).mean(axis=0)[::-1] == pytest.approx(CORNERS[0], abs=2)
    assert np.argwhere(red - green > 100).mean(axis=0)[::-1] == pytest.approx(CORNERS[2], abs=2)
    assert np.all(grey == 128)


@pytest.mark.parametrize("name", ["artist_paint_24", "colorchecker_sg_140", "next_generation_130"])
def test_other_makers_charts_are_found_upside_down(reference_data, name):
    reference, grid = arrange_reference(read_spectra(reference_data / f"paints/chart_{name}.csv"))
    corners = np.array([[280.0, 205], [40, 210], [45, 35], [275, 30]])
    found = locate_chart(photograph(reference, grid, corners), reference, grid)
    assert found.corners == pytest.approx(corners, abs=1.5)
    assert found.outliers == ()


@pytest.mark.parametrize("turns", range(4))
def test_the_real_chart_is_found_in_every_rotation(reference_data, turns):
    frames = np.float32([tifffile.imread(path) for path in sorted(reference_data.glob("capture/chart_*"))])
    corners = np.array([[29.5, 28.5], [175.5, 29], [168, 111], [37, 108.5]])
    for _ in range(turns):
        corners = np.column_stack([corners[:, 1], frames.shape[2] - 1 - corners[:, 0]])
        frames = np.rot90(frames, axes=(1, 2))
    found = locate_chart(frames, read_spectra(reference_data / "capture/reference.csv"), (6, 4))
    assert found.corners == pytest.approx(corners, abs=1)
    assert found.outliers == ()
