"""The rig file of a camera: its bands, optics, easel and focus."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self, TypeAlias

from pydantic import Field, PositiveFloat, model_validator

from ...base import suggest
from ...base.settings import Settings
from ...instruments import Setting
from ...instruments.selectors import ULTRAVIOLET_BELOW_NM, light_nm
from .rig import DeviceTable, Rig
from .sources import Name, SpectraSource

Use: TypeAlias = Literal["estimate", "keep"]

_MAX_BANDS = 256


class Filter(Settings):
    """What one slot of the wheel holds. Unless the rig lists `bands`, each filter gives one."""

    name: Name
    slot: int = Field(ge=1, le=64)
    wavelength_nm: float | None = Field(default=None, ge=200, le=2500)
    width_nm: float = Field(default=70, ge=2)
    use: Use = "estimate"
    focus_mm: float | None = None


class BandTable(Settings):
    """One `[[bands]]` table: any combination of a filter, a light and a preset."""

    name: Name
    filter: str | None = None
    light: int | str | None = None
    preset: str | None = None
    wavelength_nm: float | None = Field(default=None, ge=200, le=2500)
    width_nm: float | None = Field(default=None, ge=2)
    use: Use = "estimate"
    ultraviolet: bool | None = None
    focus_mm: float | None = None


class Setup(NamedTuple):
    """Everything that selects the light of one exposure. `settings` is by device name.

    `light_nm` is the light's peak, where its setting gives it.
    """

    name: str
    settings: dict[str, Setting]
    filter: Filter | None
    light_nm: float | None
    wavelength_nm: float | None
    width_nm: float | None
    use: Use
    is_ultraviolet: bool
    focus_mm: float | None

    @property
    def is_fluorescence(self) -> bool:
        """Lit in the ultraviolet and seen in the visible, so that a white tile looks black."""
        return self.is_ultraviolet and (self.wavelength_nm or 0) >= ULTRAVIOLET_BELOW_NM


class Optics(Settings):
    """F is `system`, or else `filters` × `lamp` × `sensor`. With a chart, none of them is needed.

    `field_mm` is the width and height of what one frame shows of the object.
    """

    system: SpectraSource | None = None
    filters: SpectraSource | None = None
    lamp: SpectraSource | None = None
    sensor: SpectraSource | None = None
    pixels_per_inch: PositiveFloat | None = None
    field_mm: tuple[PositiveFloat, PositiveFloat] | None = None

    @model_validator(mode="after")
    def _one_way_to_f(self) -> Self:
        if self.system and (self.filters or self.lamp or self.sensor):
            raise ValueError("system already includes the filters, lamp and sensor. Give it or them.")
        return self


class TravelTable(Settings):
    """The `[travel]` table: how the easel and the focus relate to the picture.

    At `origin_mm` the frame's top left corner is on the object's. The view moves right and down as the
    easel's x and y rise, unless they are reversed.
    """

    origin_mm: tuple[float, float] = (0, 0)
    x_reversed: bool = False
    y_reversed: bool = False
    settle_s: float = Field(default=1, ge=0)
    focus_range_mm: tuple[float, float] | None = None
    focus_backlash_mm: float = Field(default=0, ge=0)

    @property
    def signs(self) -> tuple[int, int]:
        return -1 if self.x_reversed else 1, -1 if self.y_reversed else 1


class CameraRig(Rig):
    """A camera, and whichever devices choose its bands and move it."""

    lights: DeviceTable | None = None
    presets: DeviceTable | None = None
    camera: DeviceTable
    wheel: DeviceTable | None = None
    easel: DeviceTable | None = None
    focus: DeviceTable | None = None
    filters: tuple[Filter, ...] = Field(default=(), max_length=32)
    bands: tuple[BandTable, ...] = Field(default=(), max_length=_MAX_BANDS)
    optics: Optics = Optics()
    travel: TravelTable = TravelTable()

    @property
    def setups(self) -> dict[str, Setup]:
        tables = self.bands or [BandTable(name=each.name, filter=each.name) for each in self.filters]
        return {table.name: self._setup(table) for table in tables}

    def _setup(self, band: BandTable) -> Setup:
        filters = {each.name: each for each in self.filters}
        if band.filter is not None and band.filter not in filters:
            raise ValueError(f"band '{band.name}' names no filter. {suggest(band.filter, filters)}")
        filter_ = filters.get(band.filter or "")
        settings = {"wheel": filter_.slot if filter_ else None, "lights": band.light, "presets": band.preset}
        peak_nm = light_nm(band.light or "")
        filter_nm = filter_.wavelength_nm if filter_ else None
        wavelength_nm = band.wavelength_nm or filter_nm or peak_nm
        is_ultraviolet = band.ultraviolet
        if is_ultraviolet is None:
            is_ultraviolet = (peak_nm or wavelength_nm or ULTRAVIOLET_BELOW_NM) < ULTRAVIOLET_BELOW_NM
        setup = Setup(
            band.name,
            {device: setting for device, setting in settings.items() if setting is not None},
            filter_,
            peak_nm,
            wavelength_nm,
            band.width_nm,
            band.use,
            is_ultraviolet,
            filter_.focus_mm if filter_ and band.focus_mm is None else band.focus_mm,
        )
        is_kept = setup.is_fluorescence or (filter_ is not None and filter_.use == "keep")
        return setup._replace(use="keep") if is_kept else setup

    @model_validator(mode="after")
    def _bands_can_be_told_apart(self) -> Self:
        _refuse_repeats("filters have the name", (each.name for each in self.filters))
        _refuse_repeats("filters have the slot", (each.slot for each in self.filters))
        _refuse_repeats("bands have the name", (each.name for each in self.bands))
        if not self.setups:
            raise ValueError("there are no bands. Add [[filters]] or [[bands]].")
        _refuse_repeats("bands have the settings", (str(each.settings) for each in self.setups.values()))
        return self

    @model_validator(mode="after")
    def _devices_match_the_bands(self) -> Self:
        for setup in self.setups.values():
            for device, key in (("wheel", "filter"), ("lights", "light"), ("presets", "preset")):
                if device in setup.settings and device not in self.devices:
                    raise ValueError(f"'{setup.name}' has a {key}, but there is no [{device}]. Add it.")
                if device in self.devices and device not in setup.settings:
                    raise ValueError(
                        f"'{setup.name}' has no {key}, which leaves [{device}] to chance. Add one."
                    )
            if setup.focus_mm is not None and self.focus is None:
                raise ValueError(f"'{setup.name}' has a focus_mm, but there is no [focus]. Add it.")
        if not (self.shutter or self.lights or self.presets):
            raise ValueError('nothing can keep the light out for darks. Add a [shutter]; "manual" will do.')
        return self


def _refuse_repeats(what: str, values: Iterable[object]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"two {what} {value!r}. Give each its own.")
