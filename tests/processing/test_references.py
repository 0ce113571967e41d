import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.processing.references import Darks, Whites
from spectrarig.storage import Position, Reading, Role

GREEN = Position("green")


def level(dark, counts):
    return sum(weight * counts(reading) for reading, weight in dark.terms)


@given(st.floats(0.001, 100))
def test_darks_of_other_exposures_give_the_offset_and_the_dark_current(exposure_s):
    darks = Darks(Reading(Role.DARK, exposure_s=each, repeat=n) for each in (0.1, 0.5, 2) for n in (0, 1))
    dark = darks.of(Reading(Role.OBJECT, exposure_s=exposure_s))
    assert level(dark, lambda each: 100 + 7 * each.exposure_s) == pytest.approx(100 + 7 * exposure_s, abs=0.2)


def test_a_dark_is_of_the_same_round_band_and_gain_where_there_is_one():
    plain, own, amplified, later = darks = [
        Reading(Role.DARK),
        Reading(Role.DARK, position=GREEN),
        Reading(Role.DARK, gain=2),
        Reading(Role.DARK, round=1),
    ]
    for dark in (plain, own, amplified, later):
        assert Darks(darks).of(dark._replace(role=Role.OBJECT)) == (((dark, 1),), True)
    assert Darks(darks).of(Reading(Role.OBJECT, round=1, gain=4)) == (((later, 1),), False)
    assert not Darks(darks).of(Reading(Role.OBJECT, round=2)).terms


def bracket_times(readings, reading):
    whites = Whites(readings)
    _, before, after, share = whites.around(reading)
    return whites.takes[before][0].time_s, whites.takes[after][0].time_s if after >= 0 else None, share


def test_a_retakes_white_does_not_vouch_for_older_readings():
    roles = [Role.WHITE, Role.OBJECT, Role.CLOSING_WHITE, Role.OBJECT, Role.CLOSING_WHITE, Role.OBJECT]
    readings = [Reading(role, position=GREEN, time_s=10 * n) for n, role in enumerate(roles)]
    assert bracket_times(readings, readings[1]) == (0, 20, 0.5)
    assert bracket_times(readings, readings[3]) == (20, 40, 0.5)
    assert bracket_times(readings, readings[5]) == (40, None, 0)


@pytest.mark.parametrize(("next_s", "after_s"), [(100, 100), (50_000, None)])
def test_the_next_round_closes_this_one_unless_the_lab_went_home(next_s, after_s):
    readings = [
        Reading(Role.WHITE),
        Reading(Role.OBJECT, time_s=10),
        Reading(Role.WHITE, round=1, time_s=next_s),
    ]
    assert bracket_times(readings, readings[1])[1] == after_s


def test_without_times_the_closing_white_comes_last_in_any_order():
    readings = [Reading(Role.CLOSING_WHITE), Reading(Role.OBJECT), Reading(Role.WHITE)]
    whites = Whites(readings)
    _, before, after, share = whites.around(readings[1])
    assert (whites.takes[before][0].role, whites.takes[after][0].role, share) == ("white", "closing_white", 0)
