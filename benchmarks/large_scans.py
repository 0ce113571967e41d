"""Large scans through the whole command: time and peak memory, beside a plain script where one applies.

python benchmarks/large_scans.py [dual-rgb] [sixteen] [cube] [tiles] [--shrink N]

Every frame is simulated. The dual-RGB and sixteen-band objects are a grid of 319 real paints. Linux only; the
tiles take 30 GB of temporary disk.
"""

import argparse
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import cv2
import h5py
import numpy as np
import tifffile
import tomli_w
from common import SPECTRARIG, print_table, reference_data

from spectrarig.acquisition import capture
from spectrarig.processing import calibrate
from spectrarig.simulators import FINE_NM, painting
from spectrarig.simulators.optics import assumed_lamp, assumed_sensor, colour_sensor
from spectrarig.spectra import (
    colorchecker_classic,
    delta_e2000,
    read_spectra,
    resample,
    to_lab,
    wavelength_grid,
)
from spectrarig.spectra.optics import band_pass
from spectrarig.storage import Band, Position, Reading, Role, ScanHeader, open_result
from spectrarig.storage.scan.writer import write_scan

GRID = wavelength_grid(400, 700, 10)
BLACK, WHITE = 512, 12_000
PAINT_GRID = (22, 15)
HEADINGS = ["Scan", "Step", "Time, s", "Processor time, s", "Peak memory, MB", "ΔE00, pixels / squares"]

# Run from a small parent: on Linux a child's peak memory starts from that of the process that forked it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode in (0, 1)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def measured(case, step, *command):
    printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)])
    seconds, processor_s, megabytes = map(float, printed.split())
    return [case, step, f"{seconds:.1f}", f"{processor_s:.1f}", f"{megabytes:.0f}"]


def exposed(light, seed):
    """Counts with shot noise, for 2.5 electrons a count."""
    counts = light * np.float32(WHITE)
    counts += cv2.sqrt(counts / 2.5 + 9) * np.random.default_rng(seed).standard_normal(
        light.shape, np.float32
    )
    return np.clip(counts + (BLACK + 0.5), 0, 16383).astype(np.uint16)


def patches(levels, grid, shape):
    """Squares on a dark ground, row by row."""
    cells = np.resize(levels, grid[::-1]).astype(np.float32)
    small = np.kron(cells - 0.03, np.pad(np.ones((16, 16), np.float32), 2)) + 0.03
    return cv2.resize(
        np.pad(small, 10, constant_values=0.03), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )


def colour_errors(reflectance, paints):
    """The mean ΔE00 of single pixels in the middle of each paint's square, and that of their means."""
    shape, grid = np.array(reflectance.shape[:2]), np.array(PAINT_GRID[::-1])
    places = (np.indices(grid).reshape(2, -1).T[: len(paints)] * 20 + 20) / (grid * 20 + 20) * shape
    spectra = np.array(
        [
            reflectance[y - 6 : y + 6, x - 6 : x + 6].reshape(-1, len(GRID))
            for y, x in places.astype(int).tolist()
        ]
    )
    truth = to_lab(resample(paints, FINE_NM, GRID), GRID, "D50")[:, None]
    errors = (
        delta_e2000(truth, to_lab(each, GRID, "D50"))
        for each in (spectra, spectra.mean(axis=1, keepdims=True))
    )
    return " / ".join(f"{each.mean():.2f}" for each in errors)


def write_raw(path, mosaic):
    tags = [
        (33421, 3, 2, (2, 2)),
        (33422, 1, 4, (0, 1, 1, 2)),
        (33434, 5, 1, (1, 4)),
        (50706, 1, 4, (1, 4, 0, 0)),
    ]
    tifffile.imwrite(
        path, mosaic, photometric="cfa", extratags=[*tags, (50714, 3, 1, BLACK), (50717, 3, 1, 16383)]
    )


