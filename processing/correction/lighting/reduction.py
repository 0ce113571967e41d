"""A scan's darks, flats and whites, each reduced once however many objects and tiles use it."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeVar

from ....base import InputError
from ....storage import Band, Reading, Role, Scan, Tile
from ...references import MAX_CORRECTED_DRIFT, Darks, Take, Whites
from ..counts import DarkFrame, ReducedTake, measure_dark
from ..sensor import Sensor
from ..source import Scale
from .dust import Speck, find_specks
from .flat import Flat, fills_the_frame
from .white import White, measure_white, tile_reflectance

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Lighting:
    """How one band was lit during one take. `factor` scales the flat's responses to the white, as it was then.

    `drift` is the change between the whites on either side, and `whites` are all that were used.
    """

    scale: Scale
    flat: Flat
    factor: float = 1.0
    drift: float | None = None
    whites: tuple[White, ...] = ()
    has_light: bool = True


@dataclass(frozen=True, eq=False)
class _Round:
    """One setup's references in one round, by band."""

    flats: dict[Band, Flat]
    opening: dict[Band, White]
    specks: list[Speck]


class CameraReferences:
    """Safe from any thread. A `kept` band makes do with those of its references that can be used."""

    def __init__(self, scan: Scan, kept: Collection[Band], unit_counts: float | None) -> None:
        self.sensor, self._kept = Sensor(scan), kept
        stated = scan.header.saturation if math.isfinite(scan.header.saturation) else 1.0
        self.unit_counts = unit_counts or stated / scan.header.count_scale
        self._darks, self._whites = Darks(scan.current(Role.DARK)), Whites(scan.readings)
        self._frames: dict[tuple[Role, str | None], list[Reading]] = {}
        for role in Role:
            for frame in scan.current(role):
                self._frames.setdefault((role, frame.position.setup), []).append(frame)
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def take(self, role: Role, setup: str, target: str = "", tile: Tile | None = None) -> Take:
        """The frames of a chart or an object to average. Empty if there are none."""
        frames = self._frames.get((role, setup), [])
        return _latest(
            [each for each in frames if each.target == target and tile in (None, each.position.tile)]
        )

    def reduced(self, take: Take) -> ReducedTake:
        """A chart's is kept, as the lens, the object's checks and the chart itself all ask for it."""
        if take[0].role is Role.CHART:
            return self._once(take, lambda: self._reduce(take))
        return self._reduce(take)

    def _reduce(self, take: Take) -> ReducedTake:
        dark = self._darks.of(take[0])
        frame: DarkFrame = self._once(dark, lambda: measure_dark(self.sensor, dark))
        return ReducedTake.measure(self.sensor, take, frame)

    def specks(self, take: Take) -> list[Speck]:
        return self._round(take[0]).specks

    def lighting(self, take: Take, band: Band) -> Lighting:
        header, references = self.sensor.scan.header, self._round(take[0])
        flat, opening = references.flats[band], references.opening.get(band)
        if header.signal == "reflectance":
            return Lighting("white", flat)
        if opening is None or (band in self._kept and (opening.is_clipped or not opening.level)):
            return Lighting("exposure" if flat.unevenness is None else "flat", flat)
        if not opening.level:
            return Lighting("white", flat, has_light=False)

        middle = take[0]._replace(time_s=sum(frame.time_s for frame in take) / len(take))
        bracket = self._whites.around(middle)
        places = [bracket.opening, bracket.before, bracket.after][: 3 if bracket.after >= 0 else 2]
        whites = tuple(
            opening if place == bracket.opening else self._later_white(take[0], place)[band]
            for place in places
        )
        if band not in self._kept and any(white.is_clipped for white in whites):
            raise InputError(
                f"The white in band '{band.name}' of {self.sensor.scan.path} is saturated, so it cannot set "
                "the scale. Capture it with a shorter exposure."
            )
        level, drift = whites[1].level or opening.level, None
        if bracket.after >= 0:
            drift = whites[2].level / level - 1
            if abs(drift) <= MAX_CORRECTED_DRIFT:
                level *= 1 + bracket.share * drift
        # The flat was taken under the opening white's lamp, so a change since then counts as well.
        since_opening = whites[1].level / opening.level - 1
        if abs(since_opening) > max(abs(drift or 0), MAX_CORRECTED_DRIFT):
            drift = since_opening
        return Lighting("white", flat, tile_reflectance(header, band) / level, drift, whites)

    def _round(self, reading: Reading) -> _Round:
        return self._once((reading.position.setup, reading.round), lambda: self._measure_round(reading))

    def _measure_round(self, reading: Reading) -> _Round:
        sensor, setup, header = self.sensor, reading.position.setup, self.sensor.scan.header
        frames = [each for each in self._frames.get((Role.FLAT, setup), []) if each.round == reading.round]
        opening = self._whites.around(reading).opening
        white = self.reduced(self._whites.takes[opening]) if opening >= 0 else None
        board = self.reduced(_latest(frames)) if frames else None
        channels = {band: sensor.channel(band) for band in header.bands if band.setup_name == setup}
        # A cube's white is its flat by custom, whatever stripes the sensor gives it.
        if white and not board and (self._is_line_scan(white) or fills_the_frame(white.net.sum(axis=0))):
            board = white

        unit_counts = self.unit_counts * header.count_scale if header.signal != "reflectance" else 1.0
        flats = dict.fromkeys(channels, Flat.absent(sensor, unit_counts))
        measured = {}
        for band, channel in channels.items():
            if board and ((flat := Flat.measure(board, channel)).is_usable or band not in self._kept):
                flats[band] = measured[channel] = flat
        whites = {band: measure_white(white, each, flats[band]) for band, each in channels.items() if white}
        return _Round(flats, whites, find_specks(board, measured) if board and measured else [])

    @staticmethod
    def _is_line_scan(white: ReducedTake) -> bool:
        return len(white.net[0]) > 1 and bool((white.net == white.net[:, :1]).all())

    def _later_white(self, reading: Reading, place: int) -> dict[Band, White]:
        """Seen through the flats of the reading's round, so that it compares with the opening white."""

        def measure() -> dict[Band, White]:
            white, flats = self.reduced(self._whites.takes[place]), self._round(reading).flats
            return {
                band: measure_white(white, self.sensor.channel(band), flat) for band, flat in flats.items()
            }

        return self._once((place, reading.round), measure)

    def _once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, Lock()):
            if key not in self._known:
                self._known[key] = make()
        value: Value = self._known[key]
        return value


def _latest(frames: Sequence[Reading]) -> Take:
    """The latest take's frames, without leftovers of an earlier one that had more repeats."""
    first = min(frames, key=lambda each: each.repeat, default=None)
    return tuple(each for each in frames if first and each.row >= first.row)
