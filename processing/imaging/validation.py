"""Trying a model on the charts of a scan, and keeping the patches that a verdict and a report need."""

from contextlib import suppress
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...spectra import Floats, Spectra, colorchecker_classic
from ...spectra.colorimetry import has_colour
from ...storage import Role
from ...storage.arrays import Arrays, group_of, in_group
from ...storage.painting_records import Basis, ChartRole, ChartTest
from ..charts import draw_overlay
from ..charts.light import chart_light
from ..correction import ImageSource
from ..scan_images import ScanImages
from .accuracy import STANDARD_VIEWING, accuracy
from .cubes import MeasuredSpectra
from .model import CameraModel
from .patches import Patches, read_patches

# Two references that differ by less than this, at every wavelength, are of one patch.
_SAME_PATCH = 2e-3


class TestedChart(NamedTuple):
    """The figures, and the patches behind them under the chart's role."""

    figures: ChartTest
    arrays: Arrays


def try_on_chart(
    model: CameraModel, image: ImageSource, role: ChartRole, patches: Patches, *, is_own_scan: bool
) -> TestedChart:
    """The model's errors on a chart, none of them a training error, and how that chart was lit."""
    order, grid_nm = model.band_order(image), model.estimator.wavelengths_nm
    reference, responses = patches.reference.take(patches.usable), patches.responses[patches.usable][:, order]
    shared = (grid_nm >= reference.wavelengths_nm[0]) & (grid_nm <= reference.wavelengths_nm[-1])
    if shared.sum() < 2:
        raise InputError(f"{reference.source} does not cover the model's wavelengths. Give one that does.")
    truth = reference.resampled(grid_nm[shared])
    optimism, fitted_share = _training_optimism(model, truth, shared)
    estimates = model.estimator.predict(responses)[:, shared] + optimism
    basis: Basis = "cross-validated" if is_own_scan else "recheck"
    if fitted_share < 0.5:
        basis = "second chart"
    centres_nm = [band.wavelength_nm for band in model.record.bands]
    light, gamma = chart_light(responses, reference, centres_nm, patches.centres[patches.usable], image.shape)
    figures = ChartTest(
        role=role,
        accuracy=accuracy(truth, estimates, basis),
        patches_left_out=len(patches.excluded),
        gamma=gamma,
        light=light,
        shot_noise=np.asarray(patches.noise.shot)[order].tolist(),
        read_noise=np.asarray(patches.noise.read)[order].tolist(),
        capture=image.figures,
        notes=tuple(patches.notes),
    )
    arrays = {
        "name": np.array(truth.names),
        "wavelengths_nm": truth.wavelengths_nm,
        "reference": truth.values,
        "estimate": estimates,
        "responses": responses,
        "overlay": draw_overlay(model.preview(image.overview()[order]), patches.quads, patches.excluded),
        "layout/name": np.array(patches.reference.names),
        "layout/wavelengths_nm": patches.reference.wavelengths_nm,
        "layout/reference": patches.reference.values,
        "layout/grid": np.array(patches.grid),
    }
    if has_colour(grid_nm):
        pixels = [patches.pixels[index][:, order] for index in patches.usable]
        lightness = STANDARD_VIEWING.lab(model.estimator.predict(np.vstack(pixels)), grid_nm)[:, 0]
        by_patch = np.split(lightness, np.cumsum([len(each) for each in pixels[:-1]]))
        arrays["lightness_noise"] = np.array([each.std() for each in by_patch])
    return TestedChart(figures, in_group(arrays, role))


def charts_of_scan(model: CameraModel, images: ScanImages) -> list[TestedChart]:
    """The model on each chart that this scan has frames of, or that it was fitted to here."""
    record, scan = model.record, images.scan
    if record.scan.fingerprint == scan.fingerprint and record.charts and all(c.light for c in record.charts):
        return [
            TestedChart(each, in_group(group_of(model.arrays, each.role), each.role))
            for each in record.charts
        ]
    tested = []
    for role in get_args(ChartRole):
        if images.has(Role(role)) and (layout := _layout(model, images, role)):
            try:
                tested.append(_recheck(model, images, images.image(Role(role)), role, layout))
            except InputError as error:
                tested.append(TestedChart(ChartTest(role=role, problem=str(error)), {}))
    return tested


