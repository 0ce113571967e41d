"""Tiles blended into one picture, each resampled once from its raw counts."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...base.threads import map_blocks
from ...spectra import Floats
from ...storage import Mask
from ...storage.capture_records import CaptureFigures, MosaicFigures
from ..correction import ImageSource
from ..correction.aligned import AlignedBands, seen_by_all
from ..correction.corrected import CorrectedBand
from ..correction.sensor import overview_cell_px
from ..warp import Warp, cells_around, enlarge_cells
from ..windows import MaskedPlanes
from .layout import TileLayout, worst_by_tile
from .levels import fit_levels

# A tile fades in over this share of its width and height, which is about an overlap.
_FEATHER = 0.15
# Weights and shading are smooth, so they are worked out on a grid this fine.
_GRID_PX = 16
# A masked pixel counts only where no other tile has a good one.
_MASKED_WEIGHT = 1e-9


class Mosaic(ImageSource):
    """`tiles` holds each tile's bands, and `warps` the maps to them from that tile's reference band."""

    def __init__(
        self,
        name: str,
        layout: TileLayout,
        tiles: Sequence[Sequence[CorrectedBand]],
        warps: Sequence[Sequence[Warp]],
        figures: CaptureFigures,
    ) -> None:
        self.layout, self.name, self.shape = layout, name, layout.shape
        self.bands, self.scale = tuple(each.band for each in tiles[0]), tiles[0][0].lighting.scale
        self.cell_px = overview_cell_px(self.shape, len(self.bands))
        self.noise = np.array([each.noise for each in tiles[0]])
        self._tiles = [
            AlignedBands(bands, [to_frame.then(warp) for warp in of_tile])
            for bands, of_tile, to_frame in zip(tiles, warps, layout.to_frame, strict=True)
        ]
        self._seen = [seen_by_all(of_tile, layout.frame_shape) for of_tile in warps]
        self._outlines = layout.outlines()
        self._levels = map_blocks(
            lambda band: fit_levels(layout, [each[band] for each in tiles], [each[band] for each in warps]),
            range(len(self.bands)),
        )
        self.figures = figures.model_copy(
            update={"mosaic": self._mosaic_figures(), "lens_px": layout.lens_px or None}
        )

    def read(self, rows: slice, columns: slice) -> MaskedPlanes:
        return self._blend(rows, columns, 1, AlignedBands.read)

    def overview(self) -> Floats:
        return self._overview

    @cached_property
    def _overview(self) -> Floats:
        rows, columns = (slice(0, size // self.cell_px) for size in self.shape)
        if self.cell_px == 1:
            return self.read(rows, columns)[0]

        def coarse(tile: AlignedBands, rows: slice, columns: slice) -> MaskedPlanes:
            planes = tile.overview(rows, columns, self.cell_px)
            return planes, np.zeros(planes.shape[1:], np.uint8)

        return self._blend(rows, columns, self.cell_px, coarse)[0]

    def shot_noise(self, centres: Floats) -> Floats:
        return self._tiles[len(self._tiles) // 2].shot_noise(centres % self.layout.frame_shape[::-1])

    def _blend(
        self,
        rows: slice,
        columns: slice,
        cell_px: int,
        read: Callable[[AlignedBands, slice, slice], MaskedPlanes],
    ) -> MaskedPlanes:
        """A window of the picture in blocks of `cell_px`, from what `read` gives of each tile that reaches it."""
        origin, size = (columns.start, rows.start), (rows.stop - rows.start, columns.stop - columns.start)
        planes, weights = np.zeros((len(self.bands), *size), np.float32), np.zeros(size, np.float32)
        mask, has_good = np.zeros(size, np.uint8), np.zeros(size, bool)
        starts = np.maximum(np.floor(self._outlines.min(axis=1) / cell_px), origin).astype(int)
        stops = np.minimum(
            np.ceil(self._outlines.max(axis=1) / cell_px) + 1, (columns.stop, rows.stop)
        ).astype(int)
        for tile in np.flatnonzero((stops > starts).all(axis=1)).tolist():
            window = tuple(map(slice, starts[tile, ::-1].tolist(), stops[tile, ::-1].tolist()))
            part = tuple(map(slice, (starts[tile] - origin)[::-1], (stops[tile] - origin)[::-1]))
            values, faults = read(self._tiles[tile], *window)
            weight, corrections = self._weights(tile, window[0], window[1], cell_px)
            is_seen = weight > 0
            if faults.any():
                mask[part] |= faults * is_seen
                weight[faults != 0] *= _MASKED_WEIGHT
                is_seen &= faults == 0
            has_good[part] |= is_seen
            weights[part] += weight
            for total, plane, correction in zip(planes, values, corrections, strict=True):
                plane *= correction
                plane *= weight
                total[part] += plane
        mask[has_good] = 0
        if not weights.all():
            is_outside = weights == 0
            mask[is_outside], weights[is_outside] = Mask.BORDER, 1
        planes /= weights
        return planes, mask

    def _weights(
        self, tile: int, rows: slice, columns: slice, cell_px: int
    ) -> tuple[NDArray[np.float32], list[Floats | float]]:
        """How much each pixel of the tile counts, and the factor that evens out its light in each band."""
        step, shape = max(_GRID_PX // cell_px, 1), self.layout.frame_shape
        x, y = np.meshgrid(cells_around(columns, step), cells_around(rows, step))
        points = Warp.from_cells(step * cell_px).then(self.layout.to_frame[tile])(
            np.column_stack([x.ravel(), y.ravel()])
        )

        def enlarged(values: Floats) -> NDArray[np.float32]:
            return enlarge_cells(values.reshape(x.shape).astype(np.float32), step, rows, columns)

        seen = self._seen[tile]
        depth = np.minimum(points - seen[:2] + 0.5, seen[2:] - 0.5 - points) / (
            _FEATHER * np.array(shape[::-1])
        )
        across, down = (np.clip(enlarged(each), 0, 1) for each in depth.T)
        corrections = [levels.correction(tile, points, shape) for levels in self._levels]
        return across * down, [each if isinstance(each, float) else enlarged(each) for each in corrections]

    def _mosaic_figures(self) -> MosaicFigures:
        layout = self.layout
        mismatches = [worst_by_tile(levels.mismatch) for levels in self._levels]
        tiles = []
        for index, figures in enumerate(layout.figures):
            lamp = max((float(np.expm1(-levels.lamp[index])) for levels in self._levels), key=abs)
            mismatch = max((of_band[index] for of_band in mismatches if index in of_band), default=None)
            tiles.append(figures.model_copy(update={"lamp": lamp, "mismatch": mismatch}))
        return MosaicFigures(
            tiles=tuple(tiles),
            tile_shape=layout.frame_shape,
            rotation_deg=layout.rotation_deg,
            shading=max(levels.unevenness(layout.frame_shape) for levels in self._levels),
            uncovered=layout.uncovered(),
            level_spread=max(levels.anchor_spread for levels in self._levels),
        )
