"""The notices over a page: how jobs ended, and what is wrong with the user's choices or files."""

import time
from collections.abc import Iterable

from nicegui import ui

from ..jobs import Job
from .basic import Redrawn, box, button, close_button

_READING_S = 2


class Notices:
    """`refusal` says why the latest action failed."""

    def __init__(self) -> None:
        self.refusal = self._dismissed = ""
        self._shown_since_s: dict[Job, float] = {}
        self._part = Redrawn(self._draw, "notices")

    def reset(self) -> None:
        """At each new action, which may fail as the one before did."""
        self.refusal = self._dismissed = ""

    def show(self, problems: Iterable[str], ended: list[Job]) -> None:
        complaint = "\n".join(dict.fromkeys(filter(None, (self.refusal, *problems))))
        self._shown_since_s = {job: self._shown_since_s.get(job, time.monotonic()) for job in ended}
        self._part.show("" if complaint == self._dismissed else complaint, ended)

    def dismiss_read(self, path: str) -> None:
        """What has been read on the page that started it does not follow the user to other pages."""
        for job, since_s in self._shown_since_s.items():
            if (
                job.inputs.path == path
                and not job.is_instrument_fault
                and time.monotonic() - since_s > _READING_S
            ):
                job.is_dismissed = True

    def _draw(self, complaint: str, ended: list[Job]) -> None:
        for job in ended:
            _draw_news(job)
        if complaint:
            with box("notice complaint failed").props("role=alert"):
                ui.label(complaint)
                close_button("Dismiss", lambda: self._hide(complaint))

    def _hide(self, complaint: str) -> None:
        self._dismissed = complaint


def _draw_news(job: Job) -> None:
    def dismiss() -> None:
        job.is_dismissed = True

    with box(f"notice news {job.status}").props("role=alert"):
        ui.label(f"{job.title} failed. {job.outcome}" if job.status == "failed" else job.outcome)
        if (onward := job.onward) and job.status == "done":
            button("Open it", dismiss).on_click(lambda: ui.navigate.to(onward.address))
        close_button("Dismiss", dismiss)
