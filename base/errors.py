"""The errors a user can act on. Each message names the cause and the remedy."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches


class SpectrarigError(Exception):
    """Base of every expected failure. The command line prints it and exits with `exit_status`."""

    exit_status = 3


class InputError(SpectrarigError, ValueError):
    """A file, option or array that cannot be used as given."""

    exit_status = 2


class StorageError(SpectrarigError):
    """The disk refused a write, or a stored file is damaged."""


_ARGUMENT = re.compile(r'`([a-z_]+)=(?:"?([^`"]+)"?)?`')


def reword_arguments(message: str, wording: Callable[[str, str | None], str]) -> str:
    """A library's message in an interface's own terms.

    The library names an argument as Python does, in backticks: `bit_depth=`, or with a value, `align="off"`.
    `wording(name, value)` gives the option or control that stands for it.
    """
    return _ARGUMENT.sub(lambda match: wording(match[1], match[2]), message)


def install_advice(extra: str) -> str:
    """By path, since a package index may hold a stranger's project of the same name."""
    return f'In spectrarig\'s source folder, run: pip install ".[{extra}]"'


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest choice, or else the list."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    listed = list(by_lower_case.values())
    return f"Choose from: {', '.join(listed[:20])}{', …' if len(listed) > 20 else '.'}"


def some(names: list[str], most: int = 5) -> str:
    """A list short enough for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
