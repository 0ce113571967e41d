"""A full-size session in real time, against the time that its devices need: 20 ms exposures, 0.1 s readout,
0.2 s wheel moves, 10 ms shutter moves. The whole `capture` call is timed, until its last reading is synced."""

import tempfile
import time
from pathlib import Path

from common import painting_plan

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.instruments import SystemClock
from spectrarig.simulators import VirtualClock

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    exposure = {"fixed_s": {f"band {slot}": 0.02 for slot in range(1, 6)}}
    plan = painting_plan(folder, simulation={"readout_s": 0.1, "wheel_move_s": 0.2}, exposure=exposure)

    # Under a virtual clock only the devices take time. The frames are kept, since a real camera costs the
    # computer nothing to simulate.
    rehearsal, frames = make_bench(load_session(plan), VirtualClock()), []
    rehearsal.swap_s, simulate = 0, rehearsal.frame
    rehearsal.frame = lambda exposure_s: frames.append(simulate(exposure_s)) or frames[-1]
    needed = capture(plan, folder / "rehearsal.h5", bench=rehearsal)

    for run in range(3):
        bench, replay = make_bench(load_session(plan), SystemClock()), iter(frames)
        bench.frame = lambda exposure_s, replay=replay: next(replay).copy()
        start = time.perf_counter()
        capture(plan, folder / f"{run}.h5", bench=bench)
        took_s = time.perf_counter() - start
        ratio = took_s / needed.duration_s
        print(
            f"{needed.frames_done} frames: {took_s:.2f} s, devices {needed.duration_s:.2f} s, {ratio:.3f} ×"
        )
