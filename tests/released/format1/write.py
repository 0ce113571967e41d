"""Wrote the files in this folder, and `expected.npz`. It runs under commit 36802f8 (release 0.1.0).

The files stand for those that users already hold, so never write them again with a later version.
All their data come from the simulator.
"""

import contextlib
import io
import json
import math
import os
import shutil
import tempfile
from pathlib import Path

import h5py
import numpy as np
import tifffile

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.app.cli import main
from spectrarig.estimation import estimator_from_arrays
from spectrarig.instruments import InstrumentError
from spectrarig.simulators import Fault
from spectrarig.spectra import colorchecker_classic, wavelength_grid
from spectrarig.storage import Role, open_scan, read_model

HERE = Path(__file__).resolve().parent
METHODS = ["auto", "pce", "we", "mre", "rpce", "plwe", "re"]
ANGLE_METHODS = ["auto", "pca", "pca-wavelength", "qr", "cubic"]
RESULT_ARRAYS = ["reflectance", "mask", "uncertainty", "spread", "measured", "wavelength_nm", "view_deg"]
SAMPLED = np.s_[1::6, 1::6]


def run(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            main(command.split())
        except SystemExit as ending:
            assert not ending.code, command
    return printed.getvalue()


def cut_short(plan, scan, device, after):
    bench = make_bench(load_session(plan))
    bench.faults.inject(device, Fault.NO_MOVE, after=after, times=math.inf)
    with contextlib.suppress(InstrumentError):
        capture(plan, scan, dry_run=True, bench=bench)


def write_scans():
    run("capture camera-plan.toml -o camera-scan.h5 --dry-run")
    shutil.copy("camera-scan.h5", "camera-retaken-scan.h5")
    run("capture camera-plan.toml -o camera-retaken-scan.h5 --dry-run --retake green")
    cut_short("camera-plan.toml", "camera-unfinished-scan.h5", "wheel", 16)
    run("capture angles-plan.toml -o angles-scan.h5 --dry-run")
    cut_short("spots-plan.toml", "angles-unfinished-scan.h5", "stage", 12)

    lines = ["file,role,band,exposure_s"]
    with open_scan("camera-scan.h5") as scan:
        for each in scan.readings:
            if each.role in (Role.DARK, Role.WHITE, Role.FLAT, Role.OBJECT):
                tifffile.imwrite(f"{each.row}.tif", scan.read(each))
                lines.append(f"{each.row}.tif,{each.role},{each.band},{each.exposure_s}")
    Path("frames.csv").write_text("\n".join(lines))
    run("import frames.csv --bit-depth 14 --name icon -o camera-imported-scan.h5")

    run("process angles-scan.h5 --wavelengths 400,700,20 -o angles-result.h5")
    run("export angles-result.h5 -o panels.csv")
    # One reading is left out, so that the scan's result has something to mask.
    Path("panels.csv").write_text("\n".join(Path("panels.csv").read_text().splitlines()[:-1]))
    run("import panels.csv -o angles-imported-scan.h5")


def write_process_model():
    """A chart of ripples is so unlike paint that the Gaussian process beats the paint physics on it."""
    nm = wavelength_grid(380, 730, 10)
    chart = colorchecker_classic().resampled(nm).values.copy()
    chart *= 0.8 + 0.2 * np.sin(nm / 7)
    rows = [["name", *nm], *([f"p{n}", *values] for n, values in enumerate(chart))]
    Path("ripples.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    plan = Path("camera-plan.toml").read_text("utf-8").replace("colorchecker", "ripples.csv")
    Path("ripples.plan").write_text(plan, "utf-8")
    run("capture ripples.plan -o scratch/ripples.h5 --dry-run")
    run("calibrate scratch/ripples.h5 -o camera-model-auto-gp.h5")
    assert "Gaussian process" in read_model("camera-model-auto-gp.h5").details["description"]


def write_models_and_results():
    for method in METHODS:
        run(f"calibrate camera-scan.h5 --method {method} -o camera-model-{method}.h5")
    write_process_model()
    for method in ANGLE_METHODS:
        options = f"-n 3 --folds 2 --method {method} --plan scratch/{method}.toml"
        run(f"angles select angles-result.h5 {options} -o angles-model-{method}.h5")
    run("process camera-scan.h5 --model camera-model-auto.h5 -o camera-result.h5")
    run("capture spots-plan.toml -o scratch/spots.h5 --dry-run")
    run("process scratch/spots.h5 -o angles-spots-result.h5")

    # New panels, at a model's angles only.
    selected = read_model("angles-model-auto.h5").details["selected_deg"]
    plan = f'rig = "angles-rig.toml"\nangles = {selected}\npanels = ["metallic-04", "pearl-03"]\n'
    Path("short.plan").write_text(plan)
    run("capture short.plan -o scratch/short.h5 --dry-run")
    run("process scratch/short.h5 --wavelengths 400,700,20 -o scratch/short-result.h5")
    run("angles predict scratch/short-result.h5 --model angles-model-auto.h5 -o angles-predicted-result.h5")


def result_numbers(path, sampled=False):
    with h5py.File(path) as file:
        numbers = {name: file[name][()] for name in RESULT_ARRAYS if name in file}
        if "sample" in file:
            numbers["sample"] = np.array(list(file["sample"].asstr()))
        elif sampled:
            numbers |= {name: numbers[name][SAMPLED] for name in ("reflectance", "uncertainty")}
        else:
            numbers["sums"] = numbers["reflectance"].sum(axis=-1, dtype=float).astype(np.float32)
            numbers["reflectance"] = numbers["reflectance"][SAMPLED]
    return numbers


def expected_numbers():
    expected = {}

    def keep(prefix, numbers):
        expected.update({f"{prefix}/{name}": values for name, values in numbers.items()})

    def keep_output(command, label):
        run(f"{command} -o scratch/{label}.h5")
        keep(label, result_numbers(f"scratch/{label}.h5", sampled=True))

    for path in sorted(Path().glob("*.h5")):
        name = path.stem
        expected[f"{name}/info"] = np.array(run(f"info {path} --json").encode())
        if name.endswith("result"):
            keep(name, result_numbers(path))
        elif name.endswith("scan"):
            with h5py.File(path) as file:
                done = file["progress"][0]
                sums = file["counts"][:done].reshape(done, -1).sum(axis=1, dtype=float)
                keep(name, {"readings": file["readings"][:done], "sums": sums})
            if "unfinished" not in name:
                model = "--model camera-model-we.h5" if name.startswith("camera") else ""
                keep_output(f"process {path} {model}", f"{name}-processed")
        elif name.startswith("camera"):
            estimator = estimator_from_arrays(read_model(path).under("estimator"))
            responses = read_model("camera-model-we.h5").arrays["chart/responses"] * 0.9
            keep(name, {"responses": responses, "predicted": estimator.predict(responses)})
            keep_output(f"process camera-scan.h5 --model {path}", f"{name}-processed")
        else:
            # The panels and angles that the model needs, as a table to import.
            selected = read_model(path).details["selected_deg"]
            with h5py.File("angles-result.h5") as file:
                view_deg, nm, panels = (file[key][()] for key in ("view_deg", "wavelength_nm", "reflectance"))
            rows = [["sample", "view_deg", *nm]]
            for n, panel in enumerate((panels[:-1] + panels[1:]) / 2):
                rows += [[f"mix-{n}", deg, *panel[list(view_deg).index(deg)]] for deg in selected]
            table = "\n".join(",".join(map(str, row)) for row in rows)
            expected[f"{name}/table"] = np.array(table.encode())
            Path("mixes.csv").write_text(table)
            run(f"import mixes.csv --scale fraction -o scratch/{name}-mixes.h5")
            keep_output(f"angles predict scratch/{name}-mixes.h5 --model {path}", f"{name}-processed")
    return expected


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for path in HERE.glob("*.toml"):
            shutil.copy(path, folder)
        os.chdir(folder)
        Path("scratch").mkdir()
        write_scans()
        write_models_and_results()
        np.savez_compressed(HERE / "expected.npz", **expected_numbers())
        for path in Path().glob("*.h5"):
            shutil.copy(path, HERE)
        for name in ("camera", "angles"):
            assert not json.loads(run(f"info {name}-unfinished-scan.h5 --json"))["complete"]
        os.chdir(HERE)
