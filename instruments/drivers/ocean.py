"""Ocean Optics spectrometers, through seabreeze."""

from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ..detectors import Exposure, Spectrometer
from ..device import InstrumentError, Lab

_REPLY_S = 10.0
_LINEAR_SHARE = 0.9
"""These detectors bend, and some clip, below the maximum that they report."""
_LARGEST_CORRECTION = 0.5
"""Real corrections stay within about 20 %."""


@cache
def _use_backend(seabreeze: ModuleType, backend: str) -> None:
    """Once for a program, since seabreeze warns of any later choice."""
    seabreeze.use(backend)


class OceanSpectrometer(Spectrometer):
    """An Ocean spectrometer. `serial_number` chooses among several.

    `linearize` applies the correction stored in the device. `backend` chooses between seabreeze's two.

    They run freely, so the first spectrum after a request is an old one, and the second may have begun
    before it: `discard` spectra are thrown away before each reading.
    """

    readout_s = 0.01
    grace_s = _REPLY_S

    def __init__(
        self,
        lab: Lab,
        *,
        serial_number: str | None = None,
        linearize: bool = True,
        discard: Annotated[int, Field(ge=1, le=10)] = 2,
        backend: Literal["cseabreeze", "pyseabreeze"] | None = None,
    ) -> None:
        super().__init__(lab)
        self._serial_number, self._linearize, self.stale_readings = serial_number, linearize, discard
        self._backend = backend
        self._device: Any = None
        self._exposure_us = 0

    def _connect(self) -> str:
        if self._backend:
            _use_backend(self.require("seabreeze", extra="ocean"), self._backend)
        library = self.require("seabreeze.spectrometers", extra="ocean")

        def connect() -> str:
            device = self._device = self._open(library)
            self.wavelengths_nm = np.array(device.wavelengths(), float)
            self.full_scale = _LINEAR_SHARE * device.max_intensity
            shortest_us, longest_us = device.integration_time_micros_limits
            self.exposure_range_s = (shortest_us / 1e6, longest_us / 1e6)
            if self._linearize:
                self._require_correction()
            return f"Ocean {device.model}, serial number {device.serial_number}"

        return self.call(connect, _REPLY_S, "connect")

    def _open(self, library: ModuleType) -> Any:
        try:
            return library.Spectrometer.from_serial_number(self._serial_number)
        except Exception as error:  # Each back end has errors of its own.
            if self._backend == "pyseabreeze":
                advice = "This back end also needs the libusb library."
            else:
                advice = 'An SR, HR2, HR4, HR6, ST or HDX needs backend = "pyseabreeze".'
            raise self.fault(
                f"was not found: {str(error).rstrip('.')}. Check its cable, close Ocean's own programs, and run "
                f"`seabreeze_os_setup` once on this computer to install its USB driver or rules. {advice}"
            ) from error

    def _require_correction(self) -> None:
        feature = self._device.f.nonlinearity_coefficients
        if feature is None:
            raise self.fault("stores no correction for its non-linearity. Set linearize = false.")
        try:
            coefficients = np.array(feature.get_nonlinearity_coefficients(), float)
        except Exception:  # seabreeze hides this failure until the first spectrum.
            coefficients = np.zeros(1)
        # Counts are divided by this polynomial. A blank memory reads as zeros or NaN.
        divisors = np.polyval(coefficients[::-1], np.linspace(0, self.full_scale, 50))
        if not (coefficients[1:].any() and (np.abs(divisors - 1) < _LARGEST_CORRECTION).all()):
            raise self.fault(
                "has a correction for its non-linearity that cannot be read or makes no sense. "
                "Set linearize = false, or have it calibrated again."
            )

    def _disconnect(self) -> None:
        device, self._device = self._device, None
        if device is not None:
            with suppress(InstrumentError):
                self.call(device.close, _REPLY_S, "disconnect")

    def expose(self, exposure_s: float) -> Exposure:
        # The spectra that are thrown away may still have the previous exposure.
        self.grace_s = _REPLY_S + self._exposure_us / 1e6
        return super().expose(exposure_s)

    def _expose(self, exposure_s: float) -> Exposure:
        if (wanted_us := round(exposure_s * 1e6)) != self._exposure_us:
            self._exposure_us = 0
            self._device.integration_time_micros(wanted_us)
            self._exposure_us = wanted_us
        if (queue := self._device.f.data_buffer) is not None:
            queue.clear()  # Some models keep thousands.
        counts = self._device.intensities(correct_nonlinearity=self._linearize)
        return Exposure(np.array(counts, np.float32), self._exposure_us / 1e6)
