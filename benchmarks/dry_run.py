"""A dry run of 200 panels at 123 angles: python benchmarks/dry_run.py [OTHER_SPECTRARIG]

OTHER_SPECTRARIG is the command of another installed version, which takes turns with this one. Times are the
whole command's processor time, user and system, and the best of three. Not for Windows.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import tomli_w
from common import SPECTRARIG, print_table


def processor_s(command, environment):
    def used_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    rig = {name: {"driver": "simulated"} for name in ("spectrometer", "stage", "shutter")}
    panels = [f"{'pearl' if number % 10 > 6 else 'metallic'}-{number}" for number in range(200)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rig.toml").write_text(tomli_w.dumps(rig))
        Path(folder, "plan.toml").write_text(tomli_w.dumps({"rig": "rig.toml", "panels": panels}))
        arguments, before_s = ["capture", "plan.toml", "-o", "scan.h5", "--dry-run"], used_s()
        subprocess.run([*command, *arguments], cwd=folder, env=environment, check=True, capture_output=True)
        return used_s() - before_s


def main(other=None):
    versions = {"This version": (SPECTRARIG, None)}
    if other:
        versions["The other"] = ([Path(other).absolute()], os.environ | {"PYTHONPATH": ""})
    rounds = [[processor_s(*each) for each in versions.values()] for _ in range(3)]
    print_table(list(versions), [[f"{min(times_s):.1f} s" for times_s in zip(*rounds, strict=True)]])


if __name__ == "__main__":
    main(*sys.argv[1:])
