"""Micro-Manager's devices that choose or block the light: wheels, presets and shutters."""

from typing import Annotated

from pydantic import Field

from ....base import InputError, suggest
from ....base.settings import RelativePath
from ...device import Lab
from ...selectors import FilterWheel, Presets, Setting
from ...shutter import Shutter
from .core import REPLY_S, MicroManagerDevice

_TURN_S = 30.0


class MicroManagerWheel(MicroManagerDevice, FilterWheel):
    """A state device as a filter wheel. Slot 1 is state 0."""

    _device_type = "State"

    def _set_up(self) -> None:
        self.slots = self._core.getNumberOfStates(self._label)

    def position(self) -> int:
        return self._ask(lambda: self._core.getState(self._label)) + 1

    def _move(self, slot: int) -> None:
        core, label = self._core, self._label
        if self._ask(lambda: core.deviceBusy(label) or core.getState(label) != slot - 1):
            self._set(lambda: core.setState(label, slot - 1), _TURN_S)


class MicroManagerPresets(MicroManagerDevice, Presets):
    """The presets of one configuration `group`, which may set any devices: LEDs, wheels, a tunable filter.

    `dark` names the preset that switches the lights off. `settle_s` follows each change.
    """

    def __init__(
        self,
        lab: Lab,
        *,
        config: RelativePath,
        group: str,
        adapters: RelativePath | None = None,
        dark: str | None = None,
        settle_s: Annotated[float, Field(ge=0, le=60)] = 0.05,
    ) -> None:
        super().__init__(lab, config=config, adapters=adapters)
        self._group, self.dark, self._settle_s = group, dark, settle_s

    def _identify(self) -> str:
        core, group = self._core, self._group
        if group not in (groups := core.getAvailableConfigGroups()):
            raise self.fault(f"'{group}' is not in {self._config}. {suggest(group, groups)}")
        self._devices: dict[str, set[str]] = {
            preset: {device for device, _, _ in core.getConfigData(group, preset)}
            for preset in core.getAvailableConfigs(group)
        }
        if self.dark is not None:
            self.check(self.dark)
        return f"Micro-Manager presets '{group}'"

    def check(self, setting: Setting) -> None:
        if str(setting) not in self._devices:
            advice = suggest(str(setting), list(self._devices))
            raise InputError(f"The group '{self._group}' has no preset '{setting}'. {advice}")

    def confirm(self, setting: Setting) -> Setting:
        super().confirm(str(setting))
        return setting

    def selected(self) -> Setting | None:
        return self._ask(lambda: self._core.getCurrentConfig(self._group)) or None

    def _select(self, setting: Setting) -> None:
        core, preset = self._core, str(setting)
        if self._is_busy(self._devices[preset]) or self.selected() != preset:
            self._set(lambda: core.setConfig(self._group, preset), _TURN_S, self._devices[preset])
            self.lab.clock.sleep(self._settle_s)


class MicroManagerShutter(MicroManagerDevice, Shutter):
    """A shutter. `settle_s` is the time that the blades need after the adapter says it has finished."""

    _device_type = "Shutter"

    def __init__(
        self,
        lab: Lab,
        *,
        config: RelativePath,
        label: str = "",
        adapters: RelativePath | None = None,
        settle_s: Annotated[float, Field(ge=0, le=10)] = 0.05,
    ) -> None:
        super().__init__(lab, config=config, label=label, adapters=adapters)
        self._settle_s = settle_s

    def is_open(self) -> bool:
        return self._ask(lambda: self._core.getShutterOpen(self._label))

    def _move(self, is_open: bool) -> None:
        self._set(lambda: self._core.setShutterOpen(self._label, is_open), REPLY_S)
        self.lab.clock.sleep(self._settle_s)
