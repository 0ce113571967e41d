"""A camera and a spectrometer that only their vendor's program can drive, such as a Phase One back or a
Hamamatsu PMA. The operator takes each reading there, and the file that it saves is read here."""

import math
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field, PositiveFloat

from ...base import InputError
from ...base.settings import RelativePath
from ...spectra import Spectra, read_spectra
from ...spectra.grid import same_grid
from ...storage.images import ImageFile, open_stack
from ..detectors import BayerPattern, BitDepth, Camera, Exposure, Pixels, Spectrometer
from ..device import Lab
from .watched_folder import WatchedFolder

Wait: TypeAlias = Annotated[float, Field(gt=0, le=3600)]

_FRACTIONS = "8000 6400 5000 4000 3200 2500 2000 1600 1250 1000 800 640 500 400 320 250 200 160 125 100 80 60"
_SLOW_FRACTIONS = "50 40 30 25 20 15 13 10 8 6 5 4"
_SECONDS = "0.3 0.4 0.5 0.6 0.8 1 1.3 1.6 2 2.5 3.2 4 5 6 8 10 13 15 20 25 30"
_SHUTTER_SPEEDS = {
    **{1 / int(each): f"1/{each} s" for each in f"{_FRACTIONS} {_SLOW_FRACTIONS}".split()},
    **{float(each): f"{each} s" for each in _SECONDS.split()},
}
"""In thirds of a stop, as marked on a camera."""
_MARKING_ERROR = 0.07
"""A file may record 1/64 s for the speed marked 1/60. The nearest other speed is 13% away."""


class FolderCamera(Camera):
    """A camera whose program saves into `folder`.

    With a `bayer_pattern` it gives its colour mosaic, and without one the mean of each of the mosaic's cells.
    `fastest_s` is the fastest shutter speed to ask for. `check_exposure` reads the file's metadata.
    """

    grace_s = None
    readout_s = 10.0

    def __init__(
        self,
        lab: Lab,
        *,
        folder: RelativePath,
        width_px: Pixels,
        height_px: Pixels,
        bit_depth: BitDepth,
        bayer_pattern: BayerPattern = "",
        pattern: str = "*.tif*",
        fastest_s: Annotated[float, Field(gt=0, le=1)] = 1 / 500,
        check_exposure: bool = True,
        settle_s: Wait = 1.0,
        timeout_s: Wait = 60.0,
    ) -> None:
        super().__init__(lab)
        self.width_px, self.height_px, self.bit_depth = width_px, height_px, bit_depth
        self._speeds_s = [each for each in _SHUTTER_SPEEDS if each > 0.99 * fastest_s]
        self.exposure_range_s = (self._speeds_s[0], self._speeds_s[-1])
        self.bayer_pattern, self._check_exposure = bayer_pattern, check_exposure
        self._first: tuple[float | None, float | None] | None = None
        self._folder = WatchedFolder(self, folder, pattern, settle_s, timeout_s)

    def nearest_exposure_s(self, wanted_s: float) -> float:
        allowed_s = super().nearest_exposure_s(wanted_s)
        return min(self._speeds_s, key=lambda each: abs(math.log(each / allowed_s)))

    def _connect(self) -> str:
        self._folder.files()
        return "watched-folder camera"

    def _expose(self, exposure_s: float) -> Exposure:
        speed_s = self.nearest_exposure_s(exposure_s)
        speed = _SHUTTER_SPEEDS[speed_s]
        if not math.isclose(speed_s, exposure_s, rel_tol=0.01):
            raise InputError(
                f"No camera has a shutter speed of {exposure_s:g} s. Choose {speed_s:.3g} ({speed})."
            )
        frame, used_s = self._folder.request(f"Set the camera to {speed} and take one picture.", self._load)
        if self._check_exposure and math.isnan(used_s):
            raise self.fault(
                "saved a file that does not record its exposure. Have its program keep the metadata, "
                "or set check_exposure = false and take care."
            )
        if self._check_exposure and not math.isclose(used_s, speed_s, rel_tol=_MARKING_ERROR):
            used = _SHUTTER_SPEEDS[min(_SHUTTER_SPEEDS, key=lambda each: abs(each - used_s))]
            raise self.fault(
                f"was set to {used}, not {speed}. Set it by hand, in manual mode.", retryable=True
            )
        return Exposure(frame, exposure_s)

    def _load(self, path: Path) -> Exposure:
        with open_stack(path) as stack:
            if len(stack.pages) != 1:
                raise InputError(f"{path} holds {len(stack.pages)} pages. Save one frame a file.")
            # As the sensor lies: a camera that points down guesses its way up afresh at each picture.
            image = stack.read(orientation=1)
        sites = "".join(image.colour_pattern or self.bayer_pattern)
        if self.bayer_pattern and sites != self.bayer_pattern:
            raise self.fault(
                f"saved {path.name} with the colour sites {sites}, not {self.bayer_pattern}. Correct bayer_pattern."
            )
        counts = image.counts if self.bayer_pattern else image.binned().counts
        if not np.can_cast(counts.dtype, self.dtype):
            raise self.fault(f"saved {path.name} as {counts.dtype}. Have its program save 16-bit counts.")
        if image.bit_depth not in (None, self.bit_depth):
            raise self.fault(
                f"saved {path.name} with {image.bit_depth} bits, not {self.bit_depth}. Correct bit_depth."
            )
        # Some programs make the file at its full size and then fill it in.
        if not counts[-1].any() and np.median(counts[0]) > 0:
            raise InputError(f"{path} ends in blank rows, as if it were half-written. Check the disk.")
        if counts.shape != self.shape:
            raise self.fault(
                f"saved {path.name} with {counts.shape[1]} × {counts.shape[0]} pixels, not {self.width_px} × "
                f"{self.height_px}. Correct width_px and height_px, or restore its settings."
            )
        self._require_same_settings(image)
        return Exposure(counts.astype(self.dtype, copy=False), image.exposure_s or math.nan)

    def _require_same_settings(self, image: ImageFile) -> None:
        """The references hold only for the ISO speed and aperture that they were taken at."""
        gain, f_number = self._first = self._first or (image.gain, image.f_number)
        if gain and image.gain and image.gain != gain:
            change = f"ISO {100 * gain:g} to ISO {100 * image.gain:g}"
        elif f_number and image.f_number and image.f_number != f_number:
            change = f"f/{f_number:.2g} to f/{image.f_number:.2g}"
        else:
            self.gain = gain or 1.0
            return
        raise self.fault(f"changed from {change}. Set it back by hand, in manual mode.", retryable=True)


