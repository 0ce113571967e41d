import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from spectrarig.spectra import InputError, Spectra, resample, wavelength_grid
from spectrarig.spectra.grid import spline_matrix

FINE, COARSE = wavelength_grid(380, 720, 1), wavelength_grid(400, 700, 10)


def test_a_grid_has_both_ends():
    assert wavelength_grid(400, 400.3, 0.1) == pytest.approx([400, 400.1, 400.2, 400.3])


@pytest.mark.parametrize("grid", [(700, 400, 10), (400, 700, 0), (400, 700, 1e-9), (400, np.nan, 10)])
def test_unusable_grids_are_refused(grid):
    with pytest.raises(InputError, match="not a usable grid"):
        wavelength_grid(*grid)


@given(st.lists(st.floats(0.5, 30), min_size=2, max_size=40), st.integers(2, 50))
def test_a_straight_line_survives_any_resampling(steps, count):
    source = 400 + np.cumsum(steps)
    target = np.linspace(source[0], source[-1], count)
    np.testing.assert_allclose(resample(source / 1000, source, target), target / 1000)


@given(st.lists(st.floats(0.5, 30), min_size=4, max_size=40))
def test_the_spline_is_scipys(steps):
    source = 400 + np.cumsum(steps)
    target = np.linspace(source[0], source[-1], 50)
    expected = CubicSpline(source, np.eye(len(source)))(target).T
    np.testing.assert_allclose(spline_matrix(source, target), expected, atol=1e-8)


def test_a_coarser_grid_keeps_the_energy_of_a_line_between_its_points():
    coarse = resample(1.0 * (FINE == 553), FINE, COARSE)
    np.testing.assert_allclose(coarse, 0.1 * (COARSE == 550), atol=1e-12)


def test_a_gap_spoils_only_its_own_band():
    assert COARSE[np.isnan(resample(np.where(FINE == 553, np.nan, 1), FINE, COARSE))].tolist() == [550]


def test_nothing_is_extrapolated_unless_asked():
    ramp = Spectra(("ramp",), COARSE, COARSE[None] / 1000, "ramp.csv")
    with pytest.raises(InputError, match=r"ramp\.csv.*Nothing is extrapolated"):
        ramp.resampled(FINE)
    assert ramp.resampled(FINE, hold_ends=True).values[0, [0, -1]] == pytest.approx([0.4, 0.7])


def test_rows_by_name():
    table = Spectra(("red", "Red", "blue"), COARSE, np.arange(3.0)[:, None] * np.ones(31))
    assert [table.row_of(name) for name in ("Red", "BLUE")] == [1, 2]
    assert table.take([2, 0]).names == ("blue", "red")
    assert table.take([2, 0]).values[:, 0].tolist() == [2, 0]
    with pytest.raises(InputError, match="Did you mean 'blue'"):
        table.row_of("bleu")


def test_a_name_that_two_different_spectra_share_is_refused():
    table = Spectra(("red", "red", "blue", "blue"), COARSE, np.array([[1.0], [2], [3], [3]]) * np.ones(31))
    assert table.row_of("blue") == 2
    with pytest.raises(InputError, match="2 different spectra named 'red'"):
        table.row_of("red")


def test_a_malformed_table_is_refused():
    with pytest.raises(InputError, match="wavelength last"):
        Spectra(("a",), COARSE, np.ones((31, 1)))
    with pytest.raises(InputError, match="must rise"):
        Spectra(("a",), COARSE[::-1], np.ones((1, 31)))
