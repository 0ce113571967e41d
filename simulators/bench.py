"""The optical bench that simulated devices and emulators share, so that what one does the others see."""

from abc import abstractmethod

import numpy as np

from ..instruments import Clock, Operator, Request, Setting
from .clock import VirtualClock
from .faults import Faults
from .motor import Motor


class Bench(Operator):
    """The lamp, its shutter, and the state of the other devices by their names.

    The bench is also the operator of a dry run: it places what it is asked to.
    """

    def __init__(self, clock: Clock | None = None, seed: int = 0) -> None:
        self.clock = clock or VirtualClock()
        self.seed = seed
        self.faults = Faults()
        self.settings: dict[str, Setting] = {}
        self.axes: dict[str, Motor] = {}
        self.has_shutter, self.shutter_open = True, False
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
        passed = self.light_leak if self.has_shutter and not self.shutter_open else 1
        return max(1 + self.lamp_drift_per_hour * hours, 0) * passed
