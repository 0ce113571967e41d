"""The folder that the console was started in, which is all that it may read or write."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar

from ...base import InputError
from ...base.folder_guard import confined_to, permitted

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_MAX_DEPTH = 3
_MAX_FOLDERS = 500
_FRAMES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp", ".fits", ".dng", ".cr2", ".cr3", ".nef", ".arw")
"""No page offers these, and a folder may hold thousands."""


class File(NamedTuple):
    """A file as it is now. Once edited or replaced it is another `File`, so it can be the key of a cache."""

    name: str
    path: Path
    stamp: tuple[int, ...]


class Folder:
    """Pages know files by name, relative to `root`. Only `path` turns a name into something to open."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def path(self, name: str) -> Path:
        if not name.strip() or "\0" in name:
            raise InputError("A file is missing from the form. Choose or name one.")
        with confined_to(self.root):
            path = permitted(self.root / name.strip())
        if path == self.root:
            raise InputError(f"'{name}' is the folder itself. Name a file in it.")
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def file(self, name: str) -> File:
        """A missing file has an empty stamp, and is left for its reader to refuse."""
        path = self.path(name)
        try:
            status = path.stat()
        except OSError:
            return File(name, path, ())
        return File(name, path, (status.st_mtime_ns, status.st_size, status.st_ino))

    def files(self) -> tuple[File, ...]:
        """Whatever a page might offer, in the order of the names."""
        listed = []
        for parent, folders, names in islice(os.walk(self.root), _MAX_FOLDERS):
            inside = Path(parent).relative_to(self.root)
            folders[:] = sorted(each for each in folders if each[0] != "." and len(inside.parts) < _MAX_DEPTH)
            for name in names:
                if name[0] != "." and not name.lower().endswith(_FRAMES):
                    with suppress(
                        InputError, OSError, RuntimeError
                    ):  # A link that leads out, or in a circle.
                        listed.append(self.file((inside / name).as_posix()))
        return tuple(sorted(file for file in listed if file.path.is_file()))

    def unused_name(self, stem: str, suffix: str = ".h5") -> str:
        names = (f"{stem}-{number}{suffix}" if number > 1 else stem + suffix for number in count(1))
        return next(name for name in names if not os.path.lexists(self.root / name))

    async def run(
        self, work: Callable[Arguments, Outcome], *given: Arguments.args, **named: Arguments.kwargs
    ) -> Outcome:
        """A library call, in a thread so that the pages stay alive, and held to the folder."""
        with confined_to(self.root):
            return await asyncio.to_thread(work, *given, **named)
