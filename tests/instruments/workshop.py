"""Any mixture of drivers, wired to one bench, with a witness to what each reading really showed."""

import sys
from contextlib import ExitStack
from functools import cache, partial

import numpy as np
import pytest
import tomli_w

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.instruments import Lab
from spectrarig.simulators import EaselBench, painting, simulated_devices
from spectrarig.simulators.emulators import (
    ESP300Emulator,
    FW102CEmulator,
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
_COATINGS = {"panels": ["metallic-01"], "angles": [20, 60, 61, 120], "references": _REFERENCES}


class Workshop(ExitStack):
    """`drivers` are named as their entry points are. Every other device is simulated.

    `plan` and `rig` replace keys of a small session; `settings` adds to a driver's table, by kind.
    """

    def __init__(self, folder, *drivers, plan=(), rig=(), settings=(), clock=None, cable=plugged_in):
        super().__init__()
        self.folder, self.plan, self.scan = folder, folder / "plan.toml", folder / "scan.h5"
        self._drivers = dict(driver.split(".") for driver in drivers)
        self._settings, self._cable = dict(settings), cable
        simulated = {"driver": "simulated"}
        if self._drivers.keys() & {"stage", "spectrometer"}:
            session, self._rig = _COATINGS, dict.fromkeys(("stage", "spectrometer", "shutter"), simulated)
        else:
            session, self._rig = _PAINTING, dict.fromkeys(("wheel", "shutter"), simulated)
            self._rig["camera"] = simulated | {"width_px": 64, "height_px": 48, "bit_depth": 14}
            self._rig["filters"] = [{"name": name, "slot": slot} for name, slot in SLOTS.items()]
        self._rig |= dict(rig)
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
        if isinstance(self.bench, EaselBench):
            self.bench.slot = self.bench.slot or 1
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
            slots = {each["name"]: each["slot"] for each in self._rig.get("filters", ())}
            return [
                (reading, truth)
                for reading in scan.readings
                if not _agrees(reading, truth := self.seen.get(_key(scan.read(reading))), slots)
            ]

    def _wire(self, kind, name):
        if name in EMULATORS:
            emulator = self.emulators[kind] = EMULATORS[name](self.bench)
            if kind == "spectrometer":
                self._watch(emulator, "measure")
            return {"port": self.enter_context(self._cable(emulator))}
        if name == "ocean":
            self.seabreeze = Seabreeze(self.bench)
            self._patch.setitem(sys.modules, "seabreeze.spectrometers", self.seabreeze.module)
        if name == "micromanager":
            self._patch.setitem(sys.modules, "pymmcore_plus", Core(self.bench).module)
            (self.folder / "lab.cfg").touch()
            return {"config": "lab.cfg"}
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
            position = bench.slot if isinstance(bench, EaselBench) else bench.arm.view_deg()
            self.seen[_key(values)] = (self._placed, position, bench.shutter_open, *exposure_s)
            self.reading_times_s.append(bench.clock.now_s())
            return values

        setattr(source, method, watched)


def _key(values):
    values = np.asarray(values, np.float32)
    return (values[SAVED] if values.shape == DETECTOR_NM.shape else values).tobytes()


def _agrees(reading, truth, slots):
    if truth is None:
        return False
    placed, position, was_open, *exposure_s = truth
    if exposure_s and reading.exposure_s != pytest.approx(exposure_s[0], rel=1e-3):
        return False
    if reading.role is Role.DARK:
        return not was_open
    labelled = slots[setup] if (setup := reading.position.setup) else reading.position.geometry.view_deg
    return was_open and placed == (reading.role, reading.target) and abs(position - labelled) < 0.01
