"""Taking the darks that each exposure needs, and refusing those that light has reached."""

from collections import Counter
from collections.abc import Sequence

from ...instruments import InstrumentError
from ...storage import Reading, Role
from ...storage.scan.writer import Entry
from ..config.plan import ReferencePolicy
from ..connect import OpenRig
from .exposure import brightest

_BRIGHT_OFFSET = 0.25
"""No sensor's offset fills this much of its range."""
_DARK_CURRENT_PER_S = 0.002
"""The share of its range that an uncooled CCD may gather by itself."""


class DarkSampler:
    """Knows which darks the scan has, by round, exposure and gain."""

    def __init__(self, rig: OpenRig, references: ReferencePolicy, taken: Sequence[Reading]) -> None:
        self._detector, self._light, self._references = rig.detector, rig.illumination, references
        self._counts = Counter(_setting(each) for each in taken if each.role is Role.DARK)
        self._offset: float | None = None

    def offset(self) -> float:
        """What the detector reads with no light and no time. It is measured when first asked for."""
        if self._offset is None:
            self._light.switch_off()
            shortest_s = self._detector.exposure_range_s[0]
            offset = brightest(self._detector.expose(shortest_s).values)
            if offset > _BRIGHT_OFFSET * self._detector.saturation:
                raise self._leak(offset / self._detector.saturation, shortest_s)
            self._offset = offset
        return self._offset

    def highest_level(self, exposure_s: float) -> float:
        """The most that a reading may show, and still count as dark."""
        share = self._references.max_dark + _DARK_CURRENT_PER_S * exposure_s
        return self.offset() + share * self._detector.saturation

    def take_for(self, lit: Reading) -> list[Entry]:
        """Those that `lit` still lacks. They count only once they are passed to `keep`."""
        darks: list[Entry] = []
        for repeat in range(self._counts[_setting(lit)], self._references.dark_frames):
            self._light.switch_off()
            values = self._detector.expose(lit.exposure_s).values
            self._light.confirm()
            if (level := brightest(values)) > self.highest_level(lit.exposure_s):
                raise self._leak((level - self.offset()) / self._detector.saturation, lit.exposure_s)
            time_s = self._detector.lab.clock.now_s()
            dark = Reading(
                Role.DARK,
                repeat=repeat,
                round=lit.round,
                exposure_s=lit.exposure_s,
                gain=self._detector.gain,
                time_s=time_s,
            )
            darks.append((dark, values))
        return darks

    def keep(self, darks: Sequence[Entry]) -> None:
        for dark, _ in darks:
            self._counts[_setting(dark)] += 1

    def _leak(self, share: float, exposure_s: float) -> InstrumentError:
        return InstrumentError(
            f"Light reaches the {self._detector.kind} with the shutter closed or the lights off: the "
            f"{exposure_s:g} s dark fills {share:.1%} of its range. Darken the room and check the shutter. If "
            "it is dark current, cool the sensor or raise references.max_dark in the plan."
        )


def _setting(reading: Reading) -> tuple[int, float, float]:
    return reading.round, reading.exposure_s, reading.gain
