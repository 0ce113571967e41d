import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.spectra import mix_paints
from spectrarig.spectra.mixing import absorption_ratio, opaque_reflectance


@given(st.floats(1e-4, 1))
def test_kubelka_munk_inverts(reflectance):
    assert opaque_reflectance(absorption_ratio(np.array(reflectance))) == pytest.approx(reflectance)


def test_blue_and_yellow_make_green():
    blue_and_yellow = np.array([[0.5, 0.3, 0.05], [0.05, 0.7, 0.8]])
    mixed, pure = mix_paints(blue_and_yellow, np.array([[2.0, 2.0], [3.0, 0.0]]))
    assert mixed.argmax() == 1
    assert absorption_ratio(mixed)[0] == pytest.approx((0.25 + 9.025) / 2)
    np.testing.assert_allclose(pure, blue_and_yellow[0])
