"""What is particular to each serial instrument."""

import math
from contextlib import contextmanager

import numpy as np
import pytest

from spectrarig.instruments import InstrumentError, Lab
from spectrarig.instruments.drivers.newport_esp import ESP300
from spectrarig.instruments.drivers.newport_smc import SMC100
from spectrarig.simulators import Fault, GoniometerBench
from spectrarig.simulators.emulators import ESP300Emulator, SMC100Emulator, plugged_in

from .workshop import Workshop

STAGES = pytest.mark.parametrize("driver", ["stage.newport-smc100", "stage.newport-esp300"])


@contextmanager
def connected(folder, driver):
    with Workshop(folder, driver) as shop, shop.device(driver.split(".")[0]) as device:
        yield device, shop


def test_the_wheel_darkens_its_sensors_and_notices_its_buttons(tmp_path):
    with connected(tmp_path, "wheel.thorlabs-fw102c") as (wheel, shop):
        assert wheel.link.ask("sensors?", r"sensors\?\r(\d)")[1] == "0"
        wheel.move_to(2)
        shop.bench.slot = 3
        with pytest.raises(InstrumentError, match="at slot 3, not 2"):
            wheel.confirm(2)


def test_a_toggle_whose_reply_is_lost_is_not_sent_again(tmp_path):
    with connected(tmp_path, "shutter.thorlabs-sc10") as (shutter, shop):
        shutter.set_open(True)
        shop.bench.faults.inject("shutter", Fault.NO_REPLY, after=1)
        with pytest.raises(InstrumentError, match="did not answer 'ens'"):
            shutter.set_open(False)
        assert not shop.bench.shutter_open
        shutter.set_open(False)
        assert not shop.bench.shutter_open


def test_a_tripped_interlock_is_named(tmp_path):
    with connected(tmp_path, "shutter.thorlabs-sc10") as (shutter, shop):
        shop.emulators["shutter"].interlocked = True
        with pytest.raises(InstrumentError, match="interlock"):
            shutter.set_open(True)


@STAGES
def test_a_stalled_arm_is_not_retried_but_can_be_moved_later(tmp_path, driver):
    with connected(tmp_path, driver) as (stage, shop):
        stage.home()
        shop.bench.faults.inject("stage", Fault.ERROR_CODE)
        with pytest.raises(InstrumentError, match="following error") as stall:
            stage.move_to(30)
        assert not stall.value.retryable
        assert stage.move_to(30) == 30


@STAGES
def test_a_home_search_that_was_never_made_is_not_believed(tmp_path, driver):
    with connected(tmp_path, driver) as (stage, shop):
        shop.bench.faults.inject("stage", Fault.NO_MOVE)
        with pytest.raises(InstrumentError, match="home"):
            stage.home()
        assert not stage.is_homed()


@STAGES
def test_two_hundred_steps_end_exactly_on_target(tmp_path, driver):
    with connected(tmp_path, driver) as (stage, shop):
        stage.home()
        for angle_deg in np.linspace(90, 150, 201):
            stage.move_to(angle_deg)
        assert shop.bench.arm.position_deg() == 150


def test_an_smc100_is_found_at_its_own_address_only():
    bench = GoniometerBench()
    with plugged_in(SMC100Emulator(bench, address=12)) as port:
        with (
            pytest.raises(InstrumentError, match="did not answer '1VE'"),
            SMC100(Lab(bench.clock, bench), port=port),
        ):
            pass
        with SMC100(Lab(bench.clock, bench), port=port, address=12) as stage:
            with pytest.raises(InstrumentError, match="not homed"):
                stage.move_to(10)
            stage.home()
            assert stage.move_to(10) == 10


def test_an_esp_axis_in_other_units_is_refused():
    bench = GoniometerBench()
    with plugged_in(ESP300Emulator(bench, axis=2, unit=2)) as port:
        stage = ESP300(Lab(bench.clock, bench), port=port, axis=2)
        with pytest.raises(InstrumentError, match="not in degrees"), stage:
            pass


@pytest.mark.parametrize(("model", "points"), [("pr655", 101), ("pr670", 201)])
def test_a_photo_research_spectrum_is_whole_and_per_nanometre(tmp_path, model, points):
    with connected(tmp_path, f"spectrometer.photo-research-{model}") as (device, shop):
        shop.bench.shutter_open = True
        assert np.array_equal(device.wavelengths_nm, np.linspace(380, 780, points))
        ratio = device.expose(1).values / shop.bench.radiance(device.wavelengths_nm)
        assert ratio == pytest.approx(1e-7, rel=0.01)


def test_too_much_light_is_missing_data_and_an_unsteady_lamp_may_be_retried(tmp_path):
    with connected(tmp_path, "spectrometer.photo-research-pr655") as (device, shop):
        shop.bench.light_leak = 1000
        assert np.isnan(device.expose(1).values).all()
        shop.bench.faults.inject("spectrometer", Fault.ERROR_CODE, times=math.inf)
        with pytest.raises(InstrumentError, match="not steady") as unsteady:
            device.expose(1)
        assert unsteady.value.retryable
