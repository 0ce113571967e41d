"""Work that takes time. It belongs to the server, so it outlives any tab, and every page can say how it ended."""

import asyncio
import ctypes
import platform
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ...base import InputError
from ...base.folder_guard import confined_to
from ...instruments import InstrumentError
from ..terminal import duration, say
from .catalogue import Catalogue
from .folder import Folder
from .state import EXPECTED_ERRORS, State
from .wording import for_console

_PATIENCE_S = 2
_FOLDER_CHECK_S = 1.0


class ProgressMeter:
    """How far some work is, and how long it has taken. Pass it to the library as `progress=`."""

    def __init__(self) -> None:
        self._started_s = time.monotonic()
        self._share: float | None = None

    def __call__(self, done: int, total: int) -> None:
        # Work may have a stage after the one that reports, so 100 % is never shown.
        self._share = done / total if done < total else None

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._started_s

    def describe(self, title: str) -> str:
        """Such as "Processing · 40% · 12 s"."""
        parts = [title]
        if (share := self._share) is not None:
            parts.append(f"{int(100 * share)}%")
        if self.elapsed_s >= _PATIENCE_S:
            parts.append(duration(self.elapsed_s))
        return " · ".join(parts)


@dataclass(eq=False)
class Job:
    """Its thread writes these fields and the pages only read them, so each is replaced and never changed.

    `inputs` is the state of the page that started it, and `onward` that of a page which shows what it made.
    """

    folder: Folder
    title: str
    inputs: State
    onward: State | None = None
    status: Literal["running", "done", "cancelled", "failed"] = "running"
    outcome: str = ""
    is_instrument_fault: bool = False
    """It may have left a shutter open or a lamp on, so every page shows it until it is dismissed."""
    is_dismissed: bool = False
    meter: ProgressMeter = field(default_factory=ProgressMeter)
    thread: threading.Thread = field(init=False)

    @property
    def activity(self) -> tuple[str, str] | None:
        """The words and the tone that the bar shows for it."""
        if self.is_instrument_fault and not self.is_dismissed:
            return "Stopped by a fault", "failed"
        if self.status != "running":
            return None
        return self.meter.describe(self.title), "busy"

    def start(self, work: Callable[[], str]) -> None:
        """`work` returns a sentence on what it did."""
        self.thread = threading.Thread(target=self._run, args=(work,), name=self.title)
        self.thread.start()

    def _run(self, work: Callable[[], str]) -> None:
        try:
            with confined_to(self.folder.root):
                self.outcome, self.status = work(), "done"
        except KeyboardInterrupt:
            self.outcome, self.status = f"{self.title} was cancelled.", "cancelled"
        except Exception as error:
            self.is_instrument_fault = isinstance(error, InstrumentError)
            self.outcome, self.status = for_console(error, self.folder.root), "failed"
            if self.is_instrument_fault:
                say(f"Error: {self.outcome}")  # No tab may be open.
            elif not isinstance(error, EXPECTED_ERRORS):
                traceback.print_exc()
        finally:
            release_memory()


def release_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, so the server would grow with each job."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class Console:
    """What the pages of all tabs share. Call it from the server's event loop only."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.jobs: list[Job] = []
        self.last_states: dict[str, State] = {}
        """By path, so that a page is found as it was left."""
        self.bench_tabs: set[str] = set()
        self._catalogue: Catalogue | None = None
        self._listing = asyncio.Lock()
        self._listed_s = 0.0

    async def catalogue(self, max_age_s: float = _FOLDER_CHECK_S) -> Catalogue:
        """The folder's files, which are listed once for all tabs. Reading the unread ones gives way to jobs."""
        async with self._listing:
            is_old = time.monotonic() - self._listed_s >= max_age_s
            is_idle = all(job.status != "running" for job in self.jobs)
            if self._catalogue is None:
                self._catalogue = await self.folder.run(Catalogue, self.folder)
            elif is_old or (self._catalogue.unread and is_idle):
                self._catalogue = await self.folder.run(self._catalogue.updated)
            else:
                return self._catalogue
            self._listed_s = time.monotonic()
            return self._catalogue

    def latest(self, page: type[State]) -> Job | None:
        return next((job for job in reversed(self.jobs) if isinstance(job.inputs, page)), None)

    def running(self, page: type[State]) -> Job | None:
        job = self.latest(page)
        return job if job and job.status == "running" else None

    def start(self, job: Job, work: Callable[[], str]) -> None:
        """Each page runs one job at a time. Its earlier ones are forgotten, but for faults not yet dismissed."""
        page = type(job.inputs)
        if busy := self.running(page):
            raise InputError(f"{busy.title} is under way. Let it end first.")
        others = [each for each in self.jobs if not isinstance(each.inputs, page) or each.activity]
        self.jobs = [*others, job]
        job.start(work)
