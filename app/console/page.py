"""What every page has: the bar, three panes, the notices, and the loop from state to view to screen."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from nicegui import background_tasks, ui

from .catalogue import Catalogue
from .jobs import Console, Job, Meter, release_memory
from .state import EXPECTED_ERRORS, PageState, State, View
from .widgets.basic import Redrawn, box, button, close_button, set_prop
from .widgets.form import Form
from .wording import for_console

PageView = TypeVar("PageView", bound=View[Any])

PAGES = {
    "/": "Bench",
    "/process": "Process",
    "/painting": "Painting",
    "/coatings": "Coatings",
    "/masters": "Masters",
}
_TICK_S = 0.2
_NOTICEABLE_S = 0.5


def go_to(state: State) -> None:
    ui.navigate.to(state.address)


class Page(Generic[PageState, PageView]):
    """A control only ever changes `state`. The view is then loaded anew, and `draw` shows all of it.

    The view is also loaded anew when a file changes or a job ends. Users' text goes only into labels, options
    and table cells, which never read it as markup.
    """

    def __init__(self, console: Console, state: PageState) -> None:
        self.console, self.folder, self.state = console, console.folder, state
        self.view: PageView | None = None
        self.form = Form(self.change)
        self._client = ui.context.client
        self._loading = asyncio.Lock()
        self._refusal = self._dismissed = ""
        self._catalogue: Catalogue | None = None
        self._seen_jobs: object = None
        self._waits: dict[Meter, str] = {}
        """What this tab alone is waiting for, with the words for it."""
        ui.colors(primary="#8fb8de", dark="#333333", dark_page="#262626", negative="#f08a80")
        with box("bar", "header"):
            ui.label("spectrarig").classes("brand")
            with box("pages", "nav"):
                for path, title in PAGES.items():
                    link = ui.link(title, path)
                    if path == state.path:
                        link.props("aria-current=page")
            ui.label(self.folder.root.name).classes("folder")
            self._simulated = ui.label("Simulated data").classes("badge")
            self._activity = Redrawn(self._draw_activity, "activity")
        with box("panes") as self._panes:
            self.controls = box("pane controls")
            with box("centre"):
                self.stage = box("stage")
                self._notices = Redrawn(self._draw_notices, "notices")
            self.figures = box("pane figures")

    def load(self, catalogue: Catalogue, state: PageState) -> PageView:
        """Runs in a thread, and touches no widget."""
        raise NotImplementedError

    def draw(self, view: PageView) -> None:
        raise NotImplementedError

    def take_up(self, job: Job) -> bool:
        """Called for each job that has ended and is not dismissed. True if this page itself shows how it ended."""
        return False

    async def open(self) -> None:
        """Controls are never shown half filled in: the panes appear once the first view is drawn."""
        await self._client.connected()
        ui.timer(_TICK_S, self._show_notices, immediate=False)
        ui.timer(_TICK_S, self._follow_files_and_jobs, immediate=False)
        try:
            await self.refresh()
        finally:
            ui.run_javascript("document.body.dataset.ready = true")

    def change(self, **choices: Any) -> None:
        self.state = self.state.changed(**choices)
        self._refusal = self._dismissed = ""
        self.console.last_states[self.state.path] = self.state
        background_tasks.create(self._reload(), name="reload")

    async def refresh(self) -> PageView:
        """Look at the jobs and the folder again, and show the view that follows."""
        with self._waiting("Loading"):
            self._seen_jobs = self._job_statuses()
            self._catalogue = await self.console.catalogue(max_age_s=0)
        return await self._reload()

    async def _reload(self) -> PageView:
        """Load and draw the view. One that the user has overtaken with another choice is never drawn."""
        catalogue = self._catalogue or await self.console.catalogue()
        async with self._loading:
            state = None
            while state is not self.state:
                state = self.state
                try:
                    with self._waiting("Loading"):
                        view = await self.folder.run(self.load, self._catalogue or catalogue, state)
                except Exception as error:
                    self.complain(error)
                    raise
            if self._client.has_socket_connection:
                with self._client:
                    self._show(view)
            else:
                self._seen_jobs = None
            return view

    async def shown(self) -> PageView:
        """The view of the user's latest choices, for an action to work from."""
        return self.view if self.view and self.view.state is self.state else await self.refresh()

    def in_words(self, message: BaseException | str) -> str:
        return for_console(message, self.folder.root)

    def complain(self, error: Exception) -> None:
        self._refusal = self.in_words(error)
        self._show_notices()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show why an action failed, until the next one."""
        self._refusal = self._dismissed = ""
        try:
            yield
        except Exception as error:
            self.complain(error)
            if not isinstance(error, EXPECTED_ERRORS):
                raise
        finally:
            self._show_notices()

    async def download(self, name: str, write: Callable[[Path, Meter], object]) -> None:
        """Hand the browser what `write` puts in a new file, which is made inside the folder and not kept."""
        with self.reporting(), TemporaryDirectory(prefix=".", dir=self.folder.root) as scratch:
            with self._waiting(f"Writing {name}") as meter:
                await self.folder.run(write, path := Path(scratch, name), meter)
            ui.download.content(path.read_bytes(), name)

    @contextmanager
    def _waiting(self, title: str) -> Iterator[Meter]:
        self._waits[meter := Meter()] = title
        try:
            yield meter
        finally:
            del self._waits[meter]
            if meter.elapsed_s > _NOTICEABLE_S:
                release_memory()

    def _show(self, view: PageView) -> None:
        self.view, self.state = view, view.state
        self.console.last_states[self.state.path] = self.state
        ui.run_javascript(f"history.replaceState(null, '', {json.dumps('?' + self.state.query)})")
        if view.refusals:
            self._refusal = "\n".join(dict.fromkeys(map(self.in_words, view.refusals)))
        self._simulated.visible = view.simulated
        self.draw(view)
        self.form.show(self.state)
        self._show_notices()

    def _job_statuses(self) -> list[tuple[Job, str, State]]:
        return [(job, job.status, job.inputs) for job in self.console.jobs]

    async def _follow_files_and_jobs(self) -> None:
        if self._catalogue is None or self._loading.locked() or not self._client.has_socket_connection:
            return
        if self._job_statuses() != self._seen_jobs:
            await self.refresh()
        elif (catalogue := await self.console.catalogue()) is not self._catalogue:
            self._catalogue = catalogue
            await self._reload()

    def _show_notices(self) -> None:
        # A tab that has gone lingers for some seconds, and must not take up a job that nobody then sees.
        if not self._client.has_socket_connection:
            return
        self._show_activity()
        if self.view is None:
            self._notices.show(self._refusal, [])
            return
        ended = []
        for job in self.console.jobs:
            if job.status != "running" and not job.is_dismissed:
                if not job.outcome or self.take_up(job):
                    job.is_dismissed = not job.is_instrument_fault
                else:
                    ended.append(job)
        complaints = self._refusal, *map(self.in_words, self.view.problems)
        complaint = "\n".join(dict.fromkeys(filter(None, complaints)))
        self._notices.show("" if complaint == self._dismissed else complaint, ended)

    def _show_activity(self) -> None:
        """A quick load shows nothing, since every update makes the browser go over the whole page."""
        activities = [(job.inputs.path, *activity) for job in self.console.jobs if (activity := job.activity)]
        waits = [
            meter.describe(title) for meter, title in self._waits.items() if meter.elapsed_s > _NOTICEABLE_S
        ]
        if self._catalogue and self._catalogue.unread:
            waits.append(f"Reading the folder · {self._catalogue.unread:,} files to go")
        self._activity.show(activities + [(self.state.path, words, "busy") for words in dict.fromkeys(waits)])
        is_current = self.view is not None and self.view.state is self.state
        set_prop(self._panes, "aria-busy", "false" if is_current else "true")

    def _draw_activity(self, activities: list[tuple[str, str, str]]) -> None:
        for path, text, tone in activities or [("/", "Idle", "")]:
            ui.link(text, path).classes(f"state {tone}").props("role=status")

    def _draw_notices(self, complaint: str, ended: list[Job]) -> None:
        for job in ended:
            with box(f"notice news {job.status}").props("role=alert"):
                ui.label(f"{job.title} failed. {job.outcome}" if job.status == "failed" else job.outcome)
                if job.onward and job.status == "done":
                    button("Open it", lambda job=job: self._dismiss(job, job.onward))
                close_button("Dismiss", lambda job=job: self._dismiss(job))
        if complaint:
            with box("notice complaint failed").props("role=alert"):
                ui.label(complaint)
                close_button("Dismiss", lambda: self._hide(complaint))

    def _dismiss(self, job: Job, onward: State | None = None) -> None:
        job.is_dismissed = True
        if onward:
            go_to(onward)

    def _hide(self, complaint: str) -> None:
        self._dismissed = complaint
