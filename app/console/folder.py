"""The folder that the console was started in, which is all that it may read or write."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import ParamSpec, TypeVar

from ...base import InputError, SpectrarigError
from ...base.folder_guard import confined_to, permitted
from ...base.toml import read_toml
from ...storage.hdf5 import HDF5_SUFFIXES, open_hdf5, read_details, reporting_damage

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_MAX_DEPTH = 3
_MAX_FOLDERS = 500
_SPECTRA = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".cgats", ".cxf", ".sp", ".ti3")


class Folder:
    """Pages know files by name, relative to `root`. Only `path` turns a name into something to open."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def path(self, name: str | None) -> Path:
        if not name or not name.strip() or "\0" in name:
            raise InputError("A file is missing from the form. Choose or name one.")
        with confined_to(self.root):
            path = permitted(self.root / name.strip())
        if path == self.root:
            raise InputError(f"'{name}' is the folder itself. Name a file in it.")
        return path

    async def run(
        self, work: Callable[Arguments, Outcome], *given: Arguments.args, **named: Arguments.kwargs
    ) -> Outcome:
        """A library call, in a thread so that the pages stay alive, and held to the folder."""
        with confined_to(self.root):
            return await asyncio.to_thread(work, *given, **named)

    def in_words(self, error: BaseException | str) -> str:
        """A message, with paths as the pages show them."""
        text = str(error).replace(f"{self.root}{os.sep}", "") if self.root.name else str(error)
        return (
            f"{text}. Check the path, its permissions and the disk's space."
            if isinstance(error, OSError)
            else text
        )

    def unused_name(self, stem: str) -> str:
        names = (f"{stem}{f'-{number}' if number > 1 else ''}.h5" for number in range(1, 10**6))
        return next(name for name in names if not os.path.lexists(self.root / name))

    def settings(self, *keys: str) -> list[str]:
        """TOML files with any of these keys. Unreadable ones come last, so that choosing one says what is wrong."""
        wanted, unreadable = [], []
        for name in sorted(self._names((".toml",))):
            try:
                wanted += [name] * any(key.lower() in keys for key in read_toml(self.root / name))
            except SpectrarigError:
                unreadable.append(name)
        return wanted + unreadable

    def spectra(self) -> list[str]:
        return sorted(self._names(_SPECTRA))

    def stored(self, kind: str, instrument: str | None = None) -> list[str]:
        """The scans, models or results, newest first."""
        found = {}
        for name in self._names(HDF5_SUFFIXES):
            path = self.root / name
            with suppress(SpectrarigError), reporting_damage(path), open_hdf5(path, kind) as file:
                if instrument in (None, read_details(file).get("instrument")):
                    found[name] = path.stat().st_mtime
        return sorted(found, key=found.__getitem__, reverse=True)

    def _names(self, suffixes: tuple[str, ...]) -> Iterator[str]:
        for parent, folders, files in islice(os.walk(self.root), _MAX_FOLDERS):
            inside = Path(parent).relative_to(self.root)
            folders[:] = sorted(each for each in folders if each[0] != "." and len(inside.parts) < _MAX_DEPTH)
            for file in files:
                name = (inside / file).as_posix()
                with suppress(InputError, OSError, RuntimeError):  # A link that leads out, or in a circle.
                    if file[0] != "." and file.lower().endswith(suffixes) and self.path(name).is_file():
                        yield name
