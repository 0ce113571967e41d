"""Micro-Manager's real core with its demonstration devices, and seabreeze's stand-in."""

import sys
from collections import deque
from types import SimpleNamespace

import pytest

from spectrarig.instruments import InstrumentError, Lab, SystemClock
from spectrarig.instruments.drivers.micromanager import (
    MicroManagerCamera,
    MicroManagerShutter,
    MicroManagerWheel,
)

from .workshop import Workshop


def test_devices_share_one_core_and_a_dark_leaves_the_shutter_closed(demo_core):
    lab = Lab(SystemClock(), None)
    with MicroManagerShutter(lab, **demo_core) as shutter:
        with MicroManagerCamera(lab, **demo_core) as camera, MicroManagerWheel(lab, **demo_core) as wheel:
            (shared,) = lab.shared.values()
            assert not shared.core.getAutoShutter()
            assert (camera.shape, camera.saturation) == ((48, 64), 16383)
            wheel.move_to(4)
            assert shared.core.getState("Wheel") == 3
        shutter.set_open(True)
        assert shared.core.getShutterOpen("Shutter")
    assert not lab.shared and shared.core.getLoadedDevices() == ("Core",)


@pytest.mark.parametrize(
    ("line", "settings", "message"),
    [
        ("", {"label": "Wheel"}, "camera devices in .*: Camera"),
        ("", {"width_px": 65}, "gives 64 × 48 pixels"),
        ("Property,Camera,PixelType,32bitRGB", {}, "grey PixelType"),
        ("Device,Other,NoSuchAdapter,Thing", {}, "could not load .*NoSuchAdapter"),
    ],
)
def test_a_wrong_configuration_is_explained(demo_core, line, settings, message):
    demo_core["config"].write_text(f"{demo_core['config'].read_text()}{line}\n")
    lab = Lab(SystemClock(), None)
    with pytest.raises(InstrumentError, match=message), MicroManagerCamera(lab, **demo_core, **settings):
        pass
    assert not lab.shared


@pytest.mark.parametrize(
    ("driver", "module", "extra"),
    [
        ("camera.micromanager", "pymmcore_plus", "micromanager"),
        ("spectrometer.ocean", "seabreeze.spectrometers", "ocean"),
    ],
)
def test_a_missing_extra_is_named_and_a_dry_run_does_without_it(tmp_path, driver, module, extra):
    with Workshop(tmp_path, driver) as shop, pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, module, None)
        with pytest.raises(InstrumentError, match=rf"pip install .*\[{extra}\]"):
            shop.capture()
        assert shop.capture(dry_run=True).frames_done > 10


def test_the_seabreeze_stand_in_has_the_real_librarys_calls():
    """Read from its source: importing the real back ends is left to a lab with a spectrometer."""
    import ast
    from importlib.metadata import distribution
    from inspect import signature

    from .fakes import Seabreeze

    pytest.importorskip("seabreeze")
    source = distribution("seabreeze").locate_file("seabreeze/spectrometers.py").read_text()
    (real,) = (node for node in ast.parse(source).body if getattr(node, "name", "") == "Spectrometer")
    methods = {node.name: node for node in real.body if isinstance(node, ast.FunctionDef)}
    for name, member in vars(Seabreeze).items():
        if not name.startswith("_"):
            parameters = list(signature(member).parameters)[1:] if callable(member) else []
            assert parameters == [each.arg for each in methods[name].args.args[1:]]


def test_an_ocean_spectrometer_is_chosen_by_serial_number_and_let_go(tmp_path):
    with Workshop(tmp_path, "spectrometer.ocean", settings={"spectrometer": {"serial_number": "X1"}}) as shop:
        with pytest.raises(InstrumentError, match="No device attached with serial number 'X1'"):
            shop.capture()
        shop.seabreeze.serial_number, shop.seabreeze.f.nonlinearity_coefficients = "X1", None
        with pytest.raises(InstrumentError, match="linearize = false"):
            shop.capture()
        assert not shop.seabreeze.is_open


def test_an_ocean_spectrometers_queue_is_emptied(tmp_path):
    with Workshop(tmp_path, "spectrometer.ocean") as shop:
        queue = deque(range(1000))
        shop.seabreeze.f = SimpleNamespace(nonlinearity_coefficients=object(), data_buffer=queue)
        with shop.device("spectrometer") as device:
            device.expose(0.01)
        assert not queue
