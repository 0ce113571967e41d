"""The rig file: which devices a lab has, and how they are set up."""

from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from ...base.settings import Settings
from .sources import Name, SpectraSource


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
    misalignment_px: float | None = Field(default=None, ge=0)
    readout_s: float | None = Field(default=None, ge=0)
    wheel_move_s: float | None = Field(default=None, ge=0)


class Rig(Settings):
    name: str = ""
    shutter: DeviceTable
    simulation: Simulation = Simulation()

    @property
    def devices(self) -> dict[str, DeviceTable]:
        """By kind, with the shutter first: it connects first, and so is the last to be let go."""
        return {kind: table for kind, table in self if isinstance(table, DeviceTable)}


class Filter(Settings):
    name: Name
    slot: int = Field(ge=1, le=64)
    wavelength_nm: float | None = Field(default=None, ge=200, le=2500)
    width_nm: float = Field(default=70, ge=2)


class Optics(Settings):
    """F is `system`, or else `filters` × `lamp` × `sensor`. With a chart, none of them is needed."""

    system: SpectraSource | None = None
    filters: SpectraSource | None = None
    lamp: SpectraSource | None = None
    sensor: SpectraSource | None = None
    pixels_per_inch: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _one_way_to_f(self) -> Self:
        if self.system and (self.filters or self.lamp or self.sensor):
            raise ValueError("system already includes the filters, lamp and sensor. Give it or them.")
        return self


class CameraRig(Rig):
    camera: DeviceTable
    wheel: DeviceTable
    filters: tuple[Filter, ...] = Field(min_length=1, max_length=32)
    optics: Optics = Optics()

    @model_validator(mode="after")
    def _filters_differ(self) -> Self:
        for key in ("name", "slot"):
            values = [getattr(each, key) for each in self.filters]
            for value in values:
                if values.count(value) > 1:
                    raise ValueError(f"two filters have the {key} {value!r}. Give each its own.")
        return self


class Geometry(Settings):
    """In viewing angles. `blocked_deg` lists ranges with no usable reading; their ends are allowed.

    The stage reads `stage_offset_deg` + view, or minus view if it is reversed.
    """

    incidence_deg: float = Field(default=45, ge=0, lt=90)
    limits_deg: tuple[float, float] = (5, 175)
    blocked_deg: tuple[tuple[float, float], ...] | None = None
    backlash_deg: float = Field(default=2, ge=0)
    settle_s: float = Field(default=0.3, ge=0)
    stage_offset_deg: float = 0
    stage_reversed: bool = False

    @property
    def blocked(self) -> tuple[tuple[float, float], ...]:
        """By default, 10° either side of the arm's shadow and of the specular glare."""
        centres = (90 - self.incidence_deg, 90 + self.incidence_deg)
        return tuple((c - 10, c + 10) for c in centres) if self.blocked_deg is None else self.blocked_deg

    def stage_deg(self, view_deg: float) -> float:
        return self.stage_offset_deg + (-view_deg if self.stage_reversed else view_deg)

    def objection(self, view_deg: float) -> str | None:
        low, high = self.limits_deg
        if not low + self.backlash_deg <= view_deg <= high:
            return f"outside {low + self.backlash_deg:g}-{high:g}°, the arm's limits less its run-up"
        for start, end in map(sorted, self.blocked):
            if start < view_deg < end:
                return f"in the blocked range {start:g}-{end:g}°"
        return None


class GoniometerRig(Rig):
    spectrometer: DeviceTable
    stage: DeviceTable
    geometry: Geometry = Geometry()
