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
    offsets = _corner_motions(alignment, shape)[:, None] - _corner_motions(chart, shape)
    apart_px = np.sqrt(np.mean(np.sum(offsets**2, axis=2), axis=2))
    nearest = apart_px.argmin(axis=1)
    misplaced = np.flatnonzero(
        apart_px.diagonal() > max(_CLEARLY * apart_px.min(axis=1).max(), _LEAST_APART_PX)
    )
    if len(set(nearest[misplaced])) < 2:
        return None
    first = misplaced[0]
    return Check(
        name="filters' order",
        status="fail",
        finding=f"{len(misplaced)} bands are shifted and scaled just as other bands of the chart are: "
        f"'{names[first]}' seems to have been taken through the filter of '{names[nearest[first]]}'.",
        remedy="Check the wheel's slots, or which file is listed for which band, and retake or import the object.",
    )


def _corner_motions(alignment: AlignmentFigures, shape: tuple[int, int]) -> Floats:
    """(bands, x and y, corners), from the mean of all bands, so that it does not matter which is the reference."""
    height, width = shape
    corners = np.array(alignment.maps) @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
    return np.asarray(corners - corners.mean(axis=0))
