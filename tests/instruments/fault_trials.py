"""One capture with one injected fault, and what became of it. Shared with benchmarks/driver_faults.py."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from spectrarig.instruments import InstrumentError
from spectrarig.simulators import Fault
from spectrarig.storage import open_scan

from .workshop import Workshop, is_lit

LONGEST_DEADLINE_S = {
    "wheel.thorlabs-fw102c": 15,
    "shutter.thorlabs-sc10": 1,
    "stage.newport-smc100": 13,
    "stage.newport-esp300": 120,
    "spectrometer.photo-research-pr655": 300,
    "spectrometer.ocean": 10,
    "spectrometer.watched-folder": 60,
    "camera.watched-folder": 60,
    "camera.micromanager": 60,
    "wheel.micromanager": 30,
    "shutter.micromanager": 5,
    "presets.micromanager": 30,
    "focus.micromanager": 13,
    "easel.micromanager": 150,
    "easel.grbl": 150,
    "lights.misha": 1,
    "lamp_stage.newport-smc100": 13,
    "lights.simulated": 15,
    "focus.simulated": 7,
    "easel.simulated": 42,
    "camera.simulated": 10,
    "wheel.simulated": 15,
    "shutter.simulated": 1,
    "stage.simulated": 13,
    "spectrometer.simulated": 10,
}
"""For each driver, the longest that docs/drivers.md lets one command take in these small sessions."""
_NAMES = {
    "lights": "light",
    "presets": "The preset group ",
    "lamp_stage": "The lamp stage ",
    "easel": "easel",
}


class Trial(NamedTuple):
    """`stall_s` is the longest that the run went without taking a reading or ending, by the rig's clock."""

    struck: bool
    stopped: bool
    stall_s: float
    readings: int
    complaints: list[str]
    misplaced_start: bool
    """An easel that cannot be homed stalled on its way to the first tile, and so nothing could show it."""


def stall_limit_s(driver):
    """Three tries of a step, and 30 s for the short questions around them and for closing down."""
    return 3 * LONGEST_DEADLINE_S[driver] + 30


def count_chances(folder, driver):
    """How often each fault could strike this driver in a clean capture."""
    chances = Counter()

    def count(kind, fault):
        if driver.startswith(kind):
            chances[fault] += 1
        return False

    with Workshop(folder, driver) as shop:
        shop.bench.faults.inject("nothing", Fault.HANG)  # With none planned, no device would ask.
        shop.bench.faults.strikes = count
        shop.capture()
    return chances


def run_trial(folder, driver, fault, after, times, late_s=2.5):
    """Capture with the fault; if the run stops, put the fault right and resume."""
    kind = driver.split(".")[0]
    with Workshop(folder, driver) as shop:
        bench, message = shop.bench, ""
        for emulator in shop.emulators.values():
            emulator.late_s = late_s
        bench.faults.inject(kind, fault, after=after, times=times)
        began_s = bench.clock.now_s()
        try:
            shop.capture()
        except InstrumentError as error:
            message = str(error)
        times_s = [began_s, *(each for each in shop.reading_times_s if each > began_s), bench.clock.now_s()]
        stall_s = np.diff(times_s).max()
        checks = {
            f"stalled for {stall_s:.0f} s": stall_s <= stall_limit_s(driver),
            f"did not name the device: {message}": not message
            or re.search(_NAMES.get(kind, f"The {kind} "), message),
            "left the light on": not is_lit(bench)
            or (
                kind in ("shutter", "lights", "presets")
                and re.search("MAY BE (OPEN|ON)|did not go off", message)
            ),
            "left something moving": not _is_left_moving(shop),
        }
        if message:
            bench.clock.sleep(60)
            shop.switch_on()
            shop.capture(resume=True)
        with open_scan(shop.scan) as scan:
            checks["did not finish"], readings = scan.complete, scan.frames_done
        wrong = shop.wrong_readings()
        misplaced_start = bool(wrong) and (driver, fault, after) == ("easel.micromanager", Fault.STALL, 0)
        checks[f"stored {[(reading.describe(), truth) for reading, truth in wrong[:1]]}"] = (
            not wrong or misplaced_start
        )
        complaints = [complaint for complaint, passed in checks.items() if not passed]
        return Trial(bench.faults.struck > 0, bool(message), stall_s, readings, complaints, misplaced_start)


def _is_left_moving(shop):
    for emulator in [each for name, each in shop.emulators.items() if name in shop.bench.axes]:
        # A stop cannot cross a pulled cable, and waits its turn behind a late reply.
        if emulator.unplugged or emulator.busy_s > 0.01:
            return False
        shop.bench.clock.sleep(0.01)
        emulator.read()
    return any(motor.is_moving() for motor in shop.bench.axes.values())
