import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.acquisition import load_session, make_bench
from spectrarig.acquisition.live import HISTOGRAM_BINS, LOUPE_PX, SATURATED_RGB, Snapshot, live_view
from spectrarig.instruments import InstrumentError
from spectrarig.simulators import Fault
from spectrarig.spectra import Geometry, InputError
from spectrarig.storage import Position

GREEN = Position("550nm")


def sight(values, saturation=4095):
    return Snapshot(GREEN, np.asarray(values, np.uint16), saturation)


def test_the_exposure_is_found_or_obeyed_and_the_shutter_closed_after(write_plan, tmp_path):
    session = load_session(write_plan(tmp_path))
    bench = make_bench(session)
    with live_view(session, bench=bench) as live:
        assert not bench.shutter_open
        found = live.look(GREEN)
        halved = live.look(GREEN, found.reading.exposure_s / 2)
        assert (bench.shutter_open, bench.slot) == (True, 3)
    assert not bench.shutter_open
    assert found.level == pytest.approx(0.8, abs=0.1)
    assert halved.level == pytest.approx(found.level / 2, abs=0.02)


def test_a_fault_closes_the_shutter(write_plan, tmp_path):
    session = load_session(write_plan(tmp_path))
    bench = make_bench(session)
    bench.faults.inject("camera", Fault.UNPLUGGED)
    with pytest.raises(InstrumentError, match="camera"), live_view(session, bench=bench) as live:
        live.look(GREEN)
    assert not bench.shutter_open


@pytest.mark.parametrize(
    ("instrument", "position", "exposure_s", "words"),
    [
        ("camera", GREEN, 31, "at most 30 s"),
        ("camera", GREEN, 0, "more than 0"),
        ("camera", GREEN._replace(setup="ultraviolet"), None, "no filter"),
        ("goniometer", Position(geometry=Geometry(178)), None, "the arm's limits"),
        ("goniometer", Position(geometry=Geometry(45)), None, "blocked"),
    ],
)
def test_what_is_not_allowed_opens_nothing(write_plan, tmp_path, instrument, position, exposure_s, words):
    session = load_session(write_plan(tmp_path, instrument))
    bench = make_bench(session)
    with live_view(session, bench=bench) as live:
        with pytest.raises(InputError, match=words):
            live.look(position, exposure_s)
        assert not bench.shutter_open


def test_the_histogram_agrees_with_numpy():
    values = np.random.default_rng(0).integers(0, 4096, (90, 120))
    expected = np.histogram(values, HISTOGRAM_BINS, (0, 4096))[0] / values.size
    assert sight(values).histogram() == pytest.approx(expected)
    assert sight(values).saturated == np.mean(values == 4095)


@given(st.integers(48, 400), st.integers(48, 400), st.integers(20, 300), st.floats(0, 1), st.floats(0, 1))
def test_one_saturated_pixel_shows_in_a_reduced_picture(height, width, longest_px, across, down):
    values = np.zeros((height, width))
    values[round(down * (height - 1)), round(across * (width - 1))] = 4095
    picture = sight(values).picture(longest_px)
    assert max(picture.shape[:2]) <= longest_px
    assert 1 <= (picture == SATURATED_RGB).all(axis=-1).sum() <= 9
    loupe = sight(values).loupe(across, down).values
    assert loupe.shape == (min(height, LOUPE_PX), min(width, LOUPE_PX))
    assert loupe.max() == 4095


def test_focus_falls_with_blur_and_ignores_exposure_and_hot_pixels():
    random = np.random.default_rng(0)
    scene = np.kron(random.uniform(500, 3000, (24, 24)), np.ones((8, 8)))
    frames = [random.poisson(cv2.GaussianBlur(scene, (0, 0), blur)) for blur in (0.3, 0.6, 1, 2, 4)]
    figures = [sight(frame).focus for frame in frames]
    assert figures == sorted(figures, reverse=True)
    assert sight(frames[2] / 2).focus == pytest.approx(figures[2], rel=0.02)
    frames[4][::20, ::20] = 4095
    assert sight(frames[4]).focus == pytest.approx(figures[4], rel=0.02)
