"""Keeping a piece of work inside one folder, whichever files its settings go on to name."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from .errors import InputError

_FOLDER: ContextVar[Path | None] = ContextVar("folder", default=None)


@contextmanager
def confined_to(folder: Path) -> Iterator[None]:
    """Within the block, and in this thread alone, `permitted` refuses whatever lies outside `folder`."""
    previous = _FOLDER.set(folder.resolve())
    try:
        yield
    finally:
        _FOLDER.reset(previous)


def permitted(path: Path) -> Path:
    """Where `path` really leads, with every link followed."""
    real, folder = path.resolve(), _FOLDER.get()
    if folder is not None and not real.is_relative_to(folder):
        raise InputError(
            f"{path} leads outside the folder that the console was started in. "
            "Copy it into that folder, or start the console in one that holds both."
        )
    return real
