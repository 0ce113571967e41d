"""The database of masters at a large plant's size, writers that are killed, and how well trends are caught.

python benchmarks/masters.py
"""

import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from common import print_table

from spectrarig.base import InputError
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
LOTS = 1000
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


def timed(path, work):
    start = time.perf_counter(), time.process_time()
    with open_masters(path) as database:
        work(database)
    return time.perf_counter() - start[0], time.process_time() - start[1]


def repeat_rows(path, times):
    """Every master and verdict again under other names. Adding each in turn would take most of an hour."""
    renamed = {
        "masters": {"key": "key || '-' || copy", "name": "name || '-' || copy"},
        "colours": {"key": "key || '-' || copy", "name": "name || '-' || copy"},
        "lots": {"id": f"id + copy * {LOTS}", "lot": "lot || '-' || copy", "identity": "identity || copy"},
        "verdicts": {"id": f"id + copy * {LOTS}"},
    }
    copies = "WITH copies (copy) AS (SELECT value FROM json_each(?))"
    with closing(sqlite3.connect(path)) as sql, sql:
        for table, changed in renamed.items():
            columns = [changed.get(name, name) for _, name, *_ in sql.execute(f"PRAGMA table_info({table})")]
            statement = f"INSERT INTO {table} {copies} SELECT {', '.join(columns)} FROM copies, {table}"
            sql.execute(statement, [str(list(range(1, times)))])


def at_scale(path, masters):
    """With ten verdicts for each master, all of them against one."""
    checks = [Check(name=name, status="pass", figure=rng.normal(0, 0.2), limit=1) for name in FIGURES]
    lot = Lot(master="0", master_version=1, panel="door", lot="", status="pass", checks=checks)
    with open_masters(path, create=True) as database:
        for number in range(LOTS // 10):
            database.add(panel(str(number)))
        database.record(lot.model_copy(update={"lot": str(number)}) for number in range(LOTS))
    repeat_rows(path, 10 * masters // LOTS)

    def history(database):
        past = database.history("0")
        return past.warnings, past.used

    def misspelt(database):
        with suppress(InputError):
            database.certified("0", "77-1x")

    trials = {
        "Match": lambda database: database.match(panel("unknown")),
        "List the masters": lambda database: database.masters(),
        "Add a master": lambda database: database.add(panel("new")),
        "Record a verdict": lambda database: database.record(
            [lot.model_copy(update={"lot": str(rng.random())})]
        ),
        "Find a lot's certificate": lambda database: database.certified("0", "77"),
        "Refuse a misspelt lot": misspelt,
        "History, with its warnings": history,
    }
    rows = [
        [name, *(f"{s:.3f} s" for s in min(timed(path, work) for _ in range(2)))]
        for name, work in trials.items()
    ]
    print_table([f"{masters:,} masters, {10 * masters:,} verdicts", "wall", "CPU"], rows)
    path.unlink()


def kills(path, rounds=20):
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
    with closing(sqlite3.connect(path)) as sql:
        [(integrity,)] = sql.execute("PRAGMA integrity_check")
        [(halves,)] = sql.execute("SELECT (SELECT count(*) FROM lots) - (SELECT count(*) FROM verdicts)")
    print_table(
        ["Writers killed, two at a time", "acknowledged", "lost", "half written", "SQLite's integrity check"],
        [[2 * rounds, len(acknowledged), len(lost), halves, integrity]],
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
        for masters in (10_000, 100_000):
            at_scale(Path(scratch, "large.db"), masters)