def chart_in_picture(model: CameraModel, images: ScanImages, image: ImageSource) -> list[TestedChart]:
    """The model on a chart that hangs beside the object, if there is one."""
    is_expected = model.record.charts or "chart" in images.scan.header.spectra
    if is_expected and (layout := _layout(model, images, "chart")):
        with suppress(InputError):
            return [_recheck(model, images, image, "chart", layout)]
    return []


def stored_patches(arrays: Arrays, role: ChartRole, wavelengths_nm: Floats) -> tuple[Spectra, Floats] | None:
    """A tested chart's reference and estimates. Format 1 kept them on the model's `wavelengths_nm`."""
    if not (kept := group_of(arrays, role)):
        return None
    grid_nm = kept.get("wavelengths_nm", wavelengths_nm)
    return Spectra(tuple(kept["name"].tolist()), grid_nm, kept["reference"], f"the {role}"), kept["estimate"]


def stored_reference(arrays: Arrays, role: ChartRole) -> Spectra | None:
    """A tested chart's whole reference, on its own wavelengths. Format 1 did not keep it."""
    if not (kept := group_of(arrays, f"{role}/layout")):
        return None
    return Spectra(
        tuple(kept["name"].tolist()), kept["wavelengths_nm"], kept["reference"], "the model's chart"
    )


def _recheck(
    model: CameraModel,
    images: ScanImages,
    image: ImageSource,
    role: ChartRole,
    layout: tuple[Spectra, tuple[int, int] | None],
) -> TestedChart:
    try:
        patches = read_patches(image, *layout)
    except InputError as error:
        # A chart that had to be pointed out once may well hang in the same place again.
        try:
            patches = read_patches(image, *layout, model.record.corners)
        except InputError:
            raise error from None
    return try_on_chart(model, image, role, patches, is_own_scan=model.record.scan.id == images.scan.id)


def _layout(
    model: CameraModel, images: ScanImages, role: ChartRole
) -> tuple[Spectra, tuple[int, int] | None] | None:
    """The reference and grid of the scan's chart: its own, or else those of the model's chart in that role."""
    header = images.scan.header
    if role in header.spectra:
        return header.spectra[role], header.grids.get(role)
    if reference := stored_reference(model.arrays, role):
        columns, rows = model.arrays[f"{role}/layout/grid"].tolist()
        return reference, (columns, rows)
    usable = stored_patches(model.arrays, role, model.estimator.wavelengths_nm)
    if usable and not any(chart.patches_left_out for chart in model.record.charts):
        return usable[0], None
    return (colorchecker_classic(), None) if role == "chart" else None


def _training_optimism(model: CameraModel, truth: Spectra, shared: NDArray[np.bool_]) -> tuple[Floats, float]:
    """For each patch, what being in the fit took off its error; and the share of the patches that were in it."""
    optimism, trained = np.zeros_like(truth.values), group_of(model.arrays, "chart")
    if isinstance(model.estimator, MeasuredSpectra) or not trained:
        return optimism, 0
    fitted = trained["reference"][:, shared]
    alike = np.array([np.abs(patch - fitted).max(axis=1) < _SAME_PATCH for patch in truth.values])
    # Of patches with one reference, such as a border of greys, each is paired with the nearest in the list.
    apart = np.abs(np.arange(len(truth))[:, None] - np.arange(alike.shape[1]))
    seen, twin = alike.any(axis=1), np.where(alike, apart, np.inf).argmin(axis=1)
    gained = trained["estimate"] - model.estimator.predict(trained["responses"])
    optimism[seen] = gained[twin[seen]][:, shared]
    return optimism, float(seen.mean())
