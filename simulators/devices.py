"""Simulated devices: thin views of one bench, which pass the same contract as the drivers."""

from ..instruments import (
    Camera,
    Device,
    Exposure,
    FilterWheel,
    Lab,
    RotationStage,
    Shutter,
    Spectrometer,
)
from .bench import Bench
from .easel import EaselBench
from .faults import Fault
from .goniometer import DETECTOR_NM, FULL_SCALE, GoniometerBench

_REPLY_DEADLINE_S = 1.0
_MOVE_DEADLINE_S = 15.0


class _Simulated(Device):
    def __init__(self, bench: Bench) -> None:
        super().__init__(Lab(bench.clock, bench))
        self._faults = bench.faults
        self._unplugged = False

    def _connect(self) -> str:
        return f"simulated {self.kind}"

    def _strikes(self, fault: Fault) -> bool:
        return self._faults.strikes(self.kind, fault)

    def _answer(self) -> None:
        """Fail as a driver would when its device does. A split reply is one that a driver never notices."""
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

    def _expose(self, exposure_s: float) -> Exposure:
        ready_s = self.lab.clock.now_s() + exposure_s + self.readout_s
        self._answer()
        self._hang_if_due()
        counts = self._bench.frame(exposure_s)
        self.lab.clock.sleep(ready_s - self.lab.clock.now_s())
        return Exposure(counts, exposure_s)


class SimulatedWheel(_Simulated, FilterWheel):
    def __init__(self, bench: EaselBench) -> None:
        super().__init__(bench)
        self._bench = bench
        self.slots, self.move_s = bench.slots, bench.wheel_move_s

    def position(self) -> int:
        self._answer()
        return self._bench.slot

    def _move(self, slot: int) -> None:
        self._answer()
        if slot != self._bench.slot and not self._strikes(Fault.NO_MOVE):
            self.call(self._hang_if_due, _MOVE_DEADLINE_S, "move")
            self.lab.clock.sleep(self.move_s)
            self._bench.slot = slot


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


class SimulatedSpectrometer(_Simulated, Spectrometer):
    exposure_range_s = (0.002, 32.0)
    readout_s = 0.01
    wavelengths_nm = DETECTOR_NM
    full_scale = FULL_SCALE

    def __init__(self, bench: GoniometerBench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._buffered = bench.spectrum(0)

    def _expose(self, exposure_s: float) -> Exposure:
        self._answer()
        self._hang_if_due()
        previous, self._buffered = self._buffered, self._bench.spectrum(exposure_s)
        self.lab.clock.sleep(exposure_s + self.readout_s)
        return Exposure(
            previous if self._strikes(Fault.STALE_SPECTRUM) else self._buffered.copy(), exposure_s
        )


class SimulatedStage(_Simulated, RotationStage):
    def __init__(self, bench: GoniometerBench) -> None:
        super().__init__(bench)
        self._arm = bench.arm
        self.limits_deg, self.speed_deg_per_s = bench.arm.limits_deg, bench.arm.speed_deg_per_s
        self._stuck = False

    def position_deg(self) -> float:
        self._answer()
        return self._arm.position_deg()

    def is_homed(self) -> bool:
        self._answer()
        return self._arm.homed

    def stop(self) -> None:
        self._arm.stop()
        self._stuck = False

    def _start_move(self, angle_deg: float) -> None:
        self._answer()
        if self._strikes(Fault.HANG):
            self._stuck = True
        elif not self._strikes(Fault.NO_MOVE):
            self._arm.start_move(angle_deg)

    def _start_homing(self) -> None:
        self._answer()
        self._arm.start_homing()

    def _is_moving(self) -> bool:
        return self._arm.is_moving() or self._stuck


def simulated_devices(bench: Bench) -> dict[str, Device]:
    """Every device of the bench, by its kind."""
    devices: list[Device] = [SimulatedShutter(bench)]
    if isinstance(bench, EaselBench):
        devices += [SimulatedCamera(bench), SimulatedWheel(bench)]
    if isinstance(bench, GoniometerBench):
        devices += [SimulatedSpectrometer(bench), SimulatedStage(bench)]
    return {device.kind: device for device in devices}
