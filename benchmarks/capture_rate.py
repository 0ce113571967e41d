"""Frames a second at 3072 × 2060, beside pymmcore-plus's own engine: python benchmarks/capture_rate.py [FRAMES]

Both sides take FRAMES 16-bit frames through each of five filters, four times over, from the same Micro-Manager
demonstration camera and wheel, and save them in the temporary folder. Connecting is not timed; making the file is.

They promise different things. spectrarig reads the wheel and shutter back after every exposure, checksums the frame
and syncs it to the disk before counting it. pymmcore-plus reports each frame before it is stored, so it is
timed to the end of its run, when its frames may be only in the system's cache, and to the end of one sync after that.
"""

import os
import sys
import tempfile
import time
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import numpy as np
import tomli_w
import useq
from common import print_table
from mm_test_adapters import device_adapter_path
from pymmcore_plus import CMMCorePlus, configure_logging

from spectrarig.acquisition import Monitor, capture
from spectrarig.instruments import Operator
from spectrarig.instruments.drivers.micromanager import MicroManagerCamera

WIDTH_PX, HEIGHT_PX = 3072, 2060
BANDS = ["a", "b", "c", "d", "e"]
SUBJECTS = 4
ROUNDS = 3
# Noisy, since a band of one value would be taken for clipping.
LIT_ROWS = np.random.default_rng(0).poisson(12_000, (32, WIDTH_PX)).astype(np.uint16)
CONFIG = f"""\
Property,Core,Initialize,0
Device,Hub,DemoCamera,DHub
Device,Camera,DemoCamera,DCam
Device,Wheel,DemoCamera,DWheel
Device,Shutter,DemoCamera,DShutter
Property,Core,Initialize,1
Property,Core,Camera,Camera
Property,Core,Shutter,Shutter
Property,Camera,OnCameraCCDXSize,{WIDTH_PX}
Property,Camera,OnCameraCCDYSize,{HEIGHT_PX}
Property,Camera,PixelType,16bit
Property,Camera,BitDepth,14
ConfigPixelSize,Lens,Camera,Binning,1
PixelSize_um,Lens,1
""" + "".join(f"ConfigGroup,Channel,{band},Wheel,State,{state}\n" for state, band in enumerate(BANDS))


class Stopwatch(Monitor, Operator):
    def starting(self, forecast):
        self.began_s = time.perf_counter()

    def stored(self, progress):
        self.ended_s = time.perf_counter()

    def ask(self, request):
        pass


def hold_one_picture(core):
    """Drawing each picture afresh would take the demonstration camera longer than either side takes to save it."""
    core.setExposure(1)
    core.snapImage()
    core.setProperty("Camera", "FastImage", 1)


class DemoCamera(MicroManagerCamera):
    def _set_up(self):
        super()._set_up()
        hold_one_picture(self._core)

    def _expose(self, exposure_s):
        # The picture ignores the shutter, and a capture rightly stops when it sees no light.
        frame = super()._expose(exposure_s)
        frame.values[:32] = LIT_ROWS * self._core.getShutterOpen()
        return frame


def ours(folder, frames, exposure_ms):
    device = {"driver": "micromanager", "config": "demo.cfg", "adapters": str(device_adapter_path())}
    filters = [{"name": band, "slot": slot} for slot, band in enumerate(BANDS, 1)]
    rig = {"camera": device, "wheel": device, "shutter": device | {"settle_s": 0}, "filters": filters}
    plan = {
        "rig": "rig.toml",
        "frames": frames,
        "objects": [f"object {number}" for number in range(SUBJECTS - 2)],  # The whites are the other two.
        "exposure": {"fixed_s": dict.fromkeys(BANDS, exposure_ms / 1000)},
        "references": {"dark_frames": 1, "flat_frames": 0, "white_frames": frames},
    }
    (folder / "rig.toml").write_text(tomli_w.dumps(rig))
    (folder / "plan.toml").write_text(tomli_w.dumps(plan))
    watch, driver = Stopwatch(), entry_points(group="spectrarig.drivers")["camera.micromanager"]
    with patch(driver.value.replace(":", "."), DemoCamera):
        done = capture(folder / "plan.toml", folder / "scan.h5", operator=watch, monitor=watch).frames_done
    return None, done / (watch.ended_s - watch.began_s)


def theirs(suffix):
    def run(folder, frames, exposure_ms):
        core = CMMCorePlus(adapter_paths=[str(device_adapter_path())])
        core.loadSystemConfiguration(folder / "demo.cfg")
        hold_one_picture(core)
        channels = [useq.Channel(config=band, exposure=exposure_ms) for band in BANDS]
        # Repeats innermost, which lets its engine take them as one burst.
        repeats = useq.TIntervalLoops(interval=0, loops=frames * SUBJECTS)
        sequence = useq.MDASequence(channels=channels, time_plan=repeats, axis_order="ct")
        began_s = time.perf_counter()
        core.mda.run(sequence, output=folder / f"frames{suffix}")
        cached_s = time.perf_counter() - began_s
        for path in filter(Path.is_file, folder.rglob("*")):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        synced_s = time.perf_counter() - began_s
        core.unloadAllDevices()
        count = len(BANDS) * frames * SUBJECTS
        return count / cached_s, count / synced_s

    return run


def bare_disk(folder, frames, exposure_ms):
    frame, count = os.urandom(2 * WIDTH_PX * HEIGHT_PX), len(BANDS) * frames * SUBJECTS
    began_s = time.perf_counter()
    with (folder / "frames").open("wb", buffering=0) as file:
        for _ in range(count):
            file.write(frame)
            os.fsync(file.fileno())
    return None, count / (time.perf_counter() - began_s)


def main(frames=3):
    configure_logging(file=None, stderr_level="ERROR")
    sides = {
        "spectrarig": ours,
        "pymmcore-plus, OME-TIFF": theirs(".ome.tiff"),
        "pymmcore-plus, OME-Zarr": theirs(".ome.zarr"),
        "No camera: write and sync": bare_disk,
    }
    for exposure_ms in (1, 20):
        rates = {name: [] for name in sides}
        for _ in range(ROUNDS):
            for name, side in sides.items():
                with tempfile.TemporaryDirectory() as folder:
                    Path(folder, "demo.cfg").write_text(CONFIG)
                    rates[name].append(side(Path(folder), frames, exposure_ms))
        rows = [
            [name, *(f"{max(column):.1f}" if column[0] else "" for column in zip(*runs, strict=True))]
            for name, runs in rates.items()
        ]
        print_table(
            [
                f"{exposure_ms} ms exposures, best of {ROUNDS}",
                "Frames/s, run ended",
                "Frames/s, all on disk",
            ],
            rows,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
