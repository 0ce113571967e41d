"""Every other command, as a whole process, on a small and a large simulated input."""

import tempfile
from pathlib import Path

import numpy as np
import tomli_w
from common import SPECTRARIG, measure_command, print_table

from spectrarig.acquisition import init
from spectrarig.estimation.reflectance.prior import plausible_paints
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.formats import write_csv

GRID, RNG = wavelength_grid(400, 700, 10), np.random.default_rng(1)


def write_table(path, values):
    write_csv(
        path, ["name", *GRID], [[f"n{index}", *row] for index, row in enumerate(values.round(5).tolist())]
    )


def band_passes(centres_nm, widths_nm):
    return 0.9 * np.exp(-4 * np.log(2) * ((GRID - centres_nm[:, None]) / widths_nm) ** 2)


def measure(folder, panels, paints, filters):
    figures = {}

    def run(name, command):
        words = [folder / word if "." in word else word for word in command.split()]
        figures[name] = "{:.1f} s, {:.0f} MB".format(*measure_command(*SPECTRARIG, *words))

    init(folder)
    names = [f"{'pearl' if number % 3 == 0 else 'metallic'} {number}" for number in range(panels)]
    (folder / "dense.toml").write_text(tomli_w.dumps({"rig": "goniometer-rig.toml", "panels": names}))
    run("`capture --dry-run`, 123 angles", "capture dense.toml -o dense.h5")
    run("`info`", "info dense.h5")
    run("`process`", "process dense.h5 -o factors.h5")
    run("`angles select`", "angles select factors.h5 -o angles.h5")
    run("`angles predict`", "angles predict factors.h5 --model angles.h5 -o full.h5")
    figures["`angles verify`"] = "{:.1f} s, {:.0f} MB".format(
        *measure_command(
            *SPECTRARIG,
            "angles",
            "verify",
            folder / "factors.h5",
            "--master",
            names[1],
            "--tolerances",
            folder / "tolerances.toml",
        )
    )
    run("`report`", "report factors.h5 -o report.html")
    run("`export` to .csv", "export factors.h5 -o factors.csv")
    run("`import` of that", "import factors.csv -o imported.h5")
    for name in ("training", "test"):
        write_table(folder / f"{name}.csv", plausible_paints(paints, GRID, RNG).clip(0, 1).astype(float))
    write_table(folder / "system.csv", band_passes(np.linspace(430, 670, 5), 70))
    write_table(
        folder / "catalogue.csv",
        band_passes(RNG.uniform(400, 700, filters), RNG.uniform(15, 200, (filters, 1))),
    )
    run("`compare`", "compare training.csv test.csv --system system.csv")
    run("`filters -k 5`", "filters catalogue.csv -k 5")
    return figures


columns = {}
for sizes in ((30, 140, 20), (1000, 10_000, 300)):
    with tempfile.TemporaryDirectory() as scratch:
        columns["{:,} panels, {:,} paints, {} filters".format(*sizes)] = measure(Path(scratch), *sizes)
small, large = columns.values()
print_table(["Command", *columns], [[name, small[name], large[name]] for name in small])
with tempfile.TemporaryDirectory() as scratch:
    print("demo: {:.1f} s".format(*measure_command(*SPECTRARIG, "demo", scratch)))
