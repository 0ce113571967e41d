"""HDF5 files read and written through Python's own files, and not the HDF5 library's.

Read this way, a file takes none of HDF5's locks and shares none of its state, so a scan can be read during its
capture, and any file can be open in h5py or xarray as well. Written this way, HDF5 never meets a full disk,
which it does not survive.
"""

import atexit
import io
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias
from weakref import WeakValueDictionary

import h5py
from numpy.typing import NDArray

from ..base import InputError
from .disk import UncachedFile

ReadInto: TypeAlias = Callable[[int, NDArray[Any]], None]
"""Fills a contiguous array with the bytes from an offset on."""

_HEAP_SIGNATURE = b"GCOL\x01\0\0\0"
_HEAP_ENTRY = struct.Struct("<H6xQ")
_OPEN_FILES: WeakValueDictionary[int, "ReadOnlyFile"] = WeakValueDictionary()


class _ReadStream(io.FileIO):
    def readinto(self, buffer: Any, /) -> int:
        count = super().readinto(buffer) or 0
        if bytes(memoryview(buffer)[: len(_HEAP_SIGNATURE)]) == _HEAP_SIGNATURE:
            self._require_sound_heap(self.tell() - count)
        return count

    def _require_sound_heap(self, start: int) -> None:
        """HDF5 keeps text in heaps without checksums, and loops forever on one that is partly zeroed."""
        self.seek(start)
        size = _HEAP_ENTRY.unpack(self.read(_HEAP_ENTRY.size))[1]
        if start + size > self.seek(0, io.SEEK_END):
            raise OSError("it ends too soon")
        self.seek(start)
        heap, place = self.read(size), _HEAP_ENTRY.size
        while place + _HEAP_ENTRY.size <= size:
            index, length = _HEAP_ENTRY.unpack_from(heap, place)
            if not index and not length:
                raise OSError("some of its text has been overwritten")
            # Entry 0 is the free space, and counts its own header. The others are padded to 8 bytes.
            place += _HEAP_ENTRY.size + length + -length % 8 if index else length

    def __del__(self) -> None:
        """Closes without a warning: as with h5py's own files, a reader need not close what it opened."""
        self.close()


class ReadOnlyFile(h5py.File):  # type: ignore[misc]
    """An HDF5 file that is open for reading."""

    def __init__(self, path: Path) -> None:
        self.path, self._absolute_path = path, path.absolute()
        self._stream = _ReadStream(path)
        # Without a chunk cache, a small slice reads a few bytes and not whole chunks.
        super().__init__(self._stream, "r", rdcc_nbytes=0)
        _OPEN_FILES[id(self)] = self

    @contextmanager
    def reader(self, bypass_cache: bool = False) -> Iterator[ReadInto]:
        """A way for one thread to read the file's bytes, without queueing for HDF5's one lock."""
        if self._stream.closed:
            raise InputError(f"{self.path} has been closed. Read it inside the `with` block that opened it.")
        with ExitStack() as stack:
            uncached = None
            if bypass_cache:
                uncached = stack.enter_context(closing(UncachedFile(self._absolute_path, "r")))
            file = stack.enter_context(self._opened_again())

            def read(offset: int, values: NDArray[Any]) -> None:
                if not (uncached and uncached.read(offset, values)):
                    file.seek(offset)
                    if file.readinto(values.data) != values.nbytes:
                        raise OSError("it ends too soon")

            yield read

    def _opened_again(self) -> io.FileIO:
        with suppress(FileNotFoundError):
            handle = io.FileIO(self._absolute_path)
            if os.path.sameopenfile(handle.fileno(), self._stream.fileno()):
                return handle
            handle.close()
        raise InputError(f"{self.path} was moved or replaced while it was open. Open it again.")

    def close(self) -> None:
        super().close()
        self._stream.close()


@atexit.register
def _close_open_files() -> None:
    """HDF5 would close them itself, but only once Python, which it needs for that, has gone."""
    for file in list(_OPEN_FILES.values()):
        file.close()


class _WriteStream(io.FileIO):
    """Tells HDF5 that every write worked. After the first that did not, the rest are kept in memory."""

    def __init__(self, path: Path, mode: str) -> None:
        super().__init__(path, mode)
        self.error: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def write(self, data: Any, /) -> int:
        start, rest = self.tell(), memoryview(data)
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        if self.error:
            self._unwritten.append((start, bytes(data)))
        return len(data)

    def readinto(self, buffer: Any, /) -> int:
        start, view = self.tell(), memoryview(buffer)
        super().readinto(view)
        for offset, data in self._unwritten:
            first, last = max(offset, start), min(offset + len(data), start + len(view))
            if first < last:
                view[first - start : last - start] = data[first - offset : last - offset]
        return len(view)

    def truncate(self, size: int | None = None, /) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0


@contextmanager
def writable_hdf5(
    path: Path, mode: Literal["x", "r+"], libver: Any = "earliest", **options: Any
) -> Iterator[h5py.File]:
    """A write that the system refused is raised as an `OSError`, once the file is safely closed."""
    with _WriteStream(path, "x+" if mode == "x" else mode) as stream:
        with h5py.File(stream, "w" if mode == "x" else mode, libver=libver, **options) as file:
            yield file
        if stream.error:
            raise stream.error
