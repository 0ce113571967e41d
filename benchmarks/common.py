"""What the benchmarks share: the reference data, fair timing and a plain table."""

import os
import subprocess
import sys
import time
from pathlib import Path

import tomli_w


def reference_data() -> Path:
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SPECTRARIG_REFERENCE_DATA", beside_checkout))
    if not folder.is_dir():
        print(f"Skipped: no reference data at {folder}. Set SPECTRARIG_REFERENCE_DATA.")
        sys.exit(0)
    return folder


def best_times_s(*rivals, repeats=3):
    """The best time of each callable. They take turns, so that a busy spell slows them alike."""
    best = [float("inf")] * len(rivals)
    for _ in range(repeats):
        for index, rival in enumerate(rivals):
            start = time.perf_counter()
            rival()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def print_table(header, rows):
    """Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


SPECTRARIG = [sys.executable, "-c", "from spectrarig.app.cli import main; main()"]

# Run from a small parent: on Linux a child's peak memory starts from that of the process that forked it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure_command(*command):
    """Seconds and peak megabytes of a whole command, start-up included. Linux only."""
    printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)], text=True)
    status, seconds, megabytes = map(float, printed.split())
    assert status in (0, 1), command
    return seconds, megabytes


def painting_plan(folder, width_px=3072, height_px=2060, bands=5, simulation=None, **plan):
    """A simulated painting session: a chart and one object, with the plan's default references."""
    simulated = {"driver": "simulated"}
    filters = [
        {"name": f"band {slot}", "slot": slot, "wavelength_nm": 430 + 240 * (slot - 1) // (bands - 1)}
        for slot in range(1, bands + 1)
    ]
    camera = simulated | {"width_px": width_px, "height_px": height_px}
    rig = {
        "camera": camera,
        "wheel": simulated,
        "shutter": simulated,
        "filters": filters,
        "simulation": simulation or {},
    }
    (folder / "rig.toml").write_text(tomli_w.dumps(rig))
    base = {"rig": "rig.toml", "chart": {"reference": "colorchecker"}, "objects": ["painting"]}
    (folder / "plan.toml").write_text(tomli_w.dumps(base | plan))
    return folder / "plan.toml"
