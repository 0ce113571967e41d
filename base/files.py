"""Creating files without ever replacing one."""

import glob
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from .errors import InputError, StorageError

FilePath: TypeAlias = str | PathLike[str]


def require_new(path: FilePath) -> Path:
    """Refuse an output that cannot be made, before any work is spent on it."""
    path = Path(path)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists, and nothing is ever overwritten. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    return path


def require_space(path: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(path.parent).free
    if free_bytes < needed_bytes:
        raise StorageError(
            f"{path} needs {needed_bytes / 1e6:,.0f} MB, but its disk has {free_bytes / 1e6:,.0f} MB free. "
            "Free some space, or write to another disk."
        )


@contextmanager
def new_file(path: FilePath, *, replace: bool = False) -> Iterator[Path]:
    """A temporary name to write under. The file takes `path` only if the block ends without an error."""
    path = Path(path) if replace else require_new(path)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield partial
        partial.replace(path if replace else require_new(path))
    except OSError as error:
        raise StorageError(
            f"{path} could not be written: {error.strerror or error}. Check the disk's space and permissions."
        ) from error
    finally:
        partial.unlink(missing_ok=True)
    remove_abandoned(path)


def remove_abandoned(path: Path) -> None:
    """Delete the temporary files of writers that were killed on their way to `path`."""
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.????????.part"):
        with suppress(OSError):
            abandoned.unlink()
