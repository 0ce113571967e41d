"""The one contract that every implementation keeps: simulated devices, and every driver that is installed."""

from contextlib import ExitStack, suppress
from importlib.metadata import entry_points

import numpy as np
import pytest

from spectrarig.instruments import Camera, InstrumentError, Lab, SystemClock
from spectrarig.simulators import Fault
from spectrarig.spectra import InputError

from .workshop import Workshop, is_lit

KINDS = ("camera", "wheel", "shutter", "easel", "focus", "presets", "lights", "spectrometer", "stage")
DRIVERS = {
    point.name: point for point in entry_points(group="spectrarig.drivers") if point.dist.name == "spectrarig"
}
REAL_CORE = "micromanager-real-core"
DEMO_OPTIONS = {
    "easel": {"x_limits_mm": (-0.5, 0.1), "y_limits_mm": (-0.3, 0)},
    "focus": {"limits_mm": (-0.2, 0.2)},
    "presets": {"group": "Bands", "dark": "off"},
}


def every(*kinds):
    names = [
        *DRIVERS,
        *(f"{kind}.simulated" for kind in KINDS),
        *(f"{kind}.{REAL_CORE}" for kind in KINDS[:6]),
    ]
    return pytest.mark.parametrize("name", [name for name in names if name.startswith(kinds)])


@pytest.fixture
def unconnected(name, tmp_path, request):
    """The device, and the bench that shows what it really did. The real core's devices have no bench."""
    kind, driver = name.split(".")
    with ExitStack() as stack:
        if driver == REAL_CORE:
            make = DRIVERS[f"{kind}.micromanager"].load()
            yield (
                make(
                    Lab(SystemClock(), None),
                    **request.getfixturevalue("demo_core"),
                    **DEMO_OPTIONS.get(kind, {}),
                ),
                None,
            )
        else:
            shop = stack.enter_context(Workshop(tmp_path, name))
            shop.bench.place("white")
            yield shop.device(kind), shop.bench


@pytest.fixture
def bench(unconnected):
    return unconnected[1]


@pytest.fixture
def device(unconnected):
    with unconnected[0] as device:
        yield device


@every(*KINDS)
def test_connecting_moves_nothing_and_can_be_repeated(name, unconnected, bench):
    def state():
        return bench and (
            bench.shutter_open,
            *bench.settings.values(),
            *(each.position() for each in bench.axes.values()),
        )

    device, before, identities = unconnected[0], state(), set()
    for _ in range(2):
        with device:
            identities.add(device.identity)
    assert state() == before
    assert device.kind == name.split(".")[0]
    (identity,) = identities
    assert identity.isprintable() and identity.strip()
    assert "://" not in identity, "a scan must resume on another port"


@every("wheel")
def test_a_wheel_reaches_the_slot_asked_for_or_refuses(device, bench):
    for slot in (3, 3, 6, 1):
        assert device.move_to(slot) == device.position() == slot
        assert bench is None or bench.slot == slot
    for slot in (0, device.slots + 1):
        with pytest.raises(InputError, match="no slot"):
            device.move_to(slot)
    assert device.position() == 1


@every("shutter")
def test_a_shutter_is_set_and_not_toggled(device, bench):
    for is_open in (False, True, True, False, False):
        device.set_open(is_open)
        assert device.is_open() is is_open
        assert bench is None or bench.shutter_open is is_open


@every("shutter")
def test_a_shutter_is_never_left_open_in_silence(name, unconnected, bench):
    with pytest.raises(BaseException) as ending, unconnected[0] as shutter:
        shutter.set_open(True)
        raise KeyboardInterrupt
    if name == "shutter.manual":
        assert "Close it now" in str(ending.value)
    else:
        assert ending.type is KeyboardInterrupt
        assert bench is None or not bench.shutter_open


@every("stage")
def test_a_stage_reaches_the_angle_asked_for_or_refuses(device, bench):
    for _ in range(2):
        device.home()
        assert device.is_homed()
    for angle_deg in (100.0, 20.125, 20.125, 0.0):
        assert device.move_to(angle_deg) == pytest.approx(angle_deg, abs=1e-3)
        assert not bench.arm.is_moving()
        assert bench.arm.position_deg() == pytest.approx(angle_deg, abs=1e-3)
    for angle_deg in (device.limits_deg[0] - 1, device.limits_deg[1] + 1, float("nan")):
        with pytest.raises(InputError, match="outside"):
            device.move_to(angle_deg)
    device.stop()
    assert device.move_to(5) == pytest.approx(5)


