"""Moving a large result to and from the disk without the system's file cache.

Copying gigabytes through that cache can take more processor time than estimating them, and pushes out the scan
that is being read. Linux lets a program bypass it, for buffers, places and sizes that are whole pages.
"""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from io import FileIO
from itertools import pairwise
from pathlib import Path
from queue import LifoQueue
from threading import Semaphore
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..base.files import start_writeback

Bytes: TypeAlias = NDArray[np.uint8]

PAGE_BYTES = 4096
_BULKY_BYTES = 400_000_000
# Enough to keep the disk busy while each thread works out its next tile.
_BUFFERS, _BUFFER_BYTES = 8, 1 << 22
# A write of less than this is not worth a buffer, nor a trip to the disk of its own.
_SMALL_BYTES = 1 << 17
_MOST_SMALL_WRITES = 64


def is_bulky(shape: tuple[int, ...], dtype: DTypeLike) -> bool:
    """Whether an array is large enough to bypass the cache. A smaller one is better kept there for its next use."""
    return math.prod(shape) * np.dtype(dtype).itemsize >= _BULKY_BYTES


def page_aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An empty array that starts on a page."""
    spare = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + PAGE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % PAGE_BYTES)


class UncachedFile:
    """A file that bypasses the cache. `read` and `write` say whether they could; if not, use an ordinary file.

    If the disk is really at fault, that file will report it.
    """

    def __init__(self, path: Path, mode: Literal["r", "r+"]) -> None:
        self._file: FileIO | None = None
        if direct := getattr(os, "O_DIRECT", 0):
            with suppress(OSError):
                self._file = FileIO(path, mode, opener=lambda name, flags: os.open(name, flags | direct))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def read(self, offset: int, values: NDArray[Any]) -> bool:
        return self._transfer(FileIO.readinto, offset, values)

    def write(self, offset: int, values: NDArray[Any]) -> bool:
        return self._transfer(FileIO.write, offset, values)

    def _transfer(self, move: Callable[[FileIO, Any], int | None], offset: int, values: NDArray[Any]) -> bool:
        if self._file and not any(each % PAGE_BYTES for each in (offset, values.nbytes, values.ctypes.data)):
            with suppress(OSError):
                self._file.seek(offset)
                return move(self._file, values.data) == values.nbytes
        return False


class BackgroundWriter:
    """Writes parts of an existing file on a thread of its own, so that no other thread waits for the disk.

    A write that failed is raised by a later call, or when the `with` block ends.
    """

    def __init__(self, path: Path) -> None:
        self._opened = ExitStack()
        self._cached = self._opened.enter_context(path.open("r+b"))
        self._uncached = self._opened.enter_context(closing(UncachedFile(path, "r+")))
        self._thread = self._opened.enter_context(ThreadPoolExecutor(1))
        self._error: Exception | None = None
        self._small_writes = Semaphore(_MOST_SMALL_WRITES)
        self._free: LifoQueue[Bytes] = LifoQueue()
        for _ in range(_BUFFERS):
            self._free.put(np.empty(0, np.uint8))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        self._opened.close()
        if self._error and not kind:
            raise self._error

    def write(self, offset: int, values: NDArray[Any], *, bypass_cache: bool = False) -> None:
        """From any thread. It returns once `values` have been copied."""
        if self._error:
            raise self._error
        content = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        if len(content) < _SMALL_BYTES and not bypass_cache:
            self._small_writes.acquire()
            queued = self._thread.submit(self._write, offset, content.copy(), bypass_cache)
            queued.add_done_callback(lambda _: self._small_writes.release())
            return
        # Whole pages are written apart from the odd bytes at either end.
        first = min(-offset % PAGE_BYTES, len(content)) if bypass_cache else 0
        last = len(content) - ((len(content) - first) % PAGE_BYTES if bypass_cache else 0)
        for start, stop in pairwise(sorted({0, *range(first, last, _BUFFER_BYTES), last, len(content)})):
            buffer = self._free.get()
            if len(buffer) < stop - start:
                buffer = page_aligned((stop - start,), np.uint8)
            buffer[: stop - start] = content[start:stop]
            self._thread.submit(self._write, offset + start, buffer[: stop - start], bypass_cache)
            # The one thread takes its jobs in order, so this waits for the write.
            self._thread.submit(self._free.put, buffer)

    def _write(self, offset: int, content: Bytes, bypass_cache: bool) -> None:
        if self._error or (bypass_cache and self._uncached.write(offset, content)):
            return
        try:
            self._cached.seek(offset)
            self._cached.write(content.data)
            if len(content) >= _SMALL_BYTES:
                start_writeback(self._cached, offset, len(content))
        except Exception as error:
            self._error = error
