"""The folder that the console was started in, which is all that it may read or write."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple, ParamSpec, TypeVar

from ...base import InputError, unused_name
from ...base.folder_guard import confined_to, permitted
from ...storage.images import IMAGE_SUFFIXES

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_MAX_DEPTH = 3
_MAX_FOLDERS = 500


class File(NamedTuple):
    """A file as it is now. Once edited or replaced it is another `File`, so it can be the key of a cache.

    `stamp` is its time of change, its size and its inode, or is empty if it is missing.
    """

    name: str
    location: str
    stamp: tuple[int, ...]

    @property
    def path(self) -> Path:
        return Path(self.location)

    @property
    def size_bytes(self) -> int:
        return self.stamp[1] if self.stamp else 0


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

    def file(self, name: str) -> File:
        """A missing file is left for its reader to refuse."""
        path = self.path(name)
        try:
            return File(name, str(path), _stamp(path.stat()))
        except OSError:
            return File(name, str(path), ())

    def files(self) -> list[File]:
        """Whatever a page might offer, the nearest first and then by name. No page offers frames."""
        listed = []
        for name, entry in self._entries():
            if not name.lower().endswith(IMAGE_SUFFIXES):
                # A file may vanish meanwhile, and a link may lead out of the folder or in a circle.
                with suppress(InputError, OSError, RuntimeError):
                    if entry.is_file():
                        location = str(self.path(name)) if entry.is_symlink() else entry.path
                        listed.append(File(name, location, _stamp(os.stat(location))))  # noqa: PTH116 (quicker)
        return sorted(listed, key=lambda file: (file.name.count("/"), file.name))

    def unused_name(self, stem: str, suffix: str = ".h5") -> str:
        name = PurePath(stem + suffix)
        return name.with_name(unused_name(self.root / name).name).as_posix()

    async def run(
        self, work: Callable[Arguments, Outcome], *given: Arguments.args, **named: Arguments.kwargs
    ) -> Outcome:
        """A library call, in a thread so that the pages stay alive, and held to the folder."""
        with confined_to(self.root):
            return await asyncio.to_thread(work, *given, **named)

    def _entries(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """All that is not hidden, with its name. The nearest folders come first, in case there are too many."""
        prefixes = deque([""])
        for _ in range(_MAX_FOLDERS):
            if not prefixes:
                return
            prefix = prefixes.popleft()
            # A junction, on Windows, passes for a folder, and `path` refuses one that leads out.
            with (
                suppress(OSError, InputError),
                os.scandir(self.path(prefix) if prefix else self.root) as entries,
            ):
                for entry in entries:
                    if entry.name.startswith("."):
                        continue
                    if not entry.is_dir(follow_symlinks=False):
                        yield prefix + entry.name, entry
                    elif prefix.count("/") < _MAX_DEPTH:
                        prefixes.append(f"{prefix}{entry.name}/")


def stem_of(name: str, ending: str = "") -> str:
    """A file's name without its suffix, or an `ending` such as "-scan", to name what is made from it."""
    return PurePath(name).with_suffix("").as_posix().removesuffix(ending)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mtime_ns, status.st_size, status.st_ino
