"""What Micro-Manager's drivers share: one core for each configuration, and deadlines on its calls."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ....base.settings import RelativePath
from ...clock import Outcome
from ...device import Device, InstrumentError, Lab

if TYPE_CHECKING:
    from pymmcore_plus import CMMCorePlus

_LOADING_S = 120.0
REPLY_S = 5.0
_POLL_S = 0.005


@dataclass
class _SharedCore:
    """A configuration opens all its devices, so the drivers that name it must share one core."""

    core: "CMMCorePlus"
    users: set[Device] = field(default_factory=set)


class MicroManagerDevice(Device):
    """A device of the configuration `config`.

    `label` is its name there, and may be left out if there is only one of its type.
    `adapters` is Micro-Manager's folder, for when pymmcore-plus does not find it.
    """

    _device_type: str

    def __init__(
        self, lab: Lab, *, config: RelativePath, label: str = "", adapters: RelativePath | None = None
    ) -> None:
        super().__init__(lab)
        self._config, self._label, self._adapters = config, label, adapters
        self._key = (_SharedCore, Path(config).resolve())

    def _connect(self) -> str:
        library = self._library = self.require("pymmcore_plus", extra="micromanager")
        if not self._config.is_file():
            raise self.fault(f"has no Micro-Manager configuration at {self._config}. Correct config.")

        def load() -> _SharedCore:
            core = library.CMMCorePlus(adapter_paths=[str(self._adapters)] if self._adapters else ())
            try:
                core.loadSystemConfiguration(self._config)
            except Exception as error:
                self._explain_adapters(core, error)
                raise
            core.setAutoShutter(False)  # Or it would open the shutter for the darks.
            return _SharedCore(core)

        if self._key not in self.lab.shared:
            self.lab.shared[self._key] = self.call(load, _LOADING_S, f"load {self._config}")
        shared: _SharedCore = self.lab.shared[self._key]
        shared.users.add(self)
        self._core = shared.core
        return self.call(self._identify, _LOADING_S, "connect")

    def _explain_adapters(self, core: "CMMCorePlus", error: Exception) -> None:
        """Raise a fault that says so if the adapters are missing, or were built for another core."""
        said = " ".join(str(error).split())
        if "interface version" in said:
            cause = "were built for another version of Micro-Manager's device interface"
        elif "Failed to load device adapter" in said and not core.getDeviceAdapterNames():
            # pymmcore-plus passes over an installation of another version without a word.
            cause = "were not found, or are for another version of Micro-Manager's device interface"
        else:
            return
        raise self.fault(
            f"could not load {self._config}: its device adapters {cause}. This pymmcore has "
            f"{core.getAPIVersionInfo()}. Run `mmcore install` to get adapters that match, or set adapters to "
            f"a Micro-Manager folder that does. ({said})"
        ) from error

    def _identify(self) -> str:
        labels = self._core.getLoadedDevicesOfType(self._library.DeviceType[self._device_type])
        if not self._label and len(labels) == 1:
            self._label = labels[0]
        if self._label not in labels:
            raise self.fault(
                f"needs a label that names one of the {self._device_type.lower()} devices in {self._config}: "
                f"{', '.join(labels) or 'there are none'}."
            )
        self._set_up()
        adapter = f"{self._core.getDeviceLibrary(self._label)} {self._core.getDeviceName(self._label)}"
        return f"Micro-Manager {adapter} '{self._label}'"

    def _set_up(self) -> None:
        pass

    def _disconnect(self) -> None:
        if (shared := self.lab.shared.get(self._key)) is None:
            return
        shared.users.discard(self)
        if not shared.users:
            del self.lab.shared[self._key]
            with suppress(InstrumentError):
                self.call(shared.core.unloadAllDevices, REPLY_S, "disconnect")

    def _ask(self, query: Callable[[], Outcome]) -> Outcome:
        return self.call(query, REPLY_S, "answer")

    def _is_busy(self, labels: Iterable[str]) -> bool:
        return self._ask(lambda: any(self._core.deviceBusy(label) for label in labels))

    def _set(self, start: Callable[[], object], deadline_s: float, labels: Iterable[str] = ()) -> None:
        # Some adapters return when the move has ended and others at once, so one deadline covers both.
        end_s = self.lab.clock.now_s() + deadline_s
        self.call(start, deadline_s, "move")
        while self._is_busy(labels or [self._label]):
            if self.lab.clock.now_s() > end_s:
                raise self.fault(f"was still moving after {deadline_s:g} s. Check that it moves freely.")
            self.lab.clock.sleep(_POLL_S)
