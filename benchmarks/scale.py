"""Time and peak memory of whole commands at 6 and 100 megapixels, with 8 bands. Needs 45 GB of disk.

Usage: python scale.py [WIDTHxHEIGHT ...]
"""

import sys
import tempfile
from pathlib import Path

import tifffile
from common import SPECTRARIG, measure_command, painting_plan, print_table

from spectrarig.storage import Role, open_scan


def list_frames(scan_path, folder):
    with open_scan(scan_path) as scan:
        for reading in scan.current(Role.OBJECT):
            tifffile.imwrite(folder / f"{reading.position.setup}.tif", scan.read(reading))
        lines = [
            f"{each.position.setup}.tif,object,{each.position.setup},{each.exposure_s}"
            for each in scan.current(Role.OBJECT)
        ]
    (folder / "frames.csv").write_text("\n".join(["file,role,band,exposure_s", *lines]))


def measure(folder, width_px, height_px):
    plan = painting_plan(
        folder, width_px, height_px, bands=8, references={"dark_frames": 1, "flat_frames": 1}
    )
    scan, model, result = (folder / f"{name}.h5" for name in ("scan", "model", "result"))
    figures = {}

    def run(name, *arguments, output=None):
        seconds, megabytes = measure_command(
            *SPECTRARIG, *arguments, *(["-o", folder / output] if output else [])
        )
        figures[name] = f"{seconds:.2f} s, {megabytes:.0f} MB"
        if output:
            (folder / output).unlink()

    run("`capture --dry-run`", "capture", plan, "-o", scan)
    list_frames(scan, folder)
    run("`import`", "import", folder / "frames.csv", "--bit-depth", 14, output="imported.h5")
    run("`info`", "info", scan)
    run("`calibrate`", "calibrate", scan, "-o", model)
    run("`process`, calibrating itself", "process", scan, output="alone.h5")
    run("`process --model`", "process", scan, "--model", model, "-o", result)
    run("`report`", "report", result, output="report.html")
    for suffix in ("png", "tif", "hdr"):
        run(f"`export` to .{suffix}", "export", result, output=f"out.{suffix}")
    run("`relight`", "relight", result, output="map.png")
    run("`--help`", "--help")
    return figures


sizes, columns = sys.argv[1:] or ["3072x2060", "11648x8736"], []
for size in sizes:
    with tempfile.TemporaryDirectory() as scratch:
        columns.append(measure(Path(scratch), *map(int, size.split("x"))))
print_table(["Command", *sizes], [[name, *(column[name] for column in columns)] for name in columns[0]])
