from functools import cache

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from spectrarig.processing.alignment import (
    OVERVIEW_PX,
    Alignment,
    AlignmentError,
    Featureless,
    fit_alignment,
    measure_alignment,
)
from spectrarig.processing.rasters import binned
from spectrarig.processing.warp import Resampler, Warp
from spectrarig.simulators import painting
from spectrarig.simulators.scenes import colour_chart
from spectrarig.spectra import colorchecker_classic

SMALL, LARGE = (300, 400), (800, 1200)


@cache
def scene(name, shape):
    made = painting(shape, 3) if name == "painting" else colour_chart(shape, colorchecker_classic(), (6, 4))
    return np.moveaxis(made.reflectance(np.array([430.0, 490, 550, 610, 670])), 2, 0).copy()


def noisy(frames, sigma=0.004):
    return np.float32(frames + sigma * np.random.default_rng(0).standard_normal(frames.shape, np.float32))


def moved(bands, shift_px, seed=0, blur_px=(0, 0, 0, 0, 0)):
    """The frames, and the true map from the scene to each."""
    random, size = np.random.default_rng(seed), bands.shape[:0:-1]
    frames, maps = [], []
    for band, blur in zip(bands, blur_px, strict=True):
        turn, scale, x, y = random.uniform(-1, 1, 4) * [0.1, 0.005, shift_px, shift_px]
        affine = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), turn, 1 + scale) + np.array(
            [[0, 0, x], [0, 0, y]]
        )
        band = cv2.GaussianBlur(band, (0, 0), np.hypot(0.6, blur))
        frames.append(cv2.warpAffine(band, affine, size, borderMode=cv2.BORDER_REFLECT))
        maps.append(np.vstack([affine, [0, 0, 1]]))
    return noisy(np.array(frames)), np.array(maps)


