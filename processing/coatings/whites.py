"""What the white tile would have read at the moment each panel was measured."""

from dataclasses import dataclass

import numpy as np

from ...spectra import Floats
from ...storage import Mask
from .signals import Indices, Masks, Signals, flag, pool

DRIFT_NOTED = 0.005
DRIFT_MASKED = 0.03
# After a longer pause the lamp may have been restarted, so its new level says nothing about the old.
_LONGEST_PAUSE_S = 1800.0


@dataclass(frozen=True, eq=False)
class Whites:
    """Signal per second, in one row for each round and angle. `change` runs to the next white at that angle.

    `drift` is that change as a share of the signal, and NaN where no white followed.
    """

    rate: Floats
    mask: Masks
    time_s: Floats
    change: Floats
    span_s: Floats
    drift: Floats

    def at(self, rows: Indices, time_s: Floats) -> Floats:
        elapsed = np.clip((time_s - self.time_s[rows]) / self.span_s[rows], 0, 1)
        return np.asarray(
            self.rate[rows] + np.nan_to_num(elapsed)[:, None].astype(np.float32) * self.change[rows]
        )


def bracket_whites(
    opening: Signals,
    closing: Signals,
    rows: tuple[Indices, Indices],
    pauses_s: Floats,
    angles: int,
    floor: float,
) -> Whites:
    """`rows` place the two sets in a table of rounds by `angles`. Below `floor` a white is weak.

    `pauses_s` is the time from the end of each round to the start of the next.
    """
    count = len(pauses_s) * angles
    rate, mask, time_s = _averaged(opening, rows[0], count)
    later, later_mask, later_s = _averaged(closing, rows[1], count)
    # A round without a closing white is closed by the next white at that angle, if the session ran on.
    next_white = np.full(angles, -1)
    for own, pause_s in zip(np.arange(count).reshape(-1, angles)[::-1], pauses_s[::-1], strict=True):
        if pause_s > _LONGEST_PAUSE_S:
            next_white[:] = -1
        unclosed = np.isnan(later_s[own]) & (next_white >= 0)
        for target, source in ((later, rate), (later_mask, mask), (later_s, time_s)):
            target[own[unclosed]] = source[next_white[unclosed]]
        next_white = np.where(np.isnan(time_s[own]), next_white, own)

    comparable = (mask | later_mask) == 0
    change = np.where(comparable, later - rate, 0)
    level = np.where(comparable, rate, 0).sum(axis=1)
    drift = change.sum(axis=1) / np.where(level > 0, level, np.nan)
    mask |= flag(np.abs(drift) > DRIFT_MASKED, Mask.DRIFT)[:, None]
    mask |= flag(pool(opening.net, opening.mask, rows[0], count)[0] <= floor, Mask.WEAK)
    return Whites(rate, mask, time_s, change, np.maximum(later_s - time_s, 1e-9), drift)


def _averaged(whites: Signals, rows: Indices, count: int) -> tuple[Floats, Masks, Floats]:
    rate, mask = pool((whites.net / whites.exposure_s).astype(np.float32), whites.mask, rows, count)
    time_s, _ = pool(whites.column("time_s")[:, None].astype(float), whites.mask, rows, count)
    return rate, mask, time_s[:, 0]
