"""The MISHA LED panel. Its firmware is not published, so this assumes the worst that its protocol allows."""

import re

from ...instruments import Lights, Setting
from ...instruments.selectors import light_nm
from ..easel import EaselBench
from ..faults import Fault
from .emulator import Emulator, Steps


class MishaEmulator(Emulator):
    """A panel that answers nothing, and keeps an LED lit until all are switched off. `lit_nm` has the lit."""

    kind = "lights"
    command_pattern = r"([^\n]*)\n"

    def __init__(self, bench: EaselBench) -> None:
        super().__init__(bench)
        self.lit_nm: set[int] = set()
        self._bench = bench

    def _carry_out(self, command: str) -> Steps:
        if (numbers := re.fullmatch(r"(\d+),(\d+)", command.strip())) and not self._strikes(Fault.NO_MOVE):
            wavelength_nm, intensity = map(int, numbers.groups())
            if not wavelength_nm:
                self.lit_nm.clear()
            elif intensity:
                self.lit_nm.add(wavelength_nm)
            self._bench.settings["lights"] = self._setting()
        yield 0.0

    def _setting(self) -> Setting:
        """The lit LED as the bench's setups name it."""
        for setup in self._bench.setups.values():
            if {light_nm(setting := setup.get("lights", ""))} == self.lit_nm:
                return setting
        return "+".join(map(str, sorted(self.lit_nm))) or Lights.dark
