"""A rough picture of a large object, which grows as its tiles are captured."""

from pathlib import Path

import cv2
import numpy as np

from ....acquisition.live import Snapshot
from ....base.units import MM_PER_INCH
from ....storage import Role, open_scan

_LONGEST_PX = 720
_UNSEEN_GREY = 38


class GrowingMosaic:
    """One band of each tile, placed where the easel was sent and not yet stitched.

    It starts with the tiles that the scan holds already. `picture` is replaced, never changed.
    """

    def __init__(self, scan_path: Path, target: str) -> None:
        self.target = target
        with open_scan(scan_path) as scan:
            header = scan.header
            self._setup = header.bands[len(header.bands) // 2].setup_name
            places_mm = np.array([(tile.x_mm or 0, tile.y_mm or 0) for tile in header.tiles])
            frame_mm = np.array(header.shape[::-1]) * MM_PER_INCH / (header.pixels_per_inch or 1)
            self._origin_mm, extent_mm = places_mm.min(axis=0), np.ptp(places_mm, axis=0) + frame_mm
            self._pixels_per_mm = _LONGEST_PX / extent_mm.max()
            self._tile_px = np.maximum(frame_mm * self._pixels_per_mm, 1).astype(int).tolist()
            width, height = np.ceil(extent_mm * self._pixels_per_mm).astype(int) + 1
            self.picture = np.full((height, width, 3), _UNSEEN_GREY, np.uint8)
            for reading in scan.current(Role.OBJECT, target):
                if reading.position.setup == self._setup:
                    self.add(Snapshot(reading, scan.read(reading), header.saturation))

    def add(self, snapshot: Snapshot) -> None:
        position = snapshot.reading.position
        if position.setup != self._setup or position.tile is None:
            return
        place_mm = np.subtract((position.tile.x_mm or 0, position.tile.y_mm or 0), self._origin_mm)
        (left, top), (width, height) = (place_mm * self._pixels_per_mm).astype(int), self._tile_px
        picture = self.picture.copy()
        picture[top : top + height, left : left + width] = cv2.resize(
            snapshot.picture(2 * max(width, height)), (width, height), interpolation=cv2.INTER_AREA
        )
        self.picture = picture
