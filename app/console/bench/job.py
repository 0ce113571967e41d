"""The job that drives the instruments: live view, or a capture."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ....acquisition import Forecast, Monitor, Progress, Session, capture, is_all_simulated, load_session
from ....acquisition.live import Snapshot, live_view
from ....base import InputError
from ....instruments import Operator, Request
from ....processing.imaging.model import CameraModel
from ....processing.quality.judging import Verdict
from ....processing.verdicts import ScanVerdicts, check_references
from ....storage import Reading, Role, ScanHeader, open_scan
from ...terminal import duration
from ..folder import File
from ..jobs import Console, Job
from ..process.state import ProcessState
from .mosaic import GrowingMosaic
from .state import BenchState, BenchView, live_settings, stored_scan

_LIVE_PAUSE_S = 0.15
_THUMBNAIL_PX = 160
_MAX_WARNINGS = 50


@dataclass(eq=False, kw_only=True)
class BenchJob(Job, Monitor, Operator):
    """With no `scan` to write it is live view, which follows `inputs` as the pages replace it."""

    inputs: BenchState
    simulated: bool
    scan: str = ""

    prompt: Request | None = None
    forecast: Forecast | None = None
    progress: Progress | None = None
    snapshot: Snapshot | None = None
    thumbnails: dict[str, NDArray[np.uint8]] = field(default_factory=dict)
    """By setup, of the object or reference now being captured."""
    mosaic: GrowingMosaic | None = None
    warnings: tuple[str, ...] = ()
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """On each object of a finished painting scan."""
    judged_scan: File | None = None
    is_judging: bool = False
    _model: CameraModel | None = None
    _header: ScanHeader | None = None
    _woken: threading.Condition = field(default_factory=threading.Condition)

    @property
    def activity(self) -> tuple[str, str] | None:
        if self.status == "running" and self.prompt:
            return "Waiting for you", "waiting"
        return ("Stopping", "busy") if self.status == "running" and self.cancelled else super().activity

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
            self.prompt = None if self.inputs.skip_prompts and self.simulated else request
            self._woken.wait_for(lambda: self.prompt is None or self.cancelled)
            self.prompt = None
        if self.cancelled:
            raise KeyboardInterrupt

    def starting(self, forecast: Forecast) -> None:
        self.forecast = forecast

    def warn(self, message: str) -> None:
        self.warnings = (*self.warnings[1 - _MAX_WARNINGS :], message)

    def references_stored(self) -> None:
        """A bad chart or reference is reported before the painting goes up."""
        self._model = None
        try:
            with self._judging():
                checked = check_references(self.folder.path(self.scan))
        except InputError as error:
            self.warn(f"The chart cannot be used. {error}")
            return
        if checked:
            self._model, verdict = checked
            for problem in verdict.problems:
                self.warn(problem)

    def stored(self, progress: Progress) -> None:
        path = self.folder.path(self.scan)
        if self._header is None:
            with open_scan(path) as scan:
                self._header = scan.header
        header = self._header
        for reading, values in progress.entries:
            if reading.role is Role.DARK:
                continue
            snapshot = Snapshot(
                reading, values, header.saturation, header.wavelengths_nm, header.colour_pattern is not None
            )
            if setup := reading.position.setup:
                is_same = self.snapshot is not None and _scene(self.snapshot.reading) == _scene(reading)
                thumbnail = snapshot.picture(_THUMBNAIL_PX, mark_saturated=False)
                self.thumbnails = (self.thumbnails if is_same else {}) | {setup: thumbnail}
            if reading.position.tile:
                if self.mosaic is None or self.mosaic.target != reading.target:
                    self.mosaic = GrowingMosaic(path, reading.target)
                self.mosaic.add(snapshot)
            self.snapshot = snapshot
        self.progress = progress._replace(entries=[])
        self.meter(progress.frames_done, progress.frames_planned)

    def capture(self, *, resume: bool) -> str:
        session = self._read_plan()
        done = capture(
            session,
            self.folder.path(self.scan),
            dry_run=self.inputs.dry_run,
            resume=resume,
            retake=[part.strip() for part in self.inputs.retake.split(";") if resume and part.strip()],
            operator=self,
            monitor=self,
        )
        if not done.readings_added:
            return f"{self.scan} is already complete. Nothing was added."
        if session.setups:
            self._judge([sample.name for sample in session.samples])
        took = "Simulated: a real run would take" if done.simulated else "It took"
        if resume:
            return f"Added {done.readings_added} readings to {self.scan}. {took} {duration(done.duration_s)}."
        return f"Wrote {self.scan}: {done.frames_done} readings. {took} {duration(done.duration_s)}."

    def watch(self) -> str:
        session = self._read_plan()
        with live_view(session, dry_run=self.inputs.dry_run, operator=self) as live:
            while not self.cancelled:
                self.snapshot = live.look(*live_settings(session, self.inputs))
                with self._woken:  # A dry run's clock is virtual, and would otherwise take a whole core.
                    self._woken.wait_for(lambda: self.cancelled, _LIVE_PAUSE_S)
        return ""

    def _judge(self, names: list[str]) -> None:
        """The scan is safe by now, so what stops a verdict is no fault of the capture."""
        self.judged_scan = self.folder.file(self.scan)
        with self._judging(), open_scan(self.judged_scan.path) as scan:
            verdicts = ScanVerdicts(scan, self._model)
            for name in names:
                try:
                    self.verdicts = self.verdicts | {name: verdicts.verdict(name)}
                except InputError as error:
                    self.warn(f"There is no verdict on '{name}'. {error}")

    @contextmanager
    def _judging(self) -> Iterator[None]:
        self.is_judging = True
        try:
            yield
        finally:
            self.is_judging = False

    def _read_plan(self) -> Session:
        """As it is now, unless that would address real devices where the page showed simulated ones."""
        session = load_session(self.folder.path(self.inputs.plan))
        if is_all_simulated(session, self.inputs.dry_run) != self.simulated:
            raise InputError(
                f"The devices of {self.inputs.plan} have just changed. Check them, and start again."
            )
        return session


def _scene(reading: Reading) -> tuple[object, ...]:
    return reading.role, reading.target, reading.position.tile


def bench_job(console: Console) -> BenchJob | None:
    """The latest, running or not."""
    job = console.latest(BenchState)
    return job if isinstance(job, BenchJob) else None


def start_live_view(console: Console, view: BenchView) -> BenchJob:
    job = BenchJob(console.folder, "Live view", inputs=view.state, simulated=view.all_simulated)
    console.start(job, job.watch)
    return job


def start_capture(console: Console, view: BenchView, *, resume: bool) -> BenchJob:
    """What can be refused from the files alone is refused before any device is addressed."""
    state = view.state
    name = state.old_scan if resume else state.new_scan.strip() or view.unused_name
    file = console.folder.file(name)
    if resume and not file.stamp:
        raise InputError(f"{name} is gone. Choose another “Scan to continue”, or press Start.")
    if file.stamp and not resume:
        raise InputError(
            f"{name} already exists, and nothing is ever overwritten. "
            "Type another name, or choose it as the “Scan to continue”."
        )
    if (scan := stored_scan(file)) and scan.simulated and not view.all_simulated:
        raise InputError(f"{name} is a dry run. Turn on “Dry run” to continue it.")
    job = BenchJob(
        console.folder,
        "Capture",
        inputs=state,
        onward=ProcessState(scan=name),
        simulated=view.all_simulated,
        scan=name,
    )
    console.start(job, lambda: job.capture(resume=resume))
    return job


def leave_bench(console: Console, tab: str) -> None:
    """Live view ends with the last tab that shows it. A capture goes on."""
    console.bench_tabs.discard(tab)
    if not console.bench_tabs and (job := bench_job(console)) and not job.scan:
        job.cancel()


def stop_bench(console: Console) -> str:
    """Returns once the light is off, or else with what went wrong."""
    job = bench_job(console)
    if job is None or job.status != "running":
        return ""
    job.cancel()
    job.thread.join()
    return job.outcome if job.is_instrument_fault else ""
