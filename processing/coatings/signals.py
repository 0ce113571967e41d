"""From a goniometer's raw readings to reflectance relative to its white tile, on the result's wavelengths."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ...spectra.grid import Indices, resampling_matrix
from ...storage import Mask, Reading, Role, Scan
from ..references import MAX_DRIFT, Darks, Whites

Masks: TypeAlias = NDArray[np.uint8]

_BLOCK_VALUES = 1 << 18
# Shares of the detector's range: too little to divide by, and further below the dark than noise can reach.
_WEAK_SHARE = 0.002
_BELOW_DARK_SHARE = 0.01


class Signals(NamedTuple):
    """One row a reading."""

    values: Floats
    mask: Masks


class BandReader:
    """Reads a scan's spectra as the mean of each band. Without `wavelengths_nm`, it reads them as they are."""

    def __init__(self, scan: Scan, wavelengths_nm: Floats | None) -> None:
        self._scan, detector_nm = scan, scan.header.wavelengths_nm
        self._matrix = np.eye(scan.header.shape[0], dtype=np.float32)
        if wavelengths_nm is not None and detector_nm is not None:
            self._matrix = resampling_matrix(detector_nm, wavelengths_nm).astype(np.float32)

    def read(self, readings: Sequence[Reading]) -> Signals:
        """A single saturated or missing pixel marks every band that it feeds."""
        matrix, saturation = self._matrix, self._scan.header.saturation
        values = np.empty((len(readings), matrix.shape[1]), np.float32)
        mask = np.zeros(values.shape, np.uint8)
        stretches = np.array([each.row for each in readings], np.intp) * len(matrix) // _BLOCK_VALUES
        for stretch in np.unique(stretches):
            block = np.flatnonzero(stretches == stretch)
            pixels = self._scan.read_all([readings[index] for index in block.tolist()]).astype(
                np.float32, copy=False
            )
            missing = ~np.isfinite(pixels)
            for reason, faulty in ((Mask.SATURATED, pixels >= saturation), (Mask.MISSING, missing)):
                if faulty.any():
                    mask[block] |= reason.where(faulty @ matrix > 0)
            pixels[missing] = 0
            values[block] = pixels @ matrix
        values[Mask.MISSING.found_in(mask)] = np.nan
        return Signals(values, mask)


class WhitesAndDarks:
    """A scan's darks and whites. Each table's last row is missing, and stands for any that was never taken."""

    def __init__(self, scan: Scan, reader: BandReader) -> None:
        self._reader, self._is_counts = reader, scan.header.signal == "counts"
        darks = scan.current(Role.DARK)
        self._darks, self._dark_signals = Darks(darks), reader.read(darks)
        self._dark_places = {each.row: place for place, each in enumerate(darks)}

        self._whites = Whites(scan.readings)
        takes = self._whites.takes
        whites = [each for take in takes for each in take]
        groups = _groups([len(take) for take in takes])
        net, mask = self._net(whites)
        self._full_scale = scan.header.saturation if self._is_counts else float(np.nanmax(net, initial=0))
        self._rates = pool(net / self._exposures(whites), mask, groups, len(takes) + 1)
        self._weak = pool(net, mask, groups, len(takes) + 1).values <= _WEAK_SHARE * self._full_scale

    def relative(self, readings: Sequence[Reading]) -> tuple[Signals, Floats]:
        """Each reading over what the tile would have read then, and the change between the whites around it.

        That drift is a share of the signal, and NaN where no white followed.
        """
        brackets = np.array([self._whites.around(each) for each in readings])
        before, after = brackets[:, 1:3].T.astype(np.intp)
        rates, faults = self._rates
        comparable = (faults[before] | faults[after]) == 0
        change = np.where(comparable, rates[after] - rates[before], 0)
        level = np.where(comparable, rates[before], 0).sum(axis=1)
        drift = change.sum(axis=1) / np.where(level > 0, level, np.nan)
        white = (rates[before] + brackets[:, 3:].astype(np.float32) * change) * self._exposures(readings)

        net, mask = self._net(readings)
        # A black panel is well measured if a white one would have been, at the same exposure.
        weak = np.maximum(net, white) <= _WEAK_SHARE * self._full_scale
        weak |= self._weak[before] | (white <= 0) | (net < -_BELOW_DARK_SHARE * self._full_scale)
        mask |= faults[before] | Mask.WEAK.where(weak) | Mask.DRIFT.where(np.abs(drift) > MAX_DRIFT)[:, None]
        return Signals(net / np.where(white > 0, white, np.nan), mask), drift

    def _exposures(self, readings: Sequence[Reading]) -> Floats:
        exposures = [each.exposure_s * each.gain if self._is_counts else 1 for each in readings]
        return np.array(exposures, np.float32)[:, None]

    def _net(self, readings: Sequence[Reading]) -> Signals:
        values, mask = self._reader.read(readings)
        if not self._is_counts:
            return Signals(values, mask)
        darks = [self._darks.of(each) for each in readings]
        exact = {id(dark): dark for dark in darks if dark.is_exact}
        members = [self._dark_places[each.row] for dark in exact.values() for each, _ in dark.terms]
        groups = _groups([len(dark.terms) for dark in exact.values()])
        means = pool(
            self._dark_signals.values[members], self._dark_signals.mask[members], groups, len(exact) + 1
        )
        places = {key: place for place, key in enumerate(exact)}
        rows = [places.get(id(dark), -1) for dark in darks]
        return Signals(values - means.values[rows], mask | means.mask[rows])


def pool(values: Floats, mask: Masks, groups: Indices, count: int) -> Signals:
    """The mean of each group of rows, with the faults of all its members. An empty group is missing."""
    total = np.zeros((count, values.shape[1]), values.dtype)
    faults = np.zeros((count, mask.shape[1]), np.uint8)
    sizes = np.bincount(groups, minlength=count)
    order = np.argsort(groups, kind="stable")
    starts = np.cumsum(sizes) - sizes
    # Groups are many and small, so the loop runs over their first members, their second, and so on.
    for member in range(sizes.max(initial=0)):
        present = np.flatnonzero(sizes > member)
        rows = order[starts[present] + member]
        total[present] += values[rows]
        faults[present] |= mask[rows]
    total /= np.maximum(sizes, 1)[:, None]
    total[sizes == 0], faults[sizes == 0] = np.nan, Mask.MISSING
    return Signals(total, faults)


def _groups(sizes: list[int]) -> Indices:
    return np.repeat(np.arange(len(sizes)), np.array(sizes, np.intp))
