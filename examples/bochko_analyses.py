"""The other analyses of Bochko, Tsumura and Miyake's paper: Figs. 2-5 and Tables 1, 7 and 8.

    python examples/bochko_analyses.py [PAINTS [PICTURE.png]]

The paper's paints cannot be redistributed, so the default is the reflectances that colour-science ships.
As in the paper, these are analyses of the training set; `spectrarig compare` gives errors on unseen paints.
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from spectrarig.estimation import builtin_reflectances, make_estimator
from spectrarig.estimation.reflectance import paper
from spectrarig.estimation.reflectance.training import Training
from spectrarig.spectra import read_spectra, rmse, wavelength_grid
from spectrarig.storage import new_file

GRID = wavelength_grid(400, 700, 10)
# The paper's filter curves are not published. These are Gaussians, 70 nm wide.
SYSTEM = np.exp(-4 * np.log(2) * ((GRID - np.linspace(430, 670, 5)[:, None]) / 70) ** 2)
SYSTEM /= SYSTEM.sum(axis=1, keepdims=True)


def residual_energy(spectra):
    """The share of the variance that is left after 1, 2, ... components."""
    mean, basis = paper.principal_components(spectra)
    variances = np.var((spectra - mean) @ basis, axis=0)
    return 1 - np.cumsum(variances) / variances.sum()


def regressive_pca_rmse(spectra, approximated):
    """Five true components and some predicted from them: RPCE, with a camera that reads the five directly."""
    mean, basis = paper.principal_components(spectra)
    weights = (spectra - mean) @ basis[:, :5]
    if not approximated:
        return rmse(spectra, mean + weights @ basis[:, :5].T).mean()
    training = Training(spectra @ basis[:, :5], spectra, GRID, basis[:, :5].T)
    return rmse(spectra, paper.fit_rpce(training, approximated)(training.responses)).mean()


def synthetic_test(count=400):
    """Fig. 5: points along a curve, seen through one band. They are not reflectances, so nothing is clipped."""
    rng = np.random.default_rng(0)
    first = rng.uniform(-0.2, 0.5, count)
    points = np.column_stack([first, (first - 0.5) ** 4]) + rng.normal(0, 0.007, (count, 2))
    points -= points.mean(axis=0)  # WE and MRE have no constant term.
    system = np.array([[0.95, 0.3]])  # The paper draws its F but does not state it.
    training = Training(points @ system.T, points, np.arange(2.0), system)
    return points, {method: fit(training)(training.responses) for method, fit in paper.FITS.items()}


def draw(path, spectra, regressive, points, estimates):
    figure = Figure((13, 9), layout="constrained")
    axes = figure.subplots(3, 3).ravel()
    axes[0].plot(GRID, spectra.T, linewidth=0.5)
    axes[0].set(title="Fig. 2: the spectra", xlabel="nm")
    axes[1].plot(GRID, paper.principal_components(spectra)[1][:, :5])
    axes[1].set(title="Fig. 3: five principal components", xlabel="nm")
    axes[2].plot(range(5, 11), regressive, "o-")
    axes[2].set(title="Fig. 4: regressive PCA", xlabel="components", ylabel="RMSE")
    for panel, (method, estimate) in zip(axes[3:], estimates.items(), strict=True):
        panel.plot(*points.T, ".", color="0.75")
        panel.plot(*estimate.T, "k.", markersize=2)
        panel.set(title=f"Fig. 5: {method.upper()}")
    with new_file(path) as partial:
        figure.savefig(partial, format="png")


def main(paints=None, picture="bochko_analyses.png"):
    spectra = (read_spectra(paints).resampled(GRID) if paints else builtin_reflectances(GRID)).values
    responses = spectra @ SYSTEM.T
    print(f"Residual energy after five components: {residual_energy(spectra)[4]:.2%}")
    regressive = [regressive_pca_rmse(spectra, approximated) for approximated in range(6)]
    print("Fig. 4, RMSE with 5 to 10 components:", *(f"{error:.5f}" for error in regressive))
    points, estimates = synthetic_test()
    print("Fig. 5, RMSE:", *(f"{m.upper()} {rmse(points, each).mean():.4f}" for m, each in estimates.items()))
    print("Table 1, components in ten runs:", *(paper.count_clusters(responses, seed) for seed in range(10)))

    print(f"\n{'Tables 7, 8':12}{'PCA':>9}{'RPCA':>9}{'ratio':>7}")
    fits = {m.upper(): make_estimator(m, GRID, SYSTEM).fit(responses, spectra) for m in paper.FITS}
    for name, values in {
        "measured": spectra,
        **{m: fit.predict(responses) for m, fit in fits.items()},
    }.items():
        linear, curved = (regressive_pca_rmse(values.astype(float), approximated) for approximated in (0, 5))
        print(
            f"{name:12}{linear:9.5f}{curved:9.5f}"
            + (f"{linear / curved:7.2f}" if curved > 1e-6 else "      -")
        )
    draw(picture, spectra, regressive, points, estimates)
    print(f"\nWrote {picture}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
