"""A sample of the fault matrix in benchmarks/driver_faults.py: each fault on each driver, at one moment."""

import math
import zlib

import pytest

from spectrarig.instruments import FilterWheel, RotationStage
from spectrarig.instruments.drivers.photo_research import PR655
from spectrarig.simulators import Fault

from .fault_trials import LONGEST_DEADLINE_S, count_chances, run_trial


@pytest.mark.parametrize("driver", LONGEST_DEADLINE_S)
def test_every_fault_ends_in_time_and_mislabels_nothing(tmp_path, driver):
    chances = count_chances(tmp_path / "clean", driver)
    assert len(chances) >= 5
    struck = 0
    for fault, count in chances.items():
        draw = zlib.crc32(f"{driver} {fault}".encode())
        trial = run_trial(tmp_path / fault.name, driver, fault, draw % count, (1, math.inf)[draw >> 16 & 1])
        assert not trial.complaints, fault
        struck += trial.struck
    assert struck == len(chances)


@pytest.mark.parametrize("fault", [Fault.NO_REPLY, Fault.LATE_REPLY, Fault.GARBAGE, Fault.SPLIT_REPLY])
@pytest.mark.parametrize("driver", ["shutter.thorlabs-sc10", "stage.newport-esp300"])
def test_a_passing_fault_on_the_wire_does_not_stop_the_run(tmp_path, driver, fault):
    trial = run_trial(tmp_path, driver, fault, after=8, times=2, late_s=1.5)
    assert trial.struck and not trial.stopped and not trial.complaints


NEVER_STALE = property(lambda self: 0, lambda self, count: None)


@pytest.mark.parametrize(
    ("driver", "fault", "after", "trusting"),
    [
        ("wheel.thorlabs-fw102c", Fault.NO_MOVE, 6, (FilterWheel, "confirm", lambda self, slot: slot)),
        ("stage.newport-smc100", Fault.NO_MOVE, 8, (RotationStage, "confirm", lambda self, angle: angle)),
        (
            "spectrometer.photo-research-pr655",
            Fault.STALE_SPECTRUM,
            2,
            (PR655, "stale_readings", NEVER_STALE),
        ),
    ],
)
def test_the_witness_catches_a_trusting_driver(tmp_path, monkeypatch, driver, fault, after, trusting):
    assert not run_trial(tmp_path / "careful", driver, fault, after, math.inf).complaints
    monkeypatch.setattr(*trusting)
    assert (
        run_trial(tmp_path / "trusting", driver, fault, after, math.inf).complaints[-1].startswith("stored")
    )
