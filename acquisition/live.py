"""Live view: readings that are looked at and not stored, and the figures by which a rig is set up."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..base import InputError, suggest
from ..instruments import Operator, Spectrometer
from ..simulators import Bench
from ..spectra import Floats, encode_srgb
from ..storage import Position, Reading, Role
from .config.rig import GoniometerRig
from .config.session import Session
from .connect import OpenRig, open_rig
from .run.exposure import brightest, find_exposure

HISTOGRAM_BINS = 64
LOUPE_PX = 192
SATURATED_RGB = (225, 40, 40)


@dataclass(frozen=True, eq=False)
class Sight:
    """One frame, or one spectrum with its `wavelengths_nm`, exactly as the detector gave it."""

    reading: Reading
    values: NDArray[Any]
    saturation: float
    wavelengths_nm: Floats | None = None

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
        size = [max(each // cell, 1) for each in self.values.shape[::-1]]
        linear = cv2.resize(self.values, size, interpolation=cv2.INTER_AREA) / np.float32(self.saturation)
        picture = np.repeat(encode_srgb(linear)[..., None], 3, axis=-1)
        if mark_saturated:
            clipped = (self.values >= self.saturation).astype(np.float32)
            picture[cv2.resize(clipped, size, interpolation=cv2.INTER_AREA) > 0] = SATURATED_RGB
        return picture

    def loupe(self, across: float = 0.5, down: float = 0.5) -> "Sight":
        """The pixels around a point of a frame, given as shares of its width and height."""
        top, left = (
            max(min(round(share * size - LOUPE_PX / 2), size - LOUPE_PX), 0)
            for share, size in zip((down, across), self.values.shape, strict=True)
        )
        return Sight(self.reading, self.values[top : top + LOUPE_PX, left : left + LOUPE_PX], self.saturation)

    @property
    def focus(self) -> float:
        """A frame's RMS gradient, in percent of its mean a pixel: highest at best focus, whatever the exposure."""
        # The median removes hot pixels and the blur most of the noise. Both are sharp however the lens is set.
        smooth = cv2.GaussianBlur(cv2.medianBlur(self.values.astype(np.float32), 3), (0, 0), 0.8)
        energy = sum(np.mean(cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) ** 2) for x in (0, 1))
        return 100 * math.sqrt(energy) / max(float(smooth.mean()), 1)


def check_look(session: Session, position: Position, exposure_s: float | None) -> None:
    """Refuse what the rig or the plan forbids, with no device needed."""
    bands, longest_s = [each.setup or "" for each in session.positions], session.plan.exposure.max_s
    if (position.setup or "") not in bands:
        raise InputError(f"The rig has no filter '{position.setup}'. {suggest(position.setup or '', bands)}")
    if (
        isinstance(session.rig, GoniometerRig)
        and position.geometry
        and (why := session.rig.geometry.objection(position.geometry.view_deg))
    ):
        raise InputError(f"{position.geometry.view_deg:g}° is {why}. Choose another angle.")
    if exposure_s is not None and not 0 < exposure_s <= longest_s:
        raise InputError(
            f"An exposure of {exposure_s:g} s is not allowed. Choose more than 0 and at most {longest_s:g} s, "
            "or raise exposure.max_s in the plan."
        )


class LiveView:
    """The shutter opens at the first `look`, and stays open until the `live_view` block ends."""

    def __init__(self, session: Session, rig: OpenRig) -> None:
        self._session, self._station = session, rig.station
        self._place: Position | None = None
        self._commanded = math.nan
        self._last_s = session.plan.exposure.start_s

    def look(self, position: Position, exposure_s: float | None = None) -> Sight:
        """A reading at the `position`'s band or angle. With no exposure, one is chosen as a capture would."""
        station, detector, policy = self._station, self._station.detector, self._session.plan.exposure
        check_look(self._session, position, exposure_s)
        if self._place != position:
            self._place = None
            self._commanded = station.go_to(position)
            station.shutter.set_open(True)
            self._place = position
        if exposure_s is None and detector.signal == "counts":
            values, self._last_s = find_exposure(detector, policy, self._last_s, offset=0, coarse=False)
        else:
            values, self._last_s = detector.expose(detector.nearest_exposure_s(exposure_s or policy.start_s))
        reading = Reading(
            Role.OBJECT,
            "Live",
            position,
            exposure_s=self._last_s,
            read_back={station.axis: station.confirm(self._commanded)},
        )
        wavelengths_nm = detector.wavelengths_nm if isinstance(detector, Spectrometer) else None
        return Sight(reading, values, detector.saturation, wavelengths_nm)


@contextmanager
def live_view(
    session: Session, *, dry_run: bool = False, operator: Operator | None = None, bench: Bench | None = None
) -> Iterator[LiveView]:
    """Connect the rig, homing its arm if need be. However the block ends, the shutter is closed.

    A simulated bench shows the plan's first object.
    """
    with open_rig(session, dry_run=dry_run, operator=operator, bench=bench) as rig:
        if rig.bench and session.subjects:
            rig.bench.place(Role.OBJECT, session.subjects[0].name)
        rig.station.prepare()
        yield LiveView(session, rig)
