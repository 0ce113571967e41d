"""How long `auto` takes to fit a chart, and how far its left-out figure depends on the processor.

`python reflectance_fit.py [OTHER_PYTHON]` also runs another installation, such as an earlier release's.
Other processors are imitated by holding OpenBLAS to older instruction sets, so this needs an x86 computer.
"""

import os
import subprocess
import sys

from common import print_table

FIT = """
import time
import numpy as np
from spectrarig.estimation import TYPICAL_NOISE, make_estimator
from spectrarig.spectra import colorchecker_classic, delta_e2000, to_lab

nm = np.arange(400, 701, 10.0)
chart = colorchecker_classic().resampled(nm).values
system = np.exp(-(((nm - np.linspace(430, 670, 5)[:, None]) / 42) ** 2))
responses = chart @ system.T / system.sum(axis=1) * np.random.default_rng(0).normal(1, 0.003, (24, 5))
make_estimator("we", nm).fit(responses, chart).to_arrays()  # Loads the libraries.
start = time.process_time()
estimator = make_estimator("auto", nm, noise=TYPICAL_NOISE).fit(responses, chart)
estimates, arrays = estimator.left_out, estimator.to_arrays()
print(time.process_time() - start, delta_e2000(*to_lab(np.array([chart, estimates]), nm, "D50")).mean())
"""
CORES = ("", "Haswell", "Sandybridge", "Nehalem")

rows = []
for python in (sys.executable, *sys.argv[1:]):
    environment = {
        key: value for key, value in os.environ.items() if python == sys.executable or key != "PYTHONPATH"
    }
    runs = [
        subprocess.check_output(
            [python, "-c", FIT], env=environment | ({"OPENBLAS_CORETYPE": core} if core else {})
        ).split()
        for core in CORES
    ]
    rows.append([python, f"{float(runs[0][0]):.2f}", *(f"{float(figure):.3f}" for _, figure in runs)])
print("CPU seconds on this processor, then the left-out mean ΔE00 on each")
print_table(["Python", "CPU s", *(core or "This one" for core in CORES)], rows)
