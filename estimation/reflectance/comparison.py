"""The methods side by side, as in Tables 2-6 of the paper."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from ...base import InputError
from ...base.threads import Progress, no_progress
from ...spectra import Floats, Spectra, delta_e94, rmse, to_lab
from .estimator import make_estimator
from .fitting import METHODS
from .prior import builtin_reflectances
from .training import Noise, as_reflectance


@dataclass(frozen=True)
class Errors:
    """Over a set of spectra. ΔE94 is under D65, with the measured colour as its reference."""

    mean_rmse: float
    max_rmse: float
    mean_delta_e94: float
    max_delta_e94: float

    @classmethod
    def of(cls, measured: Floats, estimated: Floats, wavelengths_nm: Floats) -> "Errors":
        spectral = rmse(measured, estimated)
        colour = delta_e94(to_lab(measured, wavelengths_nm), to_lab(estimated, wavelengths_nm))
        return cls(float(spectral.mean()), float(spectral.max()), float(colour.mean()), float(colour.max()))


@dataclass(frozen=True)
class MethodScore:
    method: str
    training: Errors
    tests: tuple[Errors, ...]
    pooled: Errors
    """Over the spectra of all the test sets."""
    fit_s: float
    predict_s: float


@dataclass(frozen=True, eq=False)
class MethodComparison:
    wavelengths_nm: Floats
    scores: tuple[MethodScore, ...]


def compare_methods(
    training: Spectra,
    tests: Sequence[Spectra],
    system: Spectra,
    methods: Sequence[str] = METHODS,
    *,
    noise: Noise | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> MethodComparison:
    """Fit each method to `training` and score it on `tests`, with responses computed through `system`.

    The work is done at those of the system's wavelengths that every set covers, with a white at 1 in
    each band. `noise` is added to the test responses only: a chart's patches are averages.
    """
    first_nm = max(each.wavelengths_nm[0] for each in (training, *tests)) if tests else np.inf
    last_nm = min(each.wavelengths_nm[-1] for each in (training, *tests))
    covered = (system.wavelengths_nm >= first_nm) & (system.wavelengths_nm <= last_nm)
    grid, whites = system.wavelengths_nm[covered], system.values[:, covered].sum(axis=1, keepdims=True)
    if len(grid) < 2 or not np.all(whites > 0):
        raise InputError(
            f"Some band of {system.source} sees nothing at the wavelengths that all the spectra share. "
            "Give at least one test set, and spectra that cover every band."
        )
    matrix = system.values[:, covered] / whites
    chart, *sets = (
        as_reflectance(each.resampled(grid).values, each.source, len(grid)) for each in (training, *tests)
    )
    truth = np.vstack(sets)
    responses = (noise or Noise()).added_to(truth @ matrix.T, np.random.default_rng(seed))
    ends = np.cumsum([len(each) for each in sets])[:-1]
    estimators = [make_estimator(method, grid, matrix, noise=noise, seed=seed) for method in methods]
    # Loading a library is not part of any method's time.
    import_module("sklearn.mixture")
    builtin_reflectances(grid)

    scores = []
    for estimator in estimators:
        start_s = time.perf_counter()
        estimator.fit(chart @ matrix.T, chart)
        fitted_s = time.perf_counter()
        estimates = estimator.predict(responses)
        predicted_s = time.perf_counter()
        scores.append(
            MethodScore(
                estimator.method,
                Errors.of(chart, estimator.predict(chart @ matrix.T), grid),
                tuple(
                    Errors.of(true, estimated, grid)
                    for true, estimated in zip(sets, np.split(estimates, ends), strict=True)
                ),
                Errors.of(truth, estimates, grid),
                fitted_s - start_s,
                predicted_s - fitted_s,
            )
        )
        progress(len(scores), len(estimators))
    return MethodComparison(grid, tuple(scores))
