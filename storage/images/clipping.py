"""Finding where a sensor really clips, which is often below what its driver or its file states."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_WORD = 65535
_SAMPLED_ROWS = 64
_FEWEST_CLIPPED = 8
"""Noise puts one or two pixels at a frame's highest value, and hardly ever this many."""
_PILE_UP = 3
"""Noise thins out towards the highest value. Clipping puts this many times more pixels there than just below."""
_STRAYS = 0.01
"""The share of a pile that may lie above it, as defective sites do in some raw files."""
_LOWEST_LEVEL = 127
"""In whole counts, below this lie darks, whose few distinct values pile up without any clipping."""
_RUN = 8
_QUIET = 0.002
"""Shot noise is this small a share of the signal only from 250,000 electrons, more than a pixel holds."""


def clipping_level(frame: NDArray[Any], stated: float, *, from_sensor: bool = False) -> float:
    """The lowest value in `frame` that cannot be trusted: `stated`, unless the data clips below it.

    That happens when a bias or a dark was subtracted, when fewer bits are padded to 16 or reported as 16, and
    in many raw files. A frame that is not clipped seldom shows the level, so keep the lowest found so far and
    pass it as `stated`. `frame` is an image, a colour mosaic or a spectrum, in counts; NaN is ignored.

    A frame of one value may have been computed, so it counts as clipped only at 2^n - 1, or if `from_sensor`.
    """
    frame = np.atleast_2d(frame)
    row_tops = np.nan_to_num(np.fmax.reduce(frame, axis=1))
    spread = np.linspace(0, len(frame) - 1, _SAMPLED_ROWS).astype(int)
    sample = frame[np.union1d(spread, np.argsort(row_tops)[-_SAMPLED_ROWS:])]
    step = _padding(sample)
    if stated == _WORD:
        stated -= step - 1
    if row_tops.max() <= 0:
        return float(stated)
    if row_tops.max() < _LOWEST_LEVEL and not np.any(np.nan_to_num(sample) % 1):
        return float(stated)
    level = _pile_up(frame, sample, step, from_sensor) or _noise_collapse(sample, stated)
    return float(min(stated, level or stated))


def _padding(sample: NDArray[Any]) -> int:
    """The step between counts: 16 where 12 bits were shifted to the top of the word."""
    if sample.dtype.kind == "f":
        return 1
    bits = int(np.bitwise_or.reduce(sample, axis=None))
    if bits % 2 or bits <= 0:
        return 1
    # A few round numbers share their low bits by chance.
    is_varied = bits.bit_count() >= 6 and len(np.unique(sample)) > 20
    return bits & -bits if is_varied or (bits | (bits - 1) == _WORD and bits.bit_count() >= 8) else 1


def _pile_up(frame: NDArray[Any], sample: NDArray[Any], step: int, from_sensor: bool) -> float | None:
    """The value at which the histogram ends in a spike."""
    levels, counts = np.unique(sample[sample >= 0.9 * np.nanmax(sample)], return_counts=True)
    above = counts[::-1].cumsum()[::-1] - counts
    piles = np.flatnonzero((counts >= _FEWEST_CLIPPED) & (above <= _STRAYS * counts))
    if not len(piles):
        return None
    place = piles[0]
    level = levels[place]
    # The sample favours the brightest rows, so the two levels are counted again in the whole frame.
    if place and np.count_nonzero(frame == level) < _PILE_UP * np.count_nonzero(frame == levels[place - 1]):
        return None
    fills_its_bits = level >= _LOWEST_LEVEL and np.log2(float(level) + step).is_integer()
    return float(level) if fills_its_bits or _is_noisy(sample, level, from_sensor) else None


def _is_noisy(sample: NDArray[Any], level: float, from_sensor: bool) -> bool:
    """Whether the pixels below `level` vary. In a computed frame every plain area is a spike."""
    # Two columns apart, the sites of a colour mosaic have the same colour.
    left, right = sample[:, :-2], sample[:, 2:]
    compared = (left < level) & (right < level) & (left > 0)
    if compared.sum() < 4 * _FEWEST_CLIPPED:
        return from_sensor
    return bool(np.mean(left[compared] != right[compared]) > 0.25)


def _noise_collapse(sample: NDArray[Any], stated: float) -> float | None:
    """The level of the brightest area, if it is quieter than dimmer ones, which light never is.

    A subtracted dark frame leaves each clipped pixel at a slightly different value, and so no spike.
    """
    sites = sample[:, ::2]
    runs = sites[:, : sites.shape[1] // _RUN * _RUN].reshape(-1, _RUN).astype(np.float32)
    runs = runs[np.isfinite(runs).all(axis=1)]
    if not len(runs):
        return None
    means, noises = runs.mean(axis=1), runs.std(axis=1, ddof=1)
    top = means.max()
    brightest, dimmer = means > (1 - 2 * _QUIET) * top, (means > 0.25 * top) & (means < 0.98 * top)
    noise = np.median(noises[brightest])
    if brightest.sum() < _FEWEST_CLIPPED or not 0 < noise < _QUIET * top:
        return None
    if dimmer.sum() >= _FEWEST_CLIPPED:
        is_clipped = noise < 0.5 * np.quantile(noises[dimmer], 0.2)
    else:
        is_clipped = noise < _QUIET / 2 * top and top > 0.9 * stated
    return float(np.median(means[brightest]) - 5 * noise) if is_clipped else None
