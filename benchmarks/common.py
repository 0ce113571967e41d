"""What the benchmarks share: the reference data, fair timing and a plain table."""

import os
import sys
import time
from pathlib import Path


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
