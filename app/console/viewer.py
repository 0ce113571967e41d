"""Panning, zooming and pointing at a picture of any size, with the Leaflet that NiceGUI ships.

The browser holds two small pictures: the whole, and what is in view at the screen's resolution.
"""

import asyncio
import base64
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from nicegui import events, ui
from numpy.typing import NDArray

from ...processing import Region
from ...processing.analysis.views import visible_region
from .widgets import box

Picture: TypeAlias = NDArray[np.uint8]
Painter: TypeAlias = Callable[[Region, int], Picture]
"""Draws a region, with so many of its pixels to one of the picture's."""

_WHOLE_PX = 768
_STRIP_ROWS = 96
_PATIENCE_S = 0.7
_BLANK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>"
# With the plain coordinate system, longitude is x, latitude is -y, and zoom 0 is pixel for pixel.
# It is named in a getter because Leaflet loads only after the options have been read.
_OPTIONS = """({
    get crs() { return L.CRS.Simple }, minZoom: -10, maxZoom: 5, zoomSnap: 0, wheelPxPerZoomLevel: 90,
    attributionControl: false, doubleClickZoom: false, boxZoom: false, zoomAnimation: false
})"""
_EDGES = "b => emit(b.getWest(), -b.getNorth(), b.getEast(), -b.getSouth(), map.getZoom())"


class Mark(NamedTuple):
    region: Region
    colour: str
    number: int


