"""Choosing 7 of 123 angles and predicting the rest, beside PySensors; and the commands on large scans.

python benchmarks/angles_speed.py [library] [commands]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import SPECTRARIG, best_times_s, measure_command, print_table
from pysensors import SSPOR
from pysensors.basis import SVD

from spectrarig.estimation import AnglePredictor
from spectrarig.simulators.coatings import coating_named
from spectrarig.spectra import Geometry, wavelength_grid
from spectrarig.spectra.geometry import PAPER_VIEW_DEG
from spectrarig.spectra.grid import resampling_matrix
from spectrarig.storage import Position, Reading, Role, ScanHeader
from spectrarig.storage.scan.writer import write_scan


def paint_names(count):
    return [f"{'pearl' if number % 10 < 3 else 'metallic'} {number}" for number in range(count)]


def choosing(count):
    paints = map(coating_named, paint_names(count))
    dense = np.array([paint.reflectance(PAPER_VIEW_DEG, wavelength_grid(380, 780, 5)) for paint in paints])
    dense *= np.random.default_rng(0).normal(1, 0.002, dense.shape)
    curves, ours, paper = np.concatenate(dense.mT), AnglePredictor(), AnglePredictor(method="pca")
    sensors = SSPOR(SVD(7, random_state=0), n_sensors=7)
    times_s = best_times_s(
        lambda: ours.fit(dense, PAPER_VIEW_DEG),
        lambda: paper.fit(dense, PAPER_VIEW_DEG),
        lambda: sensors.fit(curves, quiet=True, seed=0),
        repeats=5,
    )
    short, short_curves = (
        dense[:, np.isin(PAPER_VIEW_DEG, ours.selected_deg_)],
        curves[:, sensors.selected_sensors],
    )
    times_s += best_times_s(
        lambda: ours.predict(short), lambda: sensors.predict(short_curves, method="unregularized")
    )
    return [count, *(f"{time_s:.3f}" for time_s in times_s)]


def write_large_scan(path, count):
    """Raw counts of `count` simulated paints, without the hours that a dry run would simulate."""
    positions = [Position(geometry=Geometry(each)) for each in PAPER_VIEW_DEG.tolist()]
    detector_nm, coarse_nm = np.linspace(360, 800, 512), wavelength_grid(360, 800, 20)
    header = ScanHeader(
        instrument="goniometer",
        shape=(512,),
        dtype="uint16",
        saturation=65535,
        simulated=True,
        geometries=tuple(each.geometry for each in positions),
        wavelengths_nm=detector_nm,
    )
    random, to_detector = np.random.default_rng(0), resampling_matrix(coarse_nm, detector_nm)

    def entries():
        yield Reading(Role.DARK), np.full(512, 900, np.uint16)
        yield from ((Reading(Role.WHITE, position=each), np.full(512, 4900, np.uint16)) for each in positions)
        for name in paint_names(count):
            counts = 900 + 4000 * coating_named(name).reflectance(PAPER_VIEW_DEG, coarse_nm) @ to_detector
            counts = np.minimum(counts + random.normal(0, 3, counts.shape), 65000).astype(np.uint16)
            yield from zip((Reading(Role.OBJECT, name, each) for each in positions), counts, strict=True)

    write_scan(path, header, entries(), 1 + (1 + count) * len(positions))


def commands(count):
    with tempfile.TemporaryDirectory() as folder:
        write_large_scan(scan := Path(folder, "scan.h5"), count)
        for name in ("process", "angles select"):
            seconds, megabytes = measure_command(
                *SPECTRARIG, *name.split(), scan, "-o", Path(folder, f"{name}.h5")
            )
            yield [name, count, f"{seconds:.1f}", f"{megabytes:.0f}"]


if __name__ == "__main__":
    parts = sys.argv[1:] or ("library", "commands")
    if "library" in parts:
        header = [
            "Panels",
            "Fit, ours (s)",
            "Fit, paper",
            "Fit, PySensors",
            "Predict, ours",
            "Predict, PySensors",
        ]
        print_table(header, [choosing(count) for count in (30, 1000)])
    if "commands" in parts:
        print_table(["Command", "Panels", "Seconds", "Peak MB"], [*commands(30), *commands(1000)])
