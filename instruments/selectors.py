"""The devices that choose the light: a filter wheel, switched lights, and a program's presets."""

import re
from abc import abstractmethod
from contextlib import suppress
from typing import TypeAlias

from ..base import InputError
from .device import Device, InstrumentError

Setting: TypeAlias = int | str
"""A wheel's slot, a light's wavelength or name, or a preset's name."""

ULTRAVIOLET_BELOW_NM = 400


def light_nm(setting: Setting) -> int | None:
    """The wavelength that a light's setting names, such as 450 or "450 nm". A small number is a channel's."""
    match = re.fullmatch(r"(\d{3,4}) *(?:nm)?", str(setting).strip(), re.IGNORECASE | re.ASCII)
    return int(match[1]) if match and 200 <= int(match[1]) <= 2500 else None


class Selector(Device):
    """A device with a fixed list of settings. One that can go dark does so when its `with` block ends."""

    move_s = 1.0
    """A typical change of setting, for estimates."""
    dark: Setting | None = None
    """The setting that keeps all light off the subject, if there is one."""

    def __exit__(self, *exception: object) -> None:
        self._leave(self.ensure_dark, exception[1], "THE LIGHTS MAY BE ON: cover the subject.")

    @abstractmethod
    def check(self, setting: Setting) -> None:
        """Raise InputError if the device has no such setting."""

    def select(self, setting: Setting) -> Setting:
        """Change to `setting`, and return it once it is confirmed."""
        self.check(setting)
        self._select(setting)
        return self.confirm(setting)

    def confirm(self, setting: Setting) -> Setting:
        """Return `setting` if the device is still there, and raise if not."""
        if (selected := self.selected()) != setting:
            state = "is at no known setting" if selected is None else f"is at {selected!r}"
            raise self.fault(
                f"{state}, not {setting!r}. Check that nothing else controls it.", retryable=True
            )
        return setting

    def ensure_dark(self) -> None:
        """Go dark if the device can, with a second try."""
        if self.dark is None:
            return
        try:
            self.select(self.dark)
        except InstrumentError:
            self.select(self.dark)

    def make_safe(self) -> None:
        with suppress(InstrumentError):
            self.ensure_dark()

    @abstractmethod
    def selected(self) -> Setting | None:
        """The setting now, or None if it is unknown. Unless `reads_back`, it is the last one sent."""

    @abstractmethod
    def _select(self, setting: Setting) -> None:
        """Safe to repeat. Return when the change has ended, or raise at the driver's deadline."""


class FilterWheel(Selector):
    """A wheel of filters. Slots count from 1, as engraved on it."""

    kind = "wheel"
    slots: int

    def check(self, setting: Setting) -> None:
        if setting not in range(1, self.slots + 1):
            raise InputError(f"The wheel has no slot {setting!r}. Choose 1 to {self.slots}.")

    def move_to(self, slot: int) -> int:
        """Turn to `slot`, and return the slot read back."""
        return int(self.select(slot))

    def confirm(self, setting: Setting) -> Setting:
        if (slot := self.position()) != setting:
            raise self.fault(f"is at slot {slot}, not {setting}. Check that it turns freely.", retryable=True)
        return slot

    def selected(self) -> int:
        return self.position()

    def _select(self, setting: Setting) -> None:
        self._move(int(setting))

    @abstractmethod
    def position(self) -> int:
        """The slot, asked of the device and never remembered: buttons on a wheel move it without notice."""

    @abstractmethod
    def _move(self, slot: int) -> None:
        """Return when the move has ended, or raise at the driver's deadline."""


class Lights(Selector):
    """Light sources of which one at a time is on, such as the LEDs of a panel."""

    kind = "lights"
    noun = "light source"
    move_s = 0.2
    dark: Setting = "off"


class Presets(Selector):
    """Named states of any number of devices, which another program keeps."""

    kind = "presets"
    noun = "preset group"
