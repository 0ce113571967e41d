"""Verdicts against the database's masters, and the checks of the instrument that they rest on."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from spectrarig.processing.coatings.tolerances import Tolerances
from spectrarig.processing.coatings.verification.lots import check_instrument, verify_lots
from spectrarig.processing.masters import open_masters
from spectrarig.spectra import InputError, wavelength_grid
from spectrarig.storage import Sample

NM = wavelength_grid(400, 700, 10)
ANGLES = np.array([25, 90, 120, *range(130, 141)])
MONDAY = datetime(2030, 1, 7, 8, tzinfo=UTC)


def at_hour(result, hour):
    return result.noting(started=(MONDAY + timedelta(hours=hour)).isoformat(), device="gonio 1")


@pytest.fixture
def lab(measure, tmp_path):
    class Lab:
        database = tmp_path / "masters.db"

        def check(self, hour, zero_deg=0.0, shift_nm=0.0, only=("glass", "tile"), **options):
            glass = 30 * np.exp(-(((ANGLES + zero_deg - 135) / 2.5) ** 2))[:, None] + 1e-3 + 1e-9 * hour
            tile = 0.1 + 0.4 * np.exp(-(((NM + shift_nm - 530) / 45) ** 2)) + 1e-9 * hour
            standards = {name: each for name, each in (("glass", glass), ("tile", tile)) if name in only}
            return check_instrument(at_hour(measure(standards, ANGLES, NM), hour), self.database, **options)

        def verify(self, hour, level=0.301, **options):
            lot = measure({"p": level + 1e-9 * hour}, ANGLES[:3]).noting(
                objects=(Sample(name="p", standard="grey"),)
            )
            return verify_lots(at_hour(lot, hour), self.database, **options).verdicts[0]

    with open_masters(Lab.database, create=True) as database:
        database.add(measure({"grey": 0.3}, ANGLES[:3]), "grey", Tolerances(limits={"delta_e": 1}))
    return Lab()


def test_a_verdict_is_recorded_with_its_lot(lab):
    assert lab.verify(0, lot="L1", operator="Zoë").lot == "L1"
    assert lab.verify(1, 0.35, lot="L2").status == "fail"
    with open_masters(lab.database) as database:
        first, second = (database.lot(each.id) for each in database.history("grey").lots)
    assert (first.lot, first.status, first.operator, first.instrument) == ("L1", "pass", "Zoë", "gonio 1")
    assert first.fingerprint != second.fingerprint
    assert second.differences[0].delta_l == pytest.approx(116 * (0.35 ** (1 / 3) - 0.3 ** (1 / 3)), abs=1e-3)
    with pytest.raises(InputError, match="gery"):
        lab.verify(2, master="gery")


def test_the_zero_and_a_wavelength_shift_are_measured(lab):
    assert lab.check(0).status == "pass"
    turned, shifted = lab.check(1, zero_deg=0.5), lab.check(2, shift_nm=2)
    assert (turned.status, turned.checks[0].figure) == ("fail", pytest.approx(0.5, abs=0.01))
    figures = {each.name: each.figure for each in shifted.checks if each.status == "fail"}
    assert figures["wavelength"] == pytest.approx(-2, abs=0.1)
    assert figures["tile"] > 1
    with pytest.raises(InputError, match="no whole peak"):
        lab.check(3, zero_deg=6)


def test_a_failed_or_expired_check_shows_in_the_verdicts_that_rest_on_it(lab):
    assert lab.verify(-1).checks[-1].status == "not measured"
    lab.check(0)
    assert lab.verify(1).status == "pass"
    assert (lab.verify(30).status, "expired" in lab.verify(30).reason) == ("undecided", True)
    lab.check(31)
    assert lab.verify(30).status == "pass"

    lab.check(40, zero_deg=0.5)
    assert lab.verify(35).status == "undecided"
    assert (lab.verify(41).status, "+0.50°" in lab.verify(41).reason) == ("invalid", True)
    lab.check(42, only=["tile"])
    assert lab.verify(43).status == "invalid"
    lab.check(44)
    assert lab.verify(45).status == "pass"


def test_each_panel_rests_on_the_check_of_its_own_day(lab, measure):
    def verdicts(*dates):
        objects = tuple(Sample(name=str(row), date=date) for row, date in enumerate(dates))
        lots = measure({each.name: 0.3 for each in objects}, ANGLES[:3])
        return verify_lots(lots.noting(objects=objects, device="gonio 1"), lab.database, "grey").verdicts

    lab.check(0)
    lab.check(24, zero_deg=0.5)
    lab.check(48)
    days = [(MONDAY + timedelta(hours=hour)).isoformat() for hour in (49, 25)]
    assert [each.status for each in verdicts(*days)] == ["pass", "invalid"]
    with pytest.raises(InputError, match="'8/1/2030' is not clear"):
        verdicts("8/1/2030")
    assert "no date" in verdicts("")[0].checks[-1].finding


def test_a_check_that_measured_nothing_is_no_evidence(lab, measure):
    lab.check(0, only=["tile"])
    assert lab.verify(1).checks[-1].status == "not measured"
    with pytest.raises(InputError, match="no black glass or tile"):
        check_instrument(
            measure({"textile": 0.3, "fibreglass": 0.2}, ANGLES), lab.database.with_name("new.db")
        )
    assert not lab.database.with_name("new.db").exists()
    with pytest.raises(InputError, match="not scanned through the specular"):
        check_instrument(measure({"glass flake": 0.3}, ANGLES[:3]), lab.database)


def test_a_trial_of_looser_limits_does_not_stay_on_the_certificate(lab):
    for limits in (None, Tolerances(limits={"delta_e": 9}), None, None):
        lab.verify(0, 0.35, lot="L1", tolerances=limits)
    with open_masters(lab.database) as database:
        standing, others = database.certified("grey", "L1")
    assert (standing.status, [each.status for each in others]) == ("fail", ["fail", "pass"])


def test_a_forgotten_or_misspelt_instrument_does_not_hide_a_failed_check(lab):
    failed = lab.check(0, zero_deg=0.5, instrument="Gonio A")
    statuses = [lab.verify(1, instrument=name).status for name in ("gonio a", "Gonio 4", None)]
    assert statuses == ["invalid", "undecided", "undecided"]
    assert lab.check(0, zero_deg=0.5, instrument="Gonio A") == failed
    with pytest.raises(InputError, match="already recorded"):
        lab.check(0, zero_deg=0.5, instrument="Gonio A", valid_hours=99)
