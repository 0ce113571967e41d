"""Writing in the background, so that the disk works while the wheel turns and the sensor exposes."""

import threading
from collections.abc import Callable
from typing import Self

from ...storage.scan.writer import Entry, ScanWriter

_QUEUE_BYTES = 32_000_000
_GATHER_S = 0.05
"""How long a spectrum waits for others to share its sync. A frame is worth a sync of its own."""


class Recorder:
    """A thread that writes readings to a scan.

    It calls `acknowledge(entries, done, planned)` once they are on the disk.
    However the `with` block ends, what was handed over is written first.
    """

    def __init__(self, writer: ScanWriter, acknowledge: Callable[[list[Entry], int, int], None]) -> None:
        self._writer, self._acknowledge = writer, acknowledge
        self._capacity = max(_QUEUE_BYTES // writer.header.reading_bytes, 1)
        self._gather_s = _GATHER_S if len(writer.header.shape) == 1 else 0
        self._thread = threading.Thread(target=self._write_until_closed, name="recorder")
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        """Guards the rest."""
        self._waiting: list[Entry] = []
        self._remaining = 0
        self._is_writing = self._is_awaited = self._is_closed = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._is_awaited = self._is_closed = True
            self._changed.notify_all()
        self._thread.join()
        if exception[0] is None:
            self._raise_if_failed()

    def record(self, entries: list[Entry], remaining: int) -> None:
        """Hand over readings, which are stored all together or not at all. `remaining` more are planned."""
        self._raise_if_failed()
        with self._changed:
            if not self._waiting:
                self._changed.notify_all()
            self._waiting += entries
            self._remaining = remaining
            while len(self._waiting) > self._capacity:
                self._changed.wait()

    def flush(self) -> None:
        """Return once all that was handed over is on the disk."""
        with self._changed:
            self._is_awaited = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not (self._waiting or self._is_writing))
            self._is_awaited = False
        self._raise_if_failed()

    def _raise_if_failed(self) -> None:
        if self._error is not None:
            raise self._error

    def _write_until_closed(self) -> None:
        while self._write_waiting():
            pass

    def _write_waiting(self) -> bool:
        """All that is waiting goes out together, since a sync costs more than many spectra do."""
        with self._changed:
            self._is_writing = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            self._changed.wait_for(lambda: self._is_awaited, self._gather_s)
            entries, remaining = self._waiting, self._remaining
            self._waiting, self._is_writing = [], True
            self._changed.notify_all()
        try:
            if entries and self._error is None:
                self._writer.append(entries, remaining)
                self._acknowledge(entries, self._writer.frames_done, self._writer.frames_done + remaining)
        except BaseException as error:
            self._error = error
        return bool(entries)
