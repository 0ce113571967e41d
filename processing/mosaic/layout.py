"""Where each tile lies in the picture, and how well the overlaps bear that out."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...spectra import Floats
from ...storage import Tile
from ...storage.capture_records import TileFigures
from ..warp import Warp, frame_outline
from .adjustment import Adjustment
from .stage import Pair, Stage, joined_groups
from .tracking import Tracks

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


def lay_out(
    tiles: Sequence[Tile],
    adjustment: Adjustment,
    stage: Stage | None,
    matches: Mapping[Pair, Tracks],
    unmatched: Sequence[Pair],
) -> TileLayout:
    """The picture that just holds the adjusted tiles, levelled if the stage says which way is level."""
    frame_shape = adjustment.shape
    # Rows and columns may have been moved by hand, so only millimetres count.
    is_measured = matches and all(tile.x_mm is not None for tile in tiles)
    angle = stage.rotation(adjustment.poses[:, :2]) if stage and is_measured else None
    cosine, sine = math.cos(angle or 0), math.sin(angle or 0)
    level = Warp(np.array([[cosine, sine, 0], [-sine, cosine, 0]]))
    edges = np.concatenate([level(warp(frame_outline(frame_shape))) for warp in adjustment.to_picture])
    level = level.then(Warp.scaling(1, -edges.min(axis=0)))
    width, height = (np.ptp(edges, axis=0) + 1).astype(int).tolist()

    lens = Warp.bent(adjustment.bend, frame_shape)
    through_lens = lens.inverse(frame_shape)
    poses = [adjustment.pose(tile).then(level) for tile in range(len(tiles))]
    return TileLayout(
        shape=(height, width),
        frame_shape=frame_shape,
        to_frame=[pose.inverse(frame_shape).then(through_lens) for pose in poses],
        to_picture=[lens.then(pose) for pose in poses],
        overlaps=list(adjustment.overlaps()),
        matched=set(matches),
        figures=_tile_figures(tiles, poses, adjustment, stage, matches, unmatched),
        rotation_deg=None if angle is None else math.degrees(angle),
        lens_px=through_lens.radial_px,
    )


def _tile_figures(
    tiles: Sequence[Tile],
    poses: Sequence[Warp],
    adjustment: Adjustment,
    stage: Stage | None,
    matches: Mapping[Pair, Tracks],
    unmatched: Sequence[Pair],
) -> list[TileFigures]:
    seams_px = worst_by_tile(
        {
            pair: float(np.median(np.linalg.norm(adjustment.gaps(pair, tracks), axis=1)))
            for pair, tracks in matches.items()
        }
    )
    strangers = defaultdict(list)
    for first, second in unmatched:
        strangers[first].append(tiles[second].label)
        strangers[second].append(tiles[first].label)
    off_stage_px = np.linalg.norm(adjustment.poses[:, :2] - stage.pixels, axis=1).tolist() if stage else None
    groups = joined_groups(len(tiles), matches)
    centre = (np.array([adjustment.shape[::-1]]) - 1) / 2
    figures = []
    for index, (tile, pose) in enumerate(zip(tiles, poses, strict=True)):
        x_px, y_px = pose(centre)[0].tolist()
        is_matched = index in seams_px
        figures.append(
            TileFigures(
                name=tile.label,
                x_px=x_px,
                y_px=y_px,
                placed_by="overlaps" if is_matched and groups[index] == 0 else "stage",
                off_stage_px=off_stage_px[index] if off_stage_px and is_matched else None,
                seam_px=seams_px.get(index),
                unmatched=tuple(strangers[index]),
            )
        )
    return figures


def worst_by_tile(figures: Mapping[Pair, float]) -> dict[int, float]:
    """For each tile that is in some pair, the largest of its pairs' figures."""
    worst: dict[int, float] = {}
    for pair, figure in figures.items():
        for tile in pair:
            worst[tile] = max(figure, worst.get(tile, figure))
    return worst
