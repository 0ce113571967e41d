import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.spectra import Geometry, InputError, parse_geometry
from spectrarig.spectra.geometry import (
    PAPER_VIEW_DEG,
    as_geometries,
    locate_geometries,
    sweeps,
    view_directions,
)


@pytest.mark.parametrize(
    ("label", "zenith_deg", "azimuth_deg"),
    [
        ("45as25az90", 50.1, 33.4),
        ("15as38.3az43", 50.1, 33.4),
        ("45as60az125.3", 45, 90),
        ("15as46.9az104.5", 45, 90),
        ("45as25", 20, 0),
        ("45as110", 65, 180),
        ("15as−45", 60, 0),
    ],
)
def test_directions_agree_with_x_rites_notation(label, zenith_deg, azimuth_deg):
    [(x, y, z)] = view_directions([parse_geometry(label)])
    assert np.degrees([np.arccos(z), abs(np.arctan2(y, x))]) == pytest.approx(
        [zenith_deg, azimuth_deg], abs=0.1
    )


@given(st.integers(0, 45), st.integers(-40, 40), st.sampled_from([0, 43, -90, 125.3]))
def test_labels_round_trip(incidence_deg, aspecular_deg, azimuth_deg):
    geometry = Geometry(90 + incidence_deg - aspecular_deg, incidence_deg, azimuth_deg)
    assert parse_geometry(geometry.label) == geometry


def test_a_geometry_is_found_by_its_direction_and_incidence():
    among = as_geometries(["45as25", "15as-5", "45as25az90", 25])
    wanted = as_geometries([110, "45as25az180", "15as-5", "45as25az-90", "45as110"])
    assert locate_geometries(wanted, among).tolist() == [0, 0, 1, -1, 3]
    assert locate_geometries(wanted, ()).tolist() == [-1] * 5
    assert {key: rows.tolist() for key, rows in sweeps(among).items()} == {15: [1], 45: [3, 0]}


@pytest.mark.parametrize("label", ["45as25az", "45as25azx", "95as15", "45as60az5", "45as140", "up"])
def test_impossible_geometries_are_refused(label):
    with pytest.raises(InputError, match=label):
        parse_geometry(label)


@pytest.mark.parametrize(
    ("text", "view_deg"), [("45as45", 90), ("45as-15", 150), ("45° AS 110°", 25), ("120,5°", 120.5), (60, 60)]
)
def test_angles_as_the_trade_writes_them(text, view_deg):
    assert parse_geometry(text).view_deg == view_deg


def test_the_papers_angles_avoid_the_lamp_and_the_glare():
    assert len(PAPER_VIEW_DEG) == 123
    assert np.abs(PAPER_VIEW_DEG[:, None] - [45, 135]).min() == 10
