"""Kill captures at random moments, and check that nothing acknowledged is lost and every resume completes.

Usage: python kills.py [KILLS]. POSIX only: each capture is a forked child, killed with SIGKILL.
"""

import hashlib
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import painting_plan

from spectrarig.acquisition import Monitor, capture, load_session
from spectrarig.storage import describe, open_scan
from spectrarig.storage.scan.writer import ScanWriter

RETAKE_KILLS = 8


def signature(reading, counts):
    return hashlib.sha256(reading.describe().encode() + counts.tobytes()).hexdigest()


class Witness(Monitor):
    """Logs each acknowledgement by the frame's own hash, independently of the scan file."""

    def __init__(self, log):
        self.log = log

    def stored(self, progress):
        for entry in progress.entries:
            os.write(self.log, f"{signature(*entry)}\n".encode())


def start(plan, scan, log_path, retake):
    if child := os.fork():
        return child
    status = 1
    try:
        log, append = os.open(log_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), ScanWriter.append

        def marked(*arguments):
            os.write(log, b"<\n")
            append(*arguments)
            os.write(log, b">\n")

        ScanWriter.append = marked
        os.write(log, b">\n")
        capture(plan, scan, resume=True, retake=retake, monitor=Witness(log))
        status = 0
    finally:
        os._exit(status)


def check(scan, log_path):
    """Returns whether the log ends inside a write."""
    lines = log_path.read_text().split() if log_path.exists() else []
    acknowledged = {line for line in lines if len(line) == 64}
    stored = set()
    if scan.exists():
        assert describe(scan, verify=True)["damaged"] == []
        with open_scan(scan) as opened:
            stored = {signature(reading, opened.read(reading)) for reading in opened.readings}
    assert acknowledged <= stored, f"{len(acknowledged - stored)} acknowledged readings were lost"
    return lines[-1:] == ["<"]


def main(wanted):
    moments, tally = random.Random(0), Counter()
    while tally["kills"] < wanted:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            plan, scan, log = painting_plan(folder, 1024, 768), folder / "scan.h5", folder / "log"
            # This imports what the children need, so that they die at work and not at start-up.
            load_session(plan)
            # The retake outgrows the file's room, so some kills fall while it is made longer.
            for retake in ([], ["painting", "chart"]):
                finished, tries = False, 0
                while not finished:
                    resuming = scan.exists()
                    child = start(plan, scan, log, retake)
                    tries += 1
                    # A retake starts afresh each time, so on a slow computer it would never end.
                    if tally["kills"] < wanted and not (retake and tries > RETAKE_KILLS):
                        time.sleep(moments.uniform(0, 0.5))
                        os.kill(child, signal.SIGKILL)
                    status = os.waitpid(child, 0)[1]
                    finished = not os.WIFSIGNALED(status)
                    assert not finished or status == 0, "a resume failed"
                    writing = check(scan, log)
                    if not finished:
                        tally.update({"kills": 1, "during a write": writing, "during a resume": resuming})
                assert describe(scan)["complete"]
            left = {path.name for path in folder.iterdir()} - {"log", "plan.toml", "rig.toml", "scan.h5"}
            assert not left, f"{left} were left behind"
            tally["scans completed"] += 1
    print(", ".join(f"{count} {name}" for name, count in tally.items()) + "; no acknowledged reading lost.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
