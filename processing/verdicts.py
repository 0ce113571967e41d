"""The verdict on a file: a painting's scan, model or result, or a batch of coatings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias, overload

import numpy as np

from ..base import FilePath, InputError
from ..base.threads import Progress, no_progress
from ..spectra import Floats, Illuminant, load_illuminant
from ..spectra.colorimetry import has_colour, xyz_weights
from ..storage import ImageResult, Mask, Role, Scan, identify, open_image_result, open_scan
from ..storage.painting_records import ImageRecord
from .imaging.accuracy import STANDARD_VIEWING, Viewing
from .imaging.cubes import is_cube
from .imaging.model import CameraModel
from .imaging.painting import Painting, count_mask
from .imaging.validation import TestedChart, charts_of_scan
from .pipeline import Recipe
from .quality.judging import Verdict, VerdictInput, judge
from .quality.limits import load_limits
from .quality.slanted_edge import EdgeResponse, edge_response
from .scan_images import ScanImages
from .windows import MaskedPlanes, Region, WindowReader

if TYPE_CHECKING:
    from .coatings import Verification
    from .coatings.sources import AngleSource

Rectangle: TypeAlias = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""

_LARGEST_EDGE_PX = 2000


@overload
def verify(
    path: FilePath,
    limits: FilePath | None = None,
    *,
    model: FilePath | CameraModel | None = None,
    object_name: str | None = None,
    edges: Sequence[Rectangle] = (),
    illuminant: Illuminant | None = None,
    observer_deg: int | None = None,
    progress: Progress = no_progress,
) -> Verdict: ...


@overload
def verify(path: FilePath, limits: FilePath, *, master: "AngleSource") -> "Verification": ...


def verify(
    path: FilePath,
    limits: FilePath | None = None,
    *,
    master: "AngleSource | None" = None,
    model: FilePath | CameraModel | None = None,
    object_name: str | None = None,
    edges: Sequence[Rectangle] = (),
    illuminant: Illuminant | None = None,
    observer_deg: int | None = None,
    progress: Progress = no_progress,
) -> "Verdict | Verification":
    """The verdict on a scan, a model or a result: its `status`, `summary`, `checks` and `notes`.

    A painting is judged against `limits`, by default the shipped ones. Its scan is judged on a sample of the
    pixels, by `model` or else by its own chart, and nothing is written. `edges` are the places of slanted edges
    to measure sharpness on. Colours are compared under D50 with the 2° observer, unless others are given.

    Coatings need a `master`, and their tolerances as `limits`; `verify_panels` has the further options.
    """
    if identify(path).instrument == "camera":
        if master is not None:
            raise InputError(f"{path} is of a painting, which has no master. Leave out `master=`.")
        viewing = choose_viewing(illuminant, observer_deg)
        loaded = load_limits(limits)
        return judge(open_input(path, model, object_name, edges, progress), loaded, viewing)
    if master is None or limits is None or model or object_name or edges or illuminant or observer_deg:
        raise InputError(
            f"{path} holds coatings. Use `spectrarig angles verify` with a master and tolerances."
        )
    from .coatings import verify_panels

    return verify_panels(path, master, limits)


class ScanVerdicts:
    """The verdicts on the objects of an open scan. Its references and charts are read, and its model fitted, once."""

    def __init__(
        self, scan: Scan, model: FilePath | CameraModel | None = None, progress: Progress = no_progress
    ) -> None:
        self._scan, self._recipe, self._progress = scan, Recipe(model), progress
        self._prepared: tuple[CameraModel, ScanImages, list[TestedChart]] | None = None

    def verdict(self, object_name: str | None = None) -> Verdict:
        return judge(self.input_for(object_name), load_limits())

    def input_for(self, object_name: str | None, edges: Sequence[Rectangle] = ()) -> VerdictInput:
        if self._prepared is None:
            model, images = self._recipe.model_for(self._scan, object_name)
            self._prepared = model, images, charts_of_scan(model, images)
        model, images, charts = self._prepared
        self._progress(1, 3)
        painting = Painting(images, model, object_name, charts=charts)
        self._progress(2, 3)
        mask = painting.sampled_mask()
        made_from = self._recipe.made_from(self._scan, object_name)
        record, arrays = painting.describe(made_from, count_mask(mask), mask)

        def read(rows: slice, columns: slice) -> MaskedPlanes:
            planes, mask = painting.read(rows, columns)
            return painting.estimate(planes, mask)[0], mask

        wavelengths_nm = model.estimator.wavelengths_nm
        measured = [_measure_edge(read, painting.image.shape, wavelengths_nm, each) for each in edges]
        self._progress(3, 3)
        return VerdictInput(model.record, record, arrays, wavelengths_nm, measured)


def check_references(scan: FilePath, limits: FilePath | None = None) -> tuple[CameraModel, Verdict] | None:
    """The model of a scan that may be unfinished, and the verdict on its chart and references alone.

    None if there is no chart to fit. A chart that cannot be used raises `InputError`, with the remedy.
    """
    with open_scan(scan) as opened:
        if not opened.current(Role.CHART) or is_cube(opened):
            return None
        model, _ = Recipe().model_for(opened, None)
    return model, judge(_model_input(model), load_limits(limits))


def choose_viewing(illuminant: Illuminant | None, observer_deg: int | None) -> Viewing:
    """`illuminant` is a CIE name, a file with one measured lamp, or its spectrum."""
    if isinstance(illuminant, str):
        is_standard = illuminant.upper() == STANDARD_VIEWING.illuminant
        illuminant = None if is_standard else load_illuminant(illuminant)
    return Viewing(illuminant or STANDARD_VIEWING.illuminant, observer_deg or STANDARD_VIEWING.observer_deg)


def open_input(
    path: FilePath,
    model: FilePath | CameraModel | None = None,
    object_name: str | None = None,
    edges: Sequence[Rectangle] = (),
    progress: Progress = no_progress,
) -> VerdictInput:
    """All that a camera's scan, model or result offers to be judged on."""
    kind = identify(path).kind
    if kind == "scan":
        with open_scan(path) as scan:
            return ScanVerdicts(scan, model, progress).input_for(object_name, edges)
    if model:
        raise InputError(f"{path} is a {kind}, and only a scan takes a model. Leave out `model=`.")
    if kind == "model":
        if edges or object_name:
            raise InputError(f"{path} is a model, with no picture. Leave out `edges=` and `object_name=`.")
        return _model_input(CameraModel.load(path))
    with open_image_result(path) as result:
        return result_input(result, object_name, edges, progress=progress)


