"""Showing the latest frame or spectrum, live or just stored, with the figures that judge it."""

import asyncio
import math

import numpy as np
from nicegui import events, ui

from ...acquisition.live import HISTOGRAM_BINS, LOUPE_PX, Sight
from ..report.page import image_uri
from .charts import Chart, line
from .widgets import Readouts, box, hint, section, switch

_PICTURE_PX = 1024
_CLICKED_SHARES = "e => emit(e.offsetX / e.target.clientWidth, e.offsetY / e.target.clientHeight)"
_ARROWS = {"ArrowLeft": (-0.05, 0), "ArrowRight": (0.05, 0), "ArrowUp": (0, -0.05), "ArrowDown": (0, 0.05)}


class SightDisplay:
    def __init__(self, stage: ui.element, figures: ui.element) -> None:
        self._shown: Sight | None = None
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
            self._spectrum = Chart("The latest spectrum", "Wavelength (nm)", "Signal (counts)")
            self._spectrum.element.classes("whole")
            self._caption = ui.label().classes("caption")
        with figures:
            with section("Exposure"):
                self._exposure = Readouts("Time", "Brightest", "Saturated")
                with box("section") as self._of_frames:
                    self._histogram = Chart("Histogram", "Signal (% of full scale)", "Pixels (%)")
                    self._histogram.element.classes("short")
                    self._overlay = switch("Mark saturated pixels in red", True, self._redraw)
            with section("Arm") as self._of_arm:
                self._arm = Readouts("Viewing angle", "Stage reads")
            with section("Focus") as self._focusing:
                self._focus = Readouts("Sharpness", "Best so far")
                self._loupe = box("loupe", "img").props('alt="The marked area, pixel for pixel"')
                hint("Click the picture to move the loupe. Turn the lens until sharpness peaks.")
        self.clear(is_camera=True)

    def clear(self, *, is_camera: bool) -> None:
        self._shown, self._best_focus = None, 0.0
        self._of_frames.visible = self._focusing.visible = is_camera
        self._frame.visible = self._spectrum.element.visible = self._caption.visible = False
        self._empty.visible, self._loupe.visible = True, False
        self._of_arm.visible = not is_camera
        self._arm.show()
        self._exposure.show()
        self._focus.show()
        self._histogram.show([], {"min": 0, "max": 100}, {"type": "log", "min": 0.001, "max": 100})

    async def show(self, sight: Sight, simulated: bool) -> None:
        self._caption.text = sight.reading.describe() + " (simulated)" * simulated
        await self._show(sight)

    async def _show(self, sight: Sight) -> None:
        if sight is self._shown:
            return
        if self._shown is None or self._shown.reading[:3] != sight.reading[:3]:
            self._best_focus = 0.0
        self._shown = sight
        if sight.wavelengths_nm is None:
            await self._show_frame(sight)
        else:
            self._show_spectrum(sight)
        if math.isfinite(sight.saturation):
            time = f"{1000 * sight.reading.exposure_s:,.5g} ms"
            self._exposure.show(time, f"{sight.level:.0%}", f"{sight.saturated:.3%}")
        self._empty.visible, self._caption.visible = False, True

    async def _show_frame(self, sight: Sight) -> None:
        loupe, mark = sight.loupe(*self._spot), self._overlay.value
        whole, close, shares = await asyncio.to_thread(
            lambda: (
                image_uri(sight.picture(_PICTURE_PX, mark_saturated=mark)),
                image_uri(loupe.picture(LOUPE_PX, mark_saturated=mark)),
                sight.histogram(),
            )
        )
        self._picture.props["src"], self._loupe.props["src"] = whole, close
        height, width = sight.values.shape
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

    def _show_spectrum(self, sight: Sight) -> None:
        assert sight.wavelengths_nm is not None
        counts = math.isfinite(sight.saturation)
        name = "Signal (counts)" if counts else "Signal (the device's units)"
        y = {"name": name, "min": 0, "max": sight.saturation if counts else None, "nameGap": 54}
        self._spectrum.show([line(name, sight.wavelengths_nm, sight.values, width=1.2)], y=y)
        self._spectrum.element.visible = True
        if geometry := sight.reading.position.geometry:
            self._arm.show(f"{geometry.view_deg:g}°", f"{sight.reading.read_back['stage']:.2f}°")

    async def _move_loupe(self, event: events.GenericEventArguments) -> None:
        self._spot = (float(event.args[0]), float(event.args[1]))
        await self._redraw()

    async def _nudge_loupe(self, event: events.GenericEventArguments) -> None:
        if step := _ARROWS.get(event.args["key"]):
            self._spot = tuple(np.clip(np.add(self._spot, step), 0, 1).tolist())
            await self._redraw()

    async def _redraw(self) -> None:
        sight, self._shown = self._shown, None
        if sight:
            await self._show(sight)
