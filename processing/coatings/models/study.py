"""The errors of ways to choose and predict angles, on panels that were left out of training."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from ....base.threads import Progress, no_progress
from ....estimation.angles import Design, Panels, blocks, left_out_rows, left_out_trials
from ....spectra import Floats, delta_e76
from ....spectra.colorimetry import xyz_to_lab, xyz_weights
from ....spectra.grid import Arrays
from ....storage.coatings_records import LeftOutError, ModelAccuracy

_ENOUGH_PANELS = 200


class Study(NamedTuple):
    """The `errors` of several designs; and of the first, its `accuracy` and the colours of its `left_out` panels."""

    errors: list[LeftOutError]
    accuracy: ModelAccuracy
    left_out: Arrays


class ErrorSummary(TypedDict):
    """ΔE*ab (D65, 2°) and RMSE, each as a panel's mean over angles: for all panels, and for the worst."""

    mean_de: float
    mean_rmse: float
    worst_de: float
    worst_rmse: float


class Truth:
    """Measured panels, against which estimates of them are scored."""

    def __init__(self, reflectance: Floats, wavelengths_nm: Floats) -> None:
        self._reflectance = reflectance
        self._weights = xyz_weights(wavelengths_nm)
        self.lab = self.lab_of(reflectance)

    def lab_of(self, reflectance: Floats) -> Floats:
        return xyz_to_lab(reflectance @ self._weights, self._weights.sum(axis=0))

    def errors(self, estimate: Floats) -> Floats:
        """(panels, 2): ΔE*ab and RMSE, each as a panel's mean over angles."""
        misses = (estimate[block] - self._reflectance[block] for block in blocks(len(estimate)))
        spectral = np.sqrt(np.concatenate([np.vecdot(each, each) for each in misses]) / estimate.shape[2])
        colour = delta_e76(self.lab, self.lab_of(estimate))
        return np.column_stack([colour.mean(axis=1), spectral.mean(axis=1)])


def summarise_errors(errors: Floats) -> ErrorSummary:
    mean_de, mean_rmse = errors.mean(axis=0).tolist()
    worst_de, worst_rmse = errors.max(axis=0).tolist()
    return ErrorSummary(mean_de=mean_de, mean_rmse=mean_rmse, worst_de=worst_de, worst_rmse=worst_rmse)


def study_designs(
    panels: Panels,
    wavelengths_nm: Floats,
    designs: Sequence[Design],
    folds: int,
    progress: Progress = no_progress,
) -> Study:
    tested = left_out_rows(len(panels.reflectance), folds, _ENOUGH_PANELS)
    errors: list[list[Floats]] = [[] for _ in designs]
    measured_lab, predicted_lab = [], []
    for fold, rows in enumerate(tested):
        truth = Truth(panels.reflectance[rows], wavelengths_nm)
        for index, predicted in enumerate(left_out_trials(panels, designs, rows)):
            errors[index].append(truth.errors(predicted))
            if index == 0:
                measured_lab.append(truth.lab)
                predicted_lab.append(truth.lab_of(predicted))
            progress(fold * len(designs) + index + 1, len(tested) * len(designs))
    table = [
        LeftOutError(method=design.method, n_angles=design.n_angles, **summarise_errors(np.concatenate(each)))
        for design, each in zip(designs, errors, strict=True)
    ]
    basis = f"{sum(map(len, tested))} left-out panels"
    if len(designs[0].forced) < designs[0].n_angles:
        basis += f", with the angles chosen again in each of {len(tested)} folds"
    left_out = {
        "rows": np.concatenate(tested),
        "measured_lab": np.concatenate(measured_lab),
        "predicted_lab": np.concatenate(predicted_lab),
    }
    return Study(table, ModelAccuracy(**dict(table[0]), basis=basis), left_out)
