"""Placing tiles: roughly by correlation and by their stated positions, then exactly by points tracked between them."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ...base import InputError
from ...base.errors import some
from ...base.threads import map_blocks
from ...spectra import Floats
from ...storage import Tile
from ...storage.capture_records import TileFigures
from ...storage.scan.readings import MAX_TILES
from ..correction.corrected import CorrectedBand
from ..warp import Warp, frame_outline
from .adjustment import Adjustment, adjust
from .correlation import Peak, Thumbnail
from .layout import TileLayout
from .stage import Pair, Stage, fit_stage, is_near, neighbours, nominal_stage, stated_places
from .tracking import Tracks, track

MAX_UNPLACED_TILES = 64
"""Tiles with no positions are compared in every pair, which takes time as their square."""

_CONVINCING, _POSSIBLE = 0.5, 0.25
# Tiles that share less of a frame than this touch only at a corner.
_LEAST_OVERLAP = 0.05
_SIGNIFICANT = 3


def require_few_enough(tiles: Sequence[Tile], shape: tuple[int, int]) -> None:
    if len(tiles) > MAX_TILES:
        raise InputError(
            f"{len(tiles)} tiles are more than the {MAX_TILES} that can be joined. Import them as several objects."
        )
    if len(tiles) > MAX_UNPLACED_TILES and stated_places(tiles, shape) is None:
        raise InputError(
            f"{len(tiles)} tiles have no positions, and at most {MAX_UNPLACED_TILES} can be placed without. "
            "Import them with `row` and `column`, or `x_mm` and `y_mm`."
        )


def place_tiles(
    tiles: Sequence[Tile], frames: Sequence[CorrectedBand], pixels_per_inch: float | None
) -> TileLayout:
    """`frames` holds each tile's reference band."""
    shape = frames[0].counts.sensor.shape
    places = stated_places(tiles, shape)
    thumbnails = map_blocks(lambda frame: Thumbnail(frame.overview, frame.cell_px), frames)
    pairs = neighbours(places, len(tiles))
    peaks = dict(
        zip(
            pairs, map_blocks(lambda pair: thumbnails[pair[0]].peaks(thumbnails[pair[1]]), pairs), strict=True
        )
    )
    best = {
        pair: each[0].offset for pair, each in peaks.items() if each and each[0].correlation > _CONVINCING
    }
    stage = (
        None
        if places is None
        else fit_stage(places, best, nominal_stage(tiles, places, pixels_per_inch), shape)
    )

    def first_match(pair: Pair, offsets: Sequence[Floats]) -> Tracks | None:
        tracks = None
        for offset in offsets:
            if (tracks := track(frames[pair[0]].read, frames[pair[1]].read, offset, shape)).is_match:
                break
        return tracks

    def track_all(guesses: Mapping[Pair, Sequence[Floats]]) -> dict[Pair, Tracks]:
        tracked = map_blocks(lambda pair: first_match(pair, guesses[pair]), list(guesses))
        return {pair: tracks for pair, tracks in zip(guesses, tracked, strict=True) if tracks}

    tracked = track_all(
        {pair: _guesses(peaks[pair], stage.offset(pair) if stage else None, shape) for pair in pairs}
    )
    matches = {pair: tracks for pair, tracks in tracked.items() if tracks.is_match}
    if not stage:
        _require_joined(tiles, matches)
    adjustment, stage = _adjust_with_stage(matches, stage, len(tiles), shape)

    # Tiles that turn out to overlap, though they were not matched, get a second chance where they now lie.
    overlaps = _overlaps(adjustment)
    retried = track_all({pair: [offset] for pair, offset in overlaps.items() if pair not in matches})
    unmatched = [pair for pair, tracks in retried.items() if tracks.has_detail and not tracks.is_match]
    if gained := {pair: tracks for pair, tracks in retried.items() if tracks.is_match}:
        matches |= gained
        adjustment, stage = _adjust_with_stage(matches, stage, len(tiles), shape)
    return _lay_out(tiles, adjustment, stage, matches, unmatched)


def _guesses(peaks: Sequence[Peak], expected: Floats | None, shape: tuple[int, int]) -> list[Floats]:
    """The offsets to try, in order. One near the stage's comes first, as a repeating pattern has others."""
    guesses = [peak.offset for peak in peaks[:1] if peak.correlation > _CONVINCING]
    if expected is None:
        return guesses
    near = [peak for peak in peaks if peak.correlation > _POSSIBLE and is_near(peak.offset, expected, shape)]
    if near and near[0] is peaks[0]:
        return [near[0].offset, expected]
    return [*(peak.offset for peak in near[:1]), expected, *guesses]


def _groups(count: int, pairs: Sequence[Pair]) -> list[int]:
    """For each tile, the first of those that matches join it to."""
    group = list(range(count))
    for first, second in pairs:
        old, new = max(group[first], group[second]), min(group[first], group[second])
        group = [new if each == old else each for each in group]
    return group


def _require_joined(tiles: Sequence[Tile], matches: Mapping[Pair, Tracks]) -> None:
    group = _groups(len(tiles), list(matches))
    largest = max(group, key=group.count)
    if loose := [tile.label for tile, own in zip(tiles, group, strict=True) if own != largest]:
        raise InputError(
            f"Cannot place tiles {some(loose)}: they share no detail with the rest. Check that they overlap by a "
            "tenth of the frame or more. Plain tiles need `x_mm` and `y_mm`, and the picture's pixels per inch."
        )


