"""How commands speak. Users' names and paths are printed as plain text, never as markup."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import typer

from ..base import InputError, reword_arguments
from ..base.text import printable

Output: TypeAlias = Annotated[
    Path, typer.Option("--output", "-o", help="The file to write. It must not exist.")
]
Scale: TypeAlias = Annotated[
    Literal["percent", "permille", "fraction"] | None,
    typer.Option(help="For spectra whose file does not settle it."),
]
ObjectName: TypeAlias = Annotated[
    str | None, typer.Option("--object", metavar="NAME", help="Which object, if the scan holds several.")
]


_OPTIONS = {
    "object_name": "object",
    "wavelengths_nm": "wavelengths",
    "incidence_deg": "incidence",
    "observer_deg": "observer",
    "edges": "edge",
}
"""The arguments whose option has another name."""


def for_terminal(message: str) -> str:
    """A library's message, with options in place of the arguments that it names, and no control codes."""

    def option(name: str, value: str | None) -> str:
        flag = "--" + _OPTIONS.get(name, name).replace("_", "-")
        return flag if value in (None, "True") else f"{flag} {value}"

    return printable(reword_arguments(message, option))


def use_utf8() -> None:
    """Make piped output UTF-8. On Windows it would be in a code page that has no Δ."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def say(text: str = "") -> None:
    typer.echo(for_terminal(text))


def note(notes: Iterable[str]) -> None:
    for text in notes:
        typer.echo(f"Note: {for_terminal(text)}", err=True)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """A function to call with (done, total). Its bar appears on a terminal once the work has taken a second."""
    started = time.monotonic()
    with ExitStack() as stack:
        bar = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is None and sys.stderr.isatty() and time.monotonic() - started > 1:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(title)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done, total=total)

        yield advance


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that never wrap, so that they can be pasted or searched."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in (cells[0], ["-" * width for width in widths], *cells[1:]):
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def numbers(text: str, count: int, option: str, example: str) -> list[float]:
    """A comma-separated option such as `--corners`."""
    try:
        values = [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) != count or not all(abs(value) < 1e12 for value in values):
        raise InputError(f"{option} needs {count} numbers, such as {example}; '{text}' was given.")
    return values


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
