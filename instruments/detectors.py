"""The devices that measure light."""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray
from pydantic import Field

from ..base import InputError
from ..spectra import Floats
from .device import Device

Pixels: TypeAlias = Annotated[int, Field(ge=1, le=20_000)]
BitDepth: TypeAlias = Annotated[int, Field(ge=8, le=16)]
BayerPattern: TypeAlias = Literal["", "RGGB", "BGGR", "GRBG", "GBRG"]
"""The colours of a sensor's top left 2 × 2 sites, row by row. Empty for a grey sensor."""


class Exposure(NamedTuple):
    """One frame or spectrum, in an array of its own, with the exposure that the device says it used."""

    values: NDArray[Any]
    exposure_s: float


class Detector(Device):
    """A camera or a spectrometer. A driver sets these attributes by the time it is connected."""

    dtype: str
    exposure_range_s: tuple[float, float]
    readout_s = 0.1
    """Typical time between the end of an exposure and its data, for estimates."""
    grace_s: float | None = 10.0
    """How far past its exposure a reading may run. None if the driver keeps its own deadline."""
    signal: Literal["counts", "radiance"] = "counts"
    """A "radiance" device chooses its own exposure, removes its own dark and divides by the time.
    It gives NaN where it has too much or too little light."""
    gain = 1.0
    """The linear factor on the latest reading's counts, such as a camera's ISO speed over 100."""
    stale_readings = 0
    """How many readings the device may hold from before the request. They are thrown away."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def saturation(self) -> float:
        """The lowest value that counts as clipped."""

    def nearest_exposure_s(self, wanted_s: float) -> float:
        """The closest exposure that the device offers."""
        return min(max(wanted_s, self.exposure_range_s[0]), self.exposure_range_s[1])

    def expose(self, exposure_s: float) -> Exposure:
        """A reading that began after this call, with its size and exposure checked."""
        shortest_s, longest_s = self.exposure_range_s
        if not shortest_s <= exposure_s <= longest_s:
            raise InputError(
                f"The {self.title} cannot expose for {exposure_s:g} s. "
                f"Choose {shortest_s:g} to {longest_s:g} s."
            )
        self._discard_stale(exposure_s)
        reading = self._read_in_time(exposure_s)
        if reading.values.shape != self.shape:
            raise self.fault(f"gave {reading.values.shape} values, not {self.shape}. Restore its settings.")
        if self.signal == "counts" and not math.isclose(
            reading.exposure_s, exposure_s, rel_tol=0.02, abs_tol=1e-6
        ):
            raise self.fault(
                f"exposed for {reading.exposure_s:g} s, not {exposure_s:g} s. Turn off automatic exposure.",
                retryable=True,
            )
        return reading

    def _discard_stale(self, exposure_s: float) -> None:
        for _ in range(self.stale_readings):
            self._read_in_time(exposure_s)

    def _read_in_time(self, exposure_s: float) -> Exposure:
        if self.grace_s is None:
            return self._expose(exposure_s)
        return self.call(lambda: self._expose(exposure_s), exposure_s + self.grace_s, "give a reading")

    @abstractmethod
    def _expose(self, exposure_s: float) -> Exposure: ...


class Camera(Detector):
    """A camera. A colour one gives its raw mosaic, with one colour at each site."""

    kind = "camera"
    dtype = "uint16"
    width_px: int
    height_px: int
    bit_depth: int
    bayer_pattern: BayerPattern = ""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.height_px, self.width_px

    @property
    def saturation(self) -> float:
        return float(2**self.bit_depth - 1)

    def expose(self, exposure_s: float) -> Exposure:
        frame = super().expose(exposure_s)
        if (peak := frame.values.max()) >= 2**self.bit_depth:
            raise self.fault(
                f"gave a count of {peak}, too high for {self.bit_depth} bits. Correct bit_depth."
            )
        return frame


class Spectrometer(Detector):
    kind = "spectrometer"
    dtype = "float32"
    # Many run freely and hand over the spectrum before last, so one is thrown away unless a driver knows better.
    stale_readings = 1
    wavelengths_nm: Floats
    full_scale = float("inf")

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.wavelengths_nm),)

    @property
    def saturation(self) -> float:
        return self.full_scale
