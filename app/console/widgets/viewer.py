"""Panning, zooming and pointing at a picture of any size, with the Leaflet that NiceGUI ships.

The browser holds two small pictures: the whole, and what is in view at the screen's resolution.
"""

import asyncio
import json
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from nicegui import background_tasks, events, ui
from numpy.typing import NDArray

from ....processing import Region
from ....processing.analysis.views import visible_region
from ...report.uris import image_uri
from ..state import EXPECTED_ERRORS
from .basic import box, button, set_prop

_WHOLE_PX = 768
_STRIP_ROWS = 256
_TOWARDS_COARSER = 0.7
_PIXELS_SHOW_BELOW = 0.5
"""With fewer of the picture's pixels to a dot of the screen, each is drawn as a square."""
_BLANK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>"
# With the plain coordinate system, longitude is x, latitude is -y, and zoom 0 is pixel for pixel.
# It is named in a getter because Leaflet loads only after the options have been read.
_OPTIONS = """({
    get crs() { return L.CRS.Simple }, minZoom: -10, maxZoom: 5, zoomSnap: 0, wheelPxPerZoomLevel: 90,
    attributionControl: false, doubleClickZoom: false, boxZoom: false, zoomAnimation: false
})"""


class Picture(Protocol):
    """Something to show. Equal pictures look the same, so one is drawn again only when it changes."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def draw(self, region: Region, step: int) -> NDArray[np.uint8]:
        """sRGB, with `step` of the picture's pixels each way to one of the drawing's."""


class Mark(NamedTuple):
    """With a `radius_px`, it is a circle around the region."""

    region: Region
    colour: str
    label: str
    radius_px: float = 0


class Viewer:
    """`pick` is given each clicked pixel or dragged rectangle, and `complain` what stops a picture being drawn."""

    def __init__(self, pick: Callable[[Region], None], complain: Callable[[Exception], None]) -> None:
        self._pick, self._complain = pick, complain
        self._picture: Picture | None = None
        self._marks: Sequence[Mark] = ()
        self._in_view: tuple[Region | None, float] = (None, 1)
        self._drawn: dict[str, object] = {}
        self._drawing = asyncio.Lock()
        self._is_watched = False
        with box("mount") as self._mount:
            self._map = ui.leaflet(zoom=0)
            self._busy = ui.spinner(size="sm", color="white").classes("drawing")
            button("Fit", self.fit).classes("refit").props('aria-label="Fit to window"')
            self._caption = ui.label().classes("caption")
        self._busy.visible = False
        self._map.clear_layers()  # It comes with a street map, from the internet.
        del self._map.props["options"]
        self._map.props[":options"] = _OPTIONS
        self._map.props('aria-label="The picture. Arrows pan, plus and minus zoom, Enter picks the centre."')
        self._layers = {
            name: self._map.image_overlay(url=_BLANK, bounds=[[0, 0], [0, 0]], options={"className": name})
            for name in ("whole", "detail")
        }
        self._map.on("pick", self._picked).on("view", self._moved)

    def show(
        self, picture: Picture | None, caption: str, marks: Sequence[Mark], *, picks_areas: bool = False
    ) -> None:
        self._picture, self._marks, self._caption.text = picture, marks, caption
        self._mount.visible = picture is not None
        set_prop(self._mount, "data-tool", "area" if picks_areas else "pixel")
        self._send_marks()
        background_tasks.create(self._draw(), name="draw")

    def fit(self) -> None:
        if self._picture:
            bounds = _bounds(Region.whole(self._picture.shape))
            self._map.run_map_method("invalidateSize")
            self._map.run_map_method("fitBounds", bounds, {"padding": [32, 32], "animate": False})

    def _send_marks(self) -> None:
        if self._is_watched and self._drawn.get("marks") != self._marks:
            self._drawn["marks"] = self._marks
            self._map.client.run_javascript(f"markViewer({self._map.id}, {json.dumps(self._marks)})")

    def _picked(self, event: events.GenericEventArguments) -> None:
        if self._picture and (region := visible_region(self._picture.shape, *event.args)):
            self._pick(region)

    async def _moved(self, event: events.GenericEventArguments) -> None:
        if self._picture:
            self._in_view = visible_region(self._picture.shape, *event.args[:4]), 2 ** -event.args[4]
            await self._draw()

    async def _draw(self) -> None:
        """Draws whatever is wanted by the time that its turn comes, so requests cannot pile up."""
        async with self._drawing:
            if not self._is_watched:
                await self._map.initialized()
                self._map.client.run_javascript(f"watchViewer({self._map.id})")
                self._is_watched = True
                self._send_marks()
            try:
                await self._draw_layers()
            except EXPECTED_ERRORS as error:
                self._clear()
                self._complain(error)
            self._busy.visible = False

    async def _draw_layers(self) -> None:
        if (picture := self._picture) is None:
            self._clear()
            return
        if self._drawn.get("shape") != picture.shape:
            self._clear()
            self._drawn["shape"], self._in_view = picture.shape, (None, 1)
            self.fit()
        region, pixels_per_dot = self._in_view
        whole_step = math.ceil(max(picture.shape) / _WHOLE_PX)
        # A result's reduced copies are at powers of two, and the coarser of two is far quicker to read.
        step = 2 ** max(math.floor(math.log2(pixels_per_dot) + _TOWARDS_COARSER), 0)
        is_close = region is not None and (step < whole_step or pixels_per_dot < _PIXELS_SHOW_BELOW)
        if region and is_close:
            await self._draw_layer("detail", picture, _aligned(region, step), step)
        await self._draw_layer("whole", picture, Region.whole(picture.shape), whole_step)
        if not is_close and self._drawn.pop("detail", None):
            _place(self._layers["detail"], _BLANK, Region(0, 0))

    async def _draw_layer(self, name: str, picture: Picture, region: Region, step: int) -> None:
        """In strips, so that a picture which nobody wants any more is soon given up."""
        if self._drawn.get(name) == (picture, region, step):
            return
        self._busy.visible, in_view, strips = True, self._in_view, []
        for top in range(0, region.height, _STRIP_ROWS * step):
            if picture != self._picture or (name == "detail" and in_view != self._in_view):
                return
            strip = region._replace(top=region.top + top, height=min(_STRIP_ROWS * step, region.height - top))
            strips.append(await asyncio.to_thread(picture.draw, strip, step))
        # Lossless, because a single pixel may be enlarged 32 times.
        uri = await asyncio.to_thread(image_uri, np.concatenate(strips), lossless=True)
        if picture == self._picture:
            self._drawn[name] = picture, region, step
            _place(self._layers[name], uri, region)

    def _clear(self) -> None:
        self._drawn.pop("shape", None)
        for name, layer in self._layers.items():
            if self._drawn.pop(name, None):
                _place(layer, _BLANK, Region(0, 0))


def _aligned(region: Region, step: int) -> Region:
    left, top, width, height = region
    return Region(left - left % step, top - top % step, width + left % step, height + top % step)


def _place(layer: Any, uri: str, region: Region) -> None:
    layer.run_method("setUrl", uri)
    layer.run_method(":setBounds", f"L.latLngBounds({_bounds(region)})")


def _bounds(region: Region) -> list[list[float]]:
    return [[-region.top - region.height, region.left], [-region.top, region.left + region.width]]
