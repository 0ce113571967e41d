"""The Bench page: live view, and starting, following, cancelling and resuming a capture."""

import time
from typing import Any

from nicegui import ui

from ....instruments import Request
from ....processing.quality.judging import Verdict
from ..catalogue import Catalogue
from ..jobs import Console, Job
from ..page import Page, go_to
from ..widgets.basic import Redrawn, box, button, hint, section, set_prop
from ..widgets.verdict import draw_verdict
from .display import SnapshotDisplay
from .job import BenchJob, bench_job, leave_bench, start_capture, start_live_view
from .state import BenchState, BenchView, live_settings, load_bench
from .texts import arm_limits, outcome_text, outcome_tone, progress_text, scan_state

_FOLLOW_S = 0.1
_READING_S = 0.3
"""A new prompt cannot be answered for this long, so that a double click does not answer two."""


class BenchPage(Page[BenchState, BenchView]):
    """While the instruments work, every tab shows the state of their job."""

    def __init__(self, console: Console, state: BenchState) -> None:
        super().__init__(console, state)
        self._request: Request | None = None
        self._asked_s = 0.0
        with self.controls:
            self._add_plan_controls()
            self._add_live_controls()
            self._add_capture_controls()
        with self.stage:
            with box("notice waiting").props("role=alert") as self._prompt:
                self._asked = ui.label().classes("prompt")
                self._continue = button("Continue", self._answer, main=True)
            with box("notice").props("role=status") as self._ending:
                with box("section"):
                    self._outcome = ui.label().classes("outcome")
                    self._warnings = ui.label().classes("warnings").props("role=log")
                self._onward = button("Process it", self._go_on)
        with self.figures:
            self._verdicts = Redrawn(self._draw_verdicts)
        self._display = SnapshotDisplay(self.stage, self.figures)

    def _add_plan_controls(self) -> None:
        with section("Plan"):
            self._plan = self.form.choice("Plan", "plan")
            self._about = hint()
            self._dry_run = self.form.switch("Dry run: simulate every device", "dry_run")
            self._skip = self.form.switch("Answer the prompts for me", "skip_prompts")

    def _add_live_controls(self) -> None:
        with section("Live view"):
            with box("line"):
                self._setup = self.form.choice("Filter or light", "position")
                self._angle = self.form.confirmed_entry("Angle, then Enter", "position")
                self._exposure = self.form.confirmed_entry("Exposure (ms)", "exposure_ms", or_on_leaving=True)
                self._exposure.props("placeholder=Automatic")
            self._limits = hint()
            self._live = button("Start live view", self._toggle_live)

    def _add_capture_controls(self) -> None:
        with section("Capture"):
            with box("line"):
                self._new_scan = self.form.entry("New scan file", "new_scan")
                self._start_button = button("Start", lambda: self._capture(resume=False), main=True)
            with box("section") as self._continuing:
                self._old_scan = self.form.choice("Scan to continue", "old_scan", blank="None")
                self._scan_state = hint().classes("unfinished")
                with box("line"):
                    self._retake = self.form.entry("Retake", "retake").props("placeholder=Nothing")
                    self._resume = button("Resume", lambda: self._capture(resume=True))
            with box("section") as self._under_way:
                self._progress_bar = ui.linear_progress(show_value=False).props(
                    'instant-feedback aria-label="Progress"'
                )
                with box("line"):
                    self._progress = hint().classes("progress")
                    self._cancel = button("Cancel", self._stop)

    async def open(self) -> None:
        client = ui.context.client
        client.on_connect(lambda: self.console.bench_tabs.add(client.id))
        client.on_disconnect(lambda: leave_bench(self.console, client.id))
        await super().open()
        ui.timer(_FOLLOW_S, self._follow)

    def load(self, catalogue: Catalogue, state: BenchState) -> BenchView:
        return load_bench(catalogue, job.inputs if (job := self._running) else state)

    def change(self, **choices: Any) -> None:
        """During live view the instruments follow, unless the choice is refused."""
        if not (job := self._running):
            super().change(**choices)
        elif (
            not job.scan and choices.keys() <= {"position", "exposure_ms"} and self.view and self.view.session
        ):
            super().change()
            with self.reporting():
                wanted = job.inputs.changed(**choices)
                live_settings(self.view.session, wanted)
                job.inputs = wanted
        else:
            super().change()

    def take_up(self, job: Job) -> bool:
        """A retake that is done is cleared, so that Resume does not repeat it."""
        latest = self._job
        if job is not latest:
            return False
        if latest.status == "done" and latest.inputs.retake and latest.inputs.retake == self.state.retake:
            self.change(retake="")
        return True

    def draw(self, view: BenchView) -> None:
        session, job = view.session, self._running
        self._plan.offer(view.plans)
        self._about.text = (
            view.about if view.state.plan else "No plan here. `spectrarig init .` writes examples."
        )
        self._skip.visible = view.all_simulated
        self._setup.offer(list(session.setups) if session else ())
        self._angle.visible = session is not None and not session.setups
        self._setup.visible = not self._angle.visible
        self._limits.text = arm_limits(session)
        set_prop(self._new_scan, "placeholder", job.scan if job and job.scan else view.unused_name)
        self._old_scan.offer(list(view.scans))
        self._continuing.visible = bool(view.scans or view.state.old_scan) and not (job and job.scan)
        self._scan_state.text = scan_state(view.scans.get(view.state.old_scan))

        is_ready, is_live = job is None and session is not None, job is not None and not job.scan
        for control in (self._plan, self._dry_run, self._skip, self._new_scan, self._old_scan, self._retake):
            control.enabled = job is None
        for live_control in (self._live, self._setup, self._angle, self._exposure):
            live_control.enabled = is_ready or is_live
        self._start_button.enabled, self._resume.enabled = is_ready, is_ready and bool(view.state.old_scan)
        self._live.text = "Stop live view" if is_live else "Start live view"
        latest = self._job
        is_unchanged = latest and latest.judged_scan and latest.judged_scan == self.folder.file(latest.scan)
        self._verdicts.show(latest.verdicts if latest and is_unchanged else {})
        self._display.follow(self._job, is_camera=self._setup.visible)
        self._show_job()

    def _draw_verdicts(self, verdicts: dict[str, Verdict]) -> None:
        for name, verdict in verdicts.items():
            with section(f"Verdict on {name}"):
                draw_verdict(verdict, self.in_words)

    @property
    def _running(self) -> BenchJob | None:
        job = bench_job(self.console)
        return job if job and job.status == "running" else None

    @property
    def _job(self) -> BenchJob | None:
        """The latest job, if it is of the plan and the devices that the page shows."""
        job, view = bench_job(self.console), self.view
        if job is None or view is None or job.status == "running":
            return job
        return job if (job.inputs.plan, job.simulated) == (view.state.plan, view.all_simulated) else None

    async def _follow(self) -> None:
        self._show_job()
        await self._display.show_latest()

    def _show_job(self) -> None:
        job = self._job
        self._show_prompt(job.prompt if job else None)
        self._under_way.visible = job is not None and job.status == "running" and bool(job.scan)
        self._outcome.text = outcome_text(job) if job and job.status != "running" else ""
        self._warnings.text = "\n".join(map(self.in_words, reversed(job.warnings))) if job else ""
        self._onward.visible = job is not None and job.status == "done" and bool(job.scan)
        if job is None or not (self._outcome.text or job.warnings):
            self._ending.classes(replace="hidden")
        else:
            self._ending.classes(replace=f"notice ending {outcome_tone(job)}")
        if job:
            self._cancel.enabled = not job.cancelled
            self._progress_bar.value = (
                job.progress.frames_done / job.progress.frames_planned if job.progress else 0
            )
            self._progress.text = progress_text(job)

    def _show_prompt(self, request: Request | None) -> None:
        self._prompt.visible = request is not None
        if request is not self._request:
            self._request, self._asked_s = request, time.monotonic()
            self._asked.text = request.text if request else ""
        is_read = request is not None and time.monotonic() - self._asked_s > _READING_S
        if is_read and not self._continue.enabled:
            # The operator's hands are at the easel, so Enter alone should do.
            ui.run_javascript(f"setTimeout(() => getHtmlElement({self._continue.id}).focus(), 50)")
        self._continue.enabled = is_read

    async def _toggle_live(self) -> None:
        if job := self._running:
            job.cancel()
        else:
            await self.start(start_live_view)

    async def _capture(self, *, resume: bool) -> None:
        with self.reporting():
            job = start_capture(self.console, await self.shown(), resume=resume)
            # Whatever becomes of the capture, its scan is then the one to continue, and no longer a new one.
            job.inputs = self.state = job.inputs.model_copy(update={"old_scan": job.scan, "new_scan": ""})
        await self.refresh()

    def _stop(self) -> None:
        if job := self._running:
            job.cancel()

    def _answer(self) -> None:
        if job := self._running:
            job.answer(self._request)

    def _go_on(self) -> None:
        if (job := self._job) and job.onward:
            go_to(job.onward)
