"""Angle prediction on left-out samples, with the angles chosen again for each one.

python benchmarks/angles_accuracy.py [real] [simulated] [uncertainty] [handheld] [incidences]
"""

import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from common import print_table, reference_data
from pysensors import SSPOR
from pysensors.basis import SVD

from spectrarig.acquisition import capture, init
from spectrarig.estimation import AnglePredictor
from spectrarig.estimation.angles import Panels, fidelity
from spectrarig.processing import open_angles
from spectrarig.simulators.coatings import coating_named, paper_panels
from spectrarig.simulators.goniometer import GoniometerBench
from spectrarig.spectra import Geometry, delta_e76, rmse, wavelength_grid
from spectrarig.spectra.colorimetry import xyz_to_lab, xyz_weights
from spectrarig.spectra.geometry import PAPER_VIEW_DEG as VIEW_DEG
from spectrarig.spectra.geometry import as_geometries

SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]).T
NM = wavelength_grid(380, 780, 5)
# No constant of the method was tuned on these.
UNSEEN_SEEDS = range(100, 105)
ROWS = [
    ("Ours", "auto", 7),
    ("Ours", "auto", 5),
    ("The paper's, pooled", "pca", 7),
    ("The paper's, by wavelength", "pca-wavelength", 7),
    ("PySensors (SVD, QR)", "pysensors", 7),
    ("Cubic, at the paper's angles", "cubic", 7),
]


def short(predictor, dense):
    return dense[:, np.isin(VIEW_DEG, predictor.selected_deg_)]


def predicted(method, n_angles, training, sample):
    if method == "pysensors":
        sensors = SSPOR(SVD(n_angles, random_state=0), n_sensors=n_angles)
        sensors.fit(np.concatenate(training.mT), quiet=True, seed=0)
        return sensors.predict(sample[sensors.selected_sensors].T, method="unregularized").T
    predictor = AnglePredictor(n_angles, method).fit(training, VIEW_DEG)
    return predictor.predict(short(predictor, sample[None]))[0]


def lab(reflectance, weights):
    return xyz_to_lab(reflectance @ weights, weights.sum(axis=0))


def left_out(method, n_angles, samples, weights, floor=0):
    """Mean ΔE*ab, the worst sample's, and mean RMSE."""
    estimates = np.array(
        [
            predicted(method, n_angles, np.delete(samples, row, 0), sample)
            for row, sample in enumerate(samples)
        ]
    )
    # Ours never predicts below zero, so the rivals get the same help.
    estimates = np.maximum(estimates, floor)
    errors = delta_e76(lab(samples, weights), lab(estimates, weights)).mean(axis=1)
    return errors.mean(), errors.max(), rmse(samples, estimates).mean()


def compare(samples, weights):
    rows = []
    for title, method, n_angles in ROWS:
        mean, worst, spectral = left_out(method, n_angles, samples, weights)
        rows.append([title, n_angles, f"{mean:.2f}", f"{worst:.1f}", f"{spectral:.4f}"])
    print_table(["Method", "Angles", "Mean ΔE*ab", "Worst sample", "RMSE"], rows)


def scanned(seed):
    """The 30 panels as the simulated goniometer measures them: with noise, drift and backlash."""
    with tempfile.TemporaryDirectory() as folder:
        init(folder)
        capture(
            Path(folder, "coatings.toml"),
            Path(folder, "scan.h5"),
            dry_run=True,
            bench=GoniometerBench(seed=seed),
        )
        return open_angles(Path(folder, "scan.h5")).reflectance.astype(float)


def ideal(paints):
    return np.array([paint.reflectance(VIEW_DEG, NM) for paint in paints])


def finishes():
    return np.load(reference_data() / "angles" / "measured_finishes_rgb.npz")["reflectance"].astype(float)


def real():
    print("30 real finishes (Dupuy and Jakob), linear sRGB\n")
    compare(finishes(), SRGB_TO_XYZ)
    as_published = left_out("pca", 7, finishes(), SRGB_TO_XYZ, floor=-np.inf)[0]
    print(f"With its negative predictions kept, the paper's pooled method gives {as_published:.2f}.\n")


def simulated():
    print("30 simulated panels, seed 0\n")
    compare(scanned(0), xyz_weights(NM))
    rows = []
    for seed in (0, *UNSEEN_SEEDS):
        samples = scanned(seed)
        share = fidelity(Panels(ideal(paper_panels(seed)), as_geometries(VIEW_DEG)))[6]
        ours, paper = (left_out(method, 7, samples, xyz_weights(NM))[0] for method in ("auto", "pca"))
        rows.append([seed, f"{100 * share:.2f} %", f"{ours:.2f}", f"{paper:.2f}", f"{ours / paper:.2f}"])
    print_table(["Seed", "Seven components hold", "Ours", "The paper's, pooled", "Ratio"], rows)


