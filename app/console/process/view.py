"""What the Process page shows of a scan and a model."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....processing import Region, verify
from ....processing.analysis.views import chart_view
from ....processing.imaging.cubes import is_cube
from ....processing.imaging.model import CameraModel
from ....processing.quality.judging import Verdict
from ....storage import Role, open_scan
from ...summaries.painting import METHOD_NAMES, method_table
from ...summaries.tables import Table
from ..catalogue import Catalogue
from ..folder import File, stem_of
from ..state import View
from .state import ProcessState


class ScanFacts(NamedTuple):
    file: File
    fingerprint: str
    is_camera: bool
    simulated: bool
    is_cube: bool
    has_chart: bool
    objects: tuple[str, ...]
    about: str
    notes: tuple[str, ...]
    """What was assumed when it was imported."""


@dataclass(frozen=True, eq=False)
class SmallPicture:
    """A reduced picture that stands for a frame of `shape`, and is enlarged when the view is zoomed."""

    shape: tuple[int, int]
    pixels: NDArray[np.uint8]

    def draw(self, region: Region, step: int) -> NDArray[np.uint8]:
        scale_y, scale_x = np.divide(self.pixels.shape[:2], self.shape)
        to_pixels = [
            [step * scale_x, 0, (region.left + step / 2) * scale_x - 0.5],
            [0, step * scale_y, (region.top + step / 2) * scale_y - 0.5],
        ]
        size = -(-region.width // step), -(-region.height // step)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        drawn = cv2.warpAffine(
            self.pixels, np.array(to_pixels), size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(drawn, np.uint8)


class ModelFacts(NamedTuple):
    """The `verdict`, `errors` and `overlay` are None unless it was fitted to the very scan that is chosen."""

    about: str
    verdict: Verdict | None = None
    errors: Table | None = None
    overlay: NDArray[np.uint8] | None = None


@dataclass(eq=False)
class ProcessView(View[ProcessState]):
    scans: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    spectra_files: list[str] = field(default_factory=list)
    spot_lists: list[str] = field(default_factory=list)
    probe_scans: list[str] = field(default_factory=list)
    importable: list[str] = field(default_factory=list)
    scan: ScanFacts | None = None
    model: ModelFacts | None = None
    picture: SmallPicture | None = None
    unused_model_name: str = ""
    unused_result_name: str = ""

    @property
    def chart_object(self) -> str | None:
        """An imported scan may hold its chart as an object."""
        return None if self.scan is None or self.scan.has_chart else self.state.object or None


def load_process(catalogue: Catalogue, state: ProcessState) -> ProcessView:
    folder = catalogue.folder
    view = ProcessView(
        state,
        scans=catalogue.stored("camera scan", "goniometer scan"),
        models=catalogue.stored("camera model"),
        spectra_files=catalogue.tables,
        spot_lists=catalogue.names("spot list"),
        probe_scans=catalogue.stored("goniometer scan", "goniometer result"),
        importable=catalogue.importable(),
    )
    view.settle(scan=state.scan or next(iter(view.scans), ""))
    if view.state.scan:
        with view.attempting():
            view.scan = _scan_facts(folder.file(view.state.scan))
    if (scan := view.scan) is None:
        return view
    view.simulated = scan.simulated
    stem = stem_of(view.state.scan, "-scan")
    view.unused_model_name = folder.unused_name(f"{stem}-model")
    view.unused_result_name = folder.unused_name(f"{stem}-bands" if state.bands_only else f"{stem}-result")
    if not scan.is_camera:
        return view
    if len(scan.objects) > 1:
        view.settle(object=state.object or scan.objects[0])
    with view.attempting():
        view.picture = _chart_picture(scan.file, view.chart_object)
    if state.model and not state.bands_only:
        with view.attempting():
            view.model = _model_facts(folder.file(state.model), scan.fingerprint)
            if view.picture and view.model.overlay is not None:
                view.picture = _overlay_picture(
                    folder.file(state.model), scan.fingerprint, view.picture.shape
                )
    return view


@lru_cache(8)
def _scan_facts(file: File) -> ScanFacts:
    with open_scan(file.path) as scan:
        header = scan.header
        parts = [f"{len(header.bands)} bands" if header.bands else f"{len(header.geometries)} angles"]
        if header.tiles:
            parts.append(f"{len(header.tiles)} tiles")
        parts.append(f"{scan.frames_done} of {scan.frames_planned} readings")
        is_camera = header.instrument == "camera"
        return ScanFacts(
            file,
            scan.fingerprint,
            is_camera=is_camera,
            is_cube=is_camera and is_cube(scan),
            simulated=header.simulated,
            has_chart=Role.CHART in scan.role_counts,
            objects=tuple(scan.targets()) if is_camera else (),
            about=" · ".join(parts),
            notes=header.notes,
        )


@lru_cache(4)
def _chart_picture(scan: File, object_name: str | None) -> SmallPicture:
    pixels, shape = chart_view(scan.path, object_name)
    return SmallPicture(shape, pixels)


@lru_cache(4)
def _overlay_picture(model: File, scan_fingerprint: str, shape: tuple[int, int]) -> SmallPicture:
    overlay = _model_facts(model, scan_fingerprint).overlay
    assert overlay is not None
    return SmallPicture(shape, overlay)


@lru_cache(4)
def _model_facts(file: File, scan_fingerprint: str) -> ModelFacts:
    model = CameraModel.load(file.path)
    record, method = model.record, METHOD_NAMES[model.record.method]
    if record.scan.fingerprint != scan_fingerprint:
        return ModelFacts(
            f"{file.name} was fitted to other readings, in {record.scan.name}. Method: {method}. "
            "Process tries it on this scan's own chart, and the result's verdict says how it did."
        )
    return ModelFacts(
        f"{file.name} was fitted to this scan. Method: {method}. Its verdict is on the chart and references alone.",
        verify(file.path),
        method_table(record.left_out, record.method),
        model.arrays.get("chart/overlay"),
    )
