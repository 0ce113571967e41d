"""The one job that drives the instruments. It belongs to the server, so it outlives any tab."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...acquisition import Forecast, Monitor, Progress, capture, is_all_simulated, load_session
from ...acquisition.live import Sight, live_view
from ...base import InputError, SpectrarigError
from ...base.folder_guard import confined_to
from ...instruments import Operator, Request
from ...storage import Position, Role, ScanHeader, open_scan
from ..terminal import duration, say
from .folder import Folder

_LIVE_PAUSE_S = 0.15
_THUMBNAIL_PX = 160
_MAX_WARNINGS = 50


@dataclass
class Controls:
    """What live view is to show next. Pages change it while the job runs. No exposure means automatic."""

    position: Position
    exposure_s: float | None = None


@dataclass(eq=False)
class Job(Monitor, Operator):
    """Its thread writes these fields and the pages only read them, so each is replaced and never changed."""

    folder: Folder
    kind: Literal["live", "capture"]
    plan: str
    dry_run: bool
    output: str = ""
    controls: Controls | None = None
    skip_prompts: bool = False

    state: Literal["running", "done", "cancelled", "failed"] = "running"
    outcome: str = ""
    simulated: bool = False
    prompt: Request | None = None
    forecast: Forecast | None = None
    progress: Progress | None = None
    sight: Sight | None = None
    bands: dict[str, NDArray[np.uint8]] = field(default_factory=dict)
    """Thumbnails of the subject now being captured."""
    warnings: tuple[str, ...] = ()
    _header: ScanHeader | None = None
    _woken: threading.Condition = field(default_factory=threading.Condition)

    def answer(self, request: Request | None) -> None:
        """A second tab that lags behind must not answer a prompt that it has not shown."""
        with self._woken:
            if request is self.prompt:
                self.prompt = None
                self._woken.notify()

    def cancel(self) -> None:
        with self._woken:
            self.cancelled = True
            self._woken.notify()

    def ask(self, request: Request) -> None:
        with self._woken:
            self.prompt = None if self.skip_prompts and self.simulated else request
            self._woken.wait_for(lambda: self.prompt is None or self.cancelled)
            self.prompt = None
        if self.cancelled:
            raise KeyboardInterrupt

    def starting(self, forecast: Forecast) -> None:
        self.forecast = forecast

    def warn(self, message: str) -> None:
        self.warnings = (*self.warnings[1 - _MAX_WARNINGS :], message)

    def stored(self, progress: Progress) -> None:
        if self._header is None:
            with open_scan(self.folder.path(self.output)) as scan:
                self._header = scan.header
        for reading, values in progress.entries:
            if reading.role is Role.DARK:
                continue
            sight = Sight(reading, values, self._header.saturation, self._header.wavelengths_nm)
            if reading.position.setup:
                is_same = self.sight is not None and self.sight.reading[:2] == reading[:2]
                self.bands = (self.bands if is_same else {}) | {
                    reading.position.setup: sight.picture(_THUMBNAIL_PX, mark_saturated=False)
                }
            self.sight = sight
        self.progress = progress._replace(entries=[])

    def run(self, work: Callable[[], str]) -> None:
        try:
            with confined_to(self.folder.root):
                self.outcome, self.state = work(), "done"
        except KeyboardInterrupt:
            self.state = "cancelled"
        except (SpectrarigError, OSError) as error:
            self.outcome, self.state = self.folder.in_words(error), "failed"
            say(f"Error: {self.outcome}")  # No tab may be open, and it may say that the shutter is.
        except Exception as error:
            traceback.print_exc()
            self.outcome, self.state = f"spectrarig itself failed ({error}). See the terminal.", "failed"

    def capture(self, resume: bool) -> str:
        plan, output = self.folder.path(self.plan), self.folder.path(self.output)
        self.simulated = is_all_simulated(load_session(plan), self.dry_run)
        done = capture(plan, output, dry_run=self.dry_run, resume=resume, operator=self, monitor=self)
        took = "Simulated: a real run would take" if done.simulated else "It took"
        return f"Wrote {self.output}: {done.frames_done} readings. {took} {duration(done.duration_s)}."

    def watch(self) -> str:
        assert self.controls is not None
        session = load_session(self.folder.path(self.plan))
        self.simulated = is_all_simulated(session, self.dry_run)
        with live_view(session, dry_run=self.dry_run, operator=self) as live:
            while not self.cancelled:
                self.sight = live.look(self.controls.position, self.controls.exposure_s)
                with self._woken:  # A dry run's clock is virtual, and would otherwise take a whole core.
                    self._woken.wait_for(lambda: self.cancelled, _LIVE_PAUSE_S)
        return ""


class Desk:
    """Starts one job at a time. Call it from the server's event loop only."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.job: Job | None = None
        self._thread: threading.Thread | None = None
        self._watchers: set[str] = set()

    @property
    def running(self) -> Job | None:
        return self.job if self.job and self.job.state == "running" else None

    def start_capture(
        self, plan: str, output: str, *, dry_run: bool, resume: bool, skip_prompts: bool
    ) -> None:
        job = Job(self.folder, "capture", plan, dry_run, output, skip_prompts=skip_prompts)
        self._start(job, lambda: job.capture(resume))

    def start_live(self, plan: str, controls: Controls, *, dry_run: bool) -> None:
        job = Job(self.folder, "live", plan, dry_run, controls=controls)
        self._start(job, job.watch)

    def watcher_came(self, name: str) -> None:
        self._watchers.add(name)

    def watcher_left(self, name: str) -> None:
        """Live view ends with the last page that shows it. A capture goes on."""
        self._watchers.discard(name)
        if not self._watchers and (job := self.running) and job.kind == "live":
            job.cancel()

    def close(self) -> str:
        """Returns once the shutter is closed, or else with what went wrong."""
        job = self.running
        if job is None or self._thread is None:
            return ""
        job.cancel()
        self._thread.join()
        return job.outcome if job.state == "failed" else ""

    def _start(self, job: Job, work: Callable[[], str]) -> None:
        if busy := self.running:
            what = "Live view" if busy.kind == "live" else "A capture"
            raise InputError(f"{what} is using the instruments. Stop it first.")
        self.job = job
        self._thread = threading.Thread(target=job.run, args=(work,), name=job.kind)
        self._thread.start()
