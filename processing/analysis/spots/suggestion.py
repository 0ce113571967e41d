"""Choosing the places on a result where a probe's spectra would teach the most."""

import math
from itertools import product

import cv2
import numpy as np

from ....base import FilePath, InputError
from ....base.threads import Progress, map_blocks, no_progress
from ....base.units import MM_PER_INCH
from ....estimation.spots import most_informative
from ....spectra import Floats
from ....spectra.grid import resampling_matrix
from ....storage import ImageResult, open_image_result
from ...windows import Window, grid_windows, with_margin
from .listing import MAX_RADIUS_PX, MAX_SPOTS, Spot

_PLACES = 900
_WAVELENGTHS = 16
_USUAL_PROBE_MM = 3.0
# The probe is placed by hand, so the paint must be even for some way round it.
_MARGIN = 1.5
# Added to reflectance before its variation is taken as a share, so that noise does not rule out dark paint.
_DARK = 0.05
_WINDOW_PX = 320


def default_radius_px(result: ImageResult, probe_mm: float | None = None) -> float:
    """The radius of a probe `probe_mm` across; by default 3 mm or, if the scale is unknown, 1 % of the picture."""
    per_inch = result.caption.pixels_per_inch
    if per_inch:
        return round(
            max((_USUAL_PROBE_MM if probe_mm is None else probe_mm) / 2 / MM_PER_INCH * per_inch, 1), 1
        )
    if probe_mm is not None:
        raise InputError(
            f"{result.path} does not say how large a pixel is. Give `radius_px=`, not `probe_mm=`."
        )
    return max(round(min(result.shape) / 200), 2)


def suggest_spots(
    result: FilePath,
    count: int = 16,
    *,
    radius_px: float | None = None,
    probe_mm: float | None = None,
    progress: Progress = no_progress,
) -> list[Spot]:
    """Even, unmasked places that cover the painting's paints, the most useful first."""
    if not 1 <= count <= MAX_SPOTS:
        raise InputError(f"{count} spots cannot be chosen. Give a `count=` from 1 to {MAX_SPOTS}.")
    if None not in (radius_px, probe_mm):
        raise InputError("`radius_px=` and `probe_mm=` both give the probe's size. Leave one out.")
    with open_image_result(result) as opened:
        radius_px = default_radius_px(opened, probe_mm) if radius_px is None else radius_px
        if not 0 < radius_px <= min(MAX_RADIUS_PX, min(opened.shape) / 4) or (probe_mm or 1) < 0:
            raise InputError(
                f"A spot of radius {radius_px:g} px does not suit this picture. Check the probe's size."
            )
        places = _evenest_places(opened, radius_px, progress)
    rows: list[int] = []
    if len(places):
        overlaps = np.hypot(*(np.subtract.outer(along, along) for along in places[:, :2].T)) <= 2 * radius_px
        rows = most_informative(places[:, 4:], places[:, 3], places[:, 2], overlaps, count)
    if len(rows) < count:
        raise InputError(
            f"{result} has room for only {len(rows)} unmasked spots of radius {radius_px:g} px. "
            "Ask for fewer, or give a smaller probe."
        )
    return [
        Spot(f"spot-{number:02}", int(places[row, 0]), int(places[row, 1]), radius_px)
        for number, row in enumerate(rows, 1)
    ]


def _evenest_places(result: ImageResult, radius_px: float, progress: Progress) -> Floats:
    """For each cell of a grid, its evenest place as x, y, roughness, uncertainty and spectrum."""
    (height, width), grid = result.shape, result.wavelengths_nm
    step = max(each for each in (1, 4, 8, 16) if each <= max(radius_px / 2, 1))
    reach = math.ceil(_MARGIN * radius_px / step)
    cell = max(round(math.sqrt(height * width / _PLACES) / step), math.ceil(radius_px / step))
    size = step * cell * max(_WINDOW_PX // cell, 1)
    weights = resampling_matrix(grid, np.linspace(grid[0], grid[-1], min(_WAVELENGTHS, len(grid))))
    box = (2 * reach + 1,) * 2

    def search(window: Window) -> list[Floats]:
        (rows, columns), inner = with_margin(window, reach * step, result.shape)
        planes = np.nan_to_num(result.reflectance.reduced(rows, columns, step, weights=weights), copy=False)
        uncertainty = result.uncertainty.reduced(rows, columns, step)[0]
        masked = result.mask.reduced(rows, columns, step)[0]
        variance = np.zeros(masked.shape, np.float32)
        for plane in planes:
            squares = cv2.blur(plane * plane, box)
            plane[:] = cv2.blur(plane, box)
            variance += np.abs(squares - plane * plane) / (np.abs(plane) + _DARK) ** 2
        roughness = np.sqrt(variance / len(planes))
        near_mask = cv2.dilate(masked, np.ones(box), borderType=cv2.BORDER_CONSTANT, borderValue=(1,))
        roughness[near_mask > 0] = np.inf

        places = []
        tops, lefts = (range(span.start // step, math.ceil(span.stop / step), cell) for span in inner)
        for cell_top, cell_left in product(tops, lefts):
            part = roughness[cell_top : cell_top + cell, cell_left : cell_left + cell]
            y, x = np.add(divmod(part.argmin(), part.shape[1]), (cell_top, cell_left))
            if np.isfinite(roughness[y, x]):
                centre = columns.start + x * step + step // 2, rows.start + y * step + step // 2
                places.append(np.array([*centre, roughness[y, x], uncertainty[y, x], *planes[:, y, x]]))
        return places

    found = map_blocks(search, grid_windows(result.shape, (size, size)), progress=progress)
    return np.array([place for places in found for place in places])
