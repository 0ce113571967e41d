"""The LED panels of MISHA, the Rochester Institute of Technology's multispectral imaging system."""

from typing import Annotated

from pydantic import Field, PositiveInt

from ...base import InputError
from ...base.settings import RelativePath
from ..device import Lab
from ..selectors import Lights, Setting, light_nm
from .serial_device import BOOT_S, Baud, SerialDevice
from .transport import Dialect

STANDARD_NM = (365, 385, 395, 420, 450, 470, 500, 530, 560, 590, 615, 630, 660, 730, 850, 940)


class MishaLights(SerialDevice, Lights):
    """A MISHA panel, which answers nothing. A setting is an LED's wavelength, as 450 or "450nm".

    `wavelengths_nm` lists the LEDs of a panel that is not standard. `settle_s` follows each change.
    """

    dialect = Dialect(9600, "\n", "\n")
    reads_back = False

    def __init__(
        self,
        lab: Lab,
        *,
        port: str,
        baud: Baud | None = None,
        transcript: RelativePath | None = None,
        wavelengths_nm: tuple[PositiveInt, ...] = STANDARD_NM,
        settle_s: Annotated[float, Field(ge=0.05, le=60)] = 0.2,
    ) -> None:
        super().__init__(lab, port=port, baud=baud, transcript=transcript)
        self._wavelengths_nm, self.move_s = wavelengths_nm, settle_s
        self._sent: Setting | None = None

    def _identify(self) -> str:
        self._sent = None
        self.lab.clock.sleep(BOOT_S)
        return "MISHA LED panel"

    def check(self, setting: Setting) -> None:
        if setting != self.dark and light_nm(setting) not in self._wavelengths_nm:
            offered = ", ".join(map(str, self._wavelengths_nm))
            raise InputError(f"The LED panel has no {setting!r}. Choose one of {offered} nm.")

    def selected(self) -> Setting | None:
        self.link.discard_input()  # This is also how a pulled cable shows.
        return self._sent

    def _select(self, setting: Setting) -> None:
        before, self._sent = self._sent, None
        if setting == self.dark or setting != before:
            # Twice: nothing tells of a lost line, and two LEDs at once would give a plausible wrong band.
            self.link.send("0,0")
            self.link.send("0,0")
        if setting != self.dark:
            self.link.send(f"{light_nm(setting)},100")
        self.lab.clock.sleep(self.move_s)
        self._sent = setting
