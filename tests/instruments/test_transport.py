import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spectrarig.instruments import InstrumentError, Lab
from spectrarig.instruments.drivers import Dialect, SerialDevice
from spectrarig.simulators import EaselBench, Fault
from spectrarig.simulators.emulators import Emulator, plugged_in

from .wires import SkippingClock, needs_terminals, on_terminal
from .workshop import Workshop


class Parrot(Emulator):
    """Each reply is a bare number, so only the transport can tell which question it belongs to."""

    kind = "parrot"

    def __init__(self, bench, delays_s=()):
        super().__init__(bench)
        self._delays_s = iter(delays_s)

    def _carry_out(self, command):
        if (delay_s := next(self._delays_s, 0.0)) is not None:
            yield delay_s
            while command == "babble":
                yield from ("bla", 0.01)
            yield f"{command}\r\n"


class Listener(SerialDevice):
    kind = "parrot"
    dialect = Dialect(9600, "\r", "\r\n", (("A", "A"), ("B", "B")))

    def _identify(self):
        return "parrot"


@settings(max_examples=120)
@given(st.lists(st.sampled_from([None, 0.0, 0.0, 0.6, 0.9, 1.1, 1.6, 2.4]), min_size=8, max_size=30))
def test_however_late_replies_come_a_query_gets_its_own_or_none(delays_s):
    bench = EaselBench((48, 64))
    with plugged_in(Parrot(bench, delays_s)) as port, Listener(Lab(bench.clock, bench), port=port) as device:
        for number in map(str, range(40)):
            began_s = bench.clock.now_s()
            try:
                answer = device.link.ask(number, r"\d+")[0]
            except InstrumentError as error:
                assert error.retryable
                answer = None
            assert answer in (number, None)
            assert bench.clock.now_s() - began_s < 4.3, "two tries, each after a recovery"
        assert answer is not None


def test_a_device_that_never_stops_talking_cannot_put_off_the_deadline():
    bench = EaselBench((48, 64))
    with plugged_in(Parrot(bench)) as port, Listener(Lab(bench.clock, bench), port=port) as device:
        began_s = bench.clock.now_s()
        with pytest.raises(InstrumentError, match="did not answer 'babble' within 3 s, but sent"):  # noqa: SIM117
            with device.link.exchange("babble", 3) as expect:
                expect(r"\d+")
        assert bench.clock.now_s() - began_s == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("noise", ["\0\0", "\r\n", "> ", " ", "pos?\r6\r> ", "\r> \n"])
def test_leftovers_before_a_reply_do_not_change_the_position(tmp_path, noise):
    with Workshop(tmp_path, "wheel.thorlabs-fw102c") as shop:
        shop.emulators["wheel"].write(b"left in the device")
        with shop.device("wheel") as wheel:
            shop.bench.faults.inject("wheel", Fault.SPLIT_REPLY, times=math.inf)
            for slot in (2, 5):
                shop.bench.slot = slot
                wheel.link._port._arrived += noise.encode()
                assert wheel.position() == slot


def test_ctrl_c_at_any_moment_stops_the_arm_and_closes_the_shutter(tmp_path):
    """The interrupt lands in each wait in turn: before, inside and after replies, and during moves."""
    drivers = ("stage.newport-smc100", "shutter.thorlabs-sc10")
    with Workshop(tmp_path, *drivers) as shop:
        bench, sleep = shop.bench, shop.bench.clock.sleep
        stage, shutter = shop.device("stage"), shop.device("shutter")
        bench.faults.inject("shutter", Fault.SPLIT_REPLY, times=math.inf)
        bench.arm.homed, caught_moving, caught_open = True, 0, 0
        with stage:
            stage.home()
            for moment in range(1, 120):
                waits = iter(range(moment - 1, -1000, -1))

                def interrupted_sleep(duration_s, waits=waits):
                    nonlocal caught_moving, caught_open
                    sleep(duration_s)
                    if next(waits) == 0:
                        caught_moving += bench.arm.is_moving()
                        caught_open += bench.shutter_open
                        raise KeyboardInterrupt

                with pytest.raises(KeyboardInterrupt), shutter:
                    bench.clock.sleep = interrupted_sleep
                    shutter.set_open(True)
                    stage.move_to(10 if bench.arm.position_deg() > 90 else 170)
                bench.clock.sleep = sleep
                shop.emulators["stage"].read()
                assert not bench.shutter_open and not bench.arm.is_moving()
        assert caught_moving > 10 and caught_open > 10


