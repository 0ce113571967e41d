"""The room that a scan keeps for its readings, and making more of it without risking those it has."""

import os
import struct
import uuid
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from ...base import InputError, new_file, require_space
from ...base.files import sync
from ..hdf5 import create_hdf5, open_hdf5, reserve_dataset, store_spectra
from .header import ScanHeader

COPY_BYTES = 1 << 24

_ROWS_PER_READING = 4
_SPARE_ROWS = 256
"""Rows are small, so the table has room for every reading to be taken again several times."""

_SUPERBLOCK = b"\x89HDF\r\n\x1a\n\0"
_END_OF_FILE_AT = 40
"""Where version 0 of HDF5's superblock gives the file's length."""
_OBJECT_HEADER_BYTES = 272


class Room(NamedTuple):
    """How many readings and rows a scan can hold, and where in the file each of its three parts begins."""

    readings: int
    rows: int
    row_dtype: np.dtype[np.void]
    progress_at: int
    rows_at: int
    counts_at: int
    counts_header_at: int


def find_room(path: Path) -> Room:
    with open_hdf5(path) as file:
        return _room_in(file, path)


def lay_out(
    path: Path, header: ScanHeader, readings: int, row_dtype: np.dtype[np.void], scan_id: str | None = None
) -> Room:
    """A scan with no readings yet, whose counts are the last thing in the file."""
    with create_hdf5(path, "scan", header.details) as file:
        file.attrs["id"] = scan_id or str(uuid.uuid4())
        if header.wavelengths_nm is not None:
            file["wavelength_nm"] = header.wavelengths_nm
        tables = file.create_group("spectra")
        for name, spectra in header.spectra.items():
            store_spectra(tables.create_group(name), spectra)
        file["progress"] = np.array([0, readings], "<i8")
        reserve_dataset(file, "readings", (_ROWS_PER_READING * readings + _SPARE_ROWS,), row_dtype)
        counts = file.create_dataset(
            "counts", (max(readings, 1), *header.shape), header.dtype, fill_time="never"
        )
        counts.attrs["saturation"] = header.saturation
        counts[(0,) * counts.ndim] = 0  # The first write gives it its place, after everything else.
        return _room_in(file, path)


def extend(path: Path, room: Room, header: ScanHeader, readings: int) -> Room | None:
    """Lengthen the counts where they lie. None if the file's layout does not allow it.

    HDF5 cannot resize contiguous data, so four numbers in its structure are rewritten here, in an order
    that leaves a valid file after each.
    """
    old_bytes, new_bytes = (count * header.reading_bytes for count in (room.readings, readings))
    old_shape = struct.pack(f"<{1 + len(header.shape)}Q", room.readings, *header.shape)
    with path.open("r+b") as file:
        superblock = file.read(_END_OF_FILE_AT + 8)
        file.seek(room.counts_header_at)
        messages = file.read(_OBJECT_HEADER_BYTES)
        shape_at = messages.find(2 * old_shape)  # The shape, and then the largest shape.
        place_at = messages.find(struct.pack("<Q", room.counts_at))
        is_last = file.seek(0, os.SEEK_END) == room.counts_at + old_bytes
        is_as_written = superblock.startswith(_SUPERBLOCK) and min(shape_at, place_at) >= 0
        if readings > room.rows or not is_last or not is_as_written:
            return None
        require_space(path, new_bytes - old_bytes)
        length = room.counts_at + new_bytes
        file.truncate(length)
        for at, number in (
            (_END_OF_FILE_AT, length),
            (room.counts_header_at + place_at + 8, new_bytes),
            (room.counts_header_at + shape_at + len(old_shape), readings),
            (room.counts_header_at + shape_at, readings),
        ):
            sync(file)
            file.seek(at)
            file.write(struct.pack("<Q", number))
        sync(file)
    return room._replace(readings=readings)


def move_to_larger(
    path: Path, room: Room, header: ScanHeader, scan_id: str, done: int, readings: int
) -> Room:
    """Replace the scan with a roomier copy, in one rename."""
    require_space(path, readings * header.reading_bytes)
    with new_file(path, replace=True) as partial:
        larger = lay_out(partial, header, readings, room.row_dtype, scan_id)
        with path.open("rb") as old, partial.open("r+b") as new:
            for source, destination, size in (
                (room.progress_at, larger.progress_at, 16),
                (room.rows_at, larger.rows_at, done * room.row_dtype.itemsize),
                (room.counts_at, larger.counts_at, done * header.reading_bytes),
            ):
                old.seek(source)
                new.seek(destination)
                for start in range(0, size, COPY_BYTES):
                    new.write(old.read(min(COPY_BYTES, size - start)))
    return larger


def _room_in(file: h5py.File, path: Path) -> Room:
    counts, rows = file["counts"], file["readings"]
    progress_at, rows_at, counts_at = (each.id.get_offset() for each in (file["progress"], rows, counts))
    if None in (progress_at, rows_at, counts_at):
        raise InputError(f"{path} was repacked by another program. Add to the original scan instead.")
    header_at = h5py.h5o.get_info(counts.id).addr
    return Room(len(counts), len(rows), rows.dtype, progress_at, rows_at, counts_at, header_at)
