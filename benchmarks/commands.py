"""Time and peak memory of the commands for coatings and tables of spectra, on a small and a large simulated input.

Usage: python commands.py [small|large]. scale.py does the same for paintings.
"""

import shlex
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import tomli_w
from common import SPECTRARIG, measure_command, print_table

from spectrarig.estimation.reflectance.prior import plausible_paints
from spectrarig.spectra import Spectra, wavelength_grid, write_spectra

GRID = wavelength_grid(400, 700, 10)
SIZES = {
    "small": ("30 panels, 140 paints, 20 filters", 30, 140, 20),
    "large": ("1,000 panels, 10,000 paints, 300 filters", 1000, 10_000, 300),
}


def print_columns(measure, sizes):
    """A column for each size, measured in a folder of its own by `measure(run, *size)`."""
    columns = {}
    for heading, *size in (sizes[name] for name in sys.argv[1:] or sizes):
        figures = columns[heading] = {}

        def run(name, line, figures=figures):
            seconds, megabytes = measure_command(*SPECTRARIG, *shlex.split(line))
            figures[name] = f"{seconds:.1f} s, {megabytes:.0f} MB"

        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            measure(run, *size)
    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    print_table(
        ["Command", *columns], [[name, *(each.get(name, "") for each in columns.values())] for name in names]
    )


def write_table(path, values):
    write_spectra(
        path, Spectra(tuple(f"{Path(path).stem} {row}" for row in range(len(values))), GRID, values)
    )


def band_passes(centres_nm, widths_nm):
    return 0.9 * np.exp(-4 * np.log(2) * ((GRID - centres_nm[:, None]) / widths_nm) ** 2)


def measure_coatings(run, panels):
    names = [f"{'pearl' if number % 3 == 0 else 'metallic'}-{number}" for number in range(panels)]
    Path("dense.toml").write_text(tomli_w.dumps({"rig": "goniometer-rig.toml", "panels": names}))
    run("`check`", "check dense.toml")
    run("`capture`, simulated, at 123 angles", "capture dense.toml -o dense.h5")
    run("`info`", "info dense.h5")
    run("`process`", "process dense.h5 -o factors.h5")
    run("`angles select`", "angles select factors.h5 -o angles.h5")
    run("`angles predict`", "angles predict factors.h5 --model angles.h5 -o full.h5")
    run("`angles interpolate`", "angles interpolate factors.h5 -o six.h5")
    run("`angles verify`", "angles verify factors.h5 --master metallic-1 --tolerances tolerances.toml")
    run("`report`", "report factors.h5 -o report.html")
    run("`export` to .csv", "export factors.h5 -o factors.csv")
    run("`import` of that", "import factors.csv -o imported.h5")

    run("`masters add --all`", "masters add six.h5 --all --tolerances tolerances.toml")
    run("`masters list`", "masters list")
    run("`masters match`, every panel", "masters match six.h5")
    run("`angles verify --database`", "angles verify six.h5 --master metallic-1 --database masters.db")
    run("`masters history`, with its charts", "masters history metallic-1 -o history.html")
    run("`masters certificate`", "masters certificate metallic-1 metallic-2 -o certificate.html")
    run("`capture` of the daily standards", "capture instrument-check.toml -o standards.h5")
    run("`angles check`", "angles check standards.h5")


def measure_tables(run, paints, filters):
    rng = np.random.default_rng(1)
    for name in ("training", "test"):
        write_table(f"{name}.csv", plausible_paints(paints, GRID, rng).clip(0, 1))
    write_table("system.csv", band_passes(np.linspace(430, 670, 5), 70))
    write_table(
        "catalogue.csv", band_passes(rng.uniform(400, 700, filters), rng.uniform(15, 200, (filters, 1)))
    )
    run("`convert`", "convert training.csv test.csv -o both.csv")
    run("`compare`", "compare training.csv test.csv --system system.csv")
    run("`filters -k 5`", "filters catalogue.csv -k 5")


def measure(run, panels, paints, filters):
    run("`--help`", "--help")
    run("`init`", "init .")
    measure_coatings(run, panels)
    measure_tables(run, paints, filters)
    if panels == 30:
        run("`demo`", "demo")


if __name__ == "__main__":
    print_columns(measure, SIZES)