@every("lights", "presets")
def test_a_selector_shows_one_setting_at_a_time_or_refuses(name, device, bench):
    settings = (450, 530, 630) if device.kind == "lights" else ("blue", "green", "red")
    for band, setting in [
        *zip(("blue", "green", "red"), settings, strict=True),
        ("red", settings[2]),
        (None, "off"),
    ]:
        assert device.select(setting) == device.confirm(setting) == setting
        assert bench is None or bench.setup() == band
    with pytest.raises(InstrumentError, match="not"):
        device.confirm(settings[0])
    with pytest.raises(InputError):
        device.select("" if name == "lights.manual" else "451")
    assert device.selected() == device.dark


@every("lights", "presets")
def test_lights_are_never_left_on_in_silence(name, unconnected, bench):
    with pytest.raises(BaseException) as ending, unconnected[0] as lights:
        lights.select(530 if lights.kind == "lights" else "green")
        raise KeyboardInterrupt
    if name == "lights.manual":
        assert "Switch it off now" in str(ending.value)
    else:
        assert ending.type is KeyboardInterrupt
        assert bench is None or not is_lit(bench)


@every("easel", "focus")
def test_an_easel_or_focus_reaches_the_place_asked_for_or_refuses(device, bench):
    def place(share):
        along = tuple(round(low + share * (high - low), 2) for low, high in device.travel.limits)
        return along if device.kind == "easel" else along[0]

    device.home()
    assert device.is_homed()
    for share in (0.8, 0.2, 0.2, 1, 0):
        assert device.move_to(place(share)) == pytest.approx(place(share), abs=1e-3)
        assert bench is None or np.allclose(bench.axes[device.kind].position(), place(share))
    for share in (-0.1, 1.1, float("nan")):
        with pytest.raises(InputError, match="outside"):
            device.move_to(place(share))
    device.make_safe()
    assert device.confirm(place(0)) == pytest.approx(place(0), abs=1e-3)
    with pytest.raises(InstrumentError, match="is at"):
        device.confirm(place(0.5))


@every(*KINDS)
def test_making_safe_never_raises_or_asks(name, unconnected, bench, monkeypatch):
    with suppress(InstrumentError), unconnected[0] as device:
        if bench:
            monkeypatch.setattr(device.lab.operator, "ask", pytest.fail)
            bench.faults.inject(device.kind, Fault.UNPLUGGED)
        try:
            device.make_safe()
        except InstrumentError as error:
            pytest.fail(str(error))


@every("camera", "spectrometer")
def test_a_reading_is_as_declared_and_is_the_callers_to_keep(device, bench):
    if bench:
        bench.shutter_open = True
    exposure_s = device.nearest_exposure_s(0.0207)
    assert device.nearest_exposure_s(exposure_s) == exposure_s == pytest.approx(0.0207, rel=0.13)
    first = device.expose(exposure_s)
    kept = first.values.copy()
    device.expose(device.nearest_exposure_s(0.01))
    assert (first.values.shape, first.values.dtype) == (device.shape, device.dtype)
    assert np.array_equal(first.values, kept) and 0 < np.median(kept) < device.saturation
    assert device.signal == "radiance" or first.exposure_s == pytest.approx(exposure_s)
    if not isinstance(device, Camera):
        assert np.all(np.diff(device.wavelengths_nm) > 0)


@every("camera", "spectrometer")
def test_a_detector_keeps_to_its_range(device):
    shortest_s, longest_s = device.exposure_range_s
    assert device.nearest_exposure_s(1e-9) == pytest.approx(shortest_s)
    assert device.nearest_exposure_s(1e9) == pytest.approx(longest_s, rel=1e-3)
    device.expose(shortest_s)
    for exposure_s in (shortest_s / 2, longest_s * 2):
        with pytest.raises(InputError, match="cannot expose"):
            device.expose(exposure_s)


@every("camera", "spectrometer")
def test_a_reading_shows_the_light_and_exposure_of_now(device, bench):
    if bench is None:
        pytest.skip("the demonstration camera sees no light")

    def level(exposure_s, is_lit):
        bench.shutter_open = is_lit
        return device.expose(device.nearest_exposure_s(exposure_s)).values.mean()

    short, dark, long = level(0.025, True), level(0.025, False), level(0.05, True)
    if device.signal == "radiance":
        assert np.isnan(dark) and long == pytest.approx(short, rel=0.01)
    else:
        assert (long - dark) / (short - dark) == pytest.approx(2, rel=0.03)
