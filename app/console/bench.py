"""The Bench page: live view, and starting, following, cancelling and resuming a capture."""

import time
from pathlib import PurePath

from nicegui import ui

from ...acquisition import Session, is_all_simulated, load_session
from ...acquisition.config.rig import GoniometerRig
from ...acquisition.live import check_look
from ...base import InputError
from ...instruments import Request
from ...spectra import parse_geometry
from ...storage import Position
from ..report.page import image_uri
from ..terminal import duration
from .desk import Controls, Desk, Job
from .frame import Page, go_to
from .sights import SightDisplay
from .widgets import FIELD, box, button, choice, entry, hint, offer, section, switch

_READING_S = 0.3
"""A new prompt cannot be answered for this long, so that a double click does not answer two."""


class BenchPage(Page):
    """It holds no state of the bench: ten times a second it shows the desk's job as it stands."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Bench")
        self._session: Session | None = None
        self._job: Job | None = None
        self._request: Request | None = None
        self._asked_s = 0.0
        self._bands_shown: object = None
        with self.controls:
            self._plan_controls()
            self._live_controls()
            self._capture_controls()
        with self.stage:
            with box("notice waiting").props("role=alert") as self._prompt:
                self._asked = ui.label().classes("prompt")
                self._continue = button("Continue", self._answer, main=True)
            with box("notice").props("role=status") as self._ending:
                self._outcome = ui.label().classes("outcome")
                self._onward = button(
                    "Process it", lambda: go_to("Process", self._job.output if self._job else "")
                )
        self._sights = SightDisplay(self.stage, self.figures)
        with self.stage:
            self._bands = box("filmstrip")
        with self.figures, section("Warnings") as self._warned:
            self._warnings = ui.label().classes("warnings").props("role=log")

    def _plan_controls(self) -> None:
        with section("Plan"):
            self._plan = choice("Plan")
            self._summary = hint()
            self._dry_run = switch("Dry run: simulate every device")

    def _live_controls(self) -> None:
        with section("Live view"):
            self._filter = choice("Filter", action=self._steer)
            with box("section") as self._arm:
                with box("line"):
                    self._angle = entry("Viewing angle (° or 45as15)").on("keydown.enter", self._steer)
                    self._move = button("Move", self._steer)
                self._limits = hint()
            with box("line"):
                self._exposure = ui.number("Exposure (ms)", value=20, min=0).props(FIELD)
                self._exposure.on("keydown.enter", self._set_exposure).on("blur", self._set_exposure)
                self._automatic = switch("Auto", True, self._set_exposure)
            self._live = button("Start live view", self._toggle_live)

    def _capture_controls(self) -> None:
        with section("Capture"):
            self._output = entry("Scan file")
            self._skip = switch("Answer the prompts for me")
            with box("line even"):
                self._start = button("Start", lambda: self._capture(resume=False), main=True)
                self._resume = button("Resume", lambda: self._capture(resume=True))
                self._cancel = button("Cancel", self._stop)
            self._bar = ui.linear_progress(show_value=False).props('instant-feedback aria-label="Progress"')
            self._progress = hint().classes("progress")

    async def open(self) -> None:
        client, job = ui.context.client, self.desk.job
        client.on_connect(lambda: self.desk.watcher_came(client.id))
        client.on_disconnect(lambda: self.desk.watcher_left(client.id))
        offer(self._plan, await self.folder.run(self.folder.settings, "rig"), job.plan if job else "")
        await self._load_plan()
        self._plan.on_value_change(self._load_plan)
        await self._follow()
        # Only now: controls that move instruments are never shown half filled in.
        await self.deliver()
        ui.timer(0.1, self._follow)

    async def _load_plan(self) -> None:
        self._session, name = None, self._plan.value
        self._summary.text = "" if name else "No plan here. `spectrarig init .` writes examples."
        self._arm.visible = False
        if not name:
            return
        with self.reporting():
            session = await self.folder.run(load_session, self.folder.path(name))
            if name == self._plan.value:
                self._show_plan(session, name)

    def _show_plan(self, session: Session, name: str) -> None:
        rig, first = session.rig, session.positions[0]
        self._arm.visible, self._filter.visible = not first.setup, bool(first.setup)
        # A page opened during live view takes up its settings, and does not impose its own.
        job = self.desk.job
        if job and job.plan == name and job.controls:
            first = job.controls.position
            if job.controls.exposure_s:
                self._automatic.value, self._exposure.value = False, 1000 * job.controls.exposure_s
        offer(self._filter, (each.setup for each in session.positions if each.setup), first.setup or "")
        if isinstance(rig, GoniometerRig) and first.geometry:
            self._angle.value = f"{first.geometry.view_deg:g}"
            ranges = [f"{low:g}–{high:g}°" for low, high in (rig.geometry.limits_deg, *rig.geometry.blocked)]
            self._limits.text = f"Limits {ranges[0]}. Blocked: {', '.join(ranges[1:]) or 'none'}."
        subjects = [each.name for each in session.subjects]
        listed = ", ".join(subjects[:3]) + (f" and {len(subjects) - 3} more" if subjects[3:] else "")
        count = f"{len(session.positions)} {'filters' if first.setup else 'angles'}"
        self._summary.text = "\n".join(filter(None, (rig.name, f"{count} · {listed or 'the chart alone'}")))
        self._session = session
        is_ours = job is not None and job.plan == name and job.output and job.state != "done"
        self._output.value = (
            job.output if job and is_ours else self.folder.unused_name(f"{PurePath(name).stem}-scan")
        )
        self._sights.clear(is_camera=bool(first.setup))

    def _chosen(self, position: Position | None = None) -> Controls:
        if self._session is None:
            raise InputError("No plan is open. Choose one.")
        if position is None and isinstance(rig := self._session.rig, GoniometerRig):
            position = Position(geometry=parse_geometry(self._angle.value, rig.geometry.incidence_deg))
        position = position or Position(self._filter.value)
        exposure_s = None if self._automatic.value else (self._exposure.value or 0) / 1000
        check_look(self._session, position, exposure_s)
        return Controls(position, exposure_s)

    def _steer(self) -> None:
        if (job := self.desk.running) and job.controls and self._session:
            with self.reporting():
                job.controls = self._chosen()

    def _set_exposure(self) -> None:
        """An angle that was typed but never confirmed must not move the arm."""
        if (job := self.desk.running) and job.controls and self._session:
            with self.reporting():
                job.controls = self._chosen(job.controls.position)

    def _toggle_live(self) -> None:
        if (job := self.desk.running) and job.kind == "live":
            job.cancel()
            return
        with self.reporting():
            self.desk.start_live(self._plan.value, self._chosen(), dry_run=self._dry_run.value)

    def _capture(self, *, resume: bool) -> None:
        with self.reporting():
            exists = self.folder.path(self._output.value).exists()
            if resume and not exists:
                raise InputError(
                    f"There is no {self._output.value} to resume. Name the unfinished scan, or press Start."
                )
            if exists and not resume:
                raise InputError(
                    f"{self._output.value} already exists, and nothing is ever overwritten. "
                    "Choose another name, or press Resume to finish it."
                )
            self.desk.start_capture(
                self._plan.value,
                self._output.value.strip(),
                dry_run=self._dry_run.value,
                resume=resume,
                skip_prompts=self._skip.value,
            )

    def _stop(self) -> None:
        if job := self.desk.running:
            job.cancel()

    def _answer(self) -> None:
        if job := self.desk.running:
            job.answer(self._request)

    async def _follow(self) -> None:
        job = self.desk.job
        if job and job is not self._job:
            self._job = job
            if job.state != "done" and job.plan in self._plan.options:
                self._plan.value, self._dry_run.value = job.plan, job.dry_run
                self._output.value = job.output or self._output.value
            self._sights.clear(is_camera=self._filter.visible)
        job = job if job and job.plan == self._plan.value else None
        self._enable_controls()
        self._show_prompt(job.prompt if job else None)
        self._show_progress(job)
        self._show_bands(job)
        self._warnings.text = "\n\n".join(reversed(job.warnings)) if job else ""
        self._warned.visible = bool(self._warnings.text)
        if job and (sight := job.sight):
            if job.controls and self._automatic.value:
                self._exposure.value = float(f"{1000 * sight.reading.exposure_s:.3g}")
            await self._sights.show(sight, job.simulated)

    def _enable_controls(self) -> None:
        job = self.desk.running
        is_live = job is not None and job.kind == "live"
        is_ready = job is None and self._session is not None
        for idle_only in (self._plan, self._dry_run, self._output, self._skip):
            idle_only.enabled = job is None
        for live_too in (self._live, self._filter, self._angle, self._automatic):
            live_too.enabled = is_ready or is_live
        self._exposure.enabled = (is_ready or is_live) and not self._automatic.value
        self._start.enabled = self._resume.enabled = is_ready
        self._move.enabled = is_live
        self._cancel.enabled = job is not None and not is_live and not job.cancelled
        self._live.text = "Stop live view" if is_live else "Start live view"
        simulated = self._session is not None and is_all_simulated(self._session, self._dry_run.value)
        self._skip.visible = simulated
        self.simulated.visible = simulated or bool(self._session and not all(self._session.drivers.values()))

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

    def _show_progress(self, job: Job | None) -> None:
        progress, forecast = (job.progress, job.forecast) if job else (None, None)
        self._bar.value = progress.frames_done / progress.frames_planned if progress else 0
        if job and progress:
            left = f" · about {duration(progress.left_s)} left" * (job.state == "running")
            self._progress.text = f"{progress.frames_done} of {progress.frames_planned} readings{left}"
        elif forecast:
            size = f"{forecast.size_bytes / 1e6:,.1f} MB"
            self._progress.text = (
                f"About {forecast.readings} readings, {size}, {duration(forecast.duration_s)} or more"
            )
        else:
            self._progress.text = ""

        lines = [] if job is None or job.state == "running" else [job.outcome]
        if job and lines and job.kind == "capture" and job.state != "done":
            lines += ["Cancelled."] * (job.state == "cancelled")
            lines += [f"The readings in {job.output} are safe. Resume continues it."] * bool(progress)
        text = "\n".join(filter(None, lines))
        self._outcome.text = text
        self._ending.classes(replace=f"notice {job.state}" if job and text else "hidden")
        self._onward.visible = job is not None and job.kind == "capture" and job.state == "done"

    def _show_bands(self, job: Job | None) -> None:
        bands = job.bands if job else None
        self._bands.visible = bool(bands)
        if bands and bands is not self._bands_shown:
            self._bands_shown = bands
            with self._bands.clear():
                for name, thumbnail in bands.items():
                    with box("band", "figure"):
                        box("", "img").props('alt=""').props["src"] = image_uri(thumbnail)
                        hint(name)
