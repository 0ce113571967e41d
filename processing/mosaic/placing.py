"""Placing tiles: roughly by correlation and by their stated positions, then exactly by points tracked between them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...base import InputError
from ...base.errors import some
from ...base.threads import map_blocks
from ...spectra import Floats
from ...storage import Tile
from ...storage.scan.readings import MAX_TILES
from ..correction.corrected import CorrectedBand
from .adjustment import Adjustment, adjust
from .correlation import Peak, Thumbnail
from .layout import TileLayout, lay_out
from .stage import Pair, Stage, fit_stage, is_near, joined_groups, neighbours, nominal_stage, stated_places
from .tracking import Tracks, track

MAX_UNPLACED_TILES = 64
"""Tiles with no positions are compared in every pair, which takes time as their square."""

_CONVINCING, _POSSIBLE = 0.5, 0.25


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
    found = map_blocks(lambda pair: thumbnails[pair[0]].peaks(thumbnails[pair[1]]), pairs)
    peaks = dict(zip(pairs, found, strict=True))
    stage = None
    if places is not None:
        clear = {
            pair: each[0].offset for pair, each in peaks.items() if each and each[0].correlation > _CONVINCING
        }
        stage = fit_stage(places, clear, nominal_stage(tiles, places, pixels_per_inch), shape)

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
    overlaps = adjustment.overlaps()
    retried = track_all({pair: [offset] for pair, offset in overlaps.items() if pair not in matches})
    unmatched = [pair for pair, tracks in retried.items() if tracks.has_detail and not tracks.is_match]
    if gained := {pair: tracks for pair, tracks in retried.items() if tracks.is_match}:
        matches |= gained
        adjustment, stage = _adjust_with_stage(matches, stage, len(tiles), shape)
    return lay_out(tiles, adjustment, stage, matches, unmatched)


def _guesses(peaks: Sequence[Peak], expected: Floats | None, shape: tuple[int, int]) -> list[Floats]:
    """The offsets to try, in order. One near the stage's comes first, as a repeating pattern has others."""
    guesses = [peak.offset for peak in peaks[:1] if peak.correlation > _CONVINCING]
    if expected is None:
        return guesses
    near = [peak for peak in peaks if peak.correlation > _POSSIBLE and is_near(peak.offset, expected, shape)]
    if near and near[0] is peaks[0]:
        return [near[0].offset, expected]
    return [*(peak.offset for peak in near[:1]), expected, *guesses]


def _require_joined(tiles: Sequence[Tile], matches: Mapping[Pair, Tracks]) -> None:
    groups = joined_groups(len(tiles), matches)
    if loose := [tile.label for tile, group in zip(tiles, groups, strict=True) if group]:
        raise InputError(
            f"Cannot place tiles {some(loose)}: they share no detail with the rest. Check that they overlap by a "
            "tenth of the frame or more. Plain tiles need `x_mm` and `y_mm`, and the picture's pixels per inch."
        )


def _adjust_with_stage(
    matches: Mapping[Pair, Tracks], stage: Stage | None, count: int, shape: tuple[int, int]
) -> tuple[Adjustment, Stage | None]:
    if not stage:
        return adjust(matches, np.zeros((count, 2)), shape), None
    adjustment = adjust(matches, stage.pixels, shape)
    poses = adjustment.poses.copy()
    shifts = poses[:, :2]
    stage = stage.refitted({pair: shifts[pair[1]] - shifts[pair[0]] for pair in matches}, shape)
    # Each group of joined tiles goes where the stage put most of them, so that one stray does not drag it.
    groups = joined_groups(count, matches)
    for group in np.unique(groups):
        shifts[groups == group] += np.median((stage.pixels - shifts)[groups == group], axis=0)
    return replace(adjustment, poses=poses), stage
