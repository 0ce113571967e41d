"""Spectra for a whole image, beside whole-image NumPy and scikit-learn in float64.

Usage: reflectance_speed.py [ROWS]. The default, 2060 rows of 3072 pixels, needs 6 GB for the baselines.
"""

import sys
import time
from functools import partial

import numpy as np
from common import best_times_s, print_table
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import PolynomialFeatures

from spectrarig.base.threads import map_blocks
from spectrarig.estimation import METHODS, TYPICAL_NOISE, choose_filters, make_estimator
from spectrarig.estimation.reflectance.prior import plausible_paints
from spectrarig.spectra import Spectra, wavelength_grid

GRID = wavelength_grid(400, 700, 10)
RNG = np.random.default_rng(0)


def band_passes(centres_nm, widths_nm):
    return np.exp(-4 * np.log(2) * ((GRID - centres_nm[:, None]) / widths_nm) ** 2)


F = band_passes(np.linspace(430, 670, 5), 70)
F /= F.sum(axis=1, keepdims=True)
PAINTS = plausible_paints(10_000, GRID, RNG).clip(0, 1).astype(float)
CHART = PAINTS[:336]  # The size of the paper's training set.


def baseline(estimator):
    """The same fitted model as a competent user would apply it. Band scales are folded into its matrices."""
    model = {name: a.astype(float) for name, a in estimator.to_arrays().items() if a.dtype.kind == "f"}
    scale, weights = model["per_white"][:, 0], model["map_weights"]

    def linear(v, matrix=weights):
        out = v @ (matrix[:, 1:] * scale).T
        return np.add(out, matrix[:, 0], out=out) if matrix[:, 0].any() else out

    def polynomial(v):
        features = PolynomialFeatures(2)
        return features.fit_transform(v) @ (weights * features.transform(scale[None])).T

    def radial(v):
        inputs = linear(v, model["map_to_inputs"])
        out = rbf_kernel(inputs, model["map_exponents"][:, 2:], gamma=0.5) @ weights[:, 6:].T
        out += inputs @ weights[:, 1:6].T + weights[:, 0] if estimator.method == "rpce" else weights[:, 0]
        return out

    def piecewise(v):
        labels, out = mixture.predict(v * scale), np.empty((len(v), len(GRID)))
        for cluster, matrix in enumerate(np.split(weights, mixture.n_components, axis=1)):
            out[labels == cluster] = linear(v[labels == cluster], matrix)
        return out

    def network(v):
        v = v * scale
        lifted = np.abs(v) + 0.002
        level = lifted.mean(axis=1, keepdims=True)
        inputs = (
            np.hstack([np.ones_like(level), level**1.5, v, np.sqrt(lifted * level)])
            @ model["map_whitening"].T
        )
        hidden = np.maximum(np.maximum(inputs @ model["map_first"].T, 0) @ model["map_second"].T, 0)
        return np.hstack([hidden, inputs]) @ weights.T

    if estimator.method == "plwe":
        mixture = GaussianMixture(weights.shape[1] // 6, random_state=0).fit(CHART @ F.T * scale)
    apply = {"mre": polynomial, "re": radial, "rpce": radial, "plwe": piecewise, "auto": network}.get(
        estimator.method, linear
    )

    def predict(v):
        out = apply(v)
        return np.clip(out, 0, 1, out=out)

    return predict


def whole_image(estimators, rows):
    image = TYPICAL_NOISE.added_to((PAINTS @ F.T)[RNG.integers(len(PAINTS), size=rows * 3072)], RNG)
    single, sample, table = image.astype(np.float32), image[:200_000], []
    for method, estimator in estimators.items():
        expected = baseline(estimator)(sample)
        worst = max(np.abs(estimator.predict(sample, threads=n) - expected).max() for n in (1, 2, 3))
        assert worst < 2e-4, (method, worst)
        rival = baseline(estimators["mre" if method == "auto" else method])
        theirs, ours = best_times_s(partial(rival, image), partial(estimator.predict, single))
        table.append(
            [
                method,
                f"{theirs:.3f}",
                f"{ours:.3f}",
                f"{theirs / ours:.1f} ×",
                f"{len(image) / ours / 1e6:.1f}",
                f"{worst:.0e}",
            ]
        )

    def touch_pages():
        halves = np.array_split(np.empty(len(image) * len(GRID), np.float32), 2)
        map_blocks(lambda half: half[::1024].fill(0), halves)

    print(f"The system takes {best_times_s(touch_pages)[0]:.3f} s just to hand over the result's memory.")
    print(f"3072 × {rows} pixels, 5 bands to 31. auto is timed against the baseline's MRE.")
    print_table(
        ["Method", "Baseline, s", "spectrarig, s", "Speed-up", "Mpixel/s", "Largest difference"], table
    )


def small_inputs(estimators):
    table = []
    for method, estimator in estimators.items():
        table.append([method])
        for pixels in (PAINTS[:1] @ F.T, PAINTS[: 64 * 64] @ F.T):
            rivals = baseline(estimator), estimator.predict, partial(estimator.predict, threads=1)
            times = best_times_s(*(partial(rival, pixels) for rival in rivals), repeats=50)
            table[-1].append(" / ".join(f"{1e6 * each:.0f}" for each in times))
    print("Microseconds: baseline / spectrarig / spectrarig held to one thread")
    print_table(["Method", "One spectrum", "64 × 64"], table)


def fitting():
    def seconds(work):
        start = time.perf_counter()
        work()
        return f"{time.perf_counter() - start:.2f}"

    table = [
        [
            f"{count:,} pairs",
            *(
                seconds(partial(make_estimator(m, GRID).fit, PAINTS[:count] @ F.T, PAINTS[:count]))
                for m in METHODS
            ),
        ]
        for count in (24, 10_000)
    ]
    print_table(["Fit with F unknown, s", *METHODS], table)
    curves = band_passes(RNG.uniform(400, 700, 300), RNG.uniform(15, 200, (300, 1)))
    catalogue = Spectra(tuple(map(str, range(300))), GRID, curves)
    print(f"The best 1 to 5 of 300 filters: {seconds(partial(choose_filters, catalogue, 5))} s")


if __name__ == "__main__":
    fitted = {method: make_estimator(method, GRID, F).fit(CHART @ F.T, CHART) for method in METHODS}
    whole_image(fitted, int(sys.argv[1]) if len(sys.argv) > 1 else 2060)
    small_inputs(fitted)
    fitting()
