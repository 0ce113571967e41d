"""A capture as seen from the terminal: its forecast, prompts for the operator, and its progress."""

from collections.abc import Callable

from ....acquisition import Forecast, Monitor, Progress
from ....acquisition.run.capturing import Captured
from ....base import InputError
from ....instruments import Operator, Request
from ...progress_line import progress_line
from ...terminal import counted, duration, for_terminal, note, say, wrote

_MOST_OBJECTS_LISTED = 10


class CaptureDisplay(Monitor, Operator):
    """Prompts wait for Enter, unless the bench is simulated and can do the work itself."""

    def __init__(self, *, prompts: bool, judge_references: Callable[[], None] | None = None) -> None:
        self._prompts = prompts
        self._judge_references = judge_references
        progress_line.titled("Connecting")

    def starting(self, forecast: Forecast) -> None:
        verb = "Capturing" if self._prompts else "Simulating"
        say(
            f"{verb} about {counted(forecast.readings, 'reading')}, {forecast.size_bytes / 1e6:,.1f} MB. "
            f"Expect {duration(forecast.duration_s)} or more, plus {counted(forecast.swaps, 'swap')} by hand."
        )
        if self._prompts and forecast.simulated:
            say(
                f"Only these devices are simulated: {', '.join(forecast.simulated_devices)}. The others are real."
            )
        progress_line.titled(verb)

    def stored(self, progress: Progress) -> None:
        done, planned = progress.frames_done, progress.frames_planned
        latest = for_terminal(progress.entries[-1][0].describe())
        progress_line.title = f"{done}/{planned} · {duration(progress.left_s)} left · {latest}"
        progress_line.advance(done, planned)

    def references_stored(self) -> None:
        if self._judge_references:
            self._judge_references()

    def warn(self, message: str) -> None:
        note([message])

    def ask(self, request: Request) -> None:
        if not self._prompts:
            return
        try:
            with progress_line.hidden():
                input(f"{for_terminal(request.text)} Then press Enter. ")
        except EOFError:
            raise InputError(
                f"Nobody answered: {request.text} Run it from a terminal, with `resume=True`."
            ) from None


def print_captured(done: Captured) -> None:
    if not done.readings_added:
        say(f"{done.path} is already complete, with {done.frames_done} readings.")
        return
    content = f"{done.frames_done} readings, {done.size_bytes / 1e6:,.1f} MB"
    took = "A real run would take" if done.simulated else "It took"
    say(f"{wrote(done.path, done.simulated, content)} {took} {duration(done.duration_s)}.")
    if len(done.lit_s) > _MOST_OBJECTS_LISTED:
        return
    for name, lit_s in done.lit_s.items():
        tiles = f"{done.tiles[name]} tiles, " if name in done.tiles else ""
        ultraviolet_s = done.ultraviolet_s.get(name)
        ultraviolet = f", {ultraviolet_s:.3g} s of ultraviolet" if ultraviolet_s else ""
        say(f"  {name}: {tiles}{duration(lit_s)} under the light{ultraviolet}.")
