"""The rig file of a spectrometer: on an arm, or in a fixed probe."""

from pydantic import Field

from ...base.settings import Settings
from ...spectra import Geometry
from ...spectra.geometry import specular_deg
from .rig import DeviceTable, Rig

_BLOCKED_REACH_DEG = 10
"""How far the arm's shadow and the specular glare reach either way, in the paper's rig."""


class Arms(Settings):
    """The `[geometry]` table: where the detector's arm and the lamp may go.

    The stage reads `stage_offset_deg` plus the viewing angle, or minus it if reversed; the lamp's stage
    likewise with the incidence. `blocked_deg` lists viewing angles with no usable reading at `incidence_deg`.
    """

    incidence_deg: float = Field(default=45, ge=0, lt=90)
    view_deg: float = Field(default=90, gt=0, lt=180)
    """Of a rig with no stage."""
    limits_deg: tuple[float, float] = (5, 175)
    blocked_deg: tuple[tuple[float, float], ...] | None = None
    backlash_deg: float = Field(default=2, ge=0)
    settle_s: float = Field(default=0.3, ge=0)
    stage_offset_deg: float = 0
    stage_reversed: bool = False
    lamp_limits_deg: tuple[float, float] = (0, 80)
    lamp_offset_deg: float = 0
    lamp_reversed: bool = False

    def stage_deg(self, geometry: Geometry) -> float:
        return self.stage_offset_deg + (-geometry.view_deg if self.stage_reversed else geometry.view_deg)

    def lamp_deg(self, geometry: Geometry) -> float:
        return self.lamp_offset_deg + (-1 if self.lamp_reversed else 1) * geometry.incidence_deg

    def blocked_at(self, incidence_deg: float) -> list[tuple[float, float]]:
        """The blocked ranges, whose ends are allowed. Those about the lamp and its glare move with the lamp."""
        shadow_deg, glare_deg = 90 - self.incidence_deg, specular_deg(self.incidence_deg)
        usual = [(each - _BLOCKED_REACH_DEG, each + _BLOCKED_REACH_DEG) for each in (shadow_deg, glare_deg)]
        moved_deg = incidence_deg - self.incidence_deg
        ranges = []
        for start, end in map(sorted, usual if self.blocked_deg is None else self.blocked_deg):
            followed = [sign for sign, at in ((-1, shadow_deg), (1, glare_deg)) if start <= at <= end]
            ranges += [(start + sign * moved_deg, end + sign * moved_deg) for sign in followed or [0]]
        return list(dict.fromkeys(ranges))


class GoniometerRig(Rig):
    """A spectrometer's rig. With no `stage` it is a probe. A `lamp_stage` sets the angle of incidence."""

    shutter: DeviceTable
    spectrometer: DeviceTable
    stage: DeviceTable | None = None
    lamp_stage: DeviceTable | None = None
    geometry: Arms = Arms()

    def objection(self, geometry: Geometry, *, allow_glare: bool = False) -> str | None:
        """Why this rig cannot measure there, in words that follow "is"; None if it can."""
        arms, (view_deg, incidence_deg, azimuth_deg) = self.geometry, geometry
        if azimuth_deg:
            return "out of the plane of incidence, which the arm cannot leave"
        if self.lamp_stage is None and incidence_deg != arms.incidence_deg:
            return (
                f"lit at {incidence_deg:g}°, but with no [lamp_stage] light falls at {arms.incidence_deg:g}°"
            )
        low, high = arms.lamp_limits_deg
        if self.lamp_stage and not low <= incidence_deg <= high:
            return f"lit from outside {low:g}-{high:g}°, the lamp's limits"
        if self.stage is None:
            return None if view_deg == arms.view_deg else f"not {arms.view_deg:g}°, and there is no [stage]"
        low, high = arms.limits_deg
        if not low + arms.backlash_deg <= view_deg <= high:
            return f"outside {low + arms.backlash_deg:g}-{high:g}°, the arm's limits less its run-up"
        for start, end in arms.blocked_at(incidence_deg):
            is_glare = start < specular_deg(incidence_deg) < end and not start < 90 - incidence_deg < end
            if start < view_deg < end and not (allow_glare and is_glare):
                return f"in the blocked range {start:g}-{end:g}°"
        return None
