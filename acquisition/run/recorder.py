"""Writing in the background, so that the disk works while the wheel turns and the sensor exposes."""

import threading
from collections.abc import Callable
from queue import Queue
from typing import Self

from ...storage.scan.writer import Entry, ScanWriter

_QUEUE_BYTES = 64_000_000
_GATHER_S = 0.05
"""How long a spectrum waits for others to share its sync. A frame is worth a sync of its own."""


class Recorder:
    """A thread that writes readings to a scan.

    It calls `acknowledge(entries, done, planned)` once they are on the disk.
    However the `with` block ends, what was handed over is written first.
    """

    def __init__(self, writer: ScanWriter, acknowledge: Callable[[list[Entry], int, int], None]) -> None:
        self._writer, self._acknowledge = writer, acknowledge
        self._queue: Queue[tuple[Entry, int] | None] = Queue(
            max(_QUEUE_BYTES // writer.header.reading_bytes, 2)
        )
        self._thread = threading.Thread(target=self._write, name="recorder")
        self._error: BaseException | None = None
        self._awaited = threading.Event()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._awaited.set()
        self._queue.put(None)
        self._thread.join()
        if exception[0] is None:
            self._raise_if_failed()

    def record(self, entry: Entry, remaining: int) -> None:
        self._raise_if_failed()
        self._queue.put((entry, remaining))

    def flush(self) -> None:
        self._awaited.set()
        self._queue.join()
        self._awaited.clear()
        self._raise_if_failed()

    def _raise_if_failed(self) -> None:
        if self._error is not None:
            raise self._error

    def _write(self) -> None:
        while True:
            # All that is waiting goes out together: a sync costs more than many spectra do.
            first = self._queue.get()
            self._awaited.wait(_GATHER_S if len(self._writer.header.shape) == 1 else 0)
            waiting = [first, *(self._queue.get() for _ in range(self._queue.qsize()))]
            batch = [item for item in waiting if item is not None]
            try:
                if batch and self._error is None:
                    entries, remaining = [entry for entry, _ in batch], batch[-1][1]
                    self._writer.append(entries, remaining)
                    self._acknowledge(entries, self._writer.frames_done, self._writer.frames_done + remaining)
            except BaseException as error:
                self._error = error
            if waiting[-1] is None:
                return
            for _ in waiting:
                self._queue.task_done()
            del waiting, batch