def fit(frames, raw=None, read=None):
    cell = -(-max(frames.shape) // OVERVIEW_PX)
    overview = np.array([binned(frame, cell) for frame in (frames if raw is None else raw)])
    read = read or (lambda band, *window: frames[band][window])
    return fit_alignment(read, frames.shape[1:], overview, [f"f{band}" for band in range(len(frames))])


def assert_recovers(found, maps, shape):
    points = np.array([[x, y, 1] for x in np.linspace(0, shape[1], 9) for y in np.linspace(0, shape[0], 9)])
    true = (maps @ np.linalg.inv(maps[found.reference]))[:, :2]
    errors = np.linalg.norm((found.maps - true) @ points.T, axis=1)
    assert np.sqrt(np.mean(errors**2, axis=1)).max() < 0.1
    assert errors.max() < 0.33


@settings(max_examples=4)
@given(st.sampled_from(["painting", "chart"]), st.integers(0, 1000), st.floats(1e-3, 1e4))
def test_affine_maps_are_recovered_at_any_gain(name, seed, gain):
    frames, maps = moved(scene(name, SMALL), 8, seed)
    frames[seed % 5] *= gain
    assert_recovers(fit(frames), maps, SMALL)


@pytest.mark.parametrize(("soft", "blur_px"), [(0, 2), (2, 2), (2, 3)])
def test_a_blurred_band_is_aligned_and_called_soft(soft, blur_px):
    frames, maps = moved(scene("painting", LARGE), 20, blur_px=blur_px * np.eye(5)[soft])
    found = fit(frames)
    assert_recovers(found, maps, LARGE)
    assert np.flatnonzero(found.soft).tolist() == [soft]
    assert found.blur_px[soft] == pytest.approx(blur_px, rel=0.15)


def test_contrast_may_reverse_within_a_band():
    grey = scene("painting", SMALL)[2]
    gains = np.cos(np.linspace(0, 4, SMALL[1]) + np.arange(5)[:, None, None])
    frames, maps = moved(np.float32(0.5 + gains * (grey - 0.3)), 6)
    assert_recovers(fit(frames), maps, SMALL)


@pytest.mark.parametrize("name", ["painting", "chart"])
def test_an_aligned_rig_is_left_exactly_alone(name):
    found = fit(noisy(scene(name, SMALL)))
    assert np.array_equal(found.maps, Alignment.identity(5, SMALL).maps)
    assert not found.soft.any()


def test_a_chart_moved_by_most_of_a_patch_is_not_locked_onto_the_next():
    frames = noisy(scene("chart", LARGE))
    frames[1] = np.roll(frames[1], 135, axis=1)
    assert fit(frames).maps[1] @ [600, 400, 1] == pytest.approx([735, 400], abs=0.1)


def test_dust_and_dead_pixels_do_not_hold_the_bands_still():
    frames, maps = moved(scene("painting", LARGE), 10)
    random = np.random.default_rng(1)
    dust = cv2.GaussianBlur(random.standard_normal(LARGE, np.float32), (0, 0), 3) > 0.12
    raw = np.where(dust, frames / 2, frames)
    frames[:, random.random(LARGE) < 0.002] = np.nan
    assert_recovers(fit(frames, raw), maps, LARGE)


def test_a_large_frame_is_read_only_in_small_windows():
    frames, _ = moved(scene("chart", LARGE), 10)
    sizes = []

    def read(band, *window):
        sizes.append(frames[band][window].size)
        return frames[band][window]

    fit(frames, read=read)
    assert sum(sizes) < frames.size / 2


def test_motion_that_no_map_describes_shows_in_the_residuals():
    frames = noisy(scene("painting", SMALL))
    y, x = np.indices(SMALL, np.float32)
    frames[0] = cv2.remap(frames[0], x + np.float32(1.5) * ((x > 300) & (y > 200)), y, cv2.INTER_LINEAR)
    residuals = fit(frames).corner_residual_px
    assert residuals[0] == pytest.approx(1.5, rel=0.3) and residuals[1:].max() < 0.2


def spread(frame, corner_px, scale=1):
    """The frame as a lens would show it that looks `corner_px` further out in the corners."""
    y, x = np.indices(frame.shape, np.float32)
    seen = looked_at(x + 1j * y, frame.shape, corner_px, scale).astype(np.complex64)
    return cv2.remap(frame, seen.real.copy(), seen.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def looked_at(points, shape, corner_px, scale):
    centre = complex(shape[1] - 1, shape[0] - 1) / 2
    return centre + (points - centre) * (scale + corner_px * np.abs(points - centre) ** 2 / abs(centre) ** 3)


@pytest.mark.parametrize(("corner_px", "scale"), [(8, 1), (0, 1.02)])
def test_radial_differences_and_refocusing_are_aligned_away(corner_px, scale):
    bands = np.array([cv2.GaussianBlur(band, (0, 0), 0.6) for band in scene("painting", LARGE)[1:4]])
    bands[0] = spread(bands[0], corner_px, scale)
    found = fit(noisy(bands))
    corners = np.array([(x, y) for x in (0, LARGE[1] - 1) for y in (0, LARGE[0] - 1)], float)
    errors = np.abs(looked_at(found.warp(0)(corners) @ (1, 1j), LARGE, corner_px, scale) - corners @ (1, 1j))
    assert errors.max() < 0.2 and found.corner_residual_px.max() < 0.2


def test_misregistration_is_measured_whatever_the_maps_say():
    frames = np.array([cv2.GaussianBlur(band, (0, 0), 0.6) for band in scene("painting", SMALL)[1:4]])
    frames[0], frames[2] = spread(frames[0], 4), np.roll(frames[2], 7, axis=0)
    frames = noisy(frames)
    found = measure_alignment(
        lambda band, *window: frames[band][window], frames, Alignment.identity(3, SMALL)
    )
    assert 2 < found.corner_residual_px[0] <= 4 and found.centre_residual_px[0] < 0.3
    assert found.centre_residual_px[2] == pytest.approx(7, abs=0.2)


def test_blended_paints_whose_edges_differ_by_band_are_not_called_misregistered():
    random = np.random.default_rng(2)
    fields = np.array([cv2.GaussianBlur(random.standard_normal(SMALL), (0, 0), 16) for _ in range(4)])
    amounts = np.exp(3 * fields / fields.std())
    absorption = np.tensordot(
        np.exp(np.cumsum(random.normal(0, 1.2, (5, 4)), axis=0)), amounts / amounts.sum(axis=0), 1
    )
    frames = noisy(1 + absorption - np.sqrt(absorption**2 + 2 * absorption), 0.002)
    found = fit_alignment(
        lambda band, *window: frames[band][window],
        SMALL,
        frames,
        list("abcde"),
        lambda: Alignment.identity(5, SMALL),
    )
    assert found.shift_px.max() < 2 and found.corner_residual_px.max() < 1


@given(st.floats(-6, 6), st.floats(-20, 20), st.integers(0, 250), st.integers(0, 300))
def test_composed_warps_resample_once_at_the_places_that_they_name(corner_px, shift_px, top, left):
    lens = Warp.bent(np.pad([corner_px], (0, 7)), SMALL)
    warp = Warp.scaling(0.8, (40 + shift_px, 30)).then(lens).then(Warp.scaling(1, (0.25, -0.5)))
    y, x = np.indices(SMALL, np.float32)
    resampler = Resampler(warp, slice(top, top + 30), slice(left, left + 50), SMALL)
    points = (x + 1j * y)[top : top + 30, left : left + 50]
    expected = looked_at(0.8 * points + complex(40 + shift_px, 30), SMALL, corner_px, 1) + complex(0.25, -0.5)
    # OpenCV's cubic does not follow a ramp exactly.
    np.testing.assert_allclose(
        resampler.values(x[resampler.source]) + 1j * resampler.values(y[resampler.source]), expected, atol=0.1
    )
    corner = np.array([[left, top]], float)
    np.testing.assert_allclose(warp.undo(warp(corner)), corner, atol=1e-6)


def test_stripes_move_only_across_themselves():
    frames = noisy(np.zeros((3, *SMALL)) + np.repeat(np.random.default_rng(0).random(40), 10))
    frames[0] = np.roll(frames[0], 2, axis=1)
    assert fit(frames).maps[0] @ [200, 150, 1] == pytest.approx([202, 150], abs=0.1)


@pytest.mark.parametrize("band", [0, 2])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: noisy(frame * 0 + 0.3), "no detail"),
        (lambda frame: frame[::-1, ::-1], "too little detail"),
    ],
)
def test_a_band_that_cannot_be_aligned_is_named(band, spoil, cause):
    frames = noisy(scene("painting", SMALL))
    frames[band] = spoil(frames[band])
    with pytest.raises(AlignmentError, match=f"band f{band}: {cause}") as caught:
        fit(frames)
    assert not isinstance(caught.value, Featureless)