class FolderSpectrometer(Spectrometer):
    """A spectrometer whose program saves into `folder`. `example`, an earlier file, gives the wavelengths.

    `signal` is "radiance" if the program removes the dark and divides by the exposure. Otherwise it is
    "counts": the operator is told what exposure to set, and `full_scale` is the count that saturates.
    """

    grace_s = None
    readout_s = 10.0
    stale_readings = 0
    exposure_range_s = (0.02, 32.0)

    def __init__(
        self,
        lab: Lab,
        *,
        folder: RelativePath,
        example: RelativePath,
        signal: Literal["counts", "radiance"],
        full_scale: PositiveFloat | None = None,
        pattern: str = "",
        settle_s: Wait = 1.0,
        timeout_s: Wait = 60.0,
    ) -> None:
        super().__init__(lab)
        self._example, self.signal, self.full_scale = example, signal, full_scale or math.inf
        self._folder = WatchedFolder(self, folder, pattern or f"*{example.suffix}", settle_s, timeout_s)

    def nearest_exposure_s(self, wanted_s: float) -> float:
        return round(super().nearest_exposure_s(wanted_s), 3)

    def _connect(self) -> str:
        if self.signal == "counts" and math.isinf(self.full_scale):
            raise self.fault("gives counts, so it needs full_scale, the count at which it saturates. Add it.")
        self._folder.files()
        try:
            self.wavelengths_nm = _one_spectrum(self._example).wavelengths_nm
        except InputError as error:
            raise self.fault(f"has no usable example file: {error}") from error
        self._ends_lines = _ends_a_line(self._example)
        return "watched-folder spectrometer"

    def _expose(self, exposure_s: float) -> Exposure:
        setting = f"Set the spectrometer to {1000 * exposure_s:g} ms. " if self.signal == "counts" else ""
        saved = self._folder.request(f"{setting}Take one spectrum.", self._load)
        return Exposure(saved.values, exposure_s)

    def _load(self, path: Path) -> Exposure:
        table = _one_spectrum(path)
        # A text file that is cut short still reads, with fewer rows or a shorter last number.
        ends_mid_line = self._ends_lines and not _ends_a_line(path)
        if ends_mid_line or not same_grid(table.wavelengths_nm, self.wavelengths_nm):
            raise InputError(
                f"{path} is cut short, or has other wavelengths than {self._example.name}. Check the program."
            )
        return Exposure(table.values[0].astype(self.dtype), math.nan)


def _one_spectrum(path: Path) -> Spectra:
    return read_spectra(path, "emission").single("a reading")


def _ends_a_line(path: Path) -> bool:
    try:
        return path.read_bytes().rstrip(b"\0").endswith((b"\n", b"\r"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Close it in other programs.") from error
