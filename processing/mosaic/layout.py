"""Where each tile lies in the picture, and how well the overlaps bear that out."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...spectra import Floats
from ...storage.capture_records import TileFigures
from ..warp import Warp, frame_outline
from .stage import Pair

_COVERAGE_PX = 400


@dataclass(frozen=True, eq=False)
class TileLayout:
    """`to_frame` maps the picture, of `shape`, to each tile's reference band, and `to_picture` maps back.

    `overlaps` are the pairs that share paint, and `matched` those with points in common.
    `figures` lack what only the light can tell.
    """

    shape: tuple[int, int]
    frame_shape: tuple[int, int]
    to_frame: list[Warp]
    to_picture: list[Warp]
    overlaps: list[Pair]
    matched: set[Pair]
    figures: list[TileFigures]
    rotation_deg: float | None
    lens_px: float

    def outlines(self) -> Floats:
        """(tiles, points, 2): the edges of each frame in the picture."""
        return np.array([warp(frame_outline(self.frame_shape)) for warp in self.to_picture])

    def uncovered(self) -> float:
        """The share of the picture that lies in gaps between tiles. A ragged rim is no gap."""
        scale = _COVERAGE_PX / max(self.shape)
        side = max(round(scale * min(self.frame_shape)), 3)
        size = [round(scale * length) + 2 * side for length in self.shape]
        covered, hull = np.zeros(size, np.uint8), np.zeros(size, np.uint8)
        outlines = np.rint(self.outlines() * scale + side).astype(np.int32)
        for each in outlines:
            cv2.fillConvexPoly(covered, cv2.convexHull(each), (1,))
        cv2.fillConvexPoly(hull, cv2.convexHull(outlines.reshape(-1, 2)), (1,))
        inside = cv2.erode(hull, np.ones((side // 2 | 1,) * 2, np.uint8))
        closed = cv2.morphologyEx(covered, cv2.MORPH_CLOSE, np.ones((side | 1,) * 2, np.uint8))
        return float(np.sum((closed > covered) & (inside > 0)) / covered.sum())
