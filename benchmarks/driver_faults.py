"""Every fault on every driver, in whole captures: python benchmarks/driver_faults.py [MOMENTS [DRIVER...]]

Each fault strikes once, three times running, and for good, from each of MOMENTS points spread through a small
capture. A run that stops is resumed. A witness on the bench then checks every stored reading against the
band, angle, tile, focus, exposure, light and subject that it really had. Times are by the rig's virtual clock.
"""

import itertools
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import print_table

sys.path.append(str(Path(__file__).parents[1]))
from tests.instruments.fault_trials import LONGEST_DEADLINE_S, count_chances, run_trial, stall_limit_s

LATE_S = (1.02, 1.5, 2.5, 5.5, 20, 400)
"""Just past each driver's deadlines, and long after."""


def in_scratch(work, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        return work(Path(folder), *arguments)


def trials_of(driver, chances, moments):
    random = np.random.default_rng(0)
    for (fault, count), times in itertools.product(chances.items(), (1, 3, math.inf)):
        for after in sorted({int((part + random.random()) * count / moments) for part in range(moments)}):
            case = (driver, fault, after, times, random.choice(LATE_S))
            trial = in_scratch(run_trial, *case)
            for complaint in trial.complaints:
                print(f"FAILED {case}: {complaint}", flush=True)
            if trial.struck:
                yield trial


def main(moments=3, *drivers):
    rows, failures, misplaced = [], 0, 0
    for driver in drivers or LONGEST_DEADLINE_S:
        chances = in_scratch(count_chances, driver)
        trials = list(trials_of(driver, chances, int(moments)))
        stopped, failed = (
            sum(bool(getattr(each, what)) for each in trials) for what in ("stopped", "complaints")
        )
        stall = f"{max(each.stall_s for each in trials):.0f} of {stall_limit_s(driver)}"
        readings = sum(each.readings for each in trials)
        rows.append([driver, len(chances), len(trials) - stopped, stopped, stall, readings, failed])
        failures += failed
        misplaced += sum(each.misplaced_start for each in trials)
    header = ["Driver", "Faults", "Carried on", "Stopped, resumed", "Longest stall (s)", "Readings", "Failed"]
    print_table(header, rows)
    print(
        f"{sum(row[2] + row[3] for row in rows)} captures, {sum(row[5] for row in rows)} readings, {failures} failed."
    )
    print(
        f"Besides, {misplaced} stored misplaced tiles when an easel with no homing stalled before its first."
    )
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
