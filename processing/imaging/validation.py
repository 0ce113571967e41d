"""Testing a model on a chart, and keeping what a report needs to show it."""

from dataclasses import replace

import numpy as np

from ...spectra import Floats, Spectra
from ...storage import Arrays, Role, StoredModel
from ..charts import draw_overlay
from ..correction.target import CameraScan
from ..quality.diagnosis import check_linearity
from .accuracy import accuracy
from .model import CameraModel
from .patches import Patches, chart_patches, require_enough


def verified(
    model: CameraModel, source: CameraScan, role: Role, reference: Spectra | None = None
) -> CameraModel:
    """The model with its errors measured afresh, on a chart in this scan."""
    subject, order = source.subject(role), model.band_order(source.scan)
    patches = chart_patches(source, subject, role, reference)
    require_enough(patches, source.scan)
    truth = patches.reference.take(patches.usable).resampled(model.estimator.wavelengths_nm)
    responses = patches.responses[patches.usable]
    check_linearity(responses, truth, f"The chart in {source.scan.path}")
    estimates = model.estimator.predict(responses[:, order])
    trained = model.stored.arrays.get("chart/reference", np.empty((0, truth.values.shape[1])))
    seen = sum(bool(np.isclose(trained, row, atol=2e-3).all(axis=1).any()) for row in truth.values)
    figures = accuracy(truth, estimates) | {"basis": "second chart"}
    details = model.details | {"notes": model.details["notes"] + patches.notes}
    if seen < len(truth) / 2:
        details["accuracy"] = figures
    else:
        # The chart that it was trained on cannot vouch for it, but can show that the rig has changed.
        details["recheck"] = figures
    arrays = model.stored.arrays
    if "recheck" not in details:
        overview = subject.overview()[order]
        arrays = arrays | chart_evidence("verification", model, overview, patches, truth, estimates)
    return replace(model, stored=StoredModel(details, arrays))


def chart_evidence(
    group: str, model: CameraModel, overview: Floats, patches: Patches, truth: Spectra, estimates: Floats
) -> Arrays:
    return {
        f"{group}/name": np.array(truth.names),
        f"{group}/reference": truth.values,
        f"{group}/estimate": estimates,
        f"{group}/responses": patches.responses[patches.usable],
        f"{group}/overlay": draw_overlay(model.preview(overview), patches.quads, patches.excluded),
    }