def photograph(folder, setups, shape, paints):
    """A white that fills the frame, a chart and the paints, through each setup's one or three curves."""
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in shape)
    light = np.outer(1 - 0.1 * y**2, 1 - 0.15 * x**2)
    chart = resample(
        colorchecker_classic().values, colorchecker_classic().wavelengths_nm, FINE_NM, hold_ends=True
    )
    scenes = {
        "white": (np.ones((1, len(FINE_NM))), None),
        "chart": (chart, (6, 4)),
        "object": (paints, PAINT_GRID),
    }
    lines, random = ["file,role,band"], np.random.default_rng(1)
    for name, curves in setups.items():
        moved = cv2.getRotationMatrix2D(
            (shape[1] / 2, shape[0] / 2), random.uniform(-0.02, 0.02), 1 + random.uniform(-5e-4, 5e-4)
        )
        moved[:, 2] += random.uniform(-2, 2, 2)
        for role, (spectra, grid) in scenes.items():
            frame = np.empty(shape, np.float32)
            for channel, curve in enumerate(curves):
                plane = np.ones(shape, np.float32)
                if grid:
                    plane = cv2.GaussianBlur(patches(spectra @ curve / curve.sum(), grid, shape), (5, 5), 0.9)
                    plane = cv2.warpAffine(plane, moved, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
                for row, column in (
                    [[(0, 0)], [(0, 1), (1, 0)], [(1, 1)]][channel] if len(curves) == 3 else np.ndindex(2, 2)
                ):
                    frame[row::2, column::2] = plane[row::2, column::2] * (
                        curve.sum() / curves.sum(axis=1).max()
                    )
            path = folder / f"{role}-{name}.{'dng' if len(curves) == 3 else 'tif'}"
            (write_raw if len(curves) == 3 else tifffile.imwrite)(path, exposed(frame * light, len(lines)))
            lines.append(f"{path.name},{role},{name}")
    if path.suffix == ".tif":
        tifffile.imwrite(folder / "dark.tif", exposed(0 * light, 0))
        lines.append("dark.tif,dark,")
    (folder / "frames.csv").write_text("\n".join(lines))
    curves = np.vstack(list(setups.values()))
    return (curves / curves.sum(axis=1, keepdims=True)).T, chart


def against_the_script(case, folder, setups, shape):
    names = ("winsor_newton_240", "gamblin_43", "usgs_pigments_36")
    tables = [read_spectra(reference_data() / "paints" / f"{name}.csv") for name in names]
    paints = np.vstack(
        [resample(each.values, each.wavelengths_nm, FINE_NM, hold_ends=True) for each in tables]
    ).clip(0, 1)
    system, chart = photograph(folder, setups, shape, paints)
    scan, out = folder / "scan.h5", folder / "out.h5"
    rows = [
        measured(
            case, "`import`", *SPECTRARIG, "import", folder / "frames.csv", "--bit-depth", 14, "-o", scan
        )
    ]

    for method in ("we", "auto"):
        calibrate(scan, folder / f"{method}.h5", method=method)
        rows.append(
            measured(
                case,
                f"`process`, {method}",
                *SPECTRARIG,
                "process",
                scan,
                "--model",
                folder / f"{method}.h5",
                "-o",
                out,
            )
        )
        with open_result(out) as result:
            rows[-1].append(colour_errors(result.reflectance, paints))
        out.unlink()

    matrix = np.linalg.lstsq(chart @ system, resample(chart, FINE_NM, GRID), rcond=1e-4)[0]
    np.save(folder / "matrix.npy", matrix.astype(np.float32))
    script = Path(__file__).with_name("baseline_frames.py")
    rows.append(
        measured(
            case, "Plain script", sys.executable, script, folder / "frames.csv", folder / "matrix.npy", out
        )
    )
    with h5py.File(out) as result:
        rows[-1].append(colour_errors(result["reflectance"], paints))
    out.unlink()
    return rows


def dual_rgb(folder, shrink):
    filters = {"cyan": band_pass(FINE_NM, 470, 170) + 0.04, "yellow": 1 / (1 + np.exp((480 - FINE_NM) / 12))}
    setups = {name: passes * assumed_lamp() * colour_sensor() for name, passes in filters.items()}
    return against_the_script("Dual-RGB, 45 megapixels", folder, setups, (5504 // shrink, 8256 // shrink))


def sixteen(folder, shrink):
    curves = {f"{nm}nm": (band_pass(FINE_NM, nm, 30) * assumed_sensor())[None] for nm in range(400, 701, 20)}
    return against_the_script("16 bands, 20 megapixels", folder, curves, (3648 // shrink, 5472 // shrink))


def cube(folder, shrink):
    rows, bands = [], tuple(Band(f"{nm:.1f}nm", nm) for nm in np.linspace(400, 1000, 204).tolist())
    for side in (512 // shrink, 1536 // shrink):
        scene, stripes = (
            painting((side, side), 3),
            np.random.default_rng(0).uniform(0.8, 1, side).astype(np.float32),
        )

        def entries(scene=scene, stripes=stripes, side=side):
            yield Reading(Role.DARK), exposed(np.zeros((side, side), np.float32), 0)
            for place, band in enumerate(bands):
                plane = resample(scene.palette, FINE_NM, np.array([band.wavelength_nm]))[:, 0].astype(
                    np.float32
                )[scene.index]
                yield (
                    Reading(Role.WHITE, position=Position(band.name)),
                    exposed(stripes[None], place)[[0] * side],
                )
                yield (
                    Reading(Role.OBJECT, "cube", Position(band.name)),
                    exposed(cv2.blur(plane, (2, 2)) * stripes, place + 7),
                )

        header = ScanHeader(
            instrument="camera", shape=(side, side), dtype="uint16", saturation=16383, bands=bands
        )
        write_scan(folder / f"{side}.h5", header, entries(), 1 + 2 * len(bands))
        rows.append(
            measured(
                f"204 bands, {side} × {side}",
                "`process`",
                *SPECTRARIG,
                "process",
                folder / f"{side}.h5",
                "-o",
                folder / f"{side}-out.h5",
            )
        )
    return rows


def tiles(folder, shrink):
    """The example easel with a full-size camera, over a painting of 5 × 5 tiles."""
    rig = tomllib.loads((Path(__file__).parents[1] / "configs" / "easel-rig.toml").read_text())
    rig["camera"] |= {"width_px": 3072 // shrink, "height_px": 2048 // shrink}
    del rig["focus"], rig["simulation"]["focus_spread_mm"]
    objects = [{"name": "painting", "size_mm": [495, 330]}]
    plan = {"rig": "rig.toml", "overlap": 0.2, "chart": {"reference": "colorchecker"}, "objects": objects}
    for name, settings in {"rig.toml": rig, "plan.toml": plan}.items():
        (folder / name).write_text(tomli_w.dumps(settings))
    scan, model, result = (folder / f"{name}.h5" for name in ("scan", "model", "result"))
    capture(folder / "plan.toml", scan)
    calibrate(scan, model)
    steps = {
        "`process`, auto": ["process", scan, "--model", model, "-o", result],
        "`verify`": ["verify", result],
        "`export`, pyramid": ["export", result, "--pyramid", "-o", folder / "pyramid.tif"],
        "`export`, PNG": ["export", result, "-o", folder / "picture.png"],
        "`export`, ENVI": ["export", result, "-o", folder / "cube.hdr"],
    }
    return [measured("25 tiles", step, *SPECTRARIG, *arguments) for step, arguments in steps.items()]


if __name__ == "__main__":
    cases = {"dual-rgb": dual_rgb, "sixteen": sixteen, "cube": cube, "tiles": tiles}
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--shrink", type=int, default=1, help="divide each side by this")
    options = parser.parse_args()
    for name in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            rows = [[*row, ""][: len(HEADINGS)] for row in cases[name](Path(scratch), options.shrink)]
        print_table(HEADINGS, rows)
