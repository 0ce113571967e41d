"""Choosing 7 of 123 angles and predicting the rest, beside PySensors.

python benchmarks/angles_speed.py
"""

import numpy as np
from common import best_times_s, print_table
from pysensors import SSPOR
from pysensors.basis import SVD

from spectrarig.estimation import AnglePredictor
from spectrarig.simulators.coatings import coating_named
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.geometry import PAPER_VIEW_DEG


def paint_names(count):
    return [f"{'pearl' if number % 10 < 3 else 'metallic'} {number}" for number in range(count)]


def choosing(count):
    paints = map(coating_named, paint_names(count))
    dense = np.array([paint.reflectance(PAPER_VIEW_DEG, wavelength_grid(380, 780, 5)) for paint in paints])
    dense *= np.random.default_rng(0).normal(1, 0.002, dense.shape)
    curves = np.concatenate(dense.mT)
    ours = AnglePredictor()
    paper = AnglePredictor(method="pca")
    sensors = SSPOR(SVD(7, random_state=0), n_sensors=7)
    times_s = best_times_s(
        lambda: ours.fit(dense, PAPER_VIEW_DEG),
        lambda: paper.fit(dense, PAPER_VIEW_DEG),
        lambda: sensors.fit(curves, quiet=True, seed=0),
        repeats=5,
    )
    short = dense[:, np.isin(PAPER_VIEW_DEG, ours.selected_deg_)]
    short_curves = curves[:, sensors.selected_sensors]
    times_s += best_times_s(
        lambda: ours.predict(short), lambda: sensors.predict(short_curves, method="unregularized")
    )
    return [count, *(f"{time_s:.3f}" for time_s in times_s)]


if __name__ == "__main__":
    header = [
        "Panels",
        "Fit, ours (s)",
        "Fit, paper",
        "Fit, PySensors",
        "Predict, ours",
        "Predict, PySensors",
    ]
    print_table(header, [choosing(count) for count in (30, 1000)])
