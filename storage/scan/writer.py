"""Writing a scan so that no crash, full disk or power cut costs an acknowledged reading.

HDF5 has no journal, so its structure is written once, under a temporary name, with room for every reading.
From then on the file changes only by plain writes into that room: the counts and their rows, a sync, the
counter that makes them part of the scan, and another sync. Whenever the writer dies, the file is whole.
"""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import h5py
import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from ...base import FilePath, InputError, StorageError, new_file, require_new, require_space
from ...base.files import remove_abandoned
from ..hdf5 import create_hdf5, open_hdf5, store_spectra
from .reader import open_scan
from .readings import CHECKED_ROW_BYTES, ROW_DTYPE, Reading, ScanHeader, check_name

Entry: TypeAlias = tuple[Reading, NDArray[Any]]

_COPY_BYTES = 1 << 24


@contextmanager
def claim_scan(path: FilePath) -> Iterator[None]:
    """Hold the sole right to write a scan. The system frees it if the process dies."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    if not target.parent.is_dir():
        require_new(path)
    lock = FileLock(target.with_name(f".{target.name}.lock"), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another capture is writing {path}. Wait for it, or choose another name.") from None
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error.strerror}. Choose another folder.") from error
    try:
        yield
    finally:
        # Removed while still held, so that nobody can lock a file that is about to vanish.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


class ScanWriter:
    """Appends to an existing scan. The caller holds `claim_scan` for as long as it writes."""

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path).resolve()
        with open_scan(path) as scan:
            self.header, self._id, self.frames_done = scan.header, scan.id, scan.frames_done
        self._locate()
        remove_abandoned(self.path)

    @classmethod
    def create(cls, path: FilePath, header: ScanHeader, planned: int, spare: int = 0) -> "ScanWriter":
        """A scan with no readings yet. `spare` is room for those that the plan could not count."""
        require_space(require_new(path), planned * header.reading_bytes)
        with new_file(path) as partial:
            _lay_out(partial, header, str(uuid.uuid4()), planned, planned + spare)
        _sync_folder(Path(path).parent)
        return cls(path)

    def append(self, entries: Sequence[Entry], remaining: int) -> None:
        """Store readings; they are on the disk when this returns. `remaining` more are planned after them."""
        done = self.frames_done + len(entries)
        if done > self._capacity:
            self._grow(done + remaining + done // 4)
        arrays = [self._as_stored(reading, counts) for reading, counts in entries]
        rows = _rows([reading for reading, _ in entries], arrays)
        try:
            with self.path.open("r+b") as file:
                file.seek(self._offsets["counts"] + self.frames_done * self.header.reading_bytes)
                file.writelines(array.data for array in arrays)
                file.seek(self._offsets["readings"] + self.frames_done * ROW_DTYPE.itemsize)
                file.write(rows.tobytes())
                _sync(file)
                file.seek(self._offsets["progress"])
                file.write(np.array([done, done + remaining], "<i8").tobytes())
                _sync(file)
        except OSError as error:
            raise StorageError(
                f"{self.path} could not be written: {error.strerror}. Its first {self.frames_done} readings "
                "are safe. Free some space, then run the capture again with --resume."
            ) from error
        self.frames_done = done

    def _as_stored(self, reading: Reading, counts: NDArray[Any]) -> NDArray[Any]:
        if counts.shape != self.header.shape or not np.can_cast(counts.dtype, self.header.dtype):
            raise StorageError(
                f"The {reading.describe()} is {counts.dtype} {counts.shape}, but the scan holds "
                f"{self.header.dtype} {self.header.shape}. Restore the device's settings and use --resume."
            )
        return np.ascontiguousarray(counts, self.header.dtype)

    def _locate(self) -> None:
        with open_hdf5(self.path) as file:
            self._capacity = len(file["counts"])
            self._offsets = {name: file[name].id.get_offset() for name in ("progress", "readings", "counts")}
        if None in self._offsets.values():
            raise InputError(
                f"{self.path} was repacked by another program. Add to the original scan instead."
            )

    def _grow(self, capacity: int) -> None:
        """Move to a larger copy, since changing HDF5's structure in place could not survive a crash."""
        sizes = {
            "progress": 16,
            "readings": self.frames_done * ROW_DTYPE.itemsize,
            "counts": self.frames_done * self.header.reading_bytes,
        }
        require_space(self.path, sum(sizes.values()))
        with new_file(self.path, replace=True) as partial:
            offsets = _lay_out(partial, self.header, self._id, 0, capacity)
            with self.path.open("rb") as old, partial.open("r+b") as new:
                for name, size in sizes.items():
                    old.seek(self._offsets[name])
                    new.seek(offsets[name])
                    for start in range(0, size, _COPY_BYTES):
                        new.write(old.read(min(_COPY_BYTES, size - start)))
                _sync(new)
        _sync_folder(self.path.parent)
        self._locate()


def write_scan(path: FilePath, header: ScanHeader, entries: Iterable[Entry], count: int) -> None:
    """A whole scan from `count` readings that exist already. If any fails to load, no file is left."""
    with new_file(path) as partial:
        writer = ScanWriter.create(partial, header, count)
        batch: list[Entry] = []
        for entry in entries:
            batch.append(entry)
            if len(batch) * header.reading_bytes >= _COPY_BYTES:
                writer.append(batch, count - writer.frames_done - len(batch))
                batch = []
        writer.append(batch, 0)


def _rows(readings: Sequence[Reading], arrays: Sequence[NDArray[Any]]) -> NDArray[np.void]:
    rows = np.array(
        [
            (role.encode(), check_name(target).encode(), check_name(band).encode(), *numbers, 0)
            for role, target, band, *numbers, _ in readings
        ],
        ROW_DTYPE,
    )
    for index, counts in enumerate(arrays):
        digest = xxhash.xxh3_64(rows[index : index + 1].tobytes()[:CHECKED_ROW_BYTES])
        digest.update(counts.data)
        rows["checksum"][index] = digest.intdigest()
    return rows


def _lay_out(path: Path, header: ScanHeader, scan_id: str, planned: int, capacity: int) -> dict[str, int]:
    details = header.details | {
        "instrument": header.instrument,
        "simulated": header.simulated,
        "signal": header.signal,
        "bands": [band._asdict() for band in header.bands],
        "view_deg": header.view_deg,
        "incidence_deg": header.incidence_deg,
        "grids": header.grids,
    }
    with create_hdf5(path, "scan", details) as file:
        file.attrs["id"] = scan_id
        if header.wavelengths_nm is not None:
            file["wavelength_nm"] = header.wavelengths_nm
        tables = file.create_group("spectra")
        for name, spectra in header.spectra.items():
            store_spectra(tables.create_group(name), spectra)
        file["progress"] = np.array([0, planned], "<i8")
        _reserve(file, "readings", (max(capacity, 1),), ROW_DTYPE)
        _reserve(file, "counts", (max(capacity, 1), *header.shape), header.dtype)
        file["counts"].attrs["saturation"] = header.saturation
        offsets = {name: file[name].id.get_offset() for name in ("progress", "readings", "counts")}
    with path.open("r+b") as written:
        _sync(written)
    return offsets


def _reserve(file: h5py.File, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> None:
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    file.create_dataset(name, shape, dtype, dcpl=properties, fill_time="never")


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    # A new name lives in its folder. Windows cannot open a folder, and its file system journals names anyway.
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
