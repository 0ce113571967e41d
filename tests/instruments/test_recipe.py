"""The recipe in docs/drivers.md, installed as a lab would install it and run in a capture."""

import re
import tomllib
from pathlib import Path

from spectrarig.simulators import Fault
from spectrarig.simulators.emulators import Emulator

from . import workshop


class Relay(Emulator):
    kind = "shutter"
    command_pattern = r"(.*)\n"

    def __init__(self, bench):
        super().__init__(bench)
        self._bench = bench

    def _carry_out(self, command):
        if command in ("OPEN", "SHUT"):
            self._bench.shutter_open = command == "OPEN"
        state = "OPEN" if self._bench.shutter_open else "SHUT"
        yield {"NAME?": "RELAY 1", "VERSION?": "V2", "STATE?": state}.get(command, "OK") + "\n"


def test_a_driver_from_another_package_runs_a_capture(tmp_path, monkeypatch):
    recipe = (
        (Path(__file__).parents[2] / "docs" / "drivers.md").read_text("utf-8").split("## Adding a driver")[1]
    )
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", recipe, re.DOTALL))
    ((group, points),) = tomllib.loads(blocks["toml"])["project"]["entry-points"].items()
    (installed := tmp_path / "site" / "relay_shutter-1.dist-info").mkdir(parents=True)
    (installed / "METADATA").write_text("Name: relay-shutter\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("\n".join([f"[{group}]", *map(" = ".join, points.items())]))
    (installed.parent / "relay_shutter.py").write_text(blocks["python"])
    monkeypatch.syspath_prepend(installed.parent)
    monkeypatch.setitem(workshop.EMULATORS, "relay", Relay)

    with workshop.Workshop(tmp_path, "shutter.relay") as shop:
        shop.bench.faults.inject("shutter", Fault.LATE_REPLY, after=12)
        assert shop.capture().frames_done == 15
        assert shop.bench.faults.struck and not shop.wrong_readings()
