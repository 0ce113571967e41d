"""Ocean Optics spectrometers, through seabreeze."""

from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..detectors import Exposure, Spectrometer
from ..device import InstrumentError, Lab

_REPLY_S = 10.0
_TRUSTED_SHARE = 0.9
"""These detectors bend, and some clip, below the maximum that they report."""


class OceanSpectrometer(Spectrometer):
    """`serial_number` chooses among several. `linearize` applies the correction stored in the device.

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
    ) -> None:
        super().__init__(lab)
        self._serial_number, self._linearize, self.stale_readings = serial_number, linearize, discard
        self._device: Any = None
        self._exposure_us = 0

    def _connect(self) -> str:
        library = self.require("seabreeze.spectrometers", extra="ocean")

        def connect() -> str:
            device = self._device = library.Spectrometer.from_serial_number(self._serial_number)
            self.wavelengths_nm = np.array(device.wavelengths(), float)
            self.full_scale = _TRUSTED_SHARE * device.max_intensity
            shortest_us, longest_us = device.integration_time_micros_limits
            self.exposure_range_s = (shortest_us / 1e6, longest_us / 1e6)
            if self._linearize and device.f.nonlinearity_coefficients is None:
                raise self.fault("stores no correction for its non-linearity. Set linearize = false.")
            return f"Ocean {device.model}, serial number {device.serial_number}"

        return self.call(connect, _REPLY_S, "connect")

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
