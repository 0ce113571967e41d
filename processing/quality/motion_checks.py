"""What the alignment of an object's bands shows, beside that of a chart through the same filters."""

import numpy as np

from ...spectra import Floats
from ...storage import Check
from ...storage.capture_records import AlignmentFigures
from ..correction import ImageSource
from .stored_checks import MOVEMENT

# With fewer filters, a camera that is nudged between them could mimic another order.
_LEAST_SETUPS = 4
# A band is out of place if it lies this many times further from its own filter's place than any band does from the
# nearest filter's, and by more than the fits' own error.
_CLEARLY, _LEAST_APART_PX = 4, 0.15


def movement_check(image: ImageSource, chart: AlignmentFigures) -> Check | None:
    """Whether the object's bands lay further apart than the rig alone puts them."""
    if not (alignment := image.figures.alignment):
        return None
    moved_px = max(max(alignment.shift_px) - max(chart.shift_px), 0)
    finding = (
        f"The object's bands lay {moved_px:.1f} px further apart than the chart's, before they were aligned."
    )
    return MOVEMENT.made(100 * moved_px / max(image.shape), finding)


def filter_order_check(
    image: ImageSource, chart: AlignmentFigures, chart_bands: tuple[str, ...]
) -> Check | None:
    """Whether each band was taken through its own filter. Listed only if some were not.

    No two filters are equally thick or flat, so each shifts and scales the picture in its own way, whatever it shows.
    """
    alignment, names = image.figures.alignment, image.figures.bands
    if (
        not alignment
        or names != chart_bands
        or len({band.setup_name for band in image.bands}) < _LEAST_SETUPS
    ):
        return None
    shape = image.figures.mosaic.tile_shape if image.figures.mosaic else image.shape
    own, of_chart = _corners(alignment, shape), _corners(chart, shape)
    # The two may have different reference bands. The mean allows for that under any order, and the median where one
    # filter was used twice.
    common = (average(own - of_chart, axis=0) for average in (np.mean, np.median))
    candidates = (np.linalg.norm((own - each)[:, None] - of_chart, axis=2).mean(axis=2) for each in common)
    apart_px = min(candidates, key=lambda each: each.min(axis=1).max())
    nearest = apart_px.argmin(axis=1)
    misplaced = np.flatnonzero(
        apart_px.diagonal() > max(_CLEARLY * apart_px.min(axis=1).max(), _LEAST_APART_PX)
    )
    # Frames that were aligned beforehand would all lie nearest to one filter.
    if not len(misplaced) or 2 * len(set(nearest)) <= len(names):
        return None
    first = misplaced[0]
    return Check(
        name="filters' order",
        status="fail",
        finding=f"By how it is shifted and scaled, band '{names[first]}' was taken through the filter of "
        f"'{names[nearest[first]]}'. Bands out of place: {len(misplaced)}.",
        remedy="Check the wheel's slots, or which file is listed for which band, and retake or import the object.",
    )


def _corners(alignment: AlignmentFigures, shape: tuple[int, int]) -> Floats:
    """Where each band has the picture's corners, as (bands, x and y, corners)."""
    height, width = shape
    return np.asarray(np.array(alignment.maps) @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
