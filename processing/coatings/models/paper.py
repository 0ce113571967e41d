"""Tables 1 and 2 of Koirala et al., for any set of panels."""

from collections.abc import Sequence

from ....base.threads import Progress, no_progress
from ....estimation.angles import AnglePredictor, fidelity, reconstruct, supported_angles
from ..sources import AngleSource
from .study import ErrorSummary, Truth, summarise_errors
from .training import read_training


class ReconstructionRow(ErrorSummary):
    components: int
    fidelity: float


class PredictionRow(ErrorSummary):
    n_angles: int
    selected: list[str]
    selected_deg: list[float]


def paper_tables(
    sources: AngleSource | Sequence[AngleSource],
    up_to: int = 7,
    per_wavelength: bool = False,
    *,
    progress: Progress = no_progress,
) -> tuple[list[ReconstructionRow], list[PredictionRow]]:
    """The errors of reconstruction and of prediction. Like the paper's, these are training errors."""
    training = read_training(sources)
    panels = training.panels
    method = "pca-wavelength" if per_wavelength else "pca"
    truth = Truth(panels.reflectance, training.wavelengths_nm)
    reconstructions: list[ReconstructionRow] = []
    predictions: list[PredictionRow] = []
    most = min(up_to, supported_angles(panels, method))
    for count in range(1, most + 1):
        errors = summarise_errors(truth.errors(reconstruct(panels, count, per_wavelength)))
        reconstructions.append(
            {"components": count, "fidelity": float(fidelity(panels)[count - 1]), **errors}
        )
        predictor = AnglePredictor(count, method).fit(panels.reflectance, panels.geometries)
        errors = summarise_errors(truth.errors(predictor.predict(panels.reflectance[:, predictor.selected_])))
        predictions.append(
            {
                "n_angles": count,
                "selected": [panels.geometries[index].label for index in predictor.selected_],
                "selected_deg": predictor.selected_deg_.tolist(),
                **errors,
            }
        )
        progress(count, most)
    return reconstructions, predictions