@pytest.mark.parametrize(
    ("level", "sigma"), [(0, 0), (0, 1), (0.8, 0.01), (np.linspace(0.2, 0.8, 120), 0.002)]
)
def test_a_subject_without_detail_is_featureless(level, sigma):
    with pytest.raises(Featureless):
        fit(noisy(np.zeros((3, 100, 120)) + level, sigma))


def test_noiseless_blocks_that_are_aligned_already_are_left_alone():
    patches = colorchecker_classic().values[:, 5::6].T.reshape(-1, 4, 6)
    found = fit(np.float32(np.kron(patches, np.ones((30, 30)))))
    assert not found.shift_px.any()


def test_a_gradient_and_a_speck_on_a_plain_ground_are_featureless():
    slopes = np.linspace(0.2, [0.3, 0.5, 0.9], 900).T[:, None] * np.ones((600, 1))
    with pytest.raises(Featureless):
        fit(np.float32(np.rint(12000 * slopes)))
    plain = noisy(np.full((3, 200, 300), 0.4))
    plain[1, 10:14, 20:24] = 1
    with pytest.raises(Featureless):
        fit(plain)


def test_an_unsure_map_gives_way_to_the_charts_unless_it_contradicts_it():
    chart, own = Alignment.identity(3, SMALL), Alignment.identity(3, SMALL)
    own.maps[1:, 0, 2], own.error_px[1:] = [0.8, 5], 0.5
    assert own.steadied_by(chart).maps[:, 0, 2].tolist() == [0, 0, 5]


def test_a_known_shift_is_found_in_the_dim_band_of_a_real_capture(reference_data):
    frames = np.float32([tifffile.imread(path) for path in sorted(reference_data.glob("capture/chart_*"))])
    before = fit(frames)
    frames[0] = np.roll(frames[0], (3, -4), axis=(0, 1))
    assert before.shift_px.max() < 1
    assert (fit(frames).maps[0] - before.maps[0]) @ [102, 85, 1] == pytest.approx([-4, 3], abs=0.1)
