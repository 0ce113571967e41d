from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.acquisition.config.plan import ExposurePolicy
from spectrarig.acquisition.run.exposure import Meter, brightest
from spectrarig.instruments import Exposure

DETECTOR = SimpleNamespace(
    saturation=16383,
    signal="counts",
    exposure_range_s=(1e-4, 60),
    nearest_exposure_s=lambda s: min(max(s, 1e-4), 60),
)


def search(ideal_s, offset=0.012, coarse=False):
    levels = []

    def expose(exposure_s):
        levels.append(min(offset + (0.8 - offset) * exposure_s / ideal_s, 1))
        return Exposure(np.rint(16383 * levels[-1] * np.linspace(0, 1, 64).reshape(8, 8)), exposure_s)

    detector = SimpleNamespace(**vars(DETECTOR), expose=expose)
    found = Meter(detector, ExposurePolicy()).find(0.02, 16383 * offset, coarse=coarse)
    return found.exposure_s, found.values.max() / 16383, len(levels)


@given(st.floats(np.log(0.003), np.log(20)), st.floats(0, 0.05))
def test_three_trials_suffice_from_a_seventh_to_a_thousand_times_the_first_guess(log_ideal_s, offset):
    _, level, trials = search(np.exp(log_ideal_s), offset)
    assert 0.7 <= level <= 0.88
    assert trials <= 3


@given(st.floats(np.log(0.002), np.log(10)))
def test_coarse_exposures_double_and_stay_in_range(log_ideal_s):
    exposure_s, level, _ = search(np.exp(log_ideal_s), coarse=True)
    assert np.log2(exposure_s * 1000).round(6) % 1 == 0
    assert 0.35 <= level <= 0.89


def test_out_of_reach_it_settles_for_the_end_of_the_range():
    assert search(1e4)[0] == 30
    assert search(1e-6)[0] == 1e-4


def test_hot_pixels_do_not_decide():
    frame, spectrum = np.full((100, 100), 500), np.full(512, 500)
    frame[::40, ::40] = spectrum[::50] = 16383
    assert brightest(frame) == brightest(spectrum) == 500
