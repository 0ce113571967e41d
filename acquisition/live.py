"""Live view: readings that are looked at and not stored, and the figures by which a rig is set up."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..base import InputError
from ..instruments import Operator, Spectrometer
from ..simulators import Bench
from ..spectra import Floats
from ..spectra.colorimetry import encode_srgb
from ..storage import Position, Reading, Role
from ..storage.scan.readings import Step
from .config.session import Session
from .connect import OpenRig, open_rig
from .run.exposure import Meter, brightest
from .run.focus import sharpness

HISTOGRAM_BINS = 64
LOUPE_PX = 192
SATURATED_RGB = (225, 40, 40)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One frame, or one spectrum with its `wavelengths_nm`, exactly as the detector gave it."""

    reading: Reading
    values: NDArray[Any]
    saturation: float
    wavelengths_nm: Floats | None = None
    is_mosaic: bool = False

    @property
    def level(self) -> float:
        """The share of the range that the brightest part fills, as a capture judges it."""
        return brightest(self.values) / self.saturation

    @property
    def saturated(self) -> float:
        """The share of all pixels that cannot be trusted."""
        return int(np.count_nonzero(self.values >= self.saturation)) / self.values.size

    def histogram(self) -> Floats:
        """The share of a frame's pixels in each equal part of the range. The last holds the saturated too."""
        counts = np.minimum(self.values, int(self.saturation)).astype(np.uint16, copy=False)
        bins = cv2.calcHist([counts], [0], None, [HISTOGRAM_BINS], [0, self.saturation + 1])
        return np.asarray(bins.ravel() / self.values.size, float)

    def picture(self, longest_px: int, *, mark_saturated: bool = True) -> NDArray[np.uint8]:
        """A frame as sRGB grey, reduced. A single saturated pixel is enough to mark its block."""
        cell = math.ceil(max(self.values.shape) / longest_px)
        if self.is_mosaic and max(self.values.shape) > LOUPE_PX:
            cell += cell % 2  # Each block then holds the same colours, and the pattern leaves no moiré.
        size = [max(each // cell, 1) for each in self.values.shape[::-1]]
        linear = cv2.resize(self.values, size, interpolation=cv2.INTER_AREA) / np.float32(self.saturation)
        picture = np.repeat(encode_srgb(linear)[..., None], 3, axis=-1)
        if mark_saturated:
            clipped = (self.values >= self.saturation).astype(np.float32)
            picture[cv2.resize(clipped, size, interpolation=cv2.INTER_AREA) > 0] = SATURATED_RGB
        return picture

    def loupe(self, across: float = 0.5, down: float = 0.5) -> "Snapshot":
        """The pixels around a point of a frame, given as shares of its width and height."""
        top, left = (
            max(min(round(share * size - LOUPE_PX / 2), size - LOUPE_PX), 0)
            for share, size in zip((down, across), self.values.shape, strict=True)
        )
        return replace(self, values=self.values[top : top + LOUPE_PX, left : left + LOUPE_PX])

    @property
    def focus(self) -> float:
        """A frame's sharpness: highest at best focus, whatever the exposure."""
        return sharpness(self.values, is_mosaic=self.is_mosaic)


def check_look(session: Session, position: Position, exposure_s: float | None) -> None:
    """Refuse what the rig or the plan forbids, with no device needed."""
    if why := session.objection(position):
        raise InputError(f"'{position.label}' is {why}. Choose another.")
    longest_s = session.plan.exposure.max_s
    if exposure_s is not None and not 0 < exposure_s <= longest_s:
        raise InputError(
            f"An exposure of {exposure_s:g} s is not allowed. Choose more than 0 and at most {longest_s:g} s, "
            "or raise exposure.max_s in the plan."
        )


class LiveView:
    """The light comes on at the first `look`. Unless it is ultraviolet, it stays on until the block ends."""

    def __init__(self, session: Session, rig: OpenRig) -> None:
        self._session, self._rig = session, rig
        self._meter = Meter(rig.detector, session.plan.exposure)
        self._last_s = session.plan.exposure.start_s

    def look(self, position: Position, exposure_s: float | None = None) -> Snapshot:
        """A reading at `position`. With no exposure, one is chosen as a capture would."""
        rig, detector, light = self._rig, self._rig.detector, self._rig.illumination
        check_look(self._session, position, exposure_s)
        if position.setup and position.focus_mm is None:
            position = position._replace(focus_mm=self._session.setups[position.setup].focus_mm)
        step = Step(Role.OBJECT, "Live view", position)
        rig.positioner.go_to(position)
        self._meter.allow = lambda more_s: light.require_allowance(step, more_s + detector.readout_s)
        light.switch_on(step)
        try:
            if exposure_s is None and detector.signal == "counts":
                values, self._last_s, _ = self._meter.find(self._last_s, offset=0)
            else:
                values, self._last_s, _ = self._meter.expose(
                    detector.nearest_exposure_s(exposure_s or self._last_s)
                )
        finally:
            if light.is_ultraviolet(step):
                light.switch_off()
        return Snapshot(
            Reading(
                *step, exposure_s=self._last_s, gain=detector.gain, read_back=rig.positioner.confirm(position)
            ),
            values,
            self._meter.saturation,
            detector.wavelengths_nm if isinstance(detector, Spectrometer) else None,
            is_mosaic=rig.colour_pattern is not None,
        )


@contextmanager
def live_view(
    session: Session, *, dry_run: bool = False, operator: Operator | None = None, bench: Bench | None = None
) -> Iterator[LiveView]:
    """Connect the rig. However the block ends, motion stops and the light goes off.

    A simulated bench shows the plan's first object.
    """
    with open_rig(session, dry_run=dry_run, operator=operator, bench=bench) as rig:
        if rig.bench and session.samples:
            rig.bench.place(Role.OBJECT, session.samples[0].name)
        yield LiveView(session, rig)
