"""Showing the latest frame or spectrum, live or just stored, with the figures that judge it."""

import asyncio
import math

import numpy as np
from nicegui import events, ui

from ....acquisition.live import HISTOGRAM_BINS, LOUPE_PX, Snapshot
from ...report.uris import image_uri
from ..widgets.basic import Readouts, box, hint, section
from ..widgets.plots import Plot, line
from .job import BenchJob

_PICTURE_PX = 1024
_CLICKED_SHARES = "e => emit(e.offsetX / e.target.clientWidth, e.offsetY / e.target.clientHeight)"
_ARROWS = {"ArrowLeft": (-0.05, 0), "ArrowRight": (0.05, 0), "ArrowUp": (0, -0.05), "ArrowDown": (0, 0.05)}


class SnapshotDisplay:
    def __init__(self, stage: ui.element, figures: ui.element) -> None:
        self._shown: Snapshot | None = None
        self._job: BenchJob | None = None
        self._is_camera: bool | None = None
        self._thumbnails_shown: object = None
        self._mosaic_shown: object = None
        self._spot = (0.5, 0.5)
        self._best_focus = 0.0
        with stage, box("mount"):
            self._empty = ui.label("Start live view or a capture to see what the detector sees.").classes(
                "empty"
            )
            with box("framed") as self._frame:
                self._picture = box("", "img").props('alt="The latest frame" draggable=false tabindex=0')
                self._picture.on("click", self._move_loupe, js_handler=_CLICKED_SHARES)
                self._picture.on("keydown", self._nudge_loupe, ["key"])
                self._marker = box("marker")
            self._spectrum = Plot("The latest spectrum", "Wavelength (nm)", "Signal (counts)")
            self._spectrum.element.classes("whole")
            self._caption = ui.label().classes("caption")
        with stage:
            self._thumbnails = box("filmstrip")
        with figures:
            with section("Mosaic") as self._tiled:
                self._mosaic = box("mosaic", "img").props('alt="The tiles captured so far"')
                hint("The tiles so far, where the easel was sent. Processing stitches them.")
            with section("Exposure"):
                self._exposure = Readouts("Time", "Brightest", "Saturated")
                with box("section") as self._of_frames:
                    self._histogram = Plot("Histogram", "Signal (% of full scale)", "Pixels (%)")
                    self._histogram.element.classes("short")
                    self._overlay = ui.switch(
                        "Mark saturated pixels in red", value=True, on_change=self._redraw
                    )
                    self._overlay.props("dense size=sm")
            with section("Arm") as self._of_arm:
                self._arm = Readouts("Angle", "Stage reads")
            with section("Focus") as self._focusing:
                self._focus = Readouts("Sharpness", "Best so far")
                self._loupe = box("loupe", "img").props('alt="The marked area, pixel for pixel"')
                hint("Click the picture to move the loupe. Turn the lens until sharpness peaks.")

    def follow(self, job: BenchJob | None, *, is_camera: bool) -> None:
        """Nothing of another job stays on the screen."""
        if (job, is_camera) == (self._job, self._is_camera):
            return
        self._job, self._is_camera, self._shown, self._best_focus = job, is_camera, None, 0.0
        self._thumbnails.visible = self._tiled.visible = False
        self._thumbnails_shown = self._mosaic_shown = None
        self._of_frames.visible = self._focusing.visible = is_camera
        self._frame.visible = self._spectrum.element.visible = self._caption.visible = False
        self._empty.visible, self._loupe.visible = True, False
        self._of_arm.visible = not is_camera
        self._arm.show()
        self._exposure.show()
        self._focus.show()
        self._histogram.show([], {"min": 0, "max": 100}, {"type": "log", "min": 0.001, "max": 100})

    async def show_latest(self) -> None:
        if (job := self._job) is None or job.snapshot is None:
            return
        if (thumbnails := job.thumbnails) and thumbnails is not self._thumbnails_shown:
            self._thumbnails_shown, self._thumbnails.visible = thumbnails, True
            with self._thumbnails.clear():
                for name, thumbnail in thumbnails.items():
                    with box("band", "figure"):
                        box("", "img").props('alt=""').props["src"] = image_uri(thumbnail)
                        hint(name)
        if job.mosaic and (mosaic := job.mosaic.picture) is not self._mosaic_shown:
            self._mosaic_shown, self._tiled.visible = mosaic, True
            self._mosaic.props["src"] = image_uri(mosaic)
        await self._show(job.snapshot)

    async def _show(self, snapshot: Snapshot) -> None:
        if snapshot is self._shown:
            return
        if self._shown is None or self._shown.reading[:3] != snapshot.reading[:3]:
            self._best_focus = 0.0
        self._shown = snapshot
        if snapshot.wavelengths_nm is None:
            await self._show_frame(snapshot)
        else:
            self._show_spectrum(snapshot)
        if snapshot is not self._shown:
            return
        if math.isfinite(snapshot.saturation):
            time = f"{1000 * snapshot.reading.exposure_s:,.5g} ms"
            self._exposure.show(time, f"{snapshot.level:.0%}", f"{snapshot.saturated:.3%}")
        caption = snapshot.reading.describe()
        self._caption.text = f"{caption} (simulated)" if self._job and self._job.simulated else caption
        self._empty.visible, self._caption.visible = False, True

    async def _show_frame(self, snapshot: Snapshot) -> None:
        loupe, mark = snapshot.loupe(*self._spot), self._overlay.value
        whole, close, shares = await asyncio.to_thread(
            lambda: (
                image_uri(snapshot.picture(_PICTURE_PX, mark_saturated=mark)),
                image_uri(loupe.picture(LOUPE_PX, mark_saturated=mark)),
                snapshot.histogram(),
            )
        )
        if snapshot is not self._shown:
            return
        self._picture.props["src"], self._loupe.props["src"] = whole, close
        height, width = snapshot.values.shape
        across, down = (
            100 * part / size for part, size in zip(loupe.values.shape[::-1], (width, height), strict=True)
        )
        self._frame.style(f"--aspect: {width / height}")
        self._marker.style(
            f"--x: {self._spot[0]:.2%}; --y: {self._spot[1]:.2%}; --w: {across}%; --h: {down}%"
        )
        self._frame.visible = self._loupe.visible = True
        percent = np.maximum(100 * np.append(shares, shares[-1]), 0.001)
        steps = line("Pixels (%)", np.linspace(0, 100, HISTOGRAM_BINS + 1), percent, width=1)
        self._histogram.show([steps | {"step": "end", "areaStyle": {"opacity": 0.35, "origin": "start"}}])
        focus = loupe.focus
        self._best_focus = max(self._best_focus, focus)
        self._focus.show(f"{focus:.2f}", f"{self._best_focus:.2f}")

    def _show_spectrum(self, snapshot: Snapshot) -> None:
        assert snapshot.wavelengths_nm is not None
        counts = math.isfinite(snapshot.saturation)
        name = "Signal (counts)" if counts else "Signal (the device's units)"
        y = {"name": name, "min": 0, "max": snapshot.saturation if counts else None, "nameGap": 54}
        self._spectrum.show([line(name, snapshot.wavelengths_nm, snapshot.values, width=1.2)], y=y)
        self._spectrum.element.visible = True
        if geometry := snapshot.reading.position.geometry:
            stage_deg = snapshot.reading.read_back.get("stage")
            self._arm.show(geometry.label, "–" if stage_deg is None else f"{stage_deg:.2f}°")

    async def _move_loupe(self, event: events.GenericEventArguments) -> None:
        self._spot = (float(event.args[0]), float(event.args[1]))
        await self._redraw()

    async def _nudge_loupe(self, event: events.GenericEventArguments) -> None:
        if step := _ARROWS.get(event.args["key"]):
            self._spot = tuple(np.clip(np.add(self._spot, step), 0, 1).tolist())
            await self._redraw()

    async def _redraw(self) -> None:
        snapshot, self._shown = self._shown, None
        if snapshot:
            await self._show(snapshot)
