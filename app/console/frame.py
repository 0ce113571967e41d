"""What every page has: the bar with the bench's state, three panes, and one place for what went wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from nicegui import ui

from ...base import SpectrarigError
from .desk import Desk
from .widgets import box, close_button

_PAGES = {"Bench": "/", "Process": "/process", "Painting": "/painting", "Coatings": "/coatings"}


def go_to(page: str, file: str) -> None:
    ui.navigate.to(f"{_PAGES[page]}?{urlencode({'file': file})}")


class Page:
    """Users' text goes only into labels, options and table cells, which never read it as markup."""

    def __init__(self, desk: Desk, name: str) -> None:
        self.desk, self.folder = desk, desk.folder
        ui.colors(primary="#8fb8de", dark="#333333", dark_page="#262626", negative="#f08a80")
        with box("bar", "header"):
            ui.label("spectrarig").classes("brand")
            with box("pages", "nav"):
                for title, path in _PAGES.items():
                    ui.link(title, path).props("aria-current=page" * (title == name))
            ui.label(self.folder.root.name).classes("folder")
            self.simulated = ui.label("Simulated data").classes("badge")
            self.simulated.visible = False
            self._state = ui.link("", "/").classes("state").props("role=status")
        with box("panes", "main"):
            self.controls = box("pane controls")
            with box("centre"):
                with box("notice failed").props("role=alert") as self._notice:
                    self._complaint = ui.label()
                    close_button("Dismiss", lambda: self.complain(""))
                with box("stage") as self.stage:
                    self.vacancy = ui.label().classes("vacancy")
            self.figures = box("pane figures")
        self.complain("")
        self._show_state()

    async def deliver(self) -> None:
        """Send the page as it stands, and wait for the browser. Starting any timer would send it too."""
        ui.timer(0.25, self._show_state)
        await ui.context.client.connected()
        # The panes show only after the messages queued so far, which would undo anything typed before them.
        ui.run_javascript("document.body.dataset.ready = true")

    def complain(self, text: str) -> None:
        self._complaint.text, self._notice.visible = text, bool(text)

    @contextmanager
    def reporting(self, *buttons: ui.button) -> Iterator[None]:
        """Show an expected failure in its own words. The `buttons` wait until the block ends."""
        self.complain("")
        for button in buttons:
            button.props("loading")
        try:
            yield
        except (SpectrarigError, OSError) as error:
            self.complain(self.folder.in_words(error))
        except Exception as error:
            self.complain(f"spectrarig itself failed ({error}). See the terminal.")
            raise
        finally:
            for button in buttons:
                button.props(remove="loading")

    def download(self, name: str, write: Callable[[Path], None]) -> None:
        """Hand the browser what `write` puts in a new file, which is made inside the folder and not kept."""
        with self.reporting(), TemporaryDirectory(prefix=".", dir=self.folder.root) as scratch:
            write(path := Path(scratch, name))
            ui.download.content(path.read_bytes(), name)

    def _show_state(self) -> None:
        job = self.desk.job
        if job and job.state == "failed":
            text, tone = "Stopped by a fault", "failed"
        elif job is None or job.state != "running":
            text, tone = "Idle", ""
        elif job.prompt:
            text, tone = "Waiting for you", "waiting"
        else:
            text, tone = (
                "Stopping" if job.cancelled else "Live" if job.kind == "live" else "Capturing",
                "busy",
            )
        if self._state.text != text:
            self._state.text = text
            self._state.classes(replace=f"state {tone}")
