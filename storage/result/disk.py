"""Moving a large result to and from the disk without the system's file cache.

Copying gigabytes through that cache can take more processor time than estimating them, and pushes out the scan
that is being read. Linux lets a program bypass it, for buffers, places and sizes that are whole pages.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from queue import LifoQueue
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...base.files import start_writeback

PAGE_BYTES = 4096
BUFFER_BYTES = 1 << 21
# Enough to keep the disk busy while each thread works out its next tile.
_BUFFERS = 10


def page_aligned(size: int) -> NDArray[np.uint8]:
    """Empty bytes that start on a page."""
    spare = np.empty(size + PAGE_BYTES, np.uint8)
    return spare[-spare.ctypes.data % PAGE_BYTES :][:size]


def open_uncached(path: Path, mode: str) -> FileIO | None:
    """None where the system or the disk cannot bypass the cache."""
    if direct := getattr(os, "O_DIRECT", 0):
        with suppress(OSError):
            return FileIO(path, mode, opener=lambda name, flags: os.open(name, flags | direct))
    return None


class BackgroundWriter:
    """Writes parts of an existing file on a thread of its own, so that no other thread waits for the disk.

    A write that failed is raised by a later call, or when the `with` block ends.
    """

    def __init__(self, path: Path, *, bypass_cache: bool) -> None:
        self._opened = ExitStack()
        self._cached = self._opened.enter_context(path.open("r+b"))
        self._uncached = open_uncached(path, "r+") if bypass_cache else None
        if self._uncached:
            self._opened.enter_context(self._uncached)
        self._thread = self._opened.enter_context(ThreadPoolExecutor(1))
        self._error: Exception | None = None
        self._free: LifoQueue[NDArray[np.uint8]] = LifoQueue()
        for buffer in page_aligned(_BUFFERS * BUFFER_BYTES).reshape(_BUFFERS, -1):
            self._free.put(buffer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        self._opened.close()
        if self._error and not kind:
            raise self._error

    @contextmanager
    def filling(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Iterator[NDArray[Any]]:
        """An empty array of at most `BUFFER_BYTES`, which is written at `offset` once the block has filled it."""
        if self._error:
            raise self._error
        buffer = self._free.get()
        try:
            values = np.ndarray(shape, dtype, buffer)
            yield values
            self._thread.submit(self._write, offset, buffer[: values.nbytes])
        finally:
            # The one thread takes its jobs in order, so this waits for the write.
            self._thread.submit(self._free.put, buffer)

    def write(self, offset: int, values: NDArray[Any]) -> None:
        """A small contiguous array, which must not change afterwards."""
        self._thread.submit(self._write, offset, values.reshape(-1).view(np.uint8))

    def _write(self, offset: int, content: NDArray[np.uint8]) -> None:
        try:
            if not self._error and not self._wrote_uncached(offset, content):
                self._cached.seek(offset)
                self._cached.write(content.data)
                start_writeback(self._cached, offset, len(content))
        except Exception as error:
            self._error = error

    def _wrote_uncached(self, offset: int, content: NDArray[np.uint8]) -> bool:
        if self._uncached and not any(
            each % PAGE_BYTES for each in (offset, len(content), content.ctypes.data)
        ):
            # If the disk is really at fault, the ordinary write that follows will say so.
            with suppress(OSError):
                self._uncached.seek(offset)
                return self._uncached.write(content.data) == len(content)
        return False
