"""Simulated devices: thin views of one bench, which pass the same contract as the drivers."""

from typing import Any

from ..base import InputError, suggest
from ..instruments import (
    Camera,
    Device,
    Easel,
    Exposure,
    FilterWheel,
    Focus,
    Lab,
    Lights,
    Presets,
    RotationStage,
    Selector,
    Setting,
    Shutter,
    Spectrometer,
)
from ..instruments.movers import coordinates
from .bench import Bench
from .easel import EaselBench
from .faults import Fault
from .goniometer import DETECTOR_NM, FULL_SCALE, GoniometerBench

_REPLY_DEADLINE_S = 1.0
_MOVES_PER_DEADLINE = 14
_LONGEST_POLL_S = 1.0


class _Simulated(Device):
    def __init__(self, bench: Bench, name: str = "") -> None:
        super().__init__(Lab(bench.clock, bench))
        self.name = name or self.kind
        self._faults = bench.faults
        self._unplugged = False

    def _connect(self) -> str:
        return f"simulated {self.kind}"

    def _strikes(self, fault: Fault) -> bool:
        return self._faults.strikes(self.name, fault)

    def _answer(self) -> None:
        """Fail as a driver would when its device does. A split reply is one that a driver never notices."""
        if not (self._faults.planned or self._unplugged):
            return  # A dry run comes here hundreds of thousands of times.
        self._unplugged |= self._strikes(Fault.UNPLUGGED)
        if self._unplugged:
            raise self.fault("is no longer connected. Check its cable and power.")
        if self._strikes(Fault.NO_REPLY) or self._strikes(Fault.LATE_REPLY):
            self.lab.clock.sleep(_REPLY_DEADLINE_S)
            raise self.fault("did not answer in time. Check its cable and power.", retryable=True)
        if self._strikes(Fault.GARBAGE):
            raise self.fault("gave an answer that makes no sense. Check its cable.", retryable=True)
        if self._strikes(Fault.ERROR_CODE):
            raise self.fault("reported an error. Switch it off and on.")

    def _hang_if_due(self) -> None:
        if self._strikes(Fault.HANG):
            self.lab.clock.sleep(3600)


class SimulatedCamera(_Simulated, Camera):
    exposure_range_s = (1e-4, 600.0)

    def __init__(self, bench: EaselBench) -> None:
        super().__init__(bench)
        self._bench = bench
        self.height_px, self.width_px = bench.shape
        self.bit_depth, self.readout_s = bench.bit_depth, bench.readout_s
        self.bayer_pattern = bench.bayer_pattern

    def _expose(self, exposure_s: float) -> Exposure:
        ready_s = self.lab.clock.now_s() + exposure_s + self.readout_s
        self._answer()
        self._hang_if_due()
        counts = self._bench.frame(exposure_s)
        self.lab.clock.sleep(ready_s - self.lab.clock.now_s())
        self.gain = self._bench.gain
        return Exposure(counts, exposure_s)


