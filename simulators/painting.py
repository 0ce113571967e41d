"""A generated landscape in oils: thousands of brush strokes, each from its own mixture of paints."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..spectra import Floats
from .optics import rise
from .pigments import PAINTS, mix, recipe
from .scenes import WALL_PX, Scene, on_wall

# (strokes, length, width), in shares of the canvas: broad underpainting first, then finer work.
_LAYERS = ((1500, 0.07, 0.06), (3000, 0.05, 0.014), (4500, 0.028, 0.007))
_POPPIES = 170
_UNDER_CHARCOAL = 1 - 0.6 * np.clip(1.002 * rise(870, 14) - 0.002, 0, 1)
"""Paint turns clear in the infrared, and there shows the drawing beneath it."""
_VARNISH_YIELD, _MADDER_YIELD = 0.02, 0.1
_RETOUCHES = 5


def painting(
    shape: tuple[int, ...], seed: int = 0, detail_px: int | None = None, *, is_on_wall: bool = False
) -> Scene:
    """The same picture at any size; the seed moves the sun, the hills and the trees.

    A charcoal drawing shows in the infrared. The varnish and the madder glow under ultraviolet, and a few
    retouchings do not. With `detail_px`, a part of that height has brushwork as fine as a whole picture's.
    """
    random = np.random.default_rng(seed)
    landscape = _Landscape(random)
    margin_px = WALL_PX if is_on_wall else 0
    canvas = np.zeros(np.add(shape, 2 * margin_px), np.uint16)
    index = canvas[margin_px : margin_px + shape[0], margin_px : margin_px + shape[1]]
    amounts = [recipe({"white": 6, "ochre": 1})[None]]

    def brush(x: Floats, y: Floats, heading: Floats, length: Floats, width: float, paint: Floats) -> None:
        size = np.array(shape[::-1])
        reach = np.column_stack([np.cos(heading), np.sin(heading)]) * length[:, None] * min(shape) / 2
        centres = np.column_stack([x, y]) * size
        bend = reach[:, ::-1] * [1, -1] * random.normal(0, 0.15, (len(x), 1))
        paths = np.rint(np.stack([centres - reach, centres + bend, centres + reach], axis=1)).astype(np.int32)
        for number, path in enumerate(paths, sum(map(len, amounts))):
            cv2.polylines(index, [path], False, (number,), max(round(width * min(shape)), 1))
        # No two loads of a brush are mixed alike.
        amounts.append(paint * random.lognormal(0, 0.3, paint.shape))

    for count, length, width in _LAYERS:
        x, y = random.uniform(-0.02, 1.02, (2, count))
        paint, heading = landscape.at(x, y)
        brush(
            x,
            y,
            heading + random.normal(0, 0.12, count),
            length * random.uniform(0.6, 1.4, count),
            width,
            paint,
        )
    x, nearness = random.uniform(0, 1, (2, _POPPIES))
    poppy = np.tile(recipe({"red": 6, "madder": 0.6, "yellow": 0.6}), (_POPPIES, 1))
    brush(x, 0.76 + 0.24 * nearness**0.7, 6 * x, 0.012 * nearness, 0.012, poppy)
    if detail_px and detail_px < min(shape):
        _drag_brush(index, landscape, detail_px, random)

    loads = np.concatenate(amounts).astype(np.float32)
    palette = mix(loads)
    madder = loads[:, PAINTS.row_of("madder")] / loads.sum(axis=1)
    # Paler paint sends more of the varnish's glow back out.
    glow = np.column_stack([_VARNISH_YIELD * (0.5 + palette[:, ::16].mean(axis=1)), _MADDER_YIELD * madder])
    drawn = _split_rows(index, landscape.drawing(shape), len(palette))
    palette = np.vstack([palette, palette[drawn] * _UNDER_CHARCOAL.astype(palette.dtype)])
    glow = np.vstack([glow, glow[drawn]])
    retouched = _split_rows(index, _retouchings(shape, random), len(palette))
    scene = Scene(index, np.vstack([palette, palette[retouched]]), np.vstack([glow, 0.1 * glow[retouched]]))
    return on_wall(scene, canvas) if is_on_wall else scene


def _drag_brush(
    index: NDArray[np.uint16], landscape: "_Landscape", detail_px: int, random: np.random.Generator
) -> None:
    """Add fine strokes all over, each of paint picked up nearby."""
    count, length, width = _LAYERS[-1]
    size = np.array(index.shape[::-1])
    starts = random.uniform(0, size, (round(count * index.size / detail_px**2 / 2), 2))
    sources = np.clip(starts + random.normal(0, 0.01 * min(size), starts.shape), 0, size - 1).astype(int)
    heading = landscape.at(*(starts / size).T)[1] + random.normal(0, 0.35, len(starts))
    ends = starts + length * detail_px * np.column_stack([np.cos(heading), np.sin(heading)])
    rows = index[sources[:, 1], sources[:, 0]].tolist()
    for start, end, row in zip(starts.astype(int).tolist(), ends.astype(int).tolist(), rows, strict=True):
        cv2.line(index, start, end, (row,), max(round(width * detail_px), 2))


def _retouchings(shape: tuple[int, ...], random: np.random.Generator) -> NDArray[np.uint8]:
    mask = np.zeros(shape, np.uint8)
    for x, y, size, turn in random.uniform(0.1, 0.9, (_RETOUCHES, 4)):
        extent_px = 0.1 * size * min(shape)
        cv2.ellipse(mask, ((x * shape[1], y * shape[0]), (extent_px, extent_px / 2), 180 * turn), (1,), -1)
    return mask


def _split_rows(index: NDArray[np.uint16], mask: NDArray[np.uint8], rows: int) -> NDArray[np.uint16]:
    """Point the masked pixels at new palette rows, from `rows` on. Returns the rows that these came from."""
    inside = mask.view(bool)
    sources, numbers = np.unique(index[inside], return_inverse=True)
    index[inside] = rows + numbers
    return sources


class _Landscape:
    """Which paint belongs where, and which way the brush runs there. Positions run from 0 to 1."""

    def __init__(self, random: np.random.Generator) -> None:
        self._sun_x = random.uniform(0.2, 0.42)
        self._tree_x = random.uniform(0.72, 0.82)
        self._phases = random.uniform(0, 2 * np.pi, 4)

    def drawing(self, shape: tuple[int, ...]) -> NDArray[np.uint8]:
        """The charcoal sketch: the hills, the sun further right than it was painted, and a house left out."""
        x, turn = np.linspace(0, 1, 60), np.linspace(0, 2 * np.pi, 40)
        house = 0.05 * np.array([[0, 0, 1, 2, 2, 0, 2], [2, 0, -1, 0, 2, 2, 0]]) + [[0.45], [0.68]]
        lines = (
            (x, 0.5 + 0.05 * np.sin(7 * x + self._phases[1])),
            (x, 0.59 + 0.035 * np.sin(4 * x + self._phases[2])),
            (self._sun_x + 0.12 + 0.045 * np.cos(turn), 0.2 + 0.065 * np.sin(turn)),
            tuple(house),
        )
        mask = np.zeros(shape, np.uint8)
        paths = [np.rint(np.column_stack(line) * shape[::-1]).astype(np.int32) for line in lines]
        cv2.polylines(mask, paths, False, (1,), max(round(0.005 * min(shape)), 1))
        return mask

    def at(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        clouds, far, near, field = self._phases
        from_sun = np.hypot(1.5 * (x - self._sun_x), y - 0.2)
        glow = np.exp(-((from_sun / 0.17) ** 2))
        cloud = np.clip(np.sin(7 * x + 16 * y + 2 * np.sin(9 * x + clouds)) - 0.45, 0, 1)
        paint = (
            np.outer(
                (1 - glow) ** 3 * np.clip(1.15 - 2 * y, 0.06, 1),
                recipe({"ultramarine": 0.5, "cerulean": 1.3, "umber": 0.03}),
            )
            + np.outer(3 + 60 * cloud, recipe({"white": 1}))
            + np.outer(glow**2, recipe({"yellow": 0.5, "white": 3}))
            + np.outer(np.clip(y - 0.3, 0, 1), recipe({"madder": 0.25, "ochre": 0.4}))
        )
        around_sun = np.arctan2(y - 0.2, 1.5 * (x - self._sun_x)) + np.pi / 2
        heading = np.where(from_sun < 0.24, around_sun, -0.3 - 0.6 * np.cos(9 * x + clouds))

        def tree(centre: float, top: float, girth: float) -> Floats:
            height = np.clip((y - top) / (0.8 - top), 0, None)
            return np.asarray((height < 1) * girth * height**0.6 * (1.25 - height**3) - np.abs(x - centre))

        wheat_edge = 0.68 + 0.02 * np.sin(5 * x + field)
        passages = (  # how far inside, the paint, the brush's heading
            (0.065 - from_sun, {"yellow": 5, "red": 0.12, "white": 1}, around_sun),
            (
                y - 0.5 - 0.05 * np.sin(7 * x + far),
                {"ultramarine": 1, "madder": 0.2, "umber": 0.2, "white": 6},
                0.4 * np.cos(7 * x + far),
            ),
            (
                y - 0.59 - 0.035 * np.sin(4 * x + near),
                {"green": 1, "yellow": 0.8, "ochre": 1.2, "white": 2},
                0.2 * np.cos(4 * x + near),
            ),
            (y - wheat_edge, {"yellow": 3, "ochre": 2.5, "white": 1.5}, -1.1 + 0.4 * np.sin(11 * x)),
            (
                y - wheat_edge - 0.17 + 0.08 * x,
                {"yellow": 3, "ochre": 3, "green": 0.35, "umber": 0.15},
                -1.35 + 0 * x,
            ),
            (
                tree(self._tree_x, 0.13, 0.06),
                {"green": 3, "umber": 1, "yellow": 0.7},
                -1.57 + 0.3 * np.sin(30 * y),
            ),
            (
                tree(self._tree_x + 0.1, 0.36, 0.04),
                {"green": 3, "black": 0.6, "ochre": 1},
                -1.57 + 0.3 * np.cos(30 * y),
            ),
        )
        for depth, parts, direction in passages:
            paint[depth > 0] = recipe(parts)
            heading = np.where(depth > 0, direction, heading)
        return paint, heading
