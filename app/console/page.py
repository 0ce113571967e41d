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
from .jobs import Console, Job, ProgressMeter, release_memory
from .state import EXPECTED_ERRORS, PageState, State, View
from .widgets.bar import Activity, Bar
from .widgets.basic import box, pane, set_prop
from .widgets.form import Form
from .widgets.notices import Notices
from .wording import for_console

PageView = TypeVar("PageView", bound=View[Any])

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
        self.own_job: Job | None = None
        """The latest that this tab started."""
        self.form = Form(self.change)
        self._client = ui.context.client
        self._loading = asyncio.Lock()
        self._catalogue: Catalogue | None = None
        self._seen_jobs: object = None
        self._waits: dict[ProgressMeter, str] = {}
        """What this tab alone is waiting for, with the words for it."""
        ui.colors(primary="#8fb8de", dark="#333333", dark_page="#262626", negative="#f08a80")
        self._bar = Bar(state.path, self.folder.root.name)
        with box("panes") as self._panes:
            self.controls = pane("pane controls")
            with pane("centre"):
                self.stage = box("stage")
                self._notices = Notices()
            self.figures = pane("pane figures")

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
        self._client.on_disconnect(lambda: self._notices.dismiss_read(self.state.path))
        await self._client.connected()
        ui.timer(_TICK_S, self._show_notices, immediate=False)
        ui.timer(_TICK_S, self._follow_files_and_jobs, immediate=False)
        try:
            await self.refresh()
        finally:
            ui.run_javascript("document.body.dataset.ready = true")

    def change(self, **choices: Any) -> None:
        self.state = self.state.changed(**choices)
        self._notices.reset()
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
        self._catalogue = self._catalogue or await self.console.catalogue()
        async with self._loading:
            state = None
            while state is not self.state:
                state = self.state
                try:
                    with self._waiting("Loading"):
                        view = await self.folder.run(self.load, self._catalogue, state)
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

    async def start(self, starter: Callable[[Console, PageView], Job]) -> None:
        """Start a job from the user's latest choices, or show why it cannot start."""
        with self.reporting():
            self.own_job = starter(self.console, await self.shown())
        await self.refresh()

    def in_words(self, message: BaseException | str) -> str:
        return for_console(message, self.folder.root)

    def complain(self, error: Exception) -> None:
        self._notices.refusal = self.in_words(error)
        self._show_notices()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show why an action failed, until the next one."""
        self._notices.reset()
        try:
            yield
        except Exception as error:
            self.complain(error)
            if not isinstance(error, EXPECTED_ERRORS):
                raise
        finally:
            self._show_notices()

    async def download(self, name: str, write: Callable[[Path, ProgressMeter], object]) -> None:
        """Hand the browser what `write` puts in a new file, which is made inside the folder and not kept."""
        with self.reporting(), TemporaryDirectory(prefix=".", dir=self.folder.root) as scratch:
            with self._waiting(f"Writing {name}") as meter:
                await self.folder.run(write, path := Path(scratch, name), meter)
            ui.download.content(path.read_bytes(), name)

    @contextmanager
    def _waiting(self, title: str) -> Iterator[ProgressMeter]:
        self._waits[meter := ProgressMeter()] = title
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
            self._notices.refusal = "\n".join(dict.fromkeys(map(self.in_words, view.refusals)))
        self._bar.simulated.visible = view.simulated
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
        self._show_activities()
        if self.view is None:
            self._notices.show((), [])
            return
        ended = []
        for job in self.console.jobs:
            if job.status != "running" and not job.is_dismissed:
                if not job.outcome or self.take_up(job):
                    job.is_dismissed = not job.is_instrument_fault
                else:
                    ended.append(job)
        self._notices.show(map(self.in_words, self.view.problems), ended)

    def _show_activities(self) -> None:
        """A quick load shows nothing, since every update costs the browser time."""
        waits = [
            meter.describe(title) for meter, title in self._waits.items() if meter.elapsed_s > _NOTICEABLE_S
        ]
        is_outdated = (
            self.view is None or self.view.state is not self.state or (waits and self._loading.locked())
        )
        set_prop(self._panes, "aria-busy", "true" if is_outdated else "false")
        if self._catalogue and self._catalogue.unread:
            waits.append(f"Reading the folder · {self._catalogue.unread:,} files to go")
        of_jobs = [Activity(job.inputs.path, *each) for job in self.console.jobs if (each := job.activity)]
        self._bar.activities.show(
            of_jobs + [Activity(self.state.path, each) for each in dict.fromkeys(waits)]
        )
