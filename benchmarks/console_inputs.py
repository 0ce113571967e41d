"""The two folders that console.py works in: the demo's, and one with ten times as much of everything, or more."""

import shutil
import tomllib
from dataclasses import replace

import numpy as np
import tomli_w

from spectrarig.acquisition import capture
from spectrarig.app.demo import run_demo
from spectrarig.base.settings import load_settings
from spectrarig.processing import calibrate, export, open_angles, open_masters, process
from spectrarig.processing.coatings.tolerances import Tolerances
from spectrarig.processing.masters import Lot
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import Check

rng = np.random.default_rng(0)


def edit(path, **changes):
    settings = tomllib.loads(path.read_text("utf-8"))
    for key, value in changes.items():
        settings[key] = settings[key] | value if isinstance(value, dict) else value
    path.write_text(tomli_w.dumps(settings), "utf-8")


def make_usual(folder):
    """A painting of 768 × 515 pixels, another in 9 tiles, 30 panels, a batch of 4, and 30 masters."""
    run_demo(folder)
    export(folder / "painting-result.h5", folder / "cube.hdr")
    add_masters(folder, masters=30, lots=100)


def make_large(folder, usual):
    """A painting of 3072 × 2060 pixels, another in 100 tiles, 1,000 panels, 3,000 masters and 2,000 more files."""
    shutil.copytree(
        usual, folder, ignore=shutil.ignore_patterns("painting-*.h5", "coatings-*scan.h5", "cube.*", "*.db")
    )
    edit(folder / "camera-rig.toml", camera={"width_px": 3072, "height_px": 2060})
    edit(folder / "easel-rig.toml", easel={"x_limits_mm": [0, 1200]})
    edit(folder / "large-painting.toml", objects=[{"name": "Wheat field", "size_mm": [970, 650]}])
    scan, model, result = (folder / f"painting-{kind}.h5" for kind in ("scan", "model", "result"))
    capture(folder / "painting.toml", scan)
    calibrate(scan, model)
    process(scan, result, model=model)
    process(scan, folder / "painting-guided.h5", method="we")
    export(result, folder / "cube.hdr")

    panels = ["master", *(f"{'pearl' if number % 3 == 0 else 'metallic'} {number}" for number in range(999))]
    for plan, name in (
        ("coatings.toml", "coatings-scan.h5"),
        ("coatings-short.toml", "coatings-short-scan.h5"),
    ):
        edit(folder / plan, panels=panels)
        capture(folder / plan, folder / name)
    add_masters(folder, masters=3000, lots=10_000)
    add_archive(folder / "archive", usual)


def add_masters(folder, masters, lots):
    """The master named "0" has all the lots."""
    measured = open_angles(folder / "coatings-short-scan.h5").take([0])
    tolerances = load_settings(folder / "tolerances.toml", Tolerances)
    names = [f"{name} {each.label}" for name in ("ΔL*", "Δa*", "Δb*") for each in measured.geometries[:6]]

    def lot(number):
        checks = [Check(name=name, status="pass", figure=rng.normal(0, 0.2), limit=1) for name in names]
        return Lot(master="0", master_version=1, panel="door", lot=f"L{number}", status="pass", checks=checks)

    with open_masters(folder / "masters.db", create=True) as database:
        for number in range(masters):
            database.add(
                replace(measured, values=measured.values * rng.uniform(0.5, 1)), str(number), tolerances
            )
        database.record(map(lot, range(lots)))


def add_archive(folder, usual):
    """A hundred days' work: each with five angle scans, five results and ten files of one spectrum."""
    nm = wavelength_grid(380, 1000, 1)
    for day in range(100):
        (inside := folder / f"day-{day}").mkdir(parents=True)
        for number in range(5):
            shutil.copy2(usual / "coatings-short-scan.h5", inside / f"scan-{number}.h5")
            shutil.copy2(usual / "coatings-result.h5", inside / f"result-{number}.h5")
        for number in range(10):
            values = 0.4 + 0.3 * np.sin(nm / rng.uniform(30, 90))
            write_csv(inside / f"spot-{number}.csv", ["nm", f"spot-{number}"], zip(nm, values, strict=True))
