import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.spectra import InputError, mix_paints
from spectrarig.spectra.geometry import PAPER_VIEW_DEG, angle_label, parse_angle
from spectrarig.spectra.mixing import absorption_ratio, opaque_reflectance


@pytest.mark.parametrize(
    ("text", "view_deg"), [("45as45", 90), ("45as-15", 150), ("45° AS 110°", 25), ("120,5°", 120.5), (60, 60)]
)
def test_angles_as_the_trade_writes_them(text, view_deg):
    assert parse_angle(text) == view_deg


@given(st.integers(1, 1799), st.integers(0, 80))
def test_labels_round_trip(tenths, incidence_deg):
    assert parse_angle(angle_label(tenths / 10, incidence_deg), incidence_deg) == pytest.approx(tenths / 10)


@pytest.mark.parametrize(
    ("text", "message"), [("15as15", "light at 15"), ("45as140", "behind"), ("up", "not an")]
)
def test_impossible_angles_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_angle(text)


def test_the_papers_angles_avoid_the_lamp_and_the_glare():
    assert len(PAPER_VIEW_DEG) == 123
    assert np.abs(PAPER_VIEW_DEG[:, None] - [45, 135]).min() == 10


@given(st.floats(1e-4, 1))
def test_kubelka_munk_inverts(reflectance):
    assert opaque_reflectance(absorption_ratio(np.array(reflectance))) == pytest.approx(reflectance)


def test_blue_and_yellow_make_green():
    blue_and_yellow = np.array([[0.5, 0.3, 0.05], [0.05, 0.7, 0.8]])
    mixed, pure = mix_paints(blue_and_yellow, np.array([[2.0, 2.0], [3.0, 0.0]]))
    assert mixed.argmax() == 1
    assert absorption_ratio(mixed)[0] == pytest.approx((0.25 + 9.025) / 2)
    np.testing.assert_allclose(pure, blue_and_yellow[0])