class SimulatedSpectrometer(_Simulated, Spectrometer):
    exposure_range_s = (0.002, 32.0)
    readout_s = 0.01
    wavelengths_nm = DETECTOR_NM
    full_scale = FULL_SCALE

    def __init__(self, bench: GoniometerBench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._buffered = bench.spectrum(0)

    def _discard_stale(self, exposure_s: float) -> None:
        if self._faults.planned:
            super()._discard_stale(exposure_s)
        else:  # Nothing can make it show, so only its time is spent.
            self.lab.clock.sleep(self.stale_readings * (exposure_s + self.readout_s))

    def _expose(self, exposure_s: float) -> Exposure:
        self._answer()
        self._hang_if_due()
        previous, self._buffered = self._buffered, self._bench.spectrum(exposure_s)
        self.lab.clock.sleep(exposure_s + self.readout_s)
        return Exposure(
            previous if self._strikes(Fault.STALE_SPECTRUM) else self._buffered.copy(), exposure_s
        )


class SimulatedShutter(_Simulated, Shutter):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench = bench

    def is_open(self) -> bool:
        self._answer()
        return self._bench.shutter_open

    def _move(self, is_open: bool) -> None:
        self._answer()
        if is_open != self._bench.shutter_open and not self._strikes(Fault.NO_MOVE):
            self.call(self._hang_if_due, _REPLY_DEADLINE_S, "move")
            self.lab.clock.sleep(0.01)
            self._bench.shutter_open = is_open


class _SimulatedSelector(_Simulated, Selector):
    def __init__(self, bench: EaselBench) -> None:
        super().__init__(bench)
        self._bench = bench

    def check(self, setting: Setting) -> None:
        offered = [each[self.name] for each in self._bench.setups.values() if self.name in each]
        if setting not in (*offered, self.dark):
            advice = suggest(str(setting), [str(each) for each in offered])
            raise InputError(f"The {self.title} has no setting {setting!r}. {advice}")

    def selected(self) -> Any:
        self._answer()
        return self._bench.settings[self.name]

    def _select(self, setting: Setting) -> None:
        self._answer()
        if setting != self._bench.settings[self.name] and not self._strikes(Fault.NO_MOVE):
            self.call(self._hang_if_due, _MOVES_PER_DEADLINE * self.move_s + _REPLY_DEADLINE_S, "move")
            self.lab.clock.sleep(self.move_s)
            self._bench.settings[self.name] = setting


class SimulatedWheel(FilterWheel, _SimulatedSelector):
    def __init__(self, bench: EaselBench) -> None:
        super().__init__(bench)
        self.slots, self.move_s = bench.slots, bench.wheel_move_s

    def position(self) -> int:
        return int(_SimulatedSelector.selected(self))

    def _move(self, slot: int) -> None:
        _SimulatedSelector._select(self, slot)


class SimulatedLights(_SimulatedSelector, Lights):
    pass


class SimulatedPresets(_SimulatedSelector, Presets):
    dark = Lights.dark


class _SimulatedMover(_Simulated):
    def __init__(self, bench: Bench, name: str = "") -> None:
        super().__init__(bench, name)
        self._motor = bench.axes[self.name]
        self._stuck = False

    def _coordinates(self) -> tuple[float, ...]:
        self._answer()
        return self._motor.position()

    def is_homed(self) -> bool:
        self._answer()
        return self._motor.homed

    def stop(self) -> None:
        self._motor.stop()
        self._stuck = False

    def _start_move(self, target: float | tuple[float, float], /) -> None:
        self._answer()
        if self._strikes(Fault.HANG):
            self._stuck = True
        elif not self.reads_back and self._strikes(Fault.STALL):
            self._motor.stall(*coordinates(target))
        elif not self._strikes(Fault.NO_MOVE):
            self._motor.start_move(*coordinates(target))

    def _start_homing(self) -> None:
        self._answer()
        self._motor.start_homing()

    def _is_moving(self) -> bool:
        # Polling through each move would be much of a dry run's work.
        if remaining_s := self._motor.remaining_s():
            self.lab.clock.sleep(min(remaining_s, _LONGEST_POLL_S))
        return self._stuck or self._motor.is_moving()


class SimulatedStage(_SimulatedMover, RotationStage):
    def __init__(self, bench: Bench, name: str = "") -> None:
        super().__init__(bench, name)
        (self.limits_deg,), self.speed_deg_per_s = self._motor.limits, self._motor.speed_per_s

    def position_deg(self) -> float:
        return self._coordinates()[0]


class SimulatedFocus(_SimulatedMover, Focus):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        (self.limits_mm,), self.speed_mm_per_s = self._motor.limits, self._motor.speed_per_s

    def position(self) -> float:
        return self._coordinates()[0]


class SimulatedEasel(_SimulatedMover, Easel):
    reads_back = False

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        (self.x_limits_mm, self.y_limits_mm), self.speed_mm_per_s = (
            self._motor.limits,
            self._motor.speed_per_s,
        )

    def position(self) -> tuple[float, float]:
        x_mm, y_mm = self._coordinates()
        return x_mm, y_mm


_SELECTORS = {"wheel": SimulatedWheel, "lights": SimulatedLights, "presets": SimulatedPresets}


def simulated_devices(bench: Bench) -> dict[str, Device]:
    """Every device of the bench, by its name."""
    devices: list[Device] = [SimulatedShutter(bench)] if bench.has_shutter else []
    if isinstance(bench, EaselBench):
        devices += [SimulatedCamera(bench), SimulatedFocus(bench), SimulatedEasel(bench)]
        devices += [_SELECTORS[name](bench) for name in bench.settings]
    if isinstance(bench, GoniometerBench):
        devices += [SimulatedSpectrometer(bench), *(SimulatedStage(bench, name) for name in bench.axes)]
    return {device.name: device for device in devices}
