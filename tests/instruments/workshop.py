"""Any mixture of drivers, wired to one bench, with a witness to what each reading really showed."""

import sys
from contextlib import ExitStack
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pytest
import tomli_w

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.instruments import Lab
from spectrarig.simulators import EaselBench, painting
from spectrarig.simulators.devices import simulated_devices
from spectrarig.simulators.emulators import (
    ESP300Emulator,
    FW102CEmulator,
    GrblEmulator,
    MishaEmulator,
    PR655Emulator,
    SC10Emulator,
    SMC100Emulator,
    plugged_in,
)
from spectrarig.simulators.goniometer import DETECTOR_NM
from spectrarig.storage import Role, open_scan

from .fakes import SAVED, Core, Person, Seabreeze, csv_bytes
from .wires import AlarmClock

EMULATORS = {
    "grbl": GrblEmulator,
    "misha": MishaEmulator,
    "thorlabs-fw102c": FW102CEmulator,
    "thorlabs-fw212c": FW102CEmulator,
    "thorlabs-sc10": SC10Emulator,
    "newport-smc100": SMC100Emulator,
    "newport-conex-cc": partial(SMC100Emulator, conex=True),
    "newport-esp300": ESP300Emulator,
    "newport-esp301": partial(ESP300Emulator, echo=True),
    "photo-research-pr655": PR655Emulator,
    "photo-research-pr670": partial(PR655Emulator, model="PR-670"),
}
SLOTS = {"blue": 1, "green": 5, "red": 3}
_painted_once = cache(painting)
_REFERENCES = {"dark_frames": 1, "flat_frames": 1}
_PAINTING = {"objects": ["study"], "references": _REFERENCES}
_TILES = _PAINTING | {"objects": [{"name": "study", "size_mm": [160, 105]}], "overlap": 0.3}
_COATINGS = {"panels": ["metallic-01"], "angles": [20, 60, 61, 120], "references": _REFERENCES}
_INCIDENCES = _COATINGS | {"angles": ["45as15", "45as25", "15as15", "15as-15"]}

_SIMULATED = {"driver": "simulated"}
_CAMERA = _SIMULATED | {"width_px": 64, "height_px": 48, "bit_depth": 14}
_FILTERS = [{"name": name, "slot": slot} for name, slot in SLOTS.items()]
_WHEEL_RIG = {"camera": _CAMERA, "wheel": _SIMULATED, "shutter": _SIMULATED, "filters": _FILTERS}
_GONIOMETER = dict.fromkeys(("stage", "spectrometer", "shutter"), _SIMULATED)
_LEDS = [{"name": name, "light": nm} for name, nm in zip(SLOTS, (450, 530, 630), strict=True)]
_PRESETS = [{"name": name, "preset": name} for name in SLOTS]
_EASEL_RIG = _WHEEL_RIG | {
    "camera": _CAMERA | {"width_px": 192, "height_px": 128},
    "filters": _FILTERS[1:2],
    "easel": _SIMULATED | {"x_limits_mm": [-400, -5], "y_limits_mm": [-300, -5]},
    "optics": {"field_mm": [96, 64]},
    "travel": {"origin_mm": [-300, -200]},
}
_FOCUS_RIG = _WHEEL_RIG | {
    "filters": _FILTERS[:2],
    "focus": _SIMULATED | {"limits_mm": [-1, 1]},
    "simulation": {"focus_spread_mm": 0.6},
}
_SESSIONS = {
    "lamp_stage": (_INCIDENCES, _GONIOMETER | {"lamp_stage": _SIMULATED}),
    "stage": (_COATINGS, _GONIOMETER),
    "spectrometer": (_COATINGS, _GONIOMETER),
    "easel": (_TILES, _EASEL_RIG),
    "focus": (_PAINTING, _FOCUS_RIG),
    "lights": (_PAINTING, {"camera": _CAMERA, "lights": _SIMULATED, "bands": _LEDS}),
    "presets": (_PAINTING, {"camera": _CAMERA, "presets": _SIMULATED, "bands": _PRESETS}),
}
"""A small plan and rig for each device that the plain wheel rig lacks."""


class Truth(NamedTuple):
    """What a reading really showed. `places` has the true place of each thing that travels."""

    placed: tuple[str, str]
    is_lit: bool
    setup: str | None
    places: dict[str, tuple[float, ...]]
    exposure_s: float | None = None


