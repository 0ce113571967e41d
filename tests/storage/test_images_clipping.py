"""Sensors are modelled here from first principles: Poisson light, read noise and a converter's range."""

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from spectrarig.storage.images import clipping_level

BIAS = 100


def expose(peak, seed=0, bits=12, full_well=20_000, patches=True):
    """A chart under uneven light, whose white reaches `peak` of the range."""
    random = np.random.default_rng(seed)
    scene = np.kron(np.linspace(0.05, 1, 12).reshape(3, 4) if patches else np.ones((3, 4)), np.ones((40, 40)))
    light = peak * scene * np.linspace(0.95, 1, 160)
    counts = random.poisson(light * full_well) / full_well * 2**bits + random.normal(BIAS, 2, light.shape)
    return counts.round().clip(0, 2**bits - 1).astype(np.uint16)


@pytest.mark.parametrize(
    ("frame", "stated", "level"),
    [
        (expose(1.3), 4095, 4095),
        (expose(1.3) - BIAS, 4095, 3995),
        ((expose(1.3) - BIAS).astype("f4"), np.inf, 3995),
        (expose(1.3) << 4, 65535, 65520),
        (expose(0.5) << 4, 65535, 65520),
        (expose(1.3, bits=14), 65535, 16383),
        (expose(1.3, bits=14).clip(max=13584), 15500, 13584),
        (np.full((20, 20), 16383, "u2"), 65535, 16383),
        (np.full((20, 20), 65520, "u2"), 65535, 65520),
        (expose(1.3, bits=14)[-1], 65535, 16383),
    ],
    ids=range(10),
)
def test_the_level_comes_from_the_data(frame, stated, level):
    assert clipping_level(frame, stated) == level


@pytest.mark.parametrize("patches", [True, False])
def test_a_subtracted_dark_frame_smears_the_level(patches):
    raw = expose(1.3, patches=patches)
    net = raw.astype("f4") - expose(0, seed=1)
    net[0, 0] = np.nan
    level = clipping_level(net, 4095)
    assert 3970 < level <= np.nanmin(net[raw == 4095])


def test_a_glint_in_a_large_frame_shows_the_level():
    frame = np.tile(expose(0.5) - BIAS, (10, 3))
    frame[701:705, 50:54] = 3995
    assert clipping_level(frame, 4095) == 3995


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.floats(0, 0.7),
    st.integers(0, 999),
    st.sampled_from([10, 12, 16]),
    st.sampled_from([5e3, 1e5, 2e6]),
    st.booleans(),
)
def test_unclipped_frames_keep_the_stated_level(peak, seed, bits, full_well, patches):
    assert clipping_level(expose(peak, seed, bits, full_well, patches), 2**bits - 1) == 2**bits - 1


def test_a_plain_frame_is_clipped_only_if_a_sensor_gave_it():
    chart = np.kron([[500, 3000]], np.ones((20, 20))).astype("u2")
    assert clipping_level(chart, 4095) == clipping_level(chart[:, 20:], 4095) == 4095
    assert clipping_level(chart[:, 20:], 4095, from_sensor=True) == 3000


def test_a_real_capture_is_not_accused(reference_data):
    for path in (reference_data / "capture").glob("*.tif"):
        assert clipping_level(tifffile.imread(path), 1023) >= 1020
