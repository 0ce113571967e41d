"""The rig file: which devices a lab has, and how they are set up."""

from typing import Any

from pydantic import ConfigDict, Field

from ...base.settings import Settings

_FOR_BOTH = {"seed", "real_time", "lamp_drift_per_hour", "light_leak"}
_FOR_GONIOMETERS = {"zero_error_deg", "wavelength_shift_nm"}


class DeviceTable(Settings):
    """`driver` names the driver; the other keys are that driver's settings, which it checks."""

    model_config = ConfigDict(extra="allow")
    driver: str

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class Simulation(Settings):
    """How the bench behaves when it stands in for a device. What is left out keeps the bench's default."""

    seed: int = Field(default=0, ge=0)
    real_time: bool = False
    lamp_drift_per_hour: float | None = None
    light_leak: float | None = Field(default=None, ge=0, le=1)
    readout_s: float | None = Field(default=None, ge=0)
    wheel_move_s: float | None = Field(default=None, ge=0)
    misalignment_px: float | None = Field(default=None, ge=0)
    radial_px: float = 0
    focus_spread_mm: float = 0
    stage_error_mm: float | None = Field(default=None, ge=0)
    rotation_deg: float | None = Field(default=None, ge=-10, le=10)
    vignetting: float | None = Field(default=None, ge=0, lt=1)
    distortion: float | None = Field(default=None, ge=-0.1, le=0.1)
    zero_error_deg: float | None = None
    wavelength_shift_nm: float | None = None

    def unused_notes(self, rig_name: str, *, is_camera: bool) -> list[str]:
        """A note of the keys that belong to the other instrument's bench."""
        stated = self.model_dump(exclude_defaults=True).keys() - _FOR_BOTH
        unused = sorted(key for key in stated if (key in _FOR_GONIOMETERS) == is_camera)
        listed = ", ".join(f"simulation.{key}" for key in unused)
        return [f"{rig_name}: this kind of rig does not use {listed}."] if unused else []


class Rig(Settings):
    """What the rigs of both instruments have. The shutter connects first, and so is the last to be let go."""

    name: str = ""
    shutter: DeviceTable | None = None
    simulation: Simulation = Simulation()

    @property
    def devices(self) -> dict[str, DeviceTable]:
        """By the names of their tables."""
        return {name: table for name, table in self if isinstance(table, DeviceTable)}
