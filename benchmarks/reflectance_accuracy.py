"""Accuracy of the reflectance estimators on paints that they have never seen. Takes about two minutes."""

import numpy as np
from common import print_table, reference_data
from reflectance_paintings import random_amounts, random_palette, read_table

from spectrarig.estimation import METHODS, TYPICAL_NOISE, choose_filters, make_estimator
from spectrarig.estimation.reflectance import Errors
from spectrarig.spectra import read_spectra, rmse, wavelength_grid
from spectrarig.spectra.optics import band_pass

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


def training_sets():
    rng = np.random.default_rng(0)
    sets = {
        name: read_table(DATA / f"{file}.csv")[1]
        for name, file in {
            "ColorChecker": "paints/chart_colorchecker_24",
            "ColorChecker SG": "paints/chart_colorchecker_sg_140",
            "Artist Paint Target": "paints/chart_artist_paint_24",
            "Next Generation Target": "paints/chart_next_generation_130",
            "DuPont chips": "paints/dupont_120",
            "Kremer charts": "paints/kremer_charts_1592",
            "Dyed cotton": "camera-pairs/cotton_reflectance",
            "The 144-patch chart": "camera-pairs/chart144_reflectance",
        }.items()
    }
    for family in ("oils", "gamblin"):
        amounts = rng.dirichlet(np.full(8, 0.3), 300)
        sets[f"Mixtures of eight paints ({family})"] = random_palette(DATA, family, 7, rng).mixed(amounts)
    errors = {
        name: -make_estimator("auto", GRID, F).fit(known @ F.T, known).score(TEST @ F.T, TEST)
        for name, known in sets.items()
    }
    rows = [
        [name, len(sets[name]), f"{e:.4f}", f"{e / errors['ColorChecker']:.2f}"] for name, e in errors.items()
    ]
    print_table(["Trained on", "Samples", "RMSE", "Against the ColorChecker"], rows)


def other_cameras():
    """F is not given, and both the chart and the pixels are noisy."""

    def bands(grid, centres_nm, width_nm):
        return np.array([band_pass(grid, nm, width_nm) for nm in centres_nm])

    rng, wide_nm = np.random.default_rng(0), wavelength_grid(400, 1000, 10)
    blue_green, yellow = 0.05 + band_pass(GRID, 480, 170), 0.02 + 1 / (1 + np.exp((490 - GRID) / 10))
    dual = np.vstack([bands(GRID, (460, 535, 605), 90) * each for each in (blue_green, yellow)])
    # Only the oils were measured in the infrared. Three make the chart, and the other five the painting.
    oils, amounts = random_palette(DATA, "oils", 8, rng, wide_nm), np.zeros((2, 24 * 24, 9))
    amounts[0][:, [0, 1, 2, 8]] = rng.dirichlet(np.full(4, 0.4), 24 * 24)
    amounts[1][:, 3:] = random_amounts(5, (24, 24), rng, white=-1).reshape(-1, 6)
    leds_nm = [410, 430, 450, 470, 490, 510, 530, 560, 590, 610, 630, 660, 700, 760, 850, 940]
    chart = CHARTS["ColorChecker"]
    rigs = {
        "Dual-RGB, 6 bands": (GRID, dual, chart, REPEATED),
        "16 LEDs, 410-690 nm": (GRID, bands(GRID, np.linspace(410, 690, 16), 25), chart, REPEATED),
        "16 LEDs, 410-940 nm": (
            wide_nm,
            bands(wide_nm, leds_nm, 30),
            oils.mixed(amounts[0, :24]),
            oils.mixed(amounts[1]),
        ),
    }
    rows = []
    for name, (grid, curves, known, truth) in rigs.items():
        system = curves / curves.sum(axis=1, keepdims=True)
        # A patch is the mean of many pixels, but is lit 0.3 % unevenly.
        seen = known @ system.T * rng.normal(1, 0.003, (len(known), 1)) + rng.normal(
            0, 3e-4, (len(known), len(system))
        )
        pixels, rows = TYPICAL_NOISE.added_to(truth @ system.T, rng), [*rows, [name]]
        for method in ("we", "mre", "auto"):
            estimates = make_estimator(method, grid, noise=TYPICAL_NOISE).fit(seen, known).predict(pixels)
            errors = Errors.of(truth, estimates, grid)
            rows[-1].append(f"{errors.mean_rmse:.4f} / {errors.mean_delta_e94:.2f}")
    print_table(["Camera", "we", "mre", "auto"], rows)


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
    training_sets()
    other_cameras()
    real_cameras()
    chosen_filters()
