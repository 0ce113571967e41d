import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.spectra import InputError, Spectra, colorchecker_classic
from spectrarig.spectra.chart_layout import Grid, arrange_reference, parse_grid


def table(names):
    return Spectra(tuple(names), np.array([400.0, 700.0]), np.zeros((len(names), 2)), "chart.csv")


def positions(letters, numbers, style="{}{}"):
    return [style.format(chr(65 + a), n + 1) for n in range(numbers) for a in range(letters)]


@pytest.mark.parametrize("text", ["6x4", " 6 X 4", "6×4"])
def test_a_grid_is_columns_by_rows(text):
    assert parse_grid(text) == Grid(columns=6, rows=4)


@pytest.mark.parametrize("text", ["24", "6x", "6x4x2", "1x24", "0x0", "600x400"])
def test_other_grids_are_refused(text):
    with pytest.raises(InputError, match="grid"):
        parse_grid(text)


@given(
    st.integers(2, 14),
    st.integers(7, 9),
    st.sampled_from(["{}{}", "{}:{}", "{}{:02}"]),
    st.randoms(use_true_random=False),
)
def test_names_place_patches_whatever_their_order(columns, rows, style, random):
    names = positions(columns, rows, style)
    arranged, grid = arrange_reference(table(random.sample(names, len(names))), (columns, rows))
    assert list(arranged.names) == names
    assert grid == (columns, rows)


def test_names_give_the_grid():
    assert arrange_reference(table(positions(13, 10)))[1] == (13, 10)


@pytest.mark.parametrize("grid", [None, (6, 4)])
def test_letters_may_be_rows(grid):
    arranged, grid = arrange_reference(table(positions(4, 6)), grid)
    assert arranged.names[:7] == ("A1", "A2", "A3", "A4", "A5", "A6", "B1")
    assert grid == (6, 4)


@pytest.mark.parametrize("style", ["paint {}", "P{}", "A{}"])
def test_other_names_keep_their_order(style):
    names = tuple(style.format(n) for n in range(24, 0, -1))
    arranged, grid = arrange_reference(table(names))
    assert (arranged.names, grid) == (names, (6, 4))


def test_the_colorcheckers_own_names_place_its_patches():
    names = [name.title() for name in colorchecker_classic().names]
    assert list(arrange_reference(table(sorted(names)))[0].names) == names


def test_a_reading_that_is_no_patch_is_left_out():
    assert len(arrange_reference(table(["white tile", *positions(6, 4)]))[0]) == 24


@pytest.mark.parametrize(
    ("names", "grid", "message"),
    [
        ([name for name in positions(6, 4) if name not in ("B3", "F1")], None, "lacks patches B3, F1"),
        ([*positions(6, 4), "c:2"], None, "repeats patch C2"),
        (positions(14, 10), (6, 4), "14x10, not 6x4"),
        ([f"paint {n}" for n in range(30)], None, "`grid=`"),
        ([f"paint {n}" for n in range(30)], (6, 4), "30 patches, but the grid 6x4 has 24"),
    ],
)
def test_a_reference_that_does_not_fill_its_grid_says_why(names, grid, message):
    with pytest.raises(InputError, match=message):
        arrange_reference(table(names), grid)
