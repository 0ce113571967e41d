"""Stand-ins, on the shared bench, for what has no emulator: vendors' libraries and programs, and a person."""

import io
import itertools
import re
import shutil
from collections import deque
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import tifffile

from spectrarig.instruments import Operator
from spectrarig.simulators import Fault
from spectrarig.simulators.goniometer import DETECTOR_NM, FULL_SCALE

EXPOSURE_TIME_TAG = 33434
SAVED = slice(None, None, 16)
"""The pixels of a spectrum that go into a file: few, because the tests read hundreds of files."""


class Library:
    def __init__(self, bench):
        self.bench = bench
        self._unplugged = set()

    def strikes(self, kind, fault):
        return self.bench.faults.strikes(kind, fault)

    def misbehave(self, kind):
        if self.strikes(kind, Fault.UNPLUGGED):
            self._unplugged.add(kind)
        if kind in self._unplugged or self.strikes(kind, Fault.ERROR_CODE):
            raise RuntimeError("the vendor's own error")
        if self.strikes(kind, Fault.LATE_REPLY):
            self.bench.clock.sleep(2.5)
        if self.strikes(kind, Fault.HANG) or self.strikes(kind, Fault.NO_REPLY):
            self.bench.clock.sleep(1e6)


class Seabreeze(Library):
    """In place of seabreeze.spectrometers, so that no test ever searches for devices.

    The spectrometer runs freely, one reading behind; the injected fault puts it two behind.
    """

    model, serial_number, max_intensity = "FLAME-S", "FLMS00001", FULL_SCALE
    integration_time_micros_limits = (1000, 65_000_000)

    def __init__(self, bench):
        super().__init__(bench)
        stored = SimpleNamespace(get_nonlinearity_coefficients=lambda: [0.95, 2e-6, -3e-11])
        self.f = SimpleNamespace(nonlinearity_coefficients=stored, data_buffer=None)
        self.module = SimpleNamespace(Spectrometer=self)
        self.is_open = False
        self._exposure_s = 0.1
        self._spectra = deque([bench.spectrum(0), bench.spectrum(0)], maxlen=3)

    def from_serial_number(self, serial=None):
        if serial not in (None, self.serial_number):
            raise RuntimeError(f"No device attached with serial number '{serial}'.")
        self.is_open = True
        return self

    def close(self):
        self.is_open = False

    def wavelengths(self):
        return DETECTOR_NM

    def integration_time_micros(self, integration_time_micros):
        self.misbehave("spectrometer")
        self._exposure_s = integration_time_micros / 1e6

    def intensities(self, correct_dark_counts=False, correct_nonlinearity=False):
        self.misbehave("spectrometer")
        self._spectra.append(self.bench.spectrum(self._exposure_s))
        self.bench.clock.sleep(self._exposure_s)
        counts = self._spectra[0 if self.strikes("spectrometer", Fault.STALE_SPECTRUM) else 1].astype(float)
        return counts[:100] if self.strikes("spectrometer", Fault.GARBAGE) else counts


class Core(Library):
    """In place of pymmcore-plus, whose demonstration camera ignores its wheel and shutter.

    Like many real ones, the camera counts exposures in steps, and the wheel returns before it has arrived.
    """

    def __init__(self, bench):
        super().__init__(bench)
        types = {
            "Camera": "camera",
            "State": "wheel",
            "Shutter": "shutter",
            "Stage": "focus",
            "XYStage": "easel",
        }
        self.module = SimpleNamespace(CMMCorePlus=lambda adapter_paths: self, DeviceType=types)
        self._exposure_ms, self._auto_shutter, self._arrives_s = 10.0, True, 0

    def __getattr__(self, name):
        height_px, width_px = self.bench.shape
        return lambda *_: {
            "loadSystemConfiguration": None,
            "unloadAllDevices": None,
            "setCameraDevice": None,
            "getDeviceLibrary": "Fake",
            "getDeviceName": "Device",
            "getNumberOfComponents": 1,
            "getBytesPerPixel": 2,
            "getImageWidth": width_px,
            "getImageHeight": height_px,
            "getImageBitDepth": self.bench.bit_depth,
            "getNumberOfStates": self.bench.slots,
            "getExposure": self._exposure_ms,
            "hasProperty": False,
            "getAvailableConfigGroups": ("Bands",),
            "getConfigData": [("presets", "State", "")],
        }[name]

    def getLoadedDevicesOfType(self, kind):
        return (kind,)

    def setAutoShutter(self, is_on):
        self._auto_shutter = is_on

    def setExposure(self, exposure_ms):
        self._exposure_ms = 0.75 * max(round(exposure_ms / 0.75), 1)

    def snapImage(self):
        self.misbehave("camera")
        self.bench.shutter_open |= self._auto_shutter
        self._frame = self.bench.frame(self._exposure_ms / 1000)

    def getImage(self):
        return self._frame[:-1] if self.strikes("camera", Fault.GARBAGE) else self._frame

    def setState(self, label, state):
        self._change(label, state + 1, between=0)

    def _change(self, label, setting, between):
        self.misbehave(label)
        if not self.strikes(label, Fault.NO_MOVE):
            settings, clock = self.bench.settings, self.bench.clock
            self._arrives_s, settings[label] = clock.now_s() + self.bench.wheel_move_s, between
            clock.after(self.bench.wheel_move_s, lambda: settings.update({label: setting}))

    def deviceBusy(self, label):
        if label in self.bench.axes:
            return self.bench.axes[label].is_moving()
        return label in ("wheel", "presets") and self.bench.clock.now_s() < self._arrives_s

    def setPosition(self, label, *place_um):
        self.misbehave(label)
        motor, place_mm = self.bench.axes[label], [each / 1000 for each in place_um]
        if label == "easel" and self.strikes(label, Fault.STALL):
            motor.stall(*place_mm)
        elif not self.strikes(label, Fault.NO_MOVE):
            motor.start_move(*place_mm)

    setXYPosition = setPosition

    def getXYPosition(self, label):
        self.misbehave(label)
        return [1000 * each for each in self.bench.axes[label].position()]

    def getPosition(self, label):
        return self.getXYPosition(label)[0]

    def stop(self, label):
        self.bench.axes[label].stop()

    def getAvailableConfigs(self, group):
        return ("off", *(each["presets"] for each in self.bench.setups.values()))

    def setConfig(self, group, preset):
        self._change("presets", preset, between="")

    def getCurrentConfig(self, group):
        self.misbehave("presets")
        return self.bench.settings["presets"]

    def getState(self, label):
        self.misbehave(label)
        return self.bench.slot - 1

    def setShutterOpen(self, label, is_open):
        self.misbehave(label)
        if not self.strikes(label, Fault.NO_MOVE):
            self.bench.shutter_open = is_open

    def getShutterOpen(self, label):
        self.misbehave(label)
        return self.bench.shutter_open