def uncertainty():
    def judged(predictor, dense):
        readings = short(predictor, dense)
        expected = predictor.uncertainty(readings)
        covered = (np.abs(predictor.predict(readings) - dense) < 2 * expected)[expected > 0]
        return covered.mean(), np.mean(predictor.unfamiliarity(readings) > 1)

    training, weights = scanned(0), xyz_weights(NM)
    full, metallic = (AnglePredictor().fit(each, VIEW_DEG) for each in (training, training[:21]))
    paints = [paint for seed in UNSEEN_SEEDS for paint in paper_panels(seed)]
    fresh, batches = ideal(paints), ideal(paint.batch(1, 5) for paint in paints)
    cases = {
        "New paints of the same families": judged(full, fresh),
        "Batches of the training paints": judged(full, ideal(paint.batch(1, 5) for paint in paper_panels())),
        "Pearls, after training on metallics": judged(metallic, fresh[[p.kind == "pearl" for p in paints]]),
        "Solids": judged(full, ideal(coating_named(f"solid {number}") for number in range(30))),
        "Angles given in reverse order": judged(full, fresh[:, ::-1]),
    }
    samples = finishes()
    in_turn = [
        judged(AnglePredictor().fit(np.delete(samples, row, 0), VIEW_DEG), samples[[row]])
        for row in range(30)
    ]
    cases["Real finishes, left out in turn"] = np.mean(in_turn, axis=0)
    print_table(
        ["Panels", "Within two uncertainties", "Flagged unfamiliar"],
        [[name, *(f"{100 * share:.0f} %" for share in shares)] for name, shares in cases.items()],
    )

    master, batch = lab(fresh, weights), lab(batches, weights)
    master_hat, batch_hat = (lab(full.predict(short(full, each)), weights) for each in (fresh, batches))
    print(f"Batches of new paints differ from their masters by ΔE*ab {delta_e76(master, batch).mean():.2f}.")
    for name, reference in (("measured", master), ("predicted", master_hat)):
        miss = delta_e76(batch - master, batch_hat - reference).mean()
        print(f"Against a {name} master, a predicted batch's difference is wrong by {miss:.2f}.")


def best_pooled_pca(training, samples, count, weights):
    """A stronger rival than the paper's: of every combination, the one with the least training ΔE*ab."""
    mean = training.mean(axis=(0, 2))[:, None]
    basis = np.linalg.svd(np.concatenate((training - mean).mT), full_matrices=False)[2][:count].T
    xyz, white = (training - mean) @ weights, mean * weights.sum(axis=0)

    def gain(rows):
        return basis @ np.linalg.pinv(basis[rows])

    def error(rows):
        return delta_e76(
            lab(training, weights), xyz_to_lab(white + gain(rows) @ xyz[:, rows], weights.sum(axis=0))
        ).mean()

    best = min(map(list, combinations(range(training.shape[1]), count)), key=error)
    return mean + gain(best) @ (samples - mean)[:, best]


def handheld():
    print("84 real mock-ups at the 12 geometries of an X-Rite MA-T12, with whole pigments left out\n")
    data = np.load(reference_data() / "angles" / "ma_t12_mockups.npz")
    rows = []
    samples = data["reflectance"].astype(float)
    weights = xyz_weights(data["wavelength_nm"])
    for count in (3, 4, 5):
        estimates = np.zeros((3, *samples.shape))
        for out in (data["pigment"] == each for each in np.unique(data["pigment"])):
            for estimate, method in zip(estimates, ("auto", "pca"), strict=False):
                estimate[out] = (
                    AnglePredictor(count, method).fit(samples[~out], data["geometry"]).predict(samples[out])
                )
            estimates[2, out] = best_pooled_pca(samples[~out], samples[out], count, weights)
        ours, paper, best = delta_e76(lab(samples, weights), lab(estimates, weights)).mean(axis=(1, 2))
        rows.append([count, *(f"{each:.2f}" for each in (ours, paper, best, ours / best))])
    print_table(["Geometries", "Ours", "The paper's", "Pooled PCA, best combination", "Ratio"], rows)


def incidences():
    print("17 real finishes at 188 geometries over four incidences, each left out in turn\n")
    data = np.load(reference_data() / "angles" / "measured_finishes_incidences_rgb.npz")
    rows = []
    samples = data["reflectance"].astype(float)
    geometries = list(map(Geometry, data["view_deg"], data["incidence_deg"]))
    for title, method in (("Ours", "auto"), ("The paper's, pooled", "pca"), ("QR pivots", "qr")):
        row = [title]
        for count in (8, 12):
            estimates = [
                AnglePredictor(count, method)
                .fit(np.delete(samples, out, 0), geometries)
                .predict(samples[[out]])[0]
                for out in range(len(samples))
            ]
            errors = delta_e76(lab(samples, SRGB_TO_XYZ), lab(np.maximum(estimates, 0), SRGB_TO_XYZ)).mean(
                axis=1
            )
            row.append(f"{errors.mean():.2f} ({errors.max():.1f})")
        rows.append(row)
    print_table(["Method", "8 geometries", "12 geometries"], rows)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (real, simulated, uncertainty, handheld, incidences)}
    for name in sys.argv[1:] or parts:
        parts[name]()
