"""Clients written by others for the real instruments drive our emulators, so those do not just mirror our drivers."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from spectrarig.instruments import SystemClock
from spectrarig.simulators import EaselBench, GoniometerBench
from spectrarig.simulators.emulators import (
    ESP300Emulator,
    FW102CEmulator,
    GrblEmulator,
    PR655Emulator,
    SC10Emulator,
    SMC100Emulator,
)
from spectrarig.spectra.datasets import colour_science

from ..instruments.wires import on_terminal

CLIENTS_PYTHON = os.environ.get("SPECTRARIG_CLIENTS_PYTHON")

pytestmark = pytest.mark.skipif(
    not CLIENTS_PYTHON,
    reason="these clients are large or GPL and need their own environment: run .ci/outside-clients",
)


def drive(client, emulator):
    with on_terminal(emulator) as port:
        # Isolated, because InstrumentKit's package has the name of one of our folders.
        command = [CLIENTS_PYTHON, "-I", Path(__file__).with_name("clients.py"), client, port]
        finished = subprocess.run(command, capture_output=True, text=True, timeout=90)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout.splitlines()[-1])


@pytest.fixture
def goniometer():
    bench = GoniometerBench(clock=SystemClock())
    bench.arm.speed_per_s = 200
    return bench


def test_microscope_turns_the_wheel():
    bench = EaselBench((48, 64), clock=SystemClock())
    bench.wheel_move_s = 0.05
    assert drive("microscope_fw102c", FW102CEmulator(bench)) == {"slots": 6, "position": 3}
    assert bench.slot == 4, "that client counts from 0"


def test_instrumentkit_opens_the_shutter(goniometer):
    seen = drive("instrumentkit_sc10", SC10Emulator(goniometer))
    assert seen == {"name": "THORLABS SC10 VERSION 1.07", "closed": [True, False], "enabled": True}
    assert goniometer.shutter_open


@pytest.mark.parametrize(
    ("client", "emulator", "expected"),
    [
        ("qmi_smc100", SMC100Emulator, {"position": 5}),
        ("pymeasure_esp300", ESP300Emulator, {"position": 12.5, "units": "degree", "errors": 0}),
        ("instrumentkit_esp301", ESP300Emulator, {"position": 12.5, "units": "degree"}),
    ],
)
def test_a_client_homes_and_turns_the_arm(goniometer, client, emulator, expected):
    assert drive(client, emulator(goniometer)) == expected
    assert goniometer.arm.position_deg() == expected["position"]


def test_grbl_streamer_homes_and_moves_the_easel():
    bench = EaselBench((48, 64), clock=SystemClock())
    assert drive("streamer_grbl", GrblEmulator(bench)) == {
        "position": [-12.5, -4, 0],
        "offset": [-30, -20, 0],
    }
    assert bench.axes["easel"].position() == (-12.5, -4)


def test_psychopy_measures_the_white_tile(goniometer):
    colour_science()  # Slow to import, and this client allows a reply half a second.
    goniometer.shutter_open = True
    seen = drive("psychopy_pr655", PR655Emulator(goniometer))
    assert seen["model"] == "PR-655"
    # That client drops the first lines of a spectrum.
    assert seen["nm"] == list(range(int(seen["nm"][0]), 781, 4)) and len(seen["nm"]) >= 98
    assert seen["radiance"] == pytest.approx(1e-7 * goniometer.radiance(np.array(seen["nm"])), rel=0.01)
    assert 3500 < seen["kelvin"] < 5000, "a 4500 K lamp, through optics that favour yellow"
