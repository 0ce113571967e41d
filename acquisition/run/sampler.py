"""Taking one step: move, expose, check, and add the darks that its exposure needs."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ...instruments import Exposure, InstrumentError
from ...storage import Entry, Reading, Role
from ..config.plan import Plan
from .exposure import brightest, find_exposure
from .positioner import Station

_BRIGHT_OFFSET = 0.25
"""No sensor's offset fills this much of its range."""
_DARK_CURRENT_PER_S = 0.002
"""The share of its range that an uncooled CCD may gather by itself."""
_DIM_WHITE = 0.3
_NO_LIGHT = 0.005
_REFERENCE_NAMES = {Role.WHITE: "white tile", Role.FLAT: "flat board", Role.CLOSING_WHITE: "white tile"}


class Taker:
    def __init__(
        self, station: Station, plan: Plan, taken: Sequence[Reading], warn: Callable[[str], None]
    ) -> None:
        self._station, self._plan, self._warn = station, plan, warn
        self._detector = station.detector
        self._clock = station.detector.lab.clock
        self._exposures_s: dict[tuple[int, str | None], float] = {
            (each.round, each.position.setup): each.exposure_s for each in taken if each.position.setup
        }
        self._darks = Counter((each.round, each.exposure_s) for each in taken if each.role is Role.DARK)
        self._last_s = plan.exposure.start_s
        self._offset: float | None = None
        self.shutter_open: bool | None = None
        """None when it is not known, as after a fault."""

    def darks_ahead(self, step: Reading, bands: Sequence[str]) -> int:
        """Darks that bands with no exposure yet will need. Those of an angle scan cannot be foreseen."""
        if self._station.adapts_each_reading:
            return 0
        return self._plan.references.dark_frames * sum(
            (step.round, band) not in self._exposures_s for band in bands
        )

    def set_shutter(self, is_open: bool) -> None:
        if self.shutter_open != is_open:
            self.shutter_open = None
            self._station.shutter.set_open(is_open)
            self.shutter_open = is_open

    def take(self, step: Reading) -> list[Entry]:
        """Darks come first, so that no stored reading ever lacks them. Safe to call again after a fault."""
        commanded = self._station.go_to(step.position)
        if self._offset is None:
            self._offset = self._measure_offset()
        offset = self._offset
        self.set_shutter(True)
        values, exposure_s = self._expose(step, offset)
        time_s = self._clock.now_s()
        # Asked again afterwards: a button or an interlock may have acted during the exposure.
        read_back = self._station.confirm(commanded)
        self._station.shutter.confirm(True)
        reading = step._replace(
            exposure_s=exposure_s,
            commanded={self._station.axis: commanded},
            read_back={self._station.axis: read_back},
            time_s=time_s,
        )
        if self._detector.signal != "counts":
            if reading.role in _REFERENCE_NAMES and np.isnan(values).all():
                raise InstrumentError(
                    f"The {self._detector.kind} found too much or too little light on the white tile at "
                    f"{reading.position.label}. Check the lamp and the aim."
                )
            return [(reading, values)]

        level = brightest(values)
        darks = self._take_darks(reading, offset)
        self._judge(reading, level, brightest(darks[0][1]) if darks else offset)
        self._darks[step.round, exposure_s] += len(darks)
        self._exposures_s[step.round, step.position.setup] = self._last_s = exposure_s
        return [*darks, (reading, values)]

    def _measure_offset(self) -> float:
        """What the detector reads with no light and no time."""
        if self._detector.signal != "counts":
            return 0.0
        self.set_shutter(False)
        offset = brightest(self._detector.expose(self._detector.exposure_range_s[0]).values)
        if offset > _BRIGHT_OFFSET * self._detector.saturation:
            raise self._leak(offset / self._detector.saturation, self._detector.exposure_range_s[0])
        return offset

    def _expose(self, step: Reading, offset: float) -> Exposure:
        detector, policy = self._detector, self._plan.exposure
        if detector.signal != "counts":
            return detector.expose(detector.nearest_exposure_s(policy.start_s))
        if self._station.adapts_each_reading:
            return find_exposure(detector, policy, self._last_s, offset, coarse=True)
        exposure_s = self._exposures_s.get((step.round, step.position.setup)) or policy.fixed_s.get(
            step.position.setup or ""
        )
        if exposure_s is None:
            start_s = self._exposures_s.get((step.round - 1, step.position.setup), policy.start_s)
            return find_exposure(detector, policy, start_s, offset, coarse=False)
        return detector.expose(exposure_s)._replace(exposure_s=exposure_s)

    def _take_darks(self, lit: Reading, offset: float) -> list[Entry]:
        darks: list[Entry] = []
        for repeat in range(self._darks[lit.round, lit.exposure_s], self._plan.references.dark_frames):
            self.set_shutter(False)
            values = self._detector.expose(lit.exposure_s).values
            self._station.shutter.confirm(False)
            share = (brightest(values) - offset) / self._detector.saturation
            if share > self._plan.references.max_dark + _DARK_CURRENT_PER_S * lit.exposure_s:
                raise self._leak(share, lit.exposure_s)
            dark = Reading(Role.DARK, repeat=repeat, round=lit.round, exposure_s=lit.exposure_s)
            darks.append((dark._replace(time_s=self._clock.now_s()), values))
        return darks

    def _leak(self, share: float, exposure_s: float) -> InstrumentError:
        return InstrumentError(
            f"Light reaches the {self._detector.kind} with the shutter closed: the {exposure_s:g} s dark fills "
            f"{share:.1%} of its range. Darken the room and check the shutter. If it is dark current, cool "
            "the sensor or raise references.max_dark in the plan."
        )

    def _judge(self, reading: Reading, level: float, dark_level: float) -> None:
        share = level / self._detector.saturation
        name = _REFERENCE_NAMES.get(reading.role)
        where = reading.position.label
        if name is None:
            if share >= 1:
                self._warn(
                    f"The {reading.describe()} is partly saturated, and will be masked there. Look for glare."
                )
        elif share >= 1:
            raise InstrumentError(
                f"The {name} saturates the {self._detector.kind} at {where} in {reading.exposure_s:g} s. Dim "
                "the lamp or stop down, shorten a fixed exposure, or use a board no brighter than the tile."
            )
        elif level - dark_level < _NO_LIGHT * self._detector.saturation:
            raise InstrumentError(
                f"No light from the {name} reaches the {self._detector.kind} at {where} in "
                f"{reading.exposure_s:g} s. Check the lamp, the lens cap and the filter."
            )
        elif (
            share < _DIM_WHITE * self._plan.exposure.target
            and reading.role is Role.WHITE
            and not reading.repeat
        ):
            self._warn(
                f"At {where} the white fills only {share:.0%} of the range in {reading.exposure_s:g} s, so it "
                "will be noisy. Add light, or allow a longer exposure."
            )