class Workshop(ExitStack):
    """`drivers` are named as their entry points are. Every other device is simulated.

    `plan` and `rig` replace keys of a small session; `settings` adds to a driver's table, by kind.
    """

    def __init__(self, folder, *drivers, plan=(), rig=(), settings=(), clock=None, cable=plugged_in):
        super().__init__()
        self.folder, self.plan, self.scan = folder, folder / "plan.toml", folder / "scan.h5"
        self._drivers = dict(driver.split(".") for driver in drivers)
        self._settings, self._cable = dict(settings), cable
        session, base = next(
            (each for name, each in _SESSIONS.items() if name in self._drivers), (_PAINTING, _WHEEL_RIG)
        )
        self._rig = {key: value for key, value in (base | dict(rig)).items() if value is not None}
        folder.mkdir(exist_ok=True)
        self.plan.write_text(tomli_w.dumps({"rig": "rig.toml"} | session | dict(plan)))
        (folder / "rig.toml").write_text(tomli_w.dumps(self._rig))
        self.bench = make_bench(load_session(self.plan), clock or AlarmClock())
        self.bench.swap_s = 0
        self.seen, self.reading_times_s = {}, []
        self._watch_placing()
        self._watch(self.bench, "frame" if isinstance(self.bench, EaselBench) else "spectrum")
        self._patch = self.enter_context(pytest.MonkeyPatch.context())
        self._patch.setattr("spectrarig.simulators.easel.painting", _painted_once)
        self.switch_on()

    def switch_on(self):
        """Connect fresh devices, as after switching everything off and on."""
        self.bench.faults.clear()
        if self.bench.settings.get("wheel") == 0:
            self.bench.slot = 1
        if easel := self.bench.axes.get("easel"):
            easel.lost = (0, 0)  # The operator has homed it, as told to.
        self._core = None
        self.person, self.emulators = Person(self.bench, self.folder / "incoming"), {}
        self.person.folder.mkdir(exist_ok=True)
        tables = {
            kind: self._rig[kind] | {"driver": name} | self._wire(kind, name) | self._settings.get(kind, {})
            for kind, name in self._drivers.items()
        }
        (self.folder / "rig.toml").write_text(tomli_w.dumps(self._rig | tables))

    def device(self, kind):
        """Not yet connected."""
        driver = load_session(self.plan).drivers[kind]
        lab = Lab(self.bench.clock, self.person, {slot: name for name, slot in SLOTS.items()})
        return driver(lab) if driver else simulated_devices(self.bench)[kind]

    def capture(self, **options):
        return capture(self.plan, self.scan, bench=self.bench, operator=self.person, **options)

    def wrong_readings(self):
        """The stored readings that were not taken as their labels say."""
        if not self.scan.exists():
            return []
        with open_scan(self.scan) as scan:
            return [
                (reading, truth)
                for reading in scan.readings
                if not _agrees(reading, truth := self.seen.get(_key(scan.read(reading))))
            ]

    def _wire(self, kind, name):
        if name in EMULATORS:
            named = {"name": kind} if kind == "lamp_stage" else {}
            emulator = self.emulators[kind] = EMULATORS[name](self.bench, **named)
            if kind == "spectrometer":
                self._watch(emulator, "measure")
            return {"port": self.enter_context(self._cable(emulator))}
        if name == "ocean":
            self.seabreeze = Seabreeze(self.bench)
            self._patch.setitem(sys.modules, "seabreeze.spectrometers", self.seabreeze.module)
        if name == "micromanager":
            self._core = self._core or Core(self.bench)
            self._patch.setitem(sys.modules, "pymmcore_plus", self._core.module)
            (self.folder / "lab.cfg").touch()
            return {"config": "lab.cfg"} | ({"group": "Bands", "dark": "off"} if kind == "presets" else {})
        if (kind, name) == ("spectrometer", "watched-folder"):
            (self.folder / "example.csv").write_bytes(csv_bytes(self.bench.spectrum(0)))
            return {"folder": "incoming", "example": "example.csv", "signal": "counts", "full_scale": 65535}
        return {"folder": "incoming"} if name == "watched-folder" else {}

    def _watch_placing(self):
        place, self._placed = self.bench.place, None

        def watched(role, target="", spot=0):
            self._placed = (role, target)
            place(role, target, spot)

        self.bench.place = watched

    def _watch(self, source, method):
        measure, bench = getattr(source, method), self.bench

        def watched(*exposure_s):
            values = measure(*exposure_s)
            setup = bench.setup() if isinstance(bench, EaselBench) else None
            self.seen[_key(values)] = Truth(self._placed, is_lit(bench), setup, _places(bench), *exposure_s)
            self.reading_times_s.append(bench.clock.now_s())
            return values

        setattr(source, method, watched)


def _key(values):
    values = np.asarray(values, np.float32)
    return (values[SAVED] if values.shape == DETECTOR_NM.shape else values).tobytes()


def is_lit(bench):
    lights = [setting for name, setting in bench.settings.items() if name != "wheel"]
    return (bench.shutter_open or not bench.has_shutter) and "off" not in lights


def _places(bench):
    if not isinstance(bench, EaselBench):
        return {"geometry": bench.geometry()}
    easel = bench.axes["easel"]
    tile_mm = np.subtract(easel.position(), easel.lost) - bench.corner_mm
    return {"tile": tuple(tile_mm), "focus_mm": bench.axes["focus"].position()}


def _agrees(reading, truth):
    if truth is None or reading.exposure_s != pytest.approx(truth.exposure_s or reading.exposure_s, rel=1e-3):
        return False
    if reading.role is Role.DARK:
        return not truth.is_lit
    setup, tile, focus_mm, geometry = reading.position
    labelled = {"tile": tile and (tile.x_mm, tile.y_mm), "focus_mm": focus_mm, "geometry": geometry}
    return truth[:3] == ((reading.role, reading.target), True, setup) and all(
        place is None or np.allclose(place, truth.places[name], atol=0.01) for name, place in labelled.items()
    )
