"""Frames of one subject and band are averaged, so they must really be repeats."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....base.text import quoted
from ....spectra.formats import keyword
from ....storage import Reading, Role
from .listing import ListedFile
from .pages import Frame

_BLOCKS = 16
_SAMPLED_PX = 512
_ANOTHER_PICTURE = 0.08
"""The RMS difference between coarse pictures, as a share of their level, that no flicker or small shift gives."""
_ANOTHER_LIGHT = 1.25
_PER_FRAME = re.compile(
    r"(notes?|comments?|remarks?|date|time(stamp)?|operator|frame|shot|n|no|nr|index)(_\w+)?"
)
"""Columns that may differ between true repeats."""
_REMEDY = "Tell them apart in the `object`, `band` or `tile` column, or delete one."


class _Thumbnail(NamedTuple):
    means: NDArray[Any]
    noise: float


class Repeats:
    """Numbers the readings of each subject and band, and refuses those that show something else."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        self._listed = Counter((each.file.role, each.file.target, each.position) for each in frames)
        self._firsts: dict[tuple[object, ...], tuple[ListedFile, Reading, _Thumbnail | None]] = {}
        self._counts: Counter[tuple[object, ...]] = Counter()

    def numbered(
        self, reading: Reading, file: ListedFile, counts: NDArray[Any], saturation: float
    ) -> Reading:
        key = reading.key
        repeat = self._counts[key]
        self._counts[key] += 1
        if reading.role is Role.DARK or self._listed[reading.role, reading.target, reading.position] == 1:
            return reading._replace(repeat=repeat)
        thumbnail = _thumbnail(counts, saturation)
        first_file, first, first_thumbnail = self._firsts.setdefault(key, (file, reading, thumbnail))
        both = f"{file.path.name} and {first_file.path.name} would be averaged as repeats of {reading.describe()}"
        for heading in sorted({*file.unknown, *first_file.unknown}):
            is_same = file.unknown.get(heading) == first_file.unknown.get(heading)
            if not is_same and not _PER_FRAME.fullmatch(keyword(heading)):
                raise file.error(f"{both}, but they differ under {quoted(heading)}. {_REMEDY}")
        is_exposed_alike = (reading.exposure_s, reading.gain) == (first.exposure_s, first.gain)
        if repeat and thumbnail and first_thumbnail and _differ(thumbnail, first_thumbnail, is_exposed_alike):
            raise file.error(f"{both}, but they are different pictures. {_REMEDY}")
        return reading._replace(repeat=repeat)


def _thumbnail(counts: NDArray[Any], saturation: float) -> _Thumbnail | None:
    """The means of blocks, NaN where one is clipped, and how far noise alone moves them."""
    step = 2 * max(min(counts.shape) // (2 * _SAMPLED_PX), 1)  # Even, to stay on one colour of a mosaic.
    sample = counts[::step, ::step].astype(np.float32)
    height, width = (max(size // _BLOCKS, 8) for size in sample.shape)
    rows, columns = len(sample) // height, sample.shape[1] // width
    if not rows * columns:
        return None
    sample[~(sample < saturation)] = np.nan
    blocks = sample[: rows * height, : columns * width].reshape(rows, height, columns, width)
    steps = np.abs(np.diff(sample))
    noise = np.median(steps[np.isfinite(steps)]) if np.isfinite(steps).any() else 0
    return _Thumbnail(blocks.mean(axis=(1, 3)).ravel(), float(noise / np.sqrt(height * width)))


def _differ(first: _Thumbnail, second: _Thumbnail, is_exposed_alike: bool) -> bool:
    known = np.isfinite(first.means) & np.isfinite(second.means)
    if not known.any():
        return False
    for one, other in ((first, second), (second, first)):
        given, wanted = one.means[known], other.means[known]
        terms = np.column_stack([given, np.ones_like(given)])
        residual = np.std(wanted - terms @ np.linalg.lstsq(terms, wanted)[0])
        if residual > max(_ANOTHER_PICTURE * abs(wanted.mean()), 3 * other.noise):
            return True
        if is_exposed_alike and wanted.mean() > _ANOTHER_LIGHT * abs(given.mean()) + 3 * other.noise:
            return True
    return False
