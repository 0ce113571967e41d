"""The database of masters at a large plant's size, writers that are killed, and how well trends are caught.

python benchmarks/masters.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_table

from spectrarig.processing.masters import History, Lot, LotEntry, open_masters
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.geometry import as_geometries
from spectrarig.storage import AngleResult, Check
from spectrarig.storage.coatings_records import AngleRecord

NM = wavelength_grid(400, 700, 10)
GEOMETRIES = as_geometries(
    [
        *(f"45as{deg}" for deg in (-15, 15, 25, 45, 75, 110)),
        *(f"15as{deg}" for deg in (-45, -30, -15, 15, 45, 80)),
    ]
)
FIGURES = [f"{name} {each.label}" for name in ("ΔL*", "Δa*", "Δb*") for each in GEOMETRIES[:6]]
WRITER = """
import itertools, sys
from spectrarig.processing.masters import Lot, open_masters
with open_masters(sys.argv[1]) as database:
    for number in itertools.count():
        name = f"{sys.argv[2]} {number}."
        database.record([Lot(master="0", master_version=1, panel="", lot=name, status="pass")])
        print(name, flush=True)
"""
rng = np.random.default_rng(0)


def panel(name):
    values = rng.uniform(0.05, 1, (1, len(GEOMETRIES), len(NM)))
    zeros = np.zeros(values.shape, np.uint8)
    return AngleResult((name,), GEOMETRIES, NM, values, zeros, zeros[..., 0], AngleRecord())


def timed(work):
    start = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start[0], time.process_time() - start[1]


def at_scale(path):
    checks = [Check(name=name, status="pass", figure=rng.normal(0, 0.2), limit=1) for name in FIGURES]
    with open_masters(path, create=True) as database:
        for number in range(10_000):
            database.add(panel(str(number)))
        lot = Lot(master="0", master_version=1, panel="door", lot="", status="pass", checks=checks)
        database.record(lot.model_copy(update={"lot": str(number)}) for number in range(100_000))

    def match():
        with open_masters(path) as database:
            database.match(panel("unknown"))

    def history():
        with open_masters(path) as database:
            past = database.history("0")
        return past.warnings, past.used

    trials = {"Match among 10,000 masters": match, "History of 100,000 verdicts, with trends": history}
    rows = [
        [name, *(f"{s:.3f} s" for s in min(timed(work) for _ in range(3)))] for name, work in trials.items()
    ]
    print_table(["Opening included", "wall", "CPU"], rows)


def kills(path, rounds=10):
    with open_masters(path, create=True) as database:
        database.add(panel("0"))
    acknowledged = []
    for number in range(rounds):
        commands = [[sys.executable, "-c", WRITER, path, f"{name}{number}"] for name in "ab"]
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
        acknowledged += [writer.stdout.readline() for writer in writers]
        for writer in writers:
            time.sleep(rng.uniform(0.05, 0.3))
            writer.kill()
            acknowledged += writer.communicate()[0].splitlines()
    with open_masters(path) as database:
        stored = {each.lot for each in database.history("0").lots}
    lost = {line.strip() for line in acknowledged if line.strip().endswith(".")} - stored
    print_table(
        ["Writers killed, two at a time", "acknowledged", "lost"],
        [[2 * rounds, len(acknowledged), len(lost)]],
    )


def warns(figures):
    lots = [LotEntry(0, "", "", "", "pass", "", "", 1, False)] * figures.shape[1]
    series = dict(zip(FIGURES, figures, strict=True))
    return bool(History("", lots, series, {name: np.sign(each) for name, each in series.items()}).warnings)


def trends(trials=200):
    """Every limit is ±1. After 20 stable lots, one of the figures drifts."""
    rows = []
    for scatter, drift in ((0.1, 0.02), (0.1, 0.05), (0.1, 0.1), (0.2, 0.02), (0.2, 0.05), (0.2, 0.1)):
        leads, false_alarms = [], 0
        for _ in range(trials):
            figures = rng.normal(0, scatter, (len(FIGURES), 120))
            false_alarms += warns(figures[:, :20])
            figures[0, 20:] += drift * np.arange(100)
            failure = int(np.argmax(np.abs(figures[0]) > 1))
            leads.append(
                next((lead for lead in range(10, 0, -1) if warns(figures[:, : failure - lead + 1])), 0)
            )
        shares = (f"{share:.0%}" for share in (np.mean(np.array(leads) > 0), false_alarms / trials))
        rows.append([scatter, drift, *shares, f"{np.median(leads):g}"])
    print_table(
        ["scatter", "drift a lot", "warned before the first failure", "warned when stable", "lots ahead"],
        rows,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        trends()
        kills(Path(scratch, "killed.db"))
        at_scale(Path(scratch, "large.db"))
