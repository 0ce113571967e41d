"""Making a scan's model: fitted to its chart or to the rig's known curves, or for a cube, its own bands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ...base import InputError
from ...base.threads import Progress, no_progress
from ...estimation import Estimator, Noise, builtin_reflectances, left_out_estimates, make_estimator
from ...estimation.reflectance.training import as_wavelengths
from ...spectra import Floats, Spectra, colorchecker_classic
from ...spectra.grid import resampling_matrix, same_grid
from ...spectra.optics import system_matrix
from ...storage import Role, Scan
from ...storage.arrays import Arrays, in_group
from ...storage.painting_records import CameraModelRecord, ModelBand
from ..charts.diagnosis import band_warnings, require_linear
from ..correction import Align, ImageSource
from ..scan_images import ScanImages
from .accuracy import accuracy
from .bands import bands_outside, output_wavelengths
from .cubes import CUBE_METHOD, MeasuredSpectra
from .effects import effect_spectra
from .model import CameraModel, preview_weights
from .patches import Patches, measure_noise, read_patches
from .validation import TestedChart, try_on_chart

# The other rivals would double the time that a calibration takes.
QUICK_RIVALS = ("pce", "we", "mre")
_STEPS = 4
_ASSUMED = (
    "The chart was taken for an average ColorChecker Classic. Its own measured spectra would be better."
)


def fit_model(
    scan: Scan,
    method: str,
    wavelengths_nm: Floats | None,
    align: Align,
    *,
    object_name: str | None = None,
    from_curves: bool = False,
    reference: Spectra | None = None,
    grid: tuple[int, int] | None = None,
    corners: ArrayLike | None = None,
    paints: Spectra | None = None,
    verification: Spectra | None = None,
    rivals: Sequence[str] = QUICK_RIVALS,
    progress: Progress = no_progress,
) -> tuple[CameraModel, ScanImages]:
    """The model, and the scan's pictures as it sees them."""
    header, advice = scan.header, ""
    if reference is None and not from_curves:
        reference, grid = header.spectra.get("chart"), grid or header.grids.get("chart")
        if reference is None:
            reference = colorchecker_classic()
            advice = " A ColorChecker Classic was assumed: for another chart, give `chart=`."
            reference = replace(reference, notes=(_ASSUMED,))
    if wavelengths_nm is None:
        wavelengths_nm = output_wavelengths(header, reference)
    wavelengths_nm = as_wavelengths(wavelengths_nm)
    images = ScanImages(scan, align, bands_outside(header, wavelengths_nm))
    image = images.image(*images.choose_chart(object_name))
    progress(1, _STEPS)
    if reference is None:
        model = _from_curves(images, image, method, wavelengths_nm, paints)
        tested = []
    else:
        patches = _chart_patches(images, image, reference, grid, corners, advice)
        progress(2, _STEPS)
        model = _from_chart(images, image, patches, method, wavelengths_nm, paints, rivals)
        tested = [try_on_chart(model, image, "chart", patches, is_own_scan=True)]
    progress(3, _STEPS)
    if images.has(Role.VERIFICATION) and (second := verification or header.spectra.get("verification")):
        image = images.image(Role.VERIFICATION)
        patches = _chart_patches(
            images, image, second, None if verification else header.grids.get("verification")
        )
        tested.append(try_on_chart(model, image, "verification", patches, is_own_scan=True))
    elif images.has(Role.VERIFICATION):
        notes = (
            *model.record.notes,
            "The scan's second chart was not used, since its reference was not given.",
        )
        model = replace(model, record=model.record.model_copy(update={"notes": notes}))
    for each in tested:
        require_linear(each.figures.gamma, f"The chart in {scan.path}")
    progress(_STEPS, _STEPS)
    return _with_charts(model, tested), images


def cube_model(
    scan: Scan, wavelengths_nm: Floats | None, align: Align, object_name: str | None
) -> tuple[CameraModel, ScanImages]:
    """The model that takes a cube's bands as its spectra."""
    unplaced = [band.name for band in scan.header.bands if band.wavelength_nm is None]
    if len(unplaced) > len(scan.header.bands) - 2:
        raise InputError(
            f"The bands of {scan.path} have no wavelengths, so they make no spectrum. Import them with "
            "their wavelengths, or use `bands_only=True`."
        )
    images = ScanImages(scan, align, unplaced)
    image = images.image(*images.choose_object(object_name))
    if image.scale != "white":
        raise InputError(
            f"{scan.path} has no white reference, so its bands are not reflectance. Import it with one, "
            "or use `bands_only=True`."
        )
    bands = sorted(image.bands, key=lambda band: band.wavelength_nm or 0)
    centres_nm = np.array([band.wavelength_nm for band in bands], float)
    if not np.all(np.diff(centres_nm) > 0):
        raise InputError(
            f"Two bands of {scan.path} have one wavelength. Import only one of them, or keep it."
        )
    if wavelengths_nm is None or same_grid(wavelengths_nm, centres_nm):
        spectra = MeasuredSpectra(centres_nm, None, measure_noise(image))
    else:
        resampling = resampling_matrix(centres_nm, wavelengths_nm).T.astype(np.float32)
        spectra = MeasuredSpectra(wavelengths_nm, resampling, measure_noise(image))
    record = _record(images, image, CUBE_METHOD, "the measured bands, with no estimator")
    in_order = tuple(ModelBand(name=band.name, wavelength_nm=band.wavelength_nm) for band in bands)
    arrays = {"preview_weights": preview_weights(spectra.wavelengths_nm)}
    return CameraModel(record.model_copy(update={"bands": in_order}), arrays, spectra), images


