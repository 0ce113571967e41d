"""Which darks and whites correct a reading, and how much drift is allowed. Both instruments follow these rules."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from ..spectra import Geometry
from ..storage import Reading, Role

NOTABLE_DRIFT = 0.005
"""A change between two whites that is more than their noise, and is reported."""
MAX_DRIFT = 0.03
"""Past this, a straight line between two whites is too rough a guess at the lamp to pass a reading."""
MAX_CORRECTED_DRIFT = 0.1
"""Past this, the lamp's change and a misplaced tile cannot be told apart, so neither is corrected."""

# After a longer pause the lamp may have been restarted, so its new level says nothing about the old.
_LONGEST_PAUSE_S = 1800.0
# Cameras round the exposure that they are asked for, and files round it again.
_SAME_EXPOSURE = 0.01

Take: TypeAlias = tuple[Reading, ...]
"""Repeats of one reading, to be averaged."""


class Dark(NamedTuple):
    """A reading's dark, as a weighted sum of dark readings. It is exact if they share its exposure and gain."""

    terms: tuple[tuple[Reading, float], ...] = ()
    is_exact: bool = False


class Darks:
    """A scan's current darks, ready to be matched with its readings."""

    def __init__(self, darks: Iterable[Reading]) -> None:
        self._groups: dict[tuple[int, str | None], list[Reading]] = {}
        for dark in darks:
            self._groups.setdefault((dark.round, dark.position.setup), []).append(dark)
        self._chosen: dict[tuple[int, str | None, float, float], Dark] = {}

    def of(self, reading: Reading) -> Dark:
        """From the reading's own round: its band's darks before plain ones, and its own gain before others."""
        round_, setup = reading.round, reading.position.setup
        key = (round_, setup, reading.exposure_s, reading.gain)
        if key not in self._chosen:
            darks = self._groups.get((round_, setup)) or self._groups.get((round_, None), [])
            same_gain = [dark for dark in darks if math.isclose(dark.gain, reading.gain)]
            terms, is_exact = _at_exposure(same_gain or darks, reading.exposure_s)
            self._chosen[key] = Dark(terms, is_exact and bool(same_gain))
        return self._chosen[key]


def _at_exposure(darks: Sequence[Reading], exposure_s: float) -> Dark:
    """The darks at this exposure; failing those, a straight line through those of two other exposures."""
    if not darks:
        return Dark()
    takes: dict[float, list[Reading]] = {}
    for dark in darks:
        takes.setdefault(dark.exposure_s, []).append(dark)
    nearest_s = min(takes, key=lambda other_s: abs(other_s - exposure_s))
    is_exact = math.isclose(nearest_s, exposure_s, rel_tol=_SAME_EXPOSURE)
    weights = {nearest_s: 1.0}
    if len(takes) > 1 and not is_exact:
        # Beyond all of them, the nearest two would magnify their noise; the widest pair does so least.
        low_s, high_s = min(takes), max(takes)
        if low_s < exposure_s < high_s:
            low_s = max(each for each in takes if each < exposure_s)
            high_s = min(each for each in takes if each > exposure_s)
        share = (exposure_s - low_s) / (high_s - low_s)
        weights = {low_s: 1 - share, high_s: share}
    terms = ((dark, weight / len(takes[key])) for key, weight in weights.items() for dark in takes[key])
    return Dark(tuple(terms), is_exact)


class Bracket(NamedTuple):
    """The whites around a reading, as places in `Whites.takes`, or -1 where there is none.

    `opening` began the reading's round. `share` is how much of the time from `before` to `after` had passed.
    """

    opening: int = -1
    before: int = -1
    after: int = -1
    share: float = 0.0


class Whites:
    """Every white of a scan. Superseded ones count too: a retake's white says nothing about older readings."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.takes = _white_takes(readings)
        self._times_s = [sum(each.time_s for each in take) / len(take) for take in self.takes]
        sitting = _sittings(readings)
        by_place: dict[tuple[str | None, Geometry | None], list[int]] = {}
        for index, (white, *_) in enumerate(self.takes):
            by_place.setdefault(_place(white), []).append(index)

        self._chains: dict[tuple[tuple[str | None, Geometry | None], int], list[int]] = {}
        for place, indices in by_place.items():
            # An import may have no times and any order, so the role decides too.
            indices.sort(key=lambda index: (self.takes[index][0].round, self._is_closing(index), index))
            for index in indices:
                round_ = self.takes[index][0].round
                if (place, round_) in self._chains:
                    self._chains[place, round_].append(index)
                elif not self._is_closing(index):
                    self._chains[place, round_] = [index]
            for index, following in pairwise(indices):
                round_, next_round = self.takes[index][0].round, self.takes[following][0].round
                if round_ != next_round and sitting[round_] == sitting[next_round]:
                    self._chains.get((place, round_), []).append(following)

    def around(self, reading: Reading) -> Bracket:
        """The nearest whites in time. The next round's closes this one, unless the lab went home between."""
        chain = self._chains.get((_place(reading), reading.round))
        if not chain:
            return Bracket()
        later = max(bisect_left(chain, reading.time_s, key=self._times_s.__getitem__), 1)
        if later == len(chain):
            return Bracket(chain[0], chain[-1])
        before, after = chain[later - 1], chain[later]
        span_s = self._times_s[after] - self._times_s[before]
        share = max(reading.time_s - self._times_s[before], 0) / span_s if span_s > 0 else 0.0
        return Bracket(chain[0], before, after, share)

    def _is_closing(self, index: int) -> bool:
        return self.takes[index][0].role is Role.CLOSING_WHITE


def _place(reading: Reading) -> tuple[str | None, Geometry | None]:
    """What a white must share with a reading. One white serves every tile of a mosaic."""
    return reading.position.setup, reading.position.geometry


def _white_takes(readings: Sequence[Reading]) -> list[Take]:
    takes: list[list[Reading]] = []
    latest: dict[tuple[object, ...], list[Reading]] = {}
    for reading in readings:
        if reading.role in (Role.WHITE, Role.CLOSING_WHITE):
            key = (reading.role, reading.round, _place(reading))
            if key not in latest or any(each.key == reading.key for each in latest[key]):
                takes.append([])
                latest[key] = takes[-1]
            latest[key].append(reading)
    return [tuple(take) for take in takes]


def _sittings(readings: Sequence[Reading]) -> dict[int, int]:
    """For each round, how many long pauses came before it."""
    times_s: dict[int, list[float]] = {}
    for reading in readings:
        times_s.setdefault(reading.round, []).append(reading.time_s)
    sittings = dict.fromkeys(times_s, 0)
    for earlier, later in pairwise(sorted(times_s)):
        pause_s = min(times_s[later]) - max(times_s[earlier])
        sittings[later] = sittings[earlier] + (pause_s > _LONGEST_PAUSE_S)
    return sittings
