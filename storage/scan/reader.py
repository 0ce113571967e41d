"""Reading a scan file. Nothing here can change one."""

import mmap
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from ...base import FilePath, StorageError
from ..hdf5 import format_version, load_stored_spectra, open_hdf5, read_details, reporting_damage
from ..records import ScanIdentity
from . import format1
from .header import ScanHeader
from .readings import Reading, Role
from .rows import Rows, begin_checksum, checksums, from_rows

_STRIP_BYTES = 1 << 20


class Scan:
    """The acknowledged readings of a scan, as they stood when it was opened.

    `rows` is the stored table behind `readings`, for arithmetic on many at once.
    """

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path)
        self._file = open_hdf5(path, "scan")
        try:
            with reporting_damage(path):
                self.frames_done, self.frames_planned = map(int, self._file["progress"][()])
                self._counts = self._file["counts"]
                self.rows: Rows = self._file["readings"][: self.frames_done]
                self.id = str(self._file.attrs["id"])
                self.header = self._read_header()
                self._dtype, self._reading_bytes = self._counts.dtype, self.header.reading_bytes
                # None if another program has repacked the file.
                self._counts_at: int | None = self._counts.id.get_offset()
                self._bytes = self.path.open("rb", buffering=0)
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()
        self._bytes.close()

    @property
    def complete(self) -> bool:
        return self.frames_done >= self.frames_planned

    @cached_property
    def fingerprint(self) -> str:
        """Changes with every reading added, so it tells whether a result is up to date."""
        return xxhash.xxh3_64_hexdigest(self.id.encode() + self.rows["checksum"].tobytes())

    @property
    def identity(self) -> ScanIdentity:
        """How a model or result names the scan that it was made from."""
        return ScanIdentity(name=self.path.name, id=self.id, fingerprint=self.fingerprint)

    @property
    def role_counts(self) -> dict[str, int]:
        return {role.decode(): count for role, count in Counter(self.rows["role"].tolist()).items()}

    @property
    def duration_s(self) -> float:
        return float(np.ptp(self.rows["time_s"])) if self.frames_done else 0.0

    @cached_property
    def readings(self) -> list[Reading]:
        """Every reading in the order taken, superseded ones too."""
        with reporting_damage(self.path):
            return from_rows(self.rows, self.header)

    @cached_property
    def _current(self) -> list[Reading]:
        return list({reading.key: reading for reading in self.readings}.values())

    def current(self, role: Role, target: str | None = None) -> list[Reading]:
        """The readings of one role that no retake has superseded."""
        return [each for each in self._current if each.role is role and target in (None, each.target)]

    def targets(self, role: Role = Role.OBJECT) -> list[str]:
        return list(dict.fromkeys(reading.target for reading in self.current(role)))

    def read(self, reading: Reading, *window: slice) -> NDArray[Any]:
        """A reading, or some rows and columns of it, unchecked: `verify` it first, or use `strips`."""
        with reporting_damage(self.path):
            if self._counts_at is None:
                return np.asarray(self._counts[(reading.row, *window)])
            # HDF5 would read a window a row at a time, and one thread at a time. The map is dropped at once,
            # so that its pages do not add up in the process's memory.
            page, within = divmod(
                self._counts_at + reading.row * self._reading_bytes, mmap.ALLOCATIONGRANULARITY
            )
            mapped = mmap.mmap(
                self._bytes.fileno(),
                within + self._reading_bytes,
                access=mmap.ACCESS_READ,
                offset=page * mmap.ALLOCATIONGRANULARITY,
            )
            return np.ndarray(self.header.shape, self._dtype, mapped, within)[window].copy()

    def strips(self, reading: Reading, multiple: int = 1) -> Iterator[NDArray[Any]]:
        """A reading in cache-sized strips, each a `multiple` of rows. Raises at the end if it is damaged."""
        height = self.header.shape[0]
        step = multiple * max(1, _STRIP_BYTES * height // (self.header.reading_bytes * multiple))
        digest = begin_checksum(self.rows, reading.row)
        for top in range(0, height, step):
            strip = self.read(reading, slice(top, top + step))
            digest.update(strip.data)
            yield strip
        if digest.intdigest() != self.rows["checksum"][reading.row]:
            raise self._damage(reading)

    def verify(self, reading: Reading) -> None:
        for _ in self.strips(reading):
            pass

    def read_all(self, readings: Sequence[Reading]) -> NDArray[Any]:
        """Small readings that lie near each other in the file, checked and stacked in the order given."""
        rows = np.array([each.row for each in readings], np.intp)
        first = rows.min(initial=self.frames_done)
        with reporting_damage(self.path):
            counts: NDArray[Any] = self._counts[first : rows.max(initial=first - 1) + 1][rows - first]
        described = self.rows[rows]
        is_damaged = np.array(checksums(described, counts), np.uint64) != described["checksum"]
        if is_damaged.any():
            raise self._damage(readings[is_damaged.argmax()])
        return counts

    def _damage(self, reading: Reading) -> StorageError:
        return StorageError(
            f"{self.path}: reading {reading.row} ({reading.describe()}) no longer matches its checksum, "
            "so the file was damaged after capture. Restore it from a backup, or retake that reading."
        )

    def _read_header(self) -> ScanHeader:
        details = read_details(self._file)
        if format_version(self._file) == 1:
            details = format1.upgrade_details(details)
        del details["view_deg"], details["incidence_deg"]  # They only repeat the geometries.
        detector = self._file.get("wavelength_nm")
        return ScanHeader(
            shape=self._counts.shape[1:],
            dtype=self._counts.dtype.name,
            saturation=float(self._counts.attrs["saturation"]),
            wavelengths_nm=None if detector is None else detector[()],
            spectra={name: load_stored_spectra(group) for name, group in self._file["spectra"].items()},
            **details,
        )


def open_scan(path: FilePath) -> Scan:
    """Open a scan for reading, even while it is being captured. Use it in a `with` block."""
    return Scan(path)