def _chart_patches(
    images: ScanImages,
    image: ImageSource,
    reference: Spectra,
    grid: tuple[int, int] | None,
    corners: ArrayLike | None = None,
    advice: str = "",
) -> Patches:
    try:
        return read_patches(image, reference, grid, corners)
    except InputError as error:
        raise InputError(f"{images.scan.path}, '{image.name}': {error}{advice}") from None


def _from_chart(
    images: ScanImages,
    image: ImageSource,
    patches: Patches,
    method: str,
    wavelengths_nm: Floats,
    paints: Spectra | None,
    rivals: Sequence[str],
) -> CameraModel:
    reference, responses = patches.reference.take(patches.usable), patches.responses[patches.usable]
    training, system = reference.resampled(wavelengths_nm), _system(images, image, wavelengths_nm)
    library = paints.resampled(wavelengths_nm).values if paints else None
    estimator = make_estimator(method, wavelengths_nm, system, noise=patches.noise, library=library)
    estimator.fit(responses, training.values)

    left_out = {method: estimator.left_out}
    for other in rivals:
        try:
            if other != method:
                left_out[other] = left_out_estimates(
                    other, responses, training.values, wavelengths_nm, system, patches.noise
                )
        except InputError:
            continue  # A method that needs more patches than this chart has is not a rival.
    record = _record(images, image, method, estimator.description, [training, paints])
    record = record.model_copy(
        update={
            "corners": tuple(map(tuple, patches.corners.tolist())),
            "left_out": {name: accuracy(training, each) for name, each in left_out.items()},
            "notes": tuple(band_warnings(responses, reference, image.bands, image.noise)),
        }
    )
    pairs = {"reference": training.values, "responses": responses, "estimate": left_out[method]}
    arrays = in_group(pairs, "chart") | in_group(left_out | {"reference": training.values}, "left_out")
    return _with_estimator(record, estimator, arrays)


def _from_curves(
    images: ScanImages, image: ImageSource, method: str, wavelengths_nm: Floats, paints: Spectra | None
) -> CameraModel:
    if (system := _system(images, image, wavelengths_nm)) is None:
        raise InputError(
            f"{images.scan.path} has no white reference, so its curves alone give no scale. Use a chart."
        )
    training = builtin_reflectances(wavelengths_nm)
    library = paints.resampled(wavelengths_nm).values if paints else None
    estimator = make_estimator(method, wavelengths_nm, system, noise=measure_noise(image), library=library)
    estimator.fit(training.values @ system.T, training.values)
    record = _record(images, image, method, estimator.description, [training, paints])
    return _with_estimator(record, estimator, {})


def _with_estimator(record: CameraModelRecord, estimator: Estimator, arrays: Arrays) -> CameraModel:
    arrays = in_group(estimator.to_arrays(), "estimator") | arrays
    return CameraModel(
        record, arrays | {"preview_weights": preview_weights(estimator.wavelengths_nm)}, estimator
    )


def _record(
    images: ScanImages,
    image: ImageSource,
    method: str,
    description: str,
    training: Sequence[Spectra | None] = (),
) -> CameraModelRecord:
    tables = [each for each in training if each]
    return CameraModelRecord(
        method=method,
        simulated=images.scan.header.simulated,
        bands=tuple(ModelBand(name=band.name, wavelength_nm=band.wavelength_nm) for band in image.bands),
        scale=image.scale,
        unit_counts=images.unit_counts,
        scan=images.scan.identity,
        capture=image.figures,
        description=description,
        trained_on=" and ".join(each.source for each in tables) or "nothing",
        file_notes=tuple(note for each in tables for note in each.notes),
    )


def _with_charts(model: CameraModel, tested: list[TestedChart]) -> CameraModel:
    """The model with the figures of its own scan's charts; the last of them gives its accuracy."""
    if not tested:
        return model
    charts, arrays = tuple(each.figures for each in tested), dict(model.arrays)
    for each in tested:
        arrays |= each.arrays
    first = charts[0]
    noise = Noise(np.array(first.shot_noise), np.array(first.read_noise))
    arrays |= effect_spectra(model, arrays[f"{first.role}/responses"], charts, noise)
    figures = {"charts": charts, "accuracy": charts[-1].accuracy, "gamma": first.gamma}
    return replace(model, record=model.record.model_copy(update=figures), arrays=arrays)


def _system(images: ScanImages, image: ImageSource, wavelengths_nm: Floats) -> Floats | None:
    """F for the picture's bands, if the scan holds the rig's curves and a white to scale them by."""
    curves = images.scan.header.spectra.get("system")
    if curves is None or image.scale != "white":
        return None
    return system_matrix(curves.take([curves.row_of(band.name) for band in image.bands]), wavelengths_nm)
