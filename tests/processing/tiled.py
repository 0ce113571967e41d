"""Tiles cut from a known picture by a camera with a lens, a loose stage and a wandering lamp."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from spectrarig.storage import Band, Position, Reading, Role, ScanHeader, Tile
from spectrarig.storage.scan.writer import write_scan

BANDS_NM = np.array([430.0, 490, 550, 610, 670])
BIAS, WHITE = 200, 12_000
PIXELS_PER_MM = 10


@dataclass
class Tiling:
    """`picture` is (bands, y, x) reflectance. `distortion` and `vignetting` are shares at a frame's corner."""

    picture: np.ndarray
    shape: tuple = (352, 352)
    grid: tuple = (4, 3)
    overlap: float = 0.18
    stage_error_px: float = 15
    rotation_deg: float = 0.3
    wobble_deg: float = 0
    distortion: float = 0.01
    vignetting: float = 0.3
    has_flat: bool = True
    lamp: dict = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        size = np.array(self.shape[::-1])
        self.cells = [(row, column) for row in range(self.grid[1]) for column in range(self.grid[0])]
        self.stated = np.array(self.cells)[:, ::-1] * size * (1 - self.overlap)
        self.centres = (
            self.stated + size / 2 + 40 + self.random.uniform(-1, 1, self.stated.shape) * self.stage_error_px
        )
        self.turns = np.radians(
            self.rotation_deg + self.random.uniform(-1, 1, len(self.cells)) * self.wobble_deg
        )

    @staticmethod
    def picture_shape(shape=(352, 352), grid=(4, 3), overlap=0.18):
        return tuple(
            round(size * (1 + (count - 1) * (1 - overlap))) + 80
            for size, count in zip(shape, grid[::-1], strict=True)
        )

    def looks_at(self, tile, x, y):
        """The place on the picture that a pixel of a tile shows, as a complex number."""
        centre = complex(self.shape[1] - 1, self.shape[0] - 1) / 2
        offset = x + 1j * y - centre
        offset = offset * (1 + self.distortion * np.abs(offset / centre) ** 2)
        return offset * complex(np.exp(1j * self.turns[tile])) + complex(*self.centres[tile])

    def expose(self, reflectance):
        y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in self.shape)
        light = (1 - self.vignetting * (x**2 + y[:, None] ** 2) / 2) * (1 + 0.03 * x)
        counts = np.maximum(reflectance * light, 0) * WHITE
        counts += np.sqrt(counts / 2.5 + 25) * self.random.standard_normal(self.shape, np.float32)
        return np.rint(counts + BIAS).astype(np.uint16)

    def frames(self, tile):
        y, x = np.indices(self.shape, np.float32)
        seen = self.looks_at(tile, x, y).astype(np.complex64)
        maps = cv2.convertMaps(seen.real, seen.imag, cv2.CV_32FC2)[0]
        return [
            self.expose(self.lamp.get(tile, 1) * cv2.remap(plane, maps, None, cv2.INTER_LINEAR))
            for plane in self.picture
        ]

    def write(self, path, positions="mm", shown=None):
        """`positions` is "mm", "grid" or "none". `shown` may put one tile's frames in another's place."""
        tiles = [
            {
                "mm": Tile(*cell, *(place / PIXELS_PER_MM).tolist()),
                "grid": Tile(*cell),
                "none": Tile(name=f"t{n}"),
            }[positions]
            for n, (cell, place) in enumerate(zip(self.cells, self.stated, strict=True))
        ]
        bands = tuple(Band(f"{nm:g}nm", nm) for nm in BANDS_NM[: len(self.picture)].tolist())

        def entries():
            yield Reading(Role.DARK), self.expose(0)
            for band in bands if self.has_flat else ():
                yield Reading(Role.WHITE, position=Position(band.name)), self.expose(1)
            for index, tile in enumerate(tiles):
                for band, frame in zip(bands, self.frames((shown or {}).get(index, index)), strict=True):
                    yield Reading(Role.OBJECT, "canvas", Position(band.name, tile), time_s=index), frame

        header = ScanHeader(
            instrument="camera",
            shape=self.shape,
            dtype="uint16",
            saturation=16383,
            simulated=True,
            bands=bands,
            tiles=tuple(tiles),
            pixels_per_inch=25.4 * PIXELS_PER_MM if positions == "mm" else None,
        )
        write_scan(path, header, entries(), 1 + len(bands) * (len(tiles) + self.has_flat))
        return path

    def errors_px(self, to_picture, tiles=None):
        """The RMS distance from the truth after a similarity, and that similarity as (factor, shift).

        `to_picture(tile, points)` says where a stitcher put a tile's x, y points.
        """
        x, y = (
            each.ravel() for each in np.meshgrid(*(np.linspace(0, size - 1, 15) for size in self.shape[::-1]))
        )
        tiles = range(len(self.cells)) if tiles is None else tiles
        true = np.concatenate([self.looks_at(tile, x, y) for tile in tiles])
        placed = np.concatenate([to_picture(tile, np.column_stack([x, y])) @ (1, 1j) for tile in tiles])
        similarity = np.polyfit(placed, true, 1)
        return float(np.sqrt(np.mean(np.abs(np.polyval(similarity, placed) - true) ** 2))), similarity

    def truth(self, shape, similarity):
        """The picture on a mosaic's own pixels."""
        y, x = np.indices(shape)
        seen = np.polyval(similarity, x + 1j * y).astype(np.complex64)
        return np.array(
            [cv2.remap(plane, seen.real.copy(), seen.imag.copy(), cv2.INTER_LINEAR) for plane in self.picture]
        )
