"""Fitting a model to a scan's chart, and saving it."""

from numpy.typing import ArrayLike

from ...base import FilePath, InputError, require_new
from ...base.threads import Progress, no_progress
from ...estimation import METHODS
from ...spectra import Floats, Spectra, load_spectra
from ...storage import Role, open_scan, write_model
from ..correction import Align
from .fitting import QUICK_RIVALS, fit_model
from .model import CameraModel


def calibrate(
    scan: FilePath,
    output: FilePath,
    *,
    chart: Spectra | FilePath | None = None,
    grid: tuple[int, int] | None = None,
    corners: ArrayLike | None = None,
    method: str = "auto",
    paints: Spectra | FilePath | None = None,
    verification: Spectra | FilePath | None = None,
    wavelengths_nm: Floats | None = None,
    object_name: str | None = None,
    align: Align = "auto",
    compare: bool = False,
    progress: Progress = no_progress,
) -> CameraModel:
    """Fit a model to the chart in `scan`, and write it to `output`.

    `chart` is the chart's reference: by default the one stored with the scan, or else a ColorChecker Classic.
    `corners` are the corner patches' centres, clockwise from the first; without them the chart is searched
    for. `paints` adds the user's own spectra to what the estimator knows. `verification` is the reference for
    an imported scan's second chart. With `compare`, every method's left-out error is measured, and not only
    the quick ones'.
    """
    require_new(output)
    if paints is not None and method != "auto":
        raise InputError('Only `method="auto"` learns from `paints=`. Leave out one or the other.')
    reference, library, second = (
        None if each is None else load_spectra(each) for each in (chart, paints, verification)
    )
    with open_scan(scan) as opened:
        if second and not opened.current(Role.VERIFICATION):
            raise InputError(
                f"{scan} has no frames of a second chart. Leave out `verification=`, or import them with "
                "the role 'verification'."
            )
        shows_chart = bool(opened.current(Role.CHART) or reference or grid) or corners is not None
        from_curves = not shows_chart and "system" in opened.header.spectra
        model, _ = fit_model(
            opened,
            method,
            wavelengths_nm,
            align,
            object_name=object_name,
            from_curves=from_curves,
            reference=reference,
            grid=grid,
            corners=corners,
            paints=library,
            verification=second,
            rivals=METHODS if compare else QUICK_RIVALS,
            progress=progress,
        )
    write_model(output, model.stored)
    return model
