"""Checking each move of the easel against the picture, since most easels cannot tell when they stall."""

from typing import Any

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


class OverlapCheck:
    """Compares each tile with the one taken just before it, through the setup that is taken first."""

    def __init__(self, session: Session) -> None:
        self._field_mm = session.rig.optics.field_mm if isinstance(session.rig, CameraRig) else None
        self._setup = next((name for name, each in session.setups.items() if each.use == "estimate"), None)
        self._previous: tuple[str, Tile, Floats] | None = None

    def check(self, reading: Reading, frame: NDArray[Any]) -> None:
        """Raise if the frame does not show the paint that it should share with the previous tile."""
        tile = reading.position.tile
        if tile is None or reading.position.setup != self._setup or reading.repeat or not self._field_mm:
            return
        detail = _detail(frame)
        if self._previous and self._previous[0] == reading.target:
            _, before, earlier = self._previous
            moved_mm = np.subtract((tile.x_mm or 0, tile.y_mm or 0), (before.x_mm or 0, before.y_mm or 0))
            if not _overlap_agrees(earlier, detail, moved_mm / self._field_mm):
                raise InstrumentError(
                    f"Tile {tile.label} of '{reading.target}' does not show what it should share with "
                    f"{before.label}, so the easel is not where it reports. Check that it moves freely, and "
                    "check field_mm, x_reversed and y_reversed in the rig. Home it before you continue."
                )
        self._previous = (reading.target, tile, detail)


def _detail(frame: NDArray[Any]) -> Floats:
    """A small picture of local contrast, without the noise and the unevenness of the light."""
    scale = min(_THUMBNAIL_PX / max(frame.shape), 1)
    # The 2 × 2 mean also removes a colour mosaic's pattern.
    small = cv2.resize(cv2.blur(frame, (2, 2)), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    logarithm = np.log(np.maximum(cv2.medianBlur(small.astype(np.float32), 3), 1))
    return np.asarray(cv2.GaussianBlur(logarithm, (0, 0), 1.2) - cv2.GaussianBlur(logarithm, (0, 0), 6))


def _overlap_agrees(earlier: Floats, later: Floats, moved: Floats) -> bool:
    """`moved` is (x, y) in frames. Plain paint, or no overlap, cannot disagree."""
    size = np.array(earlier.shape[::-1])
    shift = np.rint(moved * size).astype(int)
    shared = size - np.abs(shift)
    margin = round(_TOLERANCE * shared.min())
    if (shared - 2 * margin).min() < _FEWEST_PX:
        return True
    (left, top), (width, height) = np.maximum(shift, 0) + margin, shared - 2 * margin
    template = earlier[top : top + height, left : left + width]
    if np.percentile(np.abs(template), 75) < _LEAST_DETAIL:
        return True
    left, top = np.maximum(-shift, 0)
    likeness = cv2.matchTemplate(later, template, cv2.TM_CCOEFF_NORMED)
    expected = likeness[top : top + 2 * margin + 1, left : left + 2 * margin + 1].max()
    # A horizon matches itself all along, but best where it truly is. After a stall that is further in.
    return bool(expected >= max(_LEAST_LIKENESS, likeness.max() - _BETTER_ELSEWHERE))
