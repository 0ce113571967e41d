"""What spots gain and reveal, on paintings mixed from real paints. Takes about two minutes."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import print_table, reference_data
from reflectance_paintings import FAMILIES, GRID, Studio, probe, random_amounts, random_palette, read_table

from spectrarig.estimation import make_estimator
from spectrarig.estimation.spots import compare_with_camera, guide, most_informative
from spectrarig.processing import verify
from spectrarig.processing.analysis.spots import Spot, suggest_spots
from spectrarig.spectra import rmse
from spectrarig.storage import open_result

SHAPE, RADIUS_PX, EACH_FAMILY = (144, 192), 2, 3
IDEAL_PROBE = {"gain": 1, "gloss": 0, "wobble": 0, "miss_px": 0}


def score(result, truth):
    """The mean RMSE, and the share of true values inside the 90 % intervals."""
    with open_result(result) as opened:
        estimates, reach = opened.reflectance[:], opened.uncertainty[:][..., None] * opened.half_width_90
    return rmse(truth, estimates).mean(), np.mean(np.abs(estimates - truth) <= reach)


def spot_checks(result):
    return {check.name: check for check in verify(result).checks if "spots" in check.name}


def trial(studio, truth, rng):
    scan = studio.scan(truth)
    plain = studio.process(scan)
    best = suggest_spots(plain, 32, radius_px=RADIUS_PX)
    anywhere = [Spot(f"spot {n}", *rng.uniform(4, np.subtract(SHAPE[::-1], 5)), RADIUS_PX) for n in range(16)]
    cases = {
        "8 suggested": (best[:8], {}),
        "16 suggested": (best[:16], {}),
        "32 suggested": (best, {}),
        "16 at random": (anywhere, {}),
        "16 suggested, ideal probe": (best[:16], IDEAL_PROBE),
    }
    results = {"none": plain}
    for name, (spots, options) in cases.items():
        results[name] = studio.process(scan, spots=spots, spot_spectra=probe(truth, spots, rng, **options))

    spots, measured = best[:16], probe(truth, best[:16], rng)
    pair, order = rng.choice(16, 2, replace=False), np.arange(16)
    order[pair] = pair[::-1]
    swapped = replace(measured, values=measured.values[order])
    results["16 suggested, two swapped"] = studio.process(scan, spots=spots, spot_spectra=swapped)
    named = spot_checks(results["16 suggested, two swapped"])["spots agree"]
    outcomes = {
        "A clean painting passes every spot check": all(
            check.status == "pass" for check in spot_checks(results["16 suggested"]).values()
        ),
        "Two swapped spots, and no other, are named": named.figure == 2
        and all(spots[row].name in named.finding for row in pair),
    }
    for name, spoilt in (("dimmed by 20 %", 0.8 * truth), ("with 4 % of flare", truth + 0.04)):
        checks = spot_checks(studio.process(studio.scan(spoilt), spots=spots, spot_spectra=measured))
        outcomes[f"A painting {name} fails"] = any(check.status == "fail" for check in checks.values())
    return {name: score(result, truth) for name, result in results.items()}, outcomes


def real_camera(data):
    """Real samples stand for a painting's pixels: 24 calibrate, 16 are spots, and the rest are scored."""
    rows = []
    for name in ("cotton", "chart144"):
        spectra = read_table(data / f"camera-pairs/{name}_reflectance.csv")[1]
        channels = np.loadtxt(
            data / f"camera-pairs/{name}_responses.csv", delimiter=",", skiprows=1, usecols=range(1, 17)
        )
        chart, rest = np.split(np.random.default_rng(0).permutation(len(spectra)), [24])
        for responses in (channels[:, [2, 5, 8, 10, 13]], channels):
            plain = make_estimator("auto", GRID).fit(responses[chart], spectra[chart])
            even, apart = np.ones(len(rest)), np.eye(len(rest), dtype=bool)
            spots = rest[most_informative(plain.predict(responses[rest]), 0.01 * even, 0 * even, apart, 16)]
            agreement = compare_with_camera(plain.rig.camera, plain.scaled(responses[spots]), spectra[spots])
            right, others = ~agreement.wrong, np.setdiff1d(rest, spots)
            guided = guide(
                plain, responses[rest], responses[spots[right]], agreement.spectra[right]
            ).estimator
            (low, high), truth = guided.interval(responses[others]), spectra[others]
            errors = (f"{-each.score(responses[others], truth):.4f}" for each in (plain, guided))
            rows.append(
                [name, responses.shape[1], *errors, f"{np.mean((low <= truth) & (truth <= high)):.0%}"]
            )
    print_table(["Samples", "Bands", "RMSE without spots", "With 16", "Inside the 90 % intervals"], rows)


def main():
    data, rng, trials = reference_data(), np.random.default_rng(21), []
    with tempfile.TemporaryDirectory() as folder:
        studio = Studio(data, Path(folder))
        for family in EACH_FAMILY * FAMILIES:
            truth = random_palette(data, family, 8, rng).mixed(random_amounts(8, SHAPE, rng, white=-0.5))
            trials.append(trial(studio, truth, rng))
    scores, outcomes = zip(*trials, strict=True)
    rows = []
    for name in scores[0]:
        errors, covered = np.transpose([each[name] for each in scores])
        ratios = errors / [each["none"][0] for each in scores]
        rows.append(
            [
                name,
                f"{errors.mean():.4f}",
                f"{ratios.mean():.2f} ({ratios.min():.2f}-{ratios.max():.2f})",
                f"{covered.mean():.1%} ({covered.min():.0%}-{covered.max():.0%})",
            ]
        )
    print_table(["Spots", "RMSE", "As a share of that with none", "Inside the 90 % intervals"], rows)
    counts = [[name, f"{sum(each[name] for each in outcomes)} of {len(outcomes)}"] for name in outcomes[0]]
    print_table(["With 16 spots", "Paintings"], counts)
    real_camera(data)


if __name__ == "__main__":
    main()
