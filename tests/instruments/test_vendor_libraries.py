"""Micro-Manager's real core with its demonstration devices, and seabreeze's stand-in."""

import shutil
import subprocess
import sys
from collections import deque
from types import SimpleNamespace

import pytest

from spectrarig.acquisition.run.focus import find_peak, sharpness
from spectrarig.base import InputError
from spectrarig.instruments import InstrumentError, Lab, SystemClock
from spectrarig.instruments.drivers.micromanager import (
    MicroManagerCamera,
    MicroManagerFocus,
    MicroManagerPresets,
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


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="it builds a Linux library")
@pytest.mark.parametrize("has_adapter", [True, False])
def test_adapters_of_another_version_are_not_blamed_on_a_cable(demo_core, tmp_path, has_adapter):
    if has_adapter:
        source = "long GetModuleVersion() { return 10; } long GetDeviceInterfaceVersion() { return 71; }"
        unused = (
            "InitializeModuleData CreateDevice DeleteDevice GetNumberOfDevices GetDeviceName GetDeviceType"
        )
        source += "".join(f"void {name}() {{}}" for name in [*unused.split(), "GetDeviceDescription"])
        build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libmmgr_dal_DemoCamera.so.0"]
        subprocess.run(build, input=source, text=True, check=True)
    camera = MicroManagerCamera(Lab(SystemClock(), None), config=demo_core["config"], adapters=tmp_path)
    with pytest.raises(InstrumentError, match=r"another version.*mmcore install") as raised, camera:
        pass
    assert "cable" not in str(raised.value) and ("71" in str(raised.value) or not has_adapter)


@pytest.mark.parametrize("range_mm", [(-0.013, 0.031), (-0.04, 0.009)])
def test_autofocus_finds_the_plane_of_the_demonstration_beads(demo_core, range_mm):
    settings = {"Mode": "Fluorescent Beads", "OnCameraCCDXSize": 256, "OnCameraCCDYSize": 256}
    with demo_core["config"].open("a") as config:
        config.writelines(f"Property,Camera,{name},{value}\n" for name, value in settings.items())
    lab = Lab(SystemClock(), None)
    with (
        MicroManagerCamera(lab, **demo_core) as camera,
        MicroManagerFocus(lab, **demo_core, limits_mm=range_mm) as focus,
    ):

        def sharpness_at(focus_mm):
            focus.move_to(focus_mm)
            return sharpness(camera.expose(0.01).values)

        assert find_peak(sharpness_at, *range_mm) == pytest.approx(0, abs=1e-4)


def test_presets_are_read_back_from_their_devices(demo_core):
    lab = Lab(SystemClock(), None)
    with MicroManagerWheel(lab, **demo_core) as wheel:
        with MicroManagerPresets(lab, **demo_core, group="Bands", dark="off") as presets:
            presets.select("green")
            assert wheel.position() == 5
            wheel.move_to(7)
            with pytest.raises(InstrumentError, match="no known setting, not 'green'"):
                presets.confirm("green")
        assert wheel.position() == 10
    for options in ({"group": "bands"}, {"group": "Bands", "dark": "Off"}):
        presets = MicroManagerPresets(lab, **demo_core, **options)
        with pytest.raises((InstrumentError, InputError), match="Did you mean"), presets:
            pass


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


def test_an_ocean_spectrometer_that_is_not_found_gets_the_advice_that_helps(tmp_path, monkeypatch):
    settings, chosen = {"serial_number": "SR4"}, []
    monkeypatch.setitem(sys.modules, "seabreeze", type("Seabreeze", (), {"use": chosen.append}))
    for options, advice in (({}, 'backend = "pyseabreeze"'), ({"backend": "pyseabreeze"}, "libusb")):
        with Workshop(tmp_path, "spectrometer.ocean", settings={"spectrometer": settings | options}) as shop:
            with pytest.raises(InstrumentError, match=f"seabreeze_os_setup.*{advice}"):
                shop.capture()
            assert chosen == list(options.values())


@pytest.mark.parametrize(
    "read", [lambda: 1 / 0, lambda: [0.0] * 8, lambda: [1, float("nan")], lambda: [1, 0.1]]
)
def test_an_unusable_linearity_correction_is_named(tmp_path, read):
    with Workshop(tmp_path, "spectrometer.ocean") as shop:
        shop.seabreeze.f.nonlinearity_coefficients = SimpleNamespace(get_nonlinearity_coefficients=read)
        with pytest.raises(InstrumentError, match=r"cannot be read.*linearize = false"):
            shop.capture()


def test_an_ocean_spectrometers_queue_is_emptied(tmp_path):
    with Workshop(tmp_path, "spectrometer.ocean") as shop:
        queue = deque(range(1000))
        shop.seabreeze.f.data_buffer = queue
        with shop.device("spectrometer") as device:
            device.expose(0.01)
        assert not queue
