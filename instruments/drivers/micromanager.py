"""The camera, wheel and shutter of a lab's own Micro-Manager configuration, through pymmcore-plus."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ...base.settings import RelativePath
from ..clock import Outcome
from ..detectors import BitDepth, Camera, Exposure, Pixels
from ..device import Device, InstrumentError, Lab
from ..selectors import FilterWheel
from ..shutter import Shutter

if TYPE_CHECKING:
    from pymmcore_plus import CMMCorePlus

_LOADING_S = 120.0
_REPLY_S = 5.0
_TURN_S = 30.0
_POLL_S = 0.005
_USUAL_RANGE_MS = (1.0, 600_000.0)


@dataclass
class _SharedCore:
    """A configuration opens all its devices, so the drivers that name it must share one core."""

    core: "CMMCorePlus"
    users: set[Device] = field(default_factory=set)


class _MicroManaged(Device):
    """`label` is the device's name in `config`; it may be left out if there is only one of its type.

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
        library = self.require("pymmcore_plus", extra="micromanager")
        if not self._config.is_file():
            raise self.fault(f"has no Micro-Manager configuration at {self._config}. Correct config.")

        def load() -> _SharedCore:
            core = library.CMMCorePlus(adapter_paths=[str(self._adapters)] if self._adapters else ())
            core.loadSystemConfiguration(self._config)
            core.setAutoShutter(False)  # Or it would open the shutter for the darks.
            return _SharedCore(core)

        if self._key not in self.lab.shared:
            self.lab.shared[self._key] = self.call(load, _LOADING_S, f"load {self._config}")
        shared: _SharedCore = self.lab.shared[self._key]
        shared.users.add(self)
        self._core = shared.core
        return self.call(lambda: self._identify(library.DeviceType[self._device_type]), _LOADING_S, "connect")

    def _identify(self, device_type: int) -> str:
        labels = self._core.getLoadedDevicesOfType(device_type)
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
                self.call(shared.core.unloadAllDevices, _REPLY_S, "disconnect")

    def _ask(self, query: Callable[[], Outcome]) -> Outcome:
        return self.call(query, _REPLY_S, "answer")

    def _set(self, start: Callable[[], object], deadline_s: float) -> None:
        # Some adapters return when the move has ended and others at once, so one deadline covers both.
        end_s = self.lab.clock.now_s() + deadline_s
        self.call(start, deadline_s, "move")
        while self._ask(lambda: self._core.deviceBusy(self._label)):
            if self.lab.clock.now_s() > end_s:
                raise self.fault(f"was still moving after {deadline_s:g} s. Check that it moves freely.")
            self.lab.clock.sleep(_POLL_S)


class MicroManagerCamera(_MicroManaged, Camera):
    """The configuration sets the size and binning. A size given here is checked, and serves dry runs.

    `bit_depth` corrects an adapter that reports its pixel type's depth rather than the sensor's.
    """

    _device_type = "Camera"
    grace_s = 60.0  # A large CCD takes tens of seconds to read out at its quietest.

    def __init__(
        self,
        lab: Lab,
        *,
        config: RelativePath,
        label: str = "",
        adapters: RelativePath | None = None,
        width_px: Pixels | None = None,
        height_px: Pixels | None = None,
        bit_depth: BitDepth | None = None,
    ) -> None:
        super().__init__(lab, config=config, label=label, adapters=adapters)
        self._stated_shape, self._stated_depth = (height_px, width_px), bit_depth

    def _set_up(self) -> None:
        core, label = self._core, self._label
        core.setCameraDevice(label)
        if core.getNumberOfComponents() != 1 or core.getBytesPerPixel() > 2:
            raise self.fault("gives colour or 32-bit pixels. Choose an 8- or 16-bit grey PixelType.")
        self.width_px, self.height_px = core.getImageWidth(), core.getImageHeight()
        self.bit_depth = self._stated_depth or core.getImageBitDepth()
        if any(
            stated not in (None, found) for stated, found in zip(self._stated_shape, self.shape, strict=True)
        ):
            raise self.fault(
                f"gives {self.width_px} × {self.height_px} pixels, which is not the rig file's size. "
                "Correct that, or the binning in the configuration."
            )
        shortest_ms, longest_ms = _USUAL_RANGE_MS
        if core.hasProperty(label, "Exposure") and core.hasPropertyLimits(label, "Exposure"):
            shortest_ms = max(core.getPropertyLowerLimit(label, "Exposure"), 0.1)
            longest_ms = core.getPropertyUpperLimit(label, "Exposure")
        self.exposure_range_s = (self._set_exposure(shortest_ms / 1000), longest_ms / 1000)

    def nearest_exposure_s(self, wanted_s: float) -> float:
        """Only the camera knows its steps, such as whole milliseconds or sensor lines."""
        allowed_s = super().nearest_exposure_s(wanted_s)
        return super().nearest_exposure_s(self._ask(lambda: self._set_exposure(allowed_s)))

    def _set_exposure(self, exposure_s: float) -> float:
        # Some adapters take far longer to set an exposure than to report it.
        if not math.isclose(self._core.getExposure(), 1000 * exposure_s):
            self._core.setExposure(1000 * exposure_s)
        return self._core.getExposure() / 1000

    def _expose(self, exposure_s: float) -> Exposure:
        self._set_exposure(exposure_s)
        self._core.snapImage()
        return Exposure(self._core.getImage().astype(self.dtype, copy=False), self._core.getExposure() / 1000)


class MicroManagerWheel(_MicroManaged, FilterWheel):
    """Slot 1 is Micro-Manager's state 0."""

    _device_type = "State"

    def _set_up(self) -> None:
        self.slots = self._core.getNumberOfStates(self._label)

    def position(self) -> int:
        return self._ask(lambda: self._core.getState(self._label)) + 1

    def _move(self, slot: int) -> None:
        core, label = self._core, self._label
        if self._ask(lambda: core.deviceBusy(label) or core.getState(label) != slot - 1):
            self._set(lambda: core.setState(label, slot - 1), _TURN_S)


class MicroManagerShutter(_MicroManaged, Shutter):
    """`settle_s` is the time that the blades need after the adapter says it has finished."""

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
        self._set(lambda: self._core.setShutterOpen(self._label, is_open), _REPLY_S)
        self.lab.clock.sleep(self._settle_s)
