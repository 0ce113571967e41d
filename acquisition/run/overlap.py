"""Checking each move of the easel against the picture, since most easels cannot tell when they stall."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...instruments import InstrumentError
from ...spectra import Floats
from ...storage import Reading, Tile
from ..config.camera_rig import CameraRig
from ..config.session import Session

_THUMBNAIL_PX = 256
_TOLERANCE = 1 / 3
"""Of the overlap. Stitching mends a smaller error; a larger one leaves it too little to work with."""
_LEAST_DETAIL = 0.01
"""The contrast that a quarter of the overlap must have. Dust and noise have less."""
_LEAST_LIKENESS = 0.5
"""The correlation of two views of the same paint is near 1, and of different paint seldom over 0.4."""
_BETTER_ELSEWHERE = 0.1
"""Noise moves a correlation by less than this."""
_FEWEST_PX = 4
_APPROACH = 0.2
"""How far from the first tile its check picture is taken, as a share of the frame's longer side."""


class _View(NamedTuple):
    """What a frame at `tile` showed. `tolerance` is a share of the frame's longer side, if not of the overlap."""

    tile: Tile
    detail: Floats
    tolerance: float | None = None


class OverlapCheck:
    """Compares the first frame of each tile with an overlapping one in the same setup.

    That is the tile just before it, or a neighbour that `read_stored` fetches from an earlier run. The first tile
    of all has neither, so it is given a check picture, after which the easel is homed.
    """

    def __init__(
        self, session: Session, taken: Sequence[Reading], read_stored: Callable[[Reading], NDArray[Any]]
    ) -> None:
        self._session, self._read_stored = session, read_stored
        field_mm = session.rig.optics.field_mm if isinstance(session.rig, CameraRig) else None
        self._field_mm = np.array(field_mm or (1, 1))
        self._stored = {each.step: each for each in taken if each.position.tile}
        self._due: dict[Tile, Reading] = {}
        """The step at which each tile is to be checked."""
        self._views: dict[Tile, _View] = {}
        """What each tile is to be checked against."""

    def begin(self, steps: Sequence[Reading]) -> None:
        """Prepare for the steps of one object."""
        self._due, self._views = {}, {}
        for step in steps:
            tile, setup = step.position.tile, self._session.setups.get(step.position.setup or "")
            if tile and setup and setup.use == "estimate":
                self._due.setdefault(tile, step)
        superseded = {each.step for each in steps} if self._due else set()
        kept = [reading for step, reading in self._stored.items() if step not in superseded]
        previous = None
        for tile, step in self._due.items():
            if not (previous and _can_compare(previous, step)):
                neighbour = next((each for each in kept if _can_compare(each, step)), None)
                if neighbour and neighbour.position.tile:
                    self._views[tile] = _View(neighbour.position.tile, _detail(self._read_stored(neighbour)))
            previous = step

    def check_picture(self) -> Reading | None:
        """The step to look at before the first tile, if nothing else can confirm that one.

        It lies a little further into the object, so that an obstacle which stops both moves at one place shows too.
        """
        tile, step = next(iter(self._due.items()), (None, None))
        if not (tile and step) or tile in self._views or tile.row or tile.column:
            return None
        reach_mm = np.max([_place_mm(each) for each in self._session.tiles[step.target]], axis=0)
        x_mm, y_mm = np.minimum(_APPROACH * self._field_mm.max(), reach_mm).tolist()
        beside = Tile(x_mm=x_mm, y_mm=y_mm, name="the check picture")
        return step._replace(position=step.position._replace(tile=beside))

    def keep_check_picture(self, step: Reading, frame: NDArray[Any]) -> None:
        assert step.position.tile
        self._views[next(iter(self._due))] = _View(step.position.tile, _detail(frame), _TOLERANCE * _APPROACH)

    def check(self, reading: Reading, frame: NDArray[Any]) -> None:
        """Raise if the frame does not show the paint that it should share with another."""
        tile = reading.position.tile
        if tile is None or tile not in self._due or self._due[tile].step != reading.step:
            return
        detail, earlier = _detail(frame), self._views.pop(tile, None)
        if earlier and not _overlap_agrees(
            earlier, detail, (_place_mm(tile) - _place_mm(earlier.tile)) / self._field_mm
        ):
            raise InstrumentError(
                f"Tile {tile.label} of '{reading.target}' does not show what it should share with "
                f"{earlier.tile.label}, so the easel is not where it reports. Check that it moves freely, and "
                "check field_mm, x_reversed and y_reversed in the rig. Home it before you continue. If the "
                "object has been moved, retake it whole."
            )
        del self._due[tile]
        following = next(iter(self._due), None)
        if following and _can_compare(reading, self._due[following]):
            self._views[following] = _View(tile, detail)


def _place_mm(tile: Tile) -> Floats:
    return np.array([tile.x_mm or 0, tile.y_mm or 0])


def _can_compare(first: Reading, second: Reading) -> bool:
    """Whether they show one object in one setup, in tiles that share an edge."""
    one, other = first.position.tile, second.position.tile
    if not (one and other) or (first.target, first.position.setup) != (second.target, second.position.setup):
        return False
    return abs((one.row or 0) - (other.row or 0)) + abs((one.column or 0) - (other.column or 0)) == 1


def _detail(frame: NDArray[Any]) -> Floats:
    """A small picture of local contrast, without the noise and the unevenness of the light."""
    scale = min(_THUMBNAIL_PX / max(frame.shape), 1)
    # The 2 × 2 mean also removes a colour mosaic's pattern.
    small = cv2.resize(cv2.blur(frame, (2, 2)), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    logarithm = np.log(np.maximum(cv2.medianBlur(small.astype(np.float32), 3), 1))
    return np.asarray(cv2.GaussianBlur(logarithm, (0, 0), 1.2) - cv2.GaussianBlur(logarithm, (0, 0), 6))


def _overlap_agrees(earlier: _View, later: Floats, moved: Floats) -> bool:
    """`moved` is (x, y) in frames. Plain paint, or no overlap, cannot disagree."""
    size = np.array(later.shape[::-1])
    shift = np.rint(moved * size).astype(int)
    shared = size - np.abs(shift)
    margin = round(earlier.tolerance * size.max() if earlier.tolerance else _TOLERANCE * shared.min())
    if (shared - 2 * margin).min() < _FEWEST_PX:
        return True
    (left, top), (width, height) = np.maximum(shift, 0) + margin, shared - 2 * margin
    template = earlier.detail[top : top + height, left : left + width]
    if np.percentile(np.abs(template), 75) < _LEAST_DETAIL:
        return True
    left, top = np.maximum(-shift, 0)
    likeness = cv2.matchTemplate(later, template, cv2.TM_CCOEFF_NORMED)
    expected = likeness[top : top + 2 * margin + 1, left : left + 2 * margin + 1].max()
    # A horizon matches itself all along, but best where it truly is. After a stall that is further in.
    return bool(expected >= max(_LEAST_LIKENESS, likeness.max() - _BETTER_ELSEWHERE))
