"""The waits at the bench, as whole commands, beside an earlier release. Linux only.

Usage: python waits.py EARLIER_SPECTRARIG, the command of that release in an environment of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tomli_w
from common import SPECTRARIG, measure_command, painting_plan, print_table

REPEATS = 3


def last_frame_to_verdict(command, folder):
    """From the line that says the scan is written. A release whose capture gives no verdict needs two more commands."""
    arguments = [*command, "capture", folder / "plan.toml", "-o", folder / "out.h5"]
    printed = []
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, text=True, env=os.environ | {"PYTHONUNBUFFERED": "1"}
    ) as capture:
        for line in capture.stdout:
            printed.append(line)
            if line.startswith("Wrote"):
                written_s = time.perf_counter()
    if not any(line.startswith("PASS") for line in printed):
        measure_command(*command, "process", folder / "out.h5", "-o", folder / "out-result.h5")
        measure_command(*command, "verify", folder / "out-result.h5")
    return time.perf_counter() - written_s, None


def prepare(command, folder):
    """Each release works on files of its own making."""
    folder.mkdir()
    demo_s, _ = measure_command(*command, "demo", folder / "demo")
    measure_command(*command, "capture", painting_plan(folder), "-o", folder / "scan.h5")
    measure_command(*command, "calibrate", folder / "scan.h5", "-o", folder / "model.h5")
    panels = [f"{'pearl' if number % 3 == 0 else 'metallic'} {number}" for number in range(200)]
    (folder / "panels.toml").write_text(tomli_w.dumps({"rig": "demo/goniometer-rig.toml", "panels": panels}))
    return demo_s


def run(words):
    return lambda command, folder: measure_command(
        *command, *(folder / word if "." in word else word for word in words.split())
    )


WAITS = {
    "From the last frame to the verdict, at 3072 × 2060": last_frame_to_verdict,
    "`process --model` at that size": run("process scan.h5 --model model.h5 -o out.h5"),
    "`calibrate`, on the demo's scan": run("calibrate demo/painting-scan.h5 -o out.h5"),
    "`angles select`, on the demo's scan": run("angles select demo/coatings-scan.h5 -o out.h5"),
    "A dry run of 200 panels at 123 angles": run("capture panels.toml -o out.h5"),
}


def main(earlier):
    with tempfile.TemporaryDirectory() as scratch:
        releases = {Path(scratch, "earlier"): [earlier], Path(scratch, "now"): SPECTRARIG}
        times_s = {"The demo": [[prepare(command, folder)] for folder, command in releases.items()]}
        for name, wait in WAITS.items():
            times_s[name] = [[], []]
            for _ in range(REPEATS):
                for each_s, (folder, command) in zip(times_s[name], releases.items(), strict=True):
                    os.sync()  # Neither pays for what the other left unwritten.
                    each_s.append(wait(command, folder)[0])
                    for output in folder.glob("out*"):
                        output.unlink()
    rows = [(name, *map(min, pair)) for name, pair in times_s.items()]
    print_table(
        ["Wait", "Earlier", "Now", "Speed-up"],
        [(name, f"{before:.1f} s", f"{now:.1f} s", f"{before / now:.1f} ×") for name, before, now in rows],
    )


if __name__ == "__main__":
    main(sys.argv[1])