class Viewer:
    """`pick` is given each clicked pixel and, if `rectangles` can be drawn, each of those."""

    def __init__(
        self,
        pick: Callable[[Region], Awaitable[None] | None],
        reporting: Callable[[], AbstractContextManager[None]],
        *,
        rectangles: bool,
    ) -> None:
        self._pick, self._reporting = pick, reporting
        self._shape = (1, 1)
        self._paint: Painter | None = None
        self._whole_is_due = False
        self._in_view: tuple[Region | None, float] = (None, 1)
        self._drawing = asyncio.Lock()
        self._turn = 0
        self._marks: dict[Mark, list[Any]] = {}
        shapes: dict[str, Any] = dict.fromkeys(
            ("polyline", "polygon", "circle", "marker", "circlemarker"), False
        )
        shapes["rectangle"] = {"showArea": False, "shapeOptions": {"color": "#fff", "weight": 1}}
        tools = {"draw": shapes, "edit": {"edit": False, "remove": False}}
        with box("mount") as self.element:
            self._map = ui.leaflet(zoom=0, draw_control=tools if rectangles else False, hide_drawn_items=True)
            self._busy = ui.spinner(size="sm", color="white").classes("drawing")
            self.caption = ui.label().classes("caption")
        self._busy.visible = False
        self._map.clear_layers()  # It comes with a street map, from the internet.
        del self._map.props["options"]
        self._map.props[":options"] = _OPTIONS
        self._map.props('aria-label="The picture. Arrows pan, plus and minus zoom, Enter picks the centre."')
        self._whole, self._detail = (
            self._map.image_overlay(url=_BLANK, bounds=[[0, 0], [0, 0]], options={"className": name})
            for name in ("whole", "detail")
        )
        self._listen()

    def _listen(self) -> None:
        def on(event: str, handler: Callable[..., Any], script: str) -> None:
            self._map.on(
                event, handler, js_handler=f"e => {{ const map = getElement({self._map.id}).map; {script} }}"
            )

        point = "emit(p.lng, -p.lat, p.lng, -p.lat)"
        on("map-moveend", self._moved, f"({_EDGES})(map.getBounds())")
        # The browser ends every drawn rectangle with a click, which is not meant as one.
        is_meant = "map.dragging.enabled() && !(Date.now() - map.drawnAt < 200)"
        on("map-click", self._picked, f"const p = e.latlng; if ({is_meant}) {point}")
        on("keydown.enter.self", self._picked, f"const p = map.getCenter(); {point}")
        corners = "e.layer._bounds._southWest, e.layer._bounds._northEast"
        on("draw:created", self._picked, f"map.drawnAt = Date.now(); ({_EDGES})(L.latLngBounds({corners}))")

    async def open(self, shape: tuple[int, int], whole: Picture, paint: Painter | None = None) -> None:
        """Show a new picture, fitted to the window. With no `paint`, zooming only enlarges `whole`."""
        await self._map.initialized()
        self._shape, self._paint, self._whole_is_due = shape, paint, False
        self._turn += 1
        self._place(self._detail, _BLANK, Region(0, 0))
        self._place(self._whole, _png_uri(whole), self._everything)
        self.fit()

    def close(self) -> None:
        self._paint = None
        self._turn += 1

    def fit(self) -> None:
        self._map.run_map_method("invalidateSize")
        self._map.run_map_method(
            "fitBounds", _bounds(self._everything), {"padding": [32, 32], "animate": False}
        )

    async def repaint(self, paint: Painter) -> None:
        self._paint, self._whole_is_due = paint, True
        await self._draw()

    def mark(self, marks: Sequence[Mark]) -> None:
        for gone in self._marks.keys() - set(marks):
            for layer in self._marks.pop(gone):
                self._map.remove_layer(layer)
        for mark in marks:
            if mark not in self._marks:
                self._marks[mark] = self._add_mark(mark)

    def _add_mark(self, mark: Mark) -> list[Any]:
        (_, left), (top, right) = bounds = _bounds(mark.region)
        where: list[Any]
        if mark.region[2:] == (1, 1):
            dot = {"radius": 5, "color": "#000", "weight": 1.5, "fillColor": mark.colour, "fillOpacity": 1}
            shape, where, style = "circleMarker", [top - 0.5, left + 0.5], dot
        else:
            shape, where, style = "rectangle", bounds, {"color": mark.colour, "weight": 2, "fill": False}
        outline = self._map.generic_layer(name=shape, args=[where, style | {"interactive": False}])
        text = {"content": str(mark.number), "permanent": True, "direction": "right", "className": "number"}
        return [outline, self._map.generic_layer(name="tooltip", args=[[top, right], text])]

    @property
    def _everything(self) -> Region:
        return Region(0, 0, *self._shape[::-1])

    async def _picked(self, event: events.GenericEventArguments) -> None:
        if (region := visible_region(self._shape, *event.args[:4])) and (picking := self._pick(region)):
            await picking

    async def _moved(self, event: events.GenericEventArguments) -> None:
        self._in_view = visible_region(self._shape, *event.args[:4]), 2 ** -event.args[4]
        await self._draw()

    async def _draw(self) -> None:
        """Of the requests that pile up behind a slow picture, only the last is drawn."""
        self._turn += 1
        turn = self._turn
        async with self._drawing:
            if turn != self._turn or self._paint is None:
                return
            region, pixels_per_dot = self._in_view
            step, whole_step = max(round(pixels_per_dot), 1), math.ceil(max(self._shape) / _WHOLE_PX)
            is_close = 2 * pixels_per_dot <= whole_step
            self._busy.visible = True
            with self._reporting():
                if region and is_close:
                    await self._draw_layer(self._detail, region, step, turn)
                if self._whole_is_due:
                    await self._draw_layer(self._whole, self._everything, whole_step, turn)
                    self._whole_is_due = turn != self._turn
                if not (region and is_close) and turn == self._turn:
                    self._place(self._detail, _BLANK, Region(0, 0))
            self._busy.visible = False

    async def _draw_layer(self, layer: Any, region: Region, step: int, turn: int) -> None:
        """In strips, so that a slow disk shows what it has, and a picture that nobody wants is soon given up."""
        strips, bottom, shown_s = [], region.top + region.height, time.monotonic()
        for top in range(region.top, bottom, _STRIP_ROWS * step):
            if turn != self._turn or self._paint is None:
                return
            end = min(top + _STRIP_ROWS * step, bottom)
            strips.append(
                await asyncio.to_thread(self._paint, region._replace(top=top, height=end - top), step)
            )
            if end == bottom or time.monotonic() - shown_s > _PATIENCE_S:
                uri, shown_s = await asyncio.to_thread(_png_uri, np.concatenate(strips)), time.monotonic()
                if turn == self._turn:
                    self._place(layer, uri, region._replace(height=end - region.top))

    def _place(self, layer: Any, uri: str, region: Region) -> None:
        layer.run_method("setUrl", uri)
        layer.run_method(":setBounds", f"L.latLngBounds({_bounds(region)})")


def _bounds(region: Region) -> list[list[float]]:
    return [[-region.top - region.height, region.left], [-region.top, region.left + region.width]]


def _png_uri(picture: Picture) -> str:
    """Lossless, because a single pixel may be enlarged 32 times."""
    content = cv2.imencode(".png", picture[..., ::-1])[1].tobytes()
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"
