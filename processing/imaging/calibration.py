"""Fitting an estimator to a scan: to its chart, or else to the rig's known curves."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...base import FilePath, InputError, require_new
from ...estimation import METHODS, builtin_reflectances, left_out_estimates, make_estimator
from ...spectra import Floats, Spectra, resampling_matrix, rgb_weights, wavelength_grid
from ...storage import Arrays, Role, Scan, StoredModel, open_scan, write_model
from ..correction.frames import coarse_cell_px
from ..correction.target import Align, CameraScan, Subject
from ..quality.diagnosis import check_linearity, doubts
from .accuracy import accuracy, capture_figures
from .model import CameraModel
from .patches import Patches, chart_patches, measure_noise, read_chart, require_enough
from .validation import chart_evidence, verified

DEFAULT_WAVELENGTHS_NM = wavelength_grid(400, 700, 10)


def calibrate(
    scan: FilePath,
    output: FilePath,
    *,
    chart: Spectra | FilePath | None = None,
    grid: tuple[int, int] | None = None,
    corners: ArrayLike | None = None,
    method: str = "auto",
    paints: Spectra | None = None,
    verification: Spectra | None = None,
    wavelengths_nm: Floats | None = None,
    object_name: str | None = None,
    align: Align = "auto",
) -> CameraModel:
    """Fit a model to the chart in `scan`, and write it to `output`.

    `chart` is the chart's reference: by default the one stored with the scan, or else a ColorChecker Classic.
    `corners` are the corner patches' centres, clockwise from the first; without them the chart is searched
    for. `paints` adds the user's own spectra to what the estimator knows. `verification` is the reference for
    an imported scan's second chart.
    """
    require_new(output)
    reference = read_chart(chart) if chart is not None and not isinstance(chart, Spectra) else chart
    with open_scan(scan) as opened:
        source = CameraScan(opened, align)
        subject = source.subject(*source.choose_chart(object_name))
        has_chart = source.has(Role.CHART) or reference or corners is not None
        patches = None
        if has_chart or "system" not in opened.header.spectra:
            patches = chart_patches(source, subject, Role.CHART, reference, grid, corners)
        model = fit_model(source, subject, patches, method, paints, wavelengths_nm, verification)
    write_model(output, model.stored)
    return model


def own_model(
    source: CameraScan, object_name: str | None, method: str, wavelengths_nm: Floats | None
) -> CameraModel:
    """The model that a scan can make from itself."""
    header, shown = source.scan.header, source.choose_object(object_name)
    if source.has(Role.CHART):
        chart = source.subject(Role.CHART)
        return fit_model(
            source, chart, chart_patches(source, chart, Role.CHART), method, None, wavelengths_nm
        )
    if "system" not in header.spectra:
        raise InputError(
            f"{source.scan.path} holds neither a chart nor the rig's curves, so it cannot calibrate itself. "
            "Make a model with `spectrarig calibrate`, and give it with --model."
        )
    return fit_model(source, source.subject(*shown), None, method, None, wavelengths_nm)


def fit_model(
    source: CameraScan,
    subject: Subject,
    patches: Patches | None,
    method: str,
    paints: Spectra | None,
    wavelengths_nm: Floats | None,
    verification: Spectra | None = None,
) -> CameraModel:
    scan = source.scan
    if wavelengths_nm is None:
        wavelengths_nm = _covered_grid(patches.reference if patches else None)
    system = _system(scan, wavelengths_nm) if subject.scale == "white" else None
    details: dict[str, Any] = {
        "instrument": "camera",
        "method": method,
        "simulated": scan.header.simulated,
        "bands": [band._asdict() for band in scan.header.bands],
        "scale": subject.scale,
        "scan": scan.provenance,
        "capture": capture_figures(scan, subject),
    }
    if patches:
        training = patches.reference.take(patches.usable).resampled(wavelengths_nm)
        responses = patches.responses[patches.usable]
        require_enough(patches, scan)
        details["gamma"] = check_linearity(responses, training, f"The chart in {scan.path}")
        centres = patches.quads.mean(axis=1) * coarse_cell_px(subject.shape)
    elif system is None:
        raise InputError(
            f"{scan.path} has no white reference, so its curves alone give no scale. Use a chart."
        )
    else:
        training = builtin_reflectances(wavelengths_nm)
        responses = training.values @ system.T
        centres = np.random.default_rng(0).random((40, 2)) * subject.shape[::-1]

    noise = measure_noise(subject, centres)
    library = paints.resampled(wavelengths_nm).values if paints else None
    estimator = make_estimator(method, wavelengths_nm, system, noise=noise, library=library)
    estimator.fit(responses, training.values)
    details |= {
        "description": estimator.description,
        "trained_on": training.source + (f" and {paints.source}" if paints else ""),
        "file_notes": [*training.notes, *(paints.notes if paints else ())],
        "notes": [],
    }
    arrays: Arrays = {f"estimator/{name}": array for name, array in estimator.to_arrays().items()}
    arrays["preview_weights"] = _preview_weights(wavelengths_nm)
    model = CameraModel(StoredModel(details, arrays), estimator)

    if patches:
        details["corners"] = patches.corners.tolist()
        details["notes"] += patches.notes + doubts(
            responses, training, scan.header.bands, np.asarray(noise.read)
        )
        details["left_out"] = {method: accuracy(training, estimator.left_out)}
        for other in (name for name in METHODS if name not in (method, "auto")):
            try:
                estimates = left_out_estimates(
                    other, responses, training.values, wavelengths_nm, system, noise
                )
            except InputError:
                continue  # A method that needs more patches than this chart has is not a rival.
            details["left_out"][other] = accuracy(training, estimates)
        details["accuracy"] = details["left_out"][method] | {"basis": "cross-validated"}
        arrays |= chart_evidence("chart", model, subject.overview(), patches, training, estimator.left_out)
    if source.has(Role.VERIFICATION) and (verification or "verification" in scan.header.spectra):
        return verified(model, source, Role.VERIFICATION, verification)
    return model


def _covered_grid(reference: Spectra | None) -> Floats:
    """The default grid, less any ends that the reference does not reach."""
    grid = DEFAULT_WAVELENGTHS_NM
    if reference is None:
        return grid
    covered = grid[(grid >= reference.wavelengths_nm[0]) & (grid <= reference.wavelengths_nm[-1])]
    return covered if len(covered) > 1 else grid


def _system(scan: Scan, wavelengths_nm: Floats) -> Floats | None:
    """F on the estimator's grid. Light from beyond the grid counts towards its ends; each row sums to 1."""
    if (curves := scan.header.spectra.get("system")) is None:
        return None
    system = curves.values @ resampling_matrix(wavelengths_nm, curves.wavelengths_nm, hold_ends=True).T
    return np.asarray(system / system.sum(axis=1, keepdims=True))


def _preview_weights(wavelengths_nm: Floats) -> Floats:
    try:
        return rgb_weights(wavelengths_nm)
    except InputError:
        return np.full((len(wavelengths_nm), 3), 1 / len(wavelengths_nm))  # Too narrow for colour: grey.