def result_input(
    result: ImageResult,
    object_name: str | None = None,
    edges: Sequence[Rectangle] = (),
    check_whole: bool = True,
    progress: Progress = no_progress,
) -> VerdictInput:
    """Reads the whole result, so that a damaged one is never passed, unless `check_whole` is off."""
    if result.layer().name not in ("reflectance", "bands"):
        raise InputError(
            f"{result.path} holds maps, which have no verdict. Verify the result they were made from."
        )
    record = result.record(ImageRecord)
    if object_name not in (None, record.object.name):
        raise InputError(f"{result.path} shows '{record.object.name}', not '{object_name}'.")
    if check_whole:
        result.verify(progress)
    layer = result.layer()
    wavelengths_nm = layer.wavelengths_nm if record.model else np.empty(0)

    def read(rows: slice, columns: slice) -> MaskedPlanes:
        return layer.planes(rows, columns), result.mask[rows, columns]

    measured = [_measure_edge(read, result.shape, wavelengths_nm, each) for each in edges]
    return VerdictInput(record.model, record, result.extras, wavelengths_nm, measured)


def _model_input(model: CameraModel) -> VerdictInput:
    return VerdictInput(model.record, None, model.arrays, model.estimator.wavelengths_nm)


def _measure_edge(
    read: WindowReader, shape: tuple[int, int], wavelengths_nm: Floats, place: Rectangle
) -> EdgeResponse:
    """On the luminance, or where there is no colour, on the mean of the planes."""
    region, where = Region(*place), f"The edge at {Region(*place)}"
    region.require_inside(shape, "edge at")
    if max(region.shape) > _LARGEST_EDGE_PX:
        raise InputError(f"{where} is too large. Give at most {_LARGEST_EDGE_PX} pixels each way.")
    planes, mask = read(region.rows, region.columns)
    if (Mask.SATURATED | Mask.BORDER | Mask.MISSING).found_in(mask).any():
        raise InputError(f"{where} has clipped or missing pixels, which would sharpen it. Choose another.")
    is_coloured = len(wavelengths_nm) > 0 and has_colour(wavelengths_nm)
    weights = xyz_weights(wavelengths_nm, "D50")[:, 1] if is_coloured else np.ones(len(planes))
    try:
        return edge_response(np.tensordot(weights, planes, 1))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