def tiff_bytes(counts, exposure_s):
    speed = Fraction(exposure_s or 0).limit_denominator(10_000).as_integer_ratio()
    tifffile.imwrite(
        file := io.BytesIO(), counts, extratags=[(EXPOSURE_TIME_TAG, 5, 1, speed)] if exposure_s else []
    )
    return file.getvalue()


def csv_bytes(counts):
    rows = (f"{nm:.3f},{count:.0f}\n" for nm, count in zip(DETECTOR_NM[SAVED], counts[SAVED], strict=True))
    return ("Wavelength (nm),Counts\n" + "".join(rows)).encode()


class Person(Library, Operator):
    """Reads each request and does what it says, at the bench or in the vendor's program."""

    def __init__(self, bench, folder):
        super().__init__(bench)
        self.requests = []
        self.folder = folder
        self._latest = None

    def ask(self, request):
        text, bench = request.text, self.bench
        self.requests.append(text)
        if found := re.match(r"Turn the wheel to slot (\d+)", text):
            bench.slot = int(found[1])
        elif found := re.match(r"(Open|Close) the shutter", text):
            bench.shutter_open = found[1] == "Open"
        elif found := re.match(r"Switch (?:on the light '(\d+)'|off the lights)", text):
            bench.settings["lights"] = int(found[1]) if found[1] else "off"
        elif found := re.match(r"\w+ the (arm|lamp stage|focus|easel) to", text):
            name = {"arm": "stage", "lamp stage": "lamp_stage"}.get(found[1], found[1])
            bench.axes[name].start_move(*map(float, re.findall(r"-?\d+(?:\.\d+)?", text)))
            bench.clock.sleep(30)
        elif found := re.match(r"Set the camera to ([\d./]+) s", text):
            exposure_s = float(Fraction(found[1])) * (1.25 if self.strikes("camera", Fault.NO_MOVE) else 1)
            self._save("camera", ".TIF", tiff_bytes(bench.frame(exposure_s), exposure_s))
        elif found := re.match(r"Set the spectrometer to ([\d.]+) ms", text):
            self._save("spectrometer", ".csv", csv_bytes(bench.spectrum(float(found[1]) / 1000)))

    def _save(self, kind, suffix, content, numbers=itertools.count()):  # noqa: B008
        path, later = self.folder / f"shot-{next(numbers)}{suffix}", self.bench.clock.after
        if self._latest and self.strikes(kind, Fault.STALE_SPECTRUM):
            content = self._latest
        else:
            self._latest = content
        if self.strikes(kind, Fault.UNPLUGGED):
            shutil.rmtree(self.folder)
        elif self.strikes(kind, Fault.LATE_REPLY):
            later(20, lambda: path.write_bytes(content))
        elif self.strikes(kind, Fault.SPLIT_REPLY):
            path.write_bytes(content[:-3])
            later(5, lambda: path.write_bytes(content))
        elif self.strikes(kind, Fault.HANG):
            path.write_bytes(content[: len(content) // 2])
        elif self.strikes(kind, Fault.GARBAGE):
            path.write_bytes(np.random.default_rng(0).bytes(len(content)))
        elif not self.strikes(kind, Fault.NO_REPLY):
            path.write_bytes(content)
