"""Wrote the files in this folder, and `expected.npz`, under release 0.2.0.

The files stand for those that users already hold, so never write them again with a later version.
All their data come from the simulator.
"""

import contextlib
import io
import os
import shutil
import tempfile
from pathlib import Path

import h5py
import numpy as np

from spectrarig.acquisition import Monitor, capture
from spectrarig.app.cli import main

HERE = Path(__file__).resolve().parent
COMMANDS = {
    "led-scan": "capture led-plan.toml --no-verdict",
    "tiles-scan": "capture tiles-plan.toml --no-verdict",
    "angles-scan": "capture angles-plan.toml",
    "led-model": "calibrate led-scan.h5 --align off",
    "led-result": "process led-scan.h5 --model led-model.h5 --align off",
    "tiles-result": "process tiles-scan.h5 --bands-only",
    "led-maps": "analyse components led-result.h5",
    "angles-result": "process angles-scan.h5",
    "angles-model": "angles select angles-scan.h5 -n 4",
    "angles-predicted": "angles predict short-scan.h5 --model angles-model.h5",
}
ARRAYS = ("counts", "reflectance", "bands", "components", "mask")


def run(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main(command.split())
    return printed.getvalue()


def sample(values):
    """Enough of an array to tell if any part of it has moved."""
    return values.ravel()[::37]


class StopAtTheObject(Monitor):
    def references_stored(self):
        self.cancelled = True


def write():
    expected = {}
    for name, command in COMMANDS.items():
        if name == "angles-predicted":
            run("capture angles-model-plan.toml -o short-scan.h5")
        run(f"{command} -o {name}.h5")
        expected[f"{name}/command"] = command
    with contextlib.suppress(KeyboardInterrupt):
        capture("tiles-plan.toml", "tiles-unfinished-scan.h5", monitor=StopAtTheObject())
    for path in Path().glob("*.h5"):
        expected[f"{path.stem}/info"] = run(f"info {path} --json")
        with h5py.File(path) as file:
            expected |= {f"{path.stem}/{name}": sample(file[name][()]) for name in ARRAYS if name in file}
        shutil.copy(path, HERE)
    np.savez_compressed(HERE / "expected.npz", **expected)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for plan in HERE.glob("*.toml"):
            shutil.copy(plan, scratch)
        os.chdir(scratch)
        write()