def _adjust_with_stage(
    matches: Mapping[Pair, Tracks], stage: Stage | None, count: int, shape: tuple[int, int]
) -> tuple[Adjustment, Stage | None]:
    if not stage:
        return adjust(matches, np.zeros((count, 2)), shape), None
    adjustment = adjust(matches, stage.places @ stage.matrix.T, shape)
    shifts = adjustment.poses[:, :2]
    stage = stage.refitted({pair: shifts[pair[1]] - shifts[pair[0]] for pair in matches}, shape)
    # Each group of joined tiles goes where the stage put most of them, so that one stray does not drag it.
    group = np.array(_groups(count, list(matches)))
    for each in np.unique(group):
        shifts[group == each] += np.median((stage.places @ stage.matrix.T - shifts)[group == each], axis=0)
    return adjustment, stage


def _overlaps(adjustment: Adjustment) -> dict[Pair, Floats]:
    shifts, size = adjustment.poses[:, :2], np.array(adjustment.shape[::-1])
    shares = np.maximum(1 - np.abs(shifts[:, None] - shifts) / size, 0).prod(axis=2)
    pairs = combinations(range(len(shifts)), 2)
    return {(a, b): shifts[b] - shifts[a] for a, b in pairs if shares[a, b] > _LEAST_OVERLAP}


def _rotation(stage: Stage, shifts: Floats) -> tuple[float, bool]:
    """The camera's turn against the stage in radians, and whether the stage is exact enough to show it."""
    stated = stage.places @ stage.matrix.T
    spread = np.sum((stated - stated.mean(axis=0)) ** 2)
    scatter = np.sum((shifts - stated - np.mean(shifts - stated, axis=0)) ** 2) / max(2 * len(shifts) - 6, 1)
    # Each of the stage's axes, modulo a quarter turn, weighted by how far the tiles reach along it.
    axes = stage.matrix[0] + 1j * stage.matrix[1]
    angle = (
        float(np.angle(np.sum((axes / np.abs(axes)) ** 4 * np.var(stage.places, axis=0) * np.abs(axes) ** 2)))
        / 4
    )
    return angle, len(shifts) > 3 and abs(angle) > _SIGNIFICANT * math.sqrt(scatter / spread)


def _lay_out(
    tiles: Sequence[Tile],
    adjustment: Adjustment,
    stage: Stage | None,
    matches: Mapping[Pair, Tracks],
    unmatched: Sequence[Pair],
) -> TileLayout:
    frame_shape, shifts = adjustment.shape, adjustment.poses[:, :2]
    # Rows and columns may have been moved by hand, so only millimetres say which way is level.
    is_measured = matches and all(tile.x_mm is not None for tile in tiles)
    angle, is_known = _rotation(stage, shifts) if stage and is_measured else (0.0, False)
    cosine, sine = (math.cos(angle), math.sin(angle)) if is_known else (1, 0)
    level = Warp(np.array([[cosine, sine, 0], [-sine, cosine, 0]], float))
    edges = np.concatenate(
        [level(adjustment.to_picture(tile)(frame_outline(frame_shape))) for tile in range(len(tiles))]
    )
    level = level.then(Warp.scaling(1, -edges.min(axis=0)))
    width, height = (np.ptp(edges, axis=0) + 1).astype(int).tolist()

    lens = Warp.bent(adjustment.bend, frame_shape)
    through_lens = lens.inverse(frame_shape)
    poses = [adjustment.pose(tile).then(level) for tile in range(len(tiles))]
    seams = {pair: _seam_px(adjustment.gaps(pair, tracks)) for pair, tracks in matches.items()}
    centre = (np.array([frame_shape[::-1]]) - 1) / 2
    group = _groups(len(tiles), list(matches))
    figures, largest = [], max(group, key=group.count)
    for index, (tile, pose) in enumerate(zip(tiles, poses, strict=True)):
        own = [seam_px for pair, seam_px in seams.items() if index in pair]
        x_px, y_px = pose(centre)[0].tolist()
        off_px = (
            float(np.linalg.norm(shifts[index] - stage.matrix @ stage.places[index]))
            if stage and own
            else None
        )
        figures.append(
            TileFigures(
                name=tile.label,
                x_px=x_px,
                y_px=y_px,
                placed_by="overlaps" if own and group[index] == largest else "stage",
                off_stage_px=off_px,
                seam_px=max(own, default=None),
                unmatched=tuple(tiles[sum(pair) - index].label for pair in unmatched if index in pair),
            )
        )
    return TileLayout(
        (height, width),
        frame_shape,
        [pose.inverse(frame_shape).then(through_lens) for pose in poses],
        [lens.then(pose) for pose in poses],
        list(_overlaps(adjustment)),
        set(matches),
        figures,
        math.degrees(angle) if is_known else None,
        through_lens.radial_px,
    )


def _seam_px(gaps: Floats) -> float:
    return float(np.median(np.linalg.norm(gaps, axis=1)))
