"""How commands speak. Users' names and paths are printed as plain text, never as markup."""

import errno
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NoReturn

import typer

from ..base import SpectrarigError, reword_arguments
from ..base.text import printable
from .progress_line import progress_line

_OPTIONS = {
    "object_name": "object",
    "wavelengths_nm": "wavelengths",
    "incidence_deg": "incidence",
    "observer_deg": "observer",
    "edges": "edge",
}
"""The library's arguments whose option has another name."""

_COMMAND_OF: ContextVar[Mapping[str, str]] = ContextVar("command_of")
# Windows gives EINVAL for a closed pipe.
_NOBODY_READS = (errno.EPIPE, errno.EIO, errno.EINVAL)


@contextmanager
def naming_commands(command_of: Mapping[str, str]) -> Iterator[None]:
    """Within the block, a message that advises one of these options also names its command."""
    previous = _COMMAND_OF.set(command_of)
    try:
        yield
    finally:
        _COMMAND_OF.reset(previous)


def for_terminal(message: str) -> str:
    """A library's message, with options in place of the arguments that it names, and no control codes."""

    def option(name: str, value: str | None) -> str:
        flag = "--" + _OPTIONS.get(name, name).replace("_", "-")
        words = flag if value in (None, "True") else f"{flag} {value}"
        command = _COMMAND_OF.get({}).get(flag)
        return f"`{command} {words}`" if command else words

    return printable(reword_arguments(message, option))


def use_utf8() -> None:
    """Make piped output UTF-8. On Windows it would be in a code page that has no Δ."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def say(text: str = "", *, stderr: bool = False) -> None:
    _print(for_terminal(text), stderr)


def note(notes: Iterable[str]) -> None:
    for text in notes:
        say(f"Note: {text}", stderr=True)


def fail(message: str, status: int = SpectrarigError.exit_status) -> NoReturn:
    with suppress(OSError):  # Standard error may be a file on the disk that failed.
        say(f"Error: {message}", stderr=True)
    sys.exit(status)


def print_json(content: object) -> None:
    _print(json.dumps(content, indent=2), stderr=False)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that never wrap, so that they can be pasted or searched."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in (cells[0], ["-" * width for width in widths], *cells[1:]):
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _print(text: str, stderr: bool) -> None:
    """A closed pipe or terminal must not stop the work, nor change its exit status."""
    with progress_line.hidden():
        try:
            typer.echo(text, err=stderr)
        except OSError as error:
            if error.errno not in _NOBODY_READS:
                raise
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), (sys.stderr if stderr else sys.stdout).fileno())


def wrote(files: object, simulated: bool = False, content: str = "") -> str:
    """The sentence with which every command reports its output."""
    return f"Wrote {files}{simulated_mark(simulated)}{content and ': '}{content}."


def simulated_mark(simulated: bool) -> str:
    return " (SIMULATED data)" if simulated else ""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{max(seconds, 0.1):.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
