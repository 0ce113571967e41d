"""`process` and rendering at 3072 × 2060, beside the baseline; and how quickly a result reads."""

import pickle
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from common import SPECTRARIG, best_times_s, measure_command, painting_plan, print_table
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from spectrarig.acquisition import capture
from spectrarig.processing import calibrate, process, render
from spectrarig.spectra.datasets import colour_science
from spectrarig.storage import open_result


def same_polynomial(model):
    """A scikit-learn regression with our MRE's coefficients, so that both sides should give one answer."""
    responses = model.arrays["chart/responses"]
    near = responses.mean(axis=0) * np.random.default_rng(0).uniform(0.8, 1.2, (500, responses.shape[1]))
    spectra = model.estimator.predict(near).astype(float)
    return make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(near, spectra)


def whole_command(folder):
    scan, out = folder / "scan.h5", folder / "out.h5"
    capture(painting_plan(folder), scan)
    mre = calibrate(scan, folder / "mre.h5", method="mre")
    calibrate(scan, folder / "auto.h5")
    record = process(scan, folder / "result.h5", model=folder / "mre.h5")
    reference = record.capture.alignment.reference
    (folder / "mre.pickle").write_bytes(pickle.dumps((same_polynomial(mre), reference)))
    baseline = [sys.executable, Path(__file__).with_name("baseline_process.py"), scan, folder / "mre.pickle"]
    measure_command(*baseline, folder / "baseline.h5")
    with h5py.File(folder / "baseline.h5") as theirs, open_result(folder / "result.h5") as ours:
        difference = np.abs(
            theirs["reflectance"][900:1100, 50:-50] - ours.reflectance[900:1100, 50:-50]
        ).mean()
    assert difference < 0.003, difference

    commands = {"Baseline (MRE)": [*baseline, out]}
    for method in ("mre", "auto"):
        commands[f"`process`, {method}"] = [
            *SPECTRARIG,
            "process",
            scan,
            "--model",
            folder / f"{method}.h5",
            "-o",
            out,
        ]
    runs, floors, block = {name: [] for name in commands}, [], np.ones((2060, 3072), np.float32)

    def write_cube():
        with out.open("wb") as file:
            file.writelines([block.data] * 31)

    for _ in range(5):
        for name, command in commands.items():
            runs[name].append(measure_command(*command))
            out.unlink()
        floors += best_times_s(write_cube, repeats=1)
        out.unlink()
    floor_s, slowest_s = min(floors), min(runs["Baseline (MRE)"])[0]
    rows = [
        (name, f"{best:.2f} s", f"{slowest_s / best:.1f} ×", f"{best / floor_s:.1f} ×", f"{megabytes:.0f} MB")
        for name, (best, megabytes) in ((name, min(each)) for name, each in runs.items())
    ]
    print(f"Writing 785 MB takes {floor_s:.2f} s. The two results differ by {difference:.4f} on average.")
    print_table(["Whole command", "Time", "Speed-up", "Of the floor", "Peak memory"], rows)


def rendering(folder):
    colour = colour_science()
    shape = colour.SpectralShape(400, 700, 10)
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"].copy().align(shape)
    lamp = colour.SDS_ILLUMINANTS["D65"].copy().align(shape)
    with open_result(folder / "result.h5") as result, h5py.File(folder / "plain.h5", "x") as plain:
        plain["reflectance"] = np.ascontiguousarray(result.reflectance.planes().transpose(1, 2, 0))

        def baseline():
            xyz = colour.msds_to_XYZ(
                plain["reflectance"][()], observer, lamp, method="Integration", shape=shape
            )
            return np.rint(255 * colour.XYZ_to_sRGB(xyz / 100).clip(0, 1)).astype(np.uint8)

        assert np.abs(baseline().astype(int) - render(result)).mean() < 0.5
        theirs_s, ours_s = best_times_s(baseline, lambda: render(result))
        print(
            f"Rendering from the file to sRGB: {theirs_s:.2f} s against {ours_s:.2f} s, {theirs_s / ours_s:.1f} ×\n"
        )
        rows = []
        for name, part in {
            "One pixel": np.s_[1000, 2000],
            "64 × 64": np.s_[1000:1064, 2000:2064],
            "One wavelength": np.s_[:, :, 15],
        }.items():
            times_s = best_times_s(
                lambda part=part: plain["reflectance"][part], lambda part=part: result.reflectance[part]
            )
            rows.append([name, *(f"{1000 * each:.2f} ms" for each in times_s)])
        print_table(["Reading", "Plain (y, x, wavelength) array", "Our tiles"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        whole_command(Path(scratch))
        rendering(Path(scratch))
