"""A capture as seen from the terminal: prompts for the operator, and a progress bar."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar

from ..acquisition import Forecast, Monitor, Progress
from ..acquisition.run.capturing import Captured
from ..base import InputError
from ..instruments import Operator, Request
from .terminal import duration, for_terminal, say

_MOST_OBJECTS_LISTED = 10


class CaptureDisplay(Monitor, Operator):
    """Prompts wait for Enter, unless the bench is simulated and can do the work itself."""

    def __init__(self, *, prompts: bool, judge_references: Callable[[], None] | None = None) -> None:
        self._prompts, self._judge_references = prompts, judge_references
        self._console = Console(markup=False, highlight=False, soft_wrap=True)
        left = TextColumn("{task.description}", markup=False)
        self._bar = Bar(
            BarColumn(),
            MofNCompleteColumn(),
            left,
            console=self._console,
            transient=True,
            disable=not sys.stdout.isatty(),
        )
        self._task = self._bar.add_task("", total=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._hide()

    def starting(self, forecast: Forecast) -> None:
        say(
            f"{'Capturing' if self._prompts else 'Simulating'} about {forecast.readings} readings, "
            f"{forecast.size_bytes / 1e6:,.1f} MB. Expect {duration(forecast.duration_s)} or more, "
            f"plus {forecast.swaps} swaps."
        )
        if self._prompts and forecast.simulated:
            say(
                f"Only these devices are simulated: {', '.join(forecast.simulated_devices)}. The others are real."
            )
        self._bar.update(self._task, total=forecast.readings)
        self._bar.start()

    def stored(self, progress: Progress) -> None:
        text = f"{duration(progress.left_s)} left · {progress.entries[-1][0].describe()}"
        self._bar.update(
            self._task,
            completed=progress.frames_done,
            total=progress.frames_planned,
            description=for_terminal(text),
        )

    def references_stored(self) -> None:
        if self._judge_references:
            self._hide()
            self._judge_references()
            self._bar.start()

    def warn(self, message: str) -> None:
        self._console.print(f"Note: {for_terminal(message)}")

    def ask(self, request: Request) -> None:
        if not self._prompts:
            return
        self._hide()
        try:
            input(f"{for_terminal(request.text)} Then press Enter. ")
        except EOFError:
            raise InputError(
                f"Nobody answered: {request.text} Run it from a terminal, with `resume=True`."
            ) from None
        self._bar.start()

    def _hide(self) -> None:
        if not self._bar.disable:
            with suppress(OSError):  # The terminal may have been closed.
                self._bar.stop()


def print_captured(done: Captured) -> None:
    if not done.readings_added:
        say(f"{done.path} is already complete, with {done.frames_done} readings.")
        return
    took = "SIMULATED. A real run would take" if done.simulated else "It took"
    size = f"{done.frames_done} readings, {done.size_bytes / 1e6:,.1f} MB"
    say(f"Wrote {done.path}: {size}. {took} {duration(done.duration_s)}.")
    if len(done.lit_s) > _MOST_OBJECTS_LISTED:
        return
    for name, lit_s in done.lit_s.items():
        tiles = f"{done.tiles[name]} tiles, " if name in done.tiles else ""
        ultraviolet_s = done.ultraviolet_s.get(name)
        ultraviolet = f", {ultraviolet_s:.3g} s of ultraviolet" if ultraviolet_s else ""
        say(f"  {name}: {tiles}{duration(lit_s)} under the light{ultraviolet}.")
