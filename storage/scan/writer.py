"""Writing a scan so that no crash, full disk or power cut costs an acknowledged reading.

HDF5 has no journal, so its structure is written once, under a temporary name, with room for every reading.
From then on the file changes only by plain writes into that room: the counts and their rows, a sync, the
counter that makes them part of the scan, and another sync. Whenever the writer dies, the file is whole.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, StorageError, new_file, require_new, require_space
from ...base.files import holding_lock, remove_abandoned, sole_writer, sync, write_remedy
from ..hdf5 import store_details
from ..streams import writable_hdf5
from .header import ScanHeader
from .reader import open_scan
from .readings import Reading
from .room import COPY_BYTES, extend, find_room, lay_out, move_to_larger
from .rows import row_dtype, to_rows

Entry: TypeAlias = tuple[Reading, NDArray[Any]]

_BUFFER_BYTES = 1 << 18
"""Spectra go out a hundred to a write. Frames are larger, and pass it by."""


@contextmanager
def claim_scan(path: FilePath) -> Iterator[None]:
    """Hold the sole right to write a scan. The system frees it if the process dies."""
    target = Path(path).resolve()
    if not target.exists():
        require_new(path)
    busy = f"Another capture is writing {path}. Wait for it, or choose another name."
    with ExitStack() as held:
        try:
            held.enter_context(holding_lock(target.with_name(f".{target.name}.lock"), busy))
        except OSError as error:
            raise StorageError(
                f"{path} cannot be written: {error.strerror}. {write_remedy(error)}"
            ) from error
        yield


class ScanWriter:
    """Appends to an existing scan. The caller holds `claim_scan` for as long as it writes."""

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path).resolve()
        with open_scan(path) as scan:
            self.header, self._id, self.frames_done = scan.header, scan.id, scan.frames_done
        self._dtype = np.dtype(self.header.dtype)
        self._room = find_room(self.path)
        with sole_writer(self.path):  # Its lock too may have been left by a killed run.
            remove_abandoned(self.path)

    @classmethod
    def create(cls, path: FilePath, header: ScanHeader, planned: int) -> "ScanWriter":
        """A scan with no readings yet."""
        require_space(require_new(path), planned * header.reading_bytes)
        with new_file(path) as partial:
            lay_out(partial, header, planned, row_dtype(header))
        return cls(path)

    def append(self, entries: Sequence[Entry], remaining: int) -> None:
        """Store readings; they are on the disk when this returns. `remaining` more are planned after them."""
        done = self.frames_done + len(entries)
        arrays = [self._as_stored(reading, counts) for reading, counts in entries]
        rows = to_rows([reading for reading, _ in entries], arrays, self.header, self._room.row_dtype)
        try:
            if done > self._room.readings:
                self._grow(done + remaining)
            with self.path.open("r+b", buffering=_BUFFER_BYTES) as file:
                file.seek(self._room.counts_at + self.frames_done * self.header.reading_bytes)
                file.writelines(array.data for array in arrays)
                file.seek(self._room.rows_at + self.frames_done * rows.itemsize)
                file.write(rows.tobytes())
                sync(file)
                file.seek(self._room.progress_at)
                file.write(np.array([done, done + remaining], "<i8").tobytes())
                sync(file)
        except FileNotFoundError as error:
            raise StorageError(
                f"{self.path} is gone: it was moved or deleted during the capture. "
                "Put it back and continue with `resume=True`, or start a new scan."
            ) from error
        except OSError as error:
            raise StorageError(
                f"{self.path} could not be written: {error.strerror}. Its first {self.frames_done} readings "
                f"are safe. {write_remedy(error)} Then continue with `resume=True`."
            ) from error
        self.frames_done = done

    def _as_stored(self, reading: Reading, counts: NDArray[Any]) -> NDArray[Any]:
        fits = counts.dtype == self._dtype or np.can_cast(counts.dtype, self._dtype)
        if counts.shape != self.header.shape or not fits:
            raise StorageError(
                f"The {reading.describe()} is {counts.dtype} {counts.shape}, but the scan holds "
                f"{self.header.dtype} {self.header.shape}. Restore the device's settings and use `resume=True`."
            )
        return np.ascontiguousarray(counts, self._dtype)

    def _grow(self, readings: int) -> None:
        self._room = extend(self.path, self._room, self.header, readings) or move_to_larger(
            self.path, self._room, self.header, self._id, self.frames_done, readings
        )


def write_scan(
    path: FilePath,
    header: ScanHeader,
    entries: Iterable[Entry],
    count: int,
    amended: Callable[[], ScanHeader] | None = None,
) -> None:
    """A whole scan from `count` readings that exist already. If any fails to load, no file is left.

    `amended` gives the header again at the end, with a saturation and notes that only the readings could tell.
    """
    with new_file(path) as partial:
        writer = ScanWriter.create(partial, header, count)
        batch: list[Entry] = []
        for entry in entries:
            batch.append(entry)
            if len(batch) * header.reading_bytes >= COPY_BYTES:
                writer.append(batch, count - writer.frames_done - len(batch))
                batch = []
        writer.append(batch, 0)
        if amended:
            final = amended()
            with writable_hdf5(partial, "r+") as file:
                file["counts"].attrs["saturation"] = final.saturation
                store_details(file, final.details)
