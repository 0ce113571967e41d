"""The optical bench that simulated devices and emulators share, so that what one does the others see."""

from abc import abstractmethod

import numpy as np

from ..instruments import Clock, Operator, Request
from ..spectra import Floats
from .clock import VirtualClock
from .faults import Faults


class Bench(Operator):
    """The lamp and its shutter. The bench is also the operator of a dry run: it places what it is asked to."""

    def __init__(self, clock: Clock | None = None, seed: int = 0) -> None:
        self.clock = clock or VirtualClock()
        self.seed = seed
        self.faults = Faults()
        self.shutter_open = False
        self.light_leak = 0.0
        """The share of the light that passes the closed shutter."""
        self.lamp_drift_per_hour = -0.002
        self.swap_s = 20.0 if isinstance(self.clock, VirtualClock) else 0.0
        self._random = np.random.default_rng(seed)
        self._lit_since_s = self.clock.now_s()

    def ask(self, request: Request) -> None:
        if request.role:
            self.clock.sleep(self.swap_s)
            self.place(request.role, request.target, request.spot)

    @abstractmethod
    def place(self, role: str, target: str = "", spot: int = 0) -> None:
        """Put something before the detector; `role` is as in a scan, such as "white" or "object"."""

    def light(self) -> float:
        """The light that gets through now, relative to the lamp when it was switched on."""
        hours = (self.clock.now_s() - self._lit_since_s) / 3600
        return max(1 + self.lamp_drift_per_hour * hours, 0) * (1 if self.shutter_open else self.light_leak)


def black_body(wavelengths_nm: Floats, temperature_k: float) -> Floats:
    """Planck's law, scaled to 1 at its highest."""
    power = wavelengths_nm**-5.0 / np.expm1(1.4388e7 / (wavelengths_nm * temperature_k))
    return np.asarray(power / power.max())


def bell(wavelengths_nm: Floats, centre_nm: float, width_nm: float) -> Floats:
    """A Gaussian of height 1 and the given full width at half height."""
    return np.asarray(np.exp(-4 * np.log(2) * ((wavelengths_nm - centre_nm) / width_nm) ** 2))
