"""Accuracy of the reflectance estimators on paints that they have never seen. Takes about three minutes."""

import numpy as np
from common import print_table, reference_data

from spectrarig.estimation import METHODS, TYPICAL_NOISE, Errors, choose_filters, make_estimator
from spectrarig.spectra import read_spectra, rmse

DATA = reference_data()
SYSTEM = read_spectra(DATA / "optics/five_band_system.csv", "emission")
GRID, F = SYSTEM.wavelengths_nm, SYSTEM.values
SEEDS = (0, 1, 2)


def paints(*names):
    return np.vstack([read_spectra(DATA / f"{name}.csv").resampled(GRID).values for name in names])


TEST = paints("paints/winsor_newton_240", "paints/gamblin_43", "paints/usgs_pigments_36")
CHARTS = {
    "ColorChecker SG": paints("paints/chart_colorchecker_sg_140"),
    "ColorChecker": paints("paints/chart_colorchecker_24"),
}
# Ten draws of noise for each paint: with one, the mean ΔE94 moves by 0.03 from seed to seed.
REPEATED = np.tile(TEST, (10, 1))
NOISY = TYPICAL_NOISE.added_to(REPEATED @ F.T, np.random.default_rng(0))


def score(estimators, responses, truth):
    errors = [Errors.of(truth, estimator.predict(responses), GRID) for estimator in estimators]
    return f"{np.mean([e.mean_rmse for e in errors]):.4f} / {np.mean([e.mean_delta_e94 for e in errors]):.3f}"


def coverage(estimator, responses, truth):
    low, high = estimator.interval(responses)
    inside = (low <= truth) & (truth <= high)
    thirds = np.array_split(np.argsort((high - low).mean(axis=1)), 3)
    return [f"{inside[third].mean():.1%}" for third in thirds]


def five_bands():
    rows, covered = [], []
    for name, chart in CHARTS.items():
        clean = chart @ F.T
        cases = {
            "none": (None, clean, TEST @ F.T, TEST),
            "stated": (TYPICAL_NOISE, clean, NOISY, REPEATED),
            "inferred": (None, TYPICAL_NOISE.added_to(clean, np.random.default_rng(1)), NOISY, REPEATED),
        }
        for case, (noise, seen, responses, truth) in cases.items():
            rows.append([name, case])
            for method in METHODS:
                fits = [
                    make_estimator(method, GRID, F, noise=noise, seed=seed).fit(seen, chart) for seed in SEEDS
                ]
                rows[-1].append(score(fits, responses, truth))
            covered.append([name, case, *coverage(fits[0], responses, truth)])
    print("Mean RMSE / mean ΔE94, averaged over three seeds")
    print_table(["Trained on", "Noise", *METHODS], rows)
    print("True values inside auto's 90 % intervals, by thirds of the intervals' width")
    print_table(["Trained on", "Noise", "Narrowest", "Middle", "Widest"], covered)


def real_cameras():
    rows, ratios = [], []
    for name in ("cotton", "chart144"):
        spectra = paints(f"camera-pairs/{name}_reflectance")
        path = DATA / f"camera-pairs/{name}_responses.csv"
        channels = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 17))
        for responses in (channels[:, [2, 5, 8, 10, 13]], channels):
            for half, (known, hidden) in {"odd": np.s_[::2, 1::2], "even": np.s_[1::2, ::2]}.items():
                fits = {
                    method: make_estimator(method, GRID).fit(responses[known], spectra[known])
                    for method in METHODS
                }
                errors = {
                    m: rmse(spectra[hidden], fit.predict(responses[hidden])).mean() for m, fit in fits.items()
                }
                auto, best = errors.pop("auto"), min(errors, key=errors.get)
                ratios.append(auto / errors[best])
                rows.append(
                    [
                        name,
                        responses.shape[1],
                        half,
                        f"{errors[best]:.4f} ({best})",
                        f"{auto:.4f}",
                        f"{ratios[-1]:.2f}",
                    ]
                )
    print(f"A real camera, F unknown: RMSE on the other rows. Mean ratio {np.mean(ratios):.3f}")
    print_table(["Samples", "Bands", "Rows trained on", "Best of the six", "auto", "Ratio"], rows)


def chosen_filters():
    catalogue = read_spectra(DATA / "optics/filter_catalogue.csv", "transmittance")
    sensor = read_spectra(DATA / "optics/ccd_sensitivity.csv", "emission")
    system = choose_filters(catalogue, 5, sensor=sensor)[-1].system
    rows = []
    for name, chart in CHARTS.items():
        fits = [
            make_estimator("auto", GRID, system.values, seed=s).fit(chart @ system.values.T, chart)
            for s in SEEDS
        ]
        rows.append([name, score(fits, TEST @ system.values.T, TEST)])
    print(f"Without noise, through {', '.join(system.names)}")
    print_table(["Trained on", "auto"], rows)


if __name__ == "__main__":
    five_bands()
    real_cameras()
    chosen_filters()
