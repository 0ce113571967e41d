"""How commands speak. Users' names and paths are printed as plain text, never as markup."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import typer

from ..base import InputError, reword_arguments

Output: TypeAlias = Annotated[
    Path, typer.Option("--output", "-o", help="The file to write. It must not exist.")
]
Scale: TypeAlias = Annotated[
    Literal["percent", "fraction"] | None, typer.Option(help="For spectra whose file does not settle it.")
]
ObjectName: TypeAlias = Annotated[
    str | None, typer.Option("--object", metavar="NAME", help="Which object, if the scan holds several.")
]


_OPTIONS = {"object_name": "object", "wavelengths_nm": "wavelengths", "incidence_deg": "incidence"}
"""The arguments whose option has another name."""


def for_terminal(message: str) -> str:
    """A library's message, with options in place of the arguments that it names."""

    def option(name: str, value: str | None) -> str:
        flag = "--" + _OPTIONS.get(name, name).replace("_", "-")
        return flag if value in (None, "True") else f"{flag} {value}"

    return reword_arguments(message, option)


def say(text: str = "") -> None:
    typer.echo(for_terminal(text))


def note(notes: Iterable[str]) -> None:
    for text in notes:
        typer.echo(f"Note: {for_terminal(text)}", err=True)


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


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
