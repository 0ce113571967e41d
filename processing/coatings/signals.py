"""From a goniometer's raw readings to net signals on the result's wavelengths."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, resampling_matrix
from ...storage import Mask, Reading, Role, Scan

Masks = NDArray[np.uint8]
Indices = NDArray[np.intp]

_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True, eq=False)
class Signals:
    """One row a reading. `net` has the dark removed, and is in counts if the scan is."""

    readings: Sequence[Reading]
    net: Floats
    mask: Masks
    exposure_s: Floats

    def column(self, field: str) -> NDArray[Any]:
        return np.array(list(map(attrgetter(field), self.readings)))


def read_signals(scan: Scan, detector_nm: Floats, wavelengths_nm: Floats) -> dict[Role, Signals]:
    """The whites, closing whites and objects. One whose dark was never taken is missing."""
    groups = {role: scan.current(role) for role in (Role.DARK, Role.WHITE, Role.CLOSING_WHITE, Role.OBJECT)}
    bands = _read_bands(
        scan, [each for group in groups.values() for each in group], detector_nm, wavelengths_nm
    )
    edges = np.cumsum([len(readings) for readings in groups.values()])[:-1]
    values, masks = (dict(zip(groups, np.split(each, edges), strict=True)) for each in bands)

    darks = groups.pop(Role.DARK)
    settings = {setting: row for row, setting in enumerate({(d.round, d.exposure_s) for d in darks})}
    rows = np.array([settings[each.round, each.exposure_s] for each in darks], np.intp)
    # One row more than there are darks stays empty, and stands for any that is absent.
    dark, dark_mask = pool(values[Role.DARK], masks[Role.DARK], rows, len(settings) + 1)

    signals = {}
    for role, readings in groups.items():
        net, mask, exposure_s = values[role], masks[role], np.ones(len(readings))
        if scan.header.signal == "counts":
            rows = np.array([settings.get((each.round, each.exposure_s), -1) for each in readings], np.intp)
            net -= dark[rows]
            mask |= dark_mask[rows]
            exposure_s = np.array([each.exposure_s for each in readings])
        signals[role] = Signals(readings, net, mask, exposure_s[:, None])
    return signals


def pool(values: Floats, mask: Masks, groups: Indices, count: int) -> tuple[Floats, Masks]:
    """The mean of each group of rows, with the faults of all its members. An empty group is missing."""
    total = np.zeros((count, values.shape[1]), values.dtype)
    faults = np.zeros((count, mask.shape[1]), np.uint8)
    sizes = np.bincount(groups, minlength=count)
    order, starts = np.argsort(groups, kind="stable"), np.cumsum(sizes) - sizes
    # Groups are many and small, so the loop runs over their first members, their second, and so on.
    for member in range(sizes.max(initial=0)):
        present = np.flatnonzero(sizes > member)
        rows = order[starts[present] + member]
        total[present] += values[rows]
        faults[present] |= mask[rows]
    total /= np.maximum(sizes, 1)[:, None]
    total[sizes == 0], faults[sizes == 0] = np.nan, Mask.MISSING
    return total, faults


def flag(where: NDArray[np.bool_], reason: Mask) -> Masks:
    return where * np.uint8(reason)


def _read_bands(
    scan: Scan, readings: Sequence[Reading], detector_nm: Floats, wavelengths_nm: Floats
) -> tuple[Floats, Masks]:
    """Each band's mean. A single saturated or missing pixel marks every band that it feeds."""
    matrix = resampling_matrix(detector_nm, wavelengths_nm).astype(np.float32)
    values = np.empty((len(readings), len(wavelengths_nm)), np.float32)
    mask = np.zeros(values.shape, np.uint8)
    in_file_order = np.argsort([each.row for each in readings])
    for block in np.array_split(in_file_order, 1 + len(readings) * len(detector_nm) // _BLOCK_VALUES):
        pixels = scan.read_all([readings[index] for index in block]).astype(np.float32, copy=False)
        missing = ~np.isfinite(pixels)
        for reason, faulty in ((Mask.SATURATED, pixels >= scan.header.saturation), (Mask.MISSING, missing)):
            if faulty.any():
                mask[block] |= flag(faulty @ matrix > 0, reason)
        pixels[missing] = 0
        values[block] = pixels @ matrix
    values[mask & Mask.MISSING > 0] = np.nan
    return values, mask