def test_the_transcript_holds_every_byte_and_is_added_to(tmp_path):
    with Workshop(
        tmp_path, "wheel.thorlabs-fw102c", settings={"wheel": {"transcript": "serial.log"}}
    ) as shop:
        for slot in (4, 2):
            with shop.device("wheel") as wheel:
                wheel.move_to(slot)
    lines = (tmp_path / "serial.log").read_text().splitlines()
    assert all(re.fullmatch(r"\d+\.\d{3} wheel [RT]X '.+'", line) for line in lines)
    sent, received = (
        "".join(line.split("'")[1] for line in lines if way in line) for way in (" TX ", " RX ")
    )
    assert r"pos=4\rpos?\r" in sent and r"pos=2\r> pos?\r2\r> " in received


def test_a_transcript_that_cannot_be_kept_is_reported(tmp_path):
    settings = {"wheel": {"transcript": "absent/serial.log"}}
    shop = Workshop(tmp_path, "wheel.thorlabs-fw102c", settings=settings)
    with shop, pytest.raises(InstrumentError, match="cannot keep its transcript"):
        shop.capture()


def test_check_lists_every_fault_with_the_ports_it_can_see(tmp_path, cli, monkeypatch):
    from serial.tools import list_ports, list_ports_common

    adapter = list_ports_common.ListPortInfo("COM7")
    adapter.description = "USB Serial Port"
    monkeypatch.setattr(list_ports, "comports", lambda: [adapter])
    settings = {"wheel": {"port": str(tmp_path / "no-such-port")}}
    with Workshop(tmp_path, "wheel.thorlabs-fw102c", "shutter.thorlabs-sc10", settings=settings) as shop:
        shop.bench.faults.inject("shutter", Fault.NO_REPLY, times=math.inf)
        printed = " ".join(cli("check", shop.plan, status=3).split())
    assert "The wheel cannot be reached" in printed and "set to 9600 baud" in printed
    assert printed.count("COM7 (USB Serial Port)") == 2 and "The camera is connected" in printed


def test_swapped_cables_are_noticed(tmp_path):
    with Workshop(tmp_path, "wheel.thorlabs-fw102c", "shutter.thorlabs-sc10") as shop:
        wheel = shop.device("wheel")
        wheel._port = shop.device("shutter")._port
        with pytest.raises(InstrumentError, match=r"calls itself 'THORLABS SC10.*not FW102C"), wheel:
            pass


@needs_terminals
def test_a_real_port_is_held_alone_and_its_loss_is_reported(tmp_path):
    shop = Workshop(tmp_path, "wheel.thorlabs-fw102c", clock=SkippingClock(), cable=on_terminal)
    with shop, shop.device("wheel") as wheel:
        with pytest.raises(InstrumentError, match="close the program that is using it"), shop.device("wheel"):
            pass
        shop.bench.faults.inject("wheel", Fault.UNPLUGGED)
        with pytest.raises(InstrumentError, match="no longer connected") as loss:
            wheel.move_to(3)
        assert not loss.value.retryable


def test_a_port_cannot_overwrite_a_file(tmp_path):
    (kept := tmp_path / "kept.txt").write_text("kept")
    shop = Workshop(
        tmp_path, "wheel.thorlabs-fw102c", settings={"wheel": {"port": f"SPY://none?file={kept}"}}
    )
    with shop, pytest.raises(InstrumentError, match="Set transcript"):
        shop.capture()
    assert kept.read_text() == "kept"
