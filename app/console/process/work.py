"""The Process page's two jobs. Each works from the choices as they were when it was started."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ....base import InputError
from ....base.threads import Progress
from ....processing import calibrate, process
from ....processing.imaging.model import CameraModel
from ....spectra import load_spectra
from ....spectra.chart_layout import parse_grid
from ..coatings.state import CoatingsState
from ..folder import Folder
from ..jobs import Console, Job
from ..painting.state import PaintingState
from .state import CORNERS
from .view import ProcessView


def start_calibration(console: Console, view: ProcessView) -> Job:
    name = view.state.model_name.strip() or view.unused_model_name

    def work() -> str:
        _calibrate(console.folder, view, console.folder.path(name), job.meter)
        return f"Wrote {name}."

    _require_all_corners(view)
    job = Job(console.folder, "Calibrating", view.state, onward=view.state.with_own_model(name))
    console.start(job, work)
    return job


def start_processing(console: Console, view: ProcessView) -> Job:
    """With no model chosen, whatever was said of the chart is used to fit one, which the result then holds."""
    folder, state = console.folder, view.state
    output = folder.path(state.result_name.strip() or view.unused_result_name)
    name = output.relative_to(folder.root).as_posix()
    estimates = bool(view.scan and view.scan.is_camera) and not state.bands_only

    def work() -> str:
        model: Path | CameraModel | None = folder.path(state.model) if estimates and state.model else None
        if estimates and not model and (state.corners or state.chart or state.grid):
            with TemporaryDirectory(prefix=".", dir=folder.root) as scratch:
                model = _calibrate(folder, view, Path(scratch, "model.h5"), job.meter)
        process(
            folder.path(state.scan),
            output,
            model=model,
            method=state.method if estimates and state.method else None,
            object_name=state.object or None,
            align=state.align,
            bands_only=state.bands_only,
            spots=folder.path(state.spots) if estimates and state.spots else None,
            spot_spectra=[folder.path(each) for each in state.spot_spectra if estimates],
            scale=state.spot_scale if estimates and state.spot_spectra and state.spot_scale else None,
            progress=job.meter,
        )
        return f"Wrote {name}."

    if estimates:
        _require_all_corners(view)
    onward = PaintingState(file=name) if view.scan and view.scan.is_camera else CoatingsState(file=name)
    job = Job(folder, "Processing", state, onward)
    console.start(job, work)
    return job


def _calibrate(folder: Folder, view: ProcessView, output: Path, progress: Progress) -> CameraModel:
    state = view.state
    chart = load_spectra(folder.path(state.chart), scale=state.chart_scale or None) if state.chart else None
    return calibrate(
        folder.path(state.scan),
        output,
        chart=chart,
        grid=parse_grid(state.grid) if state.grid.strip() else None,
        corners=[corner[:2] for corner in state.corner_pixels] or None,
        method=state.method or "auto",
        object_name=view.chart_object,
        align=state.align,
        progress=progress,
    )


def _require_all_corners(view: ProcessView) -> None:
    if 0 < (count := len(view.state.corners)) < CORNERS:
        raise InputError(
            f"Only {count} of the corners are clicked. Click all four, or press “Clear corners”."
        )
