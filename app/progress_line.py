"""The line that shows, on a terminal, that a command is at work and how far it is."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from ..base.threads import Progress

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

DELAY_S = 1.0
"""How long a command may be silent before the line appears."""
_REDRAW_S = 0.1


class ProgressLine:
    """Drawn on standard error by a thread of its own, so that it also moves during steps that report nothing."""

    def __init__(self) -> None:
        self.title = ""
        self._share: float | None = None
        self._live: Live | None = None
        self._lock = threading.RLock()
        self._speakers = 0
        self._started_s = self._silent_since_s = 0.0

    def titled(self, title: str) -> Progress:
        """Name the step that begins, and return what it is to report its progress to."""
        self.title, self._share = title, None
        return self.advance

    def advance(self, done: int, total: int) -> None:
        self._share = done / total if done < total else None

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Within the block, the line appears whenever nothing has been printed for `DELAY_S`."""
        if not (sys.stderr and sys.stderr.isatty()):
            yield
            return
        self.titled("Working")
        self._started_s = self._silent_since_s = time.monotonic()
        finished = threading.Event()
        painter = threading.Thread(target=self._redraw_until, args=[finished], daemon=True)
        painter.start()
        try:
            yield
        finally:
            finished.set()
            painter.join()
            self._erase()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Keep the line out of the way of something that is printed or asked."""
        # The lock is not held meanwhile: a prompt may wait for minutes, and other threads must be free to print.
        with self._lock:
            self._speakers += 1
            self._erase()
        try:
            yield
        finally:
            with self._lock:
                self._speakers -= 1
                self._silent_since_s = time.monotonic()

    def _redraw_until(self, finished: threading.Event) -> None:
        while not finished.wait(_REDRAW_S):
            with self._lock, suppress(OSError):  # The terminal may have been closed.
                if not self._speakers and time.monotonic() - self._silent_since_s > DELAY_S:
                    self._draw()

    def _draw(self) -> None:
        from rich.console import Console
        from rich.live import Live

        if self._live is None:
            self._live = Live(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        self._live.update(self._line(), refresh=True)

    def _line(self) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Column, Table
        from rich.text import Text

        share = self._share
        elapsed = timedelta(seconds=int(time.monotonic() - self._started_s))
        percent = "" if share is None else f"{share:.0%} "
        line = Table.grid(Column(width=20), Column(no_wrap=True), padding=(0, 1))
        line.add_row(
            ProgressBar(total=1, completed=share or 0, pulse=share is None),
            Text(f"{elapsed} {percent}{self.title}"),
        )
        return line

    def _erase(self) -> None:
        live, self._live = self._live, None
        if live:
            with suppress(OSError):
                live.stop()


progress_line = ProgressLine()
