"""The Grbl easel beside a painting: it stays in bounds, stops, and never goes on from a lost position."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from spectrarig.base import InputError
from spectrarig.instruments import InstrumentError, Lab
from spectrarig.instruments.drivers.grbl import GrblEasel
from spectrarig.simulators import EaselBench, Fault
from spectrarig.simulators.emulators import GrblEmulator, plugged_in

from .wires import AlarmClock

LIMITS = {"x_limits_mm": (-600, 0), "y_limits_mm": (-400, 0)}
NO_HOMING = {20: 0, 22: 0}


@contextmanager
def grbl(settings=None, home=True, **options):
    bench, asked = EaselBench((48, 64), clock=AlarmClock()), []
    emulator, lab = GrblEmulator(bench, settings), Lab(bench.clock, SimpleNamespace(ask=asked.append))
    with plugged_in(emulator) as port, GrblEasel(lab, port=port, **LIMITS | options) as easel:
        if home:
            easel.home()
        yield SimpleNamespace(
            easel=easel, emulator=emulator, bench=bench, motor=bench.axes["easel"], asked=asked
        )
    assert all(line.startswith(("$J=", "$H", "$I", "$$", "$G")) for line in emulator.lines), (
        "it only asks and jogs"
    )


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("settings", [{}, {10: 0}, {13: 1}, {10: 0, 13: 1}, {100: 5.0}, NO_HOMING])
def test_it_moves_in_machine_millimetres_however_grbl_reports(settings):
    with grbl(settings) as rig:
        assert rig.easel.move_to((-254.07, -50)) == pytest.approx((-254.07, -50), abs=0.1)
        assert rig.motor.position() == pytest.approx((-254.07, -50), abs=0.1)
        assert bool(rig.asked) == (settings is NO_HOMING)


def test_it_refuses_before_moving():
    with grbl(home=False) as rig:
        with pytest.raises(InstrumentError, match="not been homed"):
            rig.easel.move_to((-10, -10))
        with pytest.raises(InputError, match="outside"):
            rig.easel.move_to((-10, -401))
    assert not any(line.startswith(("$J", "$H")) for line in rig.emulator.lines)
    with pytest.raises(InstrumentError, match="-1000 to 0 mm in x"), grbl(x_limits_mm=(0, 600)):
        pass


def test_ctrl_c_brakes_a_move_and_keeps_the_position():
    with grbl() as rig:
        rig.bench.clock.after(5, interrupt)
        with pytest.raises(KeyboardInterrupt):
            rig.easel.move_to((-500, -1))
        assert not rig.motor.is_moving() and -60 < rig.motor.position()[0] < -30
        assert rig.easel.move_to((-20, -20)) == rig.motor.position() == (-20, -20)


def test_ctrl_c_stops_a_search_for_home():
    with grbl() as rig:
        rig.easel.move_to((-500, -300))
        rig.bench.clock.after(3, interrupt)
        with pytest.raises(KeyboardInterrupt):
            rig.easel.home()
        assert not rig.motor.is_moving() and not rig.easel.is_homed()


def test_a_limit_switch_is_named_and_its_alarm_is_left_standing():
    with grbl() as rig:
        rig.bench.faults.inject("easel", Fault.ERROR_CODE)
        with pytest.raises(InstrumentError, match="alarm 1: a limit switch") as raised:
            rig.easel.move_to((-100, -100))
        assert not raised.value.retryable and not rig.easel.is_homed()
        with pytest.raises(InstrumentError, match="did not answer"):
            rig.easel.home()


def test_a_failed_search_is_not_believed_for_its_ok():
    with grbl(home=False) as rig:
        rig.bench.faults.inject("easel", Fault.NO_MOVE)
        with pytest.raises(InstrumentError, match="alarm 9"):
            rig.easel.home()
        assert not rig.easel.is_homed()


@pytest.mark.parametrize("settings", [{}, NO_HOMING])
@pytest.mark.parametrize("banner_is_lost", [False, True])
@pytest.mark.parametrize("moving", [False, True])
def test_nothing_moves_on_from_a_restart(settings, banner_is_lost, moving):
    with grbl(settings) as rig:

        def restart():
            rig.emulator.restart()
            if banner_is_lost:
                rig.emulator.read()

        rig.easel.move_to((-300, -200))
        rig.bench.clock.after(3 if moving else 0, restart)
        rig.bench.clock.sleep(0)
        for _ in range(2):
            with pytest.raises(InstrumentError):
                rig.easel.move_to((-400, -300))
        assert not rig.easel.is_homed() and rig.motor.position()[0] > -330


def test_a_stall_goes_unreported_so_the_driver_says_it_cannot_read_back():
    with grbl() as rig:
        rig.bench.faults.inject("easel", Fault.STALL)
        assert rig.easel.move_to((-101, -1)) == (-101, -1)
        assert rig.motor.lost == (-50, 0) and not rig.easel.reads_back
