"""The time to choose 7 of 123 angles and to predict the rest, beside PySensors; and to process a scan."""

import tempfile
from pathlib import Path

import numpy as np
from common import best_times_s, print_table
from pysensors import SSPOR
from pysensors.basis import SVD

from spectrarig.estimation import AnglePredictor
from spectrarig.processing import open_angles
from spectrarig.simulators.coatings import coating_named
from spectrarig.spectra import PAPER_VIEW_DEG, Geometry, wavelength_grid
from spectrarig.storage import Position, Reading, Role, ScanHeader, write_scan


def choosing(count):
    paints = [
        coating_named(f"{'pearl' if number % 10 < 3 else 'metallic'} {number}") for number in range(count)
    ]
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


def processing_s(count):
    angles, detector_nm = PAPER_VIEW_DEG.tolist(), np.linspace(360, 800, 512)
    header = ScanHeader(
        instrument="goniometer",
        shape=(512,),
        dtype="uint16",
        saturation=65535,
        simulated=True,
        geometries=tuple(map(Geometry, angles)),
        wavelengths_nm=detector_nm,
    )
    levels = {Role.DARK: 900, Role.WHITE: 50_000, Role.OBJECT: 20_000}
    readings = [
        Reading(Role.DARK),
        *(Reading(Role.WHITE, position=Position(geometry=Geometry(angle))) for angle in angles),
    ]
    readings += [
        Reading(Role.OBJECT, str(panel), position=Position(geometry=Geometry(angle)))
        for panel in range(count)
        for angle in angles
    ]
    with tempfile.TemporaryDirectory() as folder:
        entries = ((reading, np.full(512, levels[reading.role], np.uint16)) for reading in readings)
        write_scan(Path(folder, "scan.h5"), header, entries, len(readings))
        return best_times_s(lambda: open_angles(Path(folder, "scan.h5")))[0]


if __name__ == "__main__":
    print_table(
        [
            "Panels",
            "Fit, ours (s)",
            "Fit, paper",
            "Fit, PySensors",
            "Predict, ours",
            "Predict, PySensors",
            "Eq. 1",
        ],
        [[*choosing(count), f"{processing_s(count):.3f}"] for count in (30, 1000)],
    )
