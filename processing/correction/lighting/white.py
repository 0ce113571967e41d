"""The white tile: finding it in its frame, and how much it reflects."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....spectra import Floats, resample
from ....storage import Band, Mask, ScanHeader
from ...rasters import thumbnail
from ..counts import ReducedTake
from .flat import WEAK_REFERENCE, Flat

# The tile is what reaches this share of the brightest level, and no more than its inverse.
_PLATEAU = 0.6
# A glint covers less of the frame than this, and the tile beside or under it is this many times as large.
_GLINT_AREA, _TILE_OVER_GLINT = 0.01, 8
# A dimmer plateau is the surround, not the tile. One that fills most of the frame must be brighter still.
_DIMMEST_TILE, _DIMMEST_BOARD = 0.1, 0.45
_MOST_CLIPPED = 0.01
_SAMPLED_BLOCKS = 10_000


class White(NamedTuple):
    """`level` is the tile's response before scaling, and zero if it has no light.

    `tilt` is the share by which that changes across the tile, and `picture` a thumbnail of the responses.
    """

    level: float = 0.0
    is_clipped: bool = False
    has_glint: bool = False
    tilt: float = 0.0
    picture: Floats | None = None


def measure_white(white: ReducedTake, channel: int, flat: Flat) -> White:
    net, clipped = white.net[channel], white.clipped[channel]
    response = net * flat.per_rate
    response[Mask.WEAK.found_in(flat.mask)] = 0
    plateau, has_glint = _find_tile(response, clipped)
    inner = cv2.erode(plateau.view(np.uint8), np.ones((5, 5), np.uint8)).astype(bool)
    tile = np.flatnonzero(inner if inner.any() else plateau)
    tile = tile[:: max(1, tile.size // _SAMPLED_BLOCKS)]
    if not tile.size or net.take(tile).mean() < WEAK_REFERENCE * white.counts.full_scale:
        return White()
    level = float(np.median(response.take(tile)))
    return White(
        level / white.counts.exposure,
        bool(clipped.take(tile).mean() > _MOST_CLIPPED),
        has_glint,
        _tilt(response.take(tile) / level, np.column_stack(np.unravel_index(tile, net.shape))),
        thumbnail(response) / white.counts.exposure,
    )


def _find_tile(response: Floats, clipped: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], bool]:
    """The brightest plateau, unless it is a speck beside a much larger one. Also whether there was a speck."""
    block = np.ones((3, 3), np.uint8)
    eroded = cv2.erode(response, block)
    top = float(eroded.max())
    plateau = response > _PLATEAU * top
    if plateau.mean() < _GLINT_AREA:
        # The level that a tile of the least size would reach, once the speck and its halo are set aside.
        speck = cv2.dilate(plateau.view(np.uint8), block, iterations=2).astype(bool)
        size = min(_TILE_OVER_GLINT * int(plateau.sum()), eroded.size - 1)
        level = float(np.partition(np.where(speck, 0, eroded).ravel(), -size)[-size]) if size else 0.0
        larger = (response > _PLATEAU * level) & (response < level / _PLATEAU) & ~speck
        is_board = larger.mean() > 0.5
        dimmest = _DIMMEST_BOARD if is_board and not clipped[plateau].any() else _DIMMEST_TILE
        if level > dimmest * top:
            return larger, True
    elif 0 < clipped[plateau].mean() < 1 / _TILE_OVER_GLINT:
        # A clipped speck that stands clear of the tile's own level says nothing against the exposure.
        level = float(np.median(response[plateau]))
        if np.median(response[plateau & clipped]) > 1.1 * level:
            speck = cv2.dilate(clipped.view(np.uint8), block).astype(bool)
            return plateau & ~speck, bool(cv2.erode(clipped.view(np.uint8), block).any())
    return plateau, False


def _tilt(shares: Floats, places: NDArray[np.intp]) -> float:
    """The range of the plane that fits the tile, less what its noise could give."""
    usual = np.abs(shares - 1) < 0.25
    design = np.column_stack([places - places.mean(axis=0), np.ones(len(places))])[usual]
    if len(design) < 10:
        return 0.0
    plane = design @ np.linalg.lstsq(design, shares[usual])[0]
    return max(float(np.ptp(plane) - 15 * np.std(shares[usual] - plane) / np.sqrt(len(plane))), 0.0)


def tile_reflectance(header: ScanHeader, band: Band) -> float:
    """From the tile's certificate, as this band sees it."""
    tile, system = (header.spectra.get(name) for name in ("white", "system"))
    if tile is None:
        return 1.0
    if system is not None and band.name in system.names:
        weights = system.values[system.row_of(band.name)]
        values = resample(tile.values[0], tile.wavelengths_nm, system.wavelengths_nm, hold_ends=True)
        if weights.any():
            return float(np.average(values, weights=weights))
    bands_nm = [band.wavelength_nm] if band.wavelength_nm else np.arange(430, 680, 10)
    return float(np.interp(bands_nm, tile.wavelengths_nm, tile.values[0]).mean())
