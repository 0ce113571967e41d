"""Creating files whole and durably, without ever replacing one."""

import errno
import fnmatch
import glob
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import IO, Any, TypeAlias

from .errors import InputError, StorageError

FilePath: TypeAlias = str | os.PathLike[str]

_LOCK_SUFFIX = ".part-lock"
# Some network disks keep each computer's locks apart, so a free lock alone does not prove a writer dead.
_ABANDONED_AFTER_S = 3600
_WINDOWS_FILE_IN_USE = (5, 32, 33)
"""Access denied, sharing violation and lock violation: what Windows says of a file that is open elsewhere."""


def require_file(path: FilePath, remedy: str = "Check the path.") -> Path:
    """Refuse an input that is missing, is a folder, or may not be read."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. {remedy}")
    if not os.access(path, os.R_OK):
        raise InputError(f"You may not read {path}. Check its permissions.")
    return path


def require_new(path: FilePath) -> Path:
    """Refuse an output that cannot be made, before any work is spent on it."""
    path = Path(path)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists, and nothing is ever overwritten. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"The folder {path.parent.absolute()} is read-only. Write {path.name} to another.")
    return path


def unused_name(path: Path) -> Path:
    """`path` if it is free, or else the first free one of `name-2`, `name-3` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not each.exists())


def require_space(path: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(path.parent).free
    if free_bytes < needed_bytes:
        raise StorageError(
            f"{path} needs {needed_bytes / 1e6:,.0f} MB, but its disk has {free_bytes / 1e6:,.0f} MB free. "
            "Free some space, or write to another disk."
        )


def sync(file: IO[Any]) -> None:
    """Return once what was written to `file` would survive a power cut."""
    file.flush()
    _sync_descriptor(file.fileno())


def start_writeback(file: IO[Any], offset: int, size: int) -> None:
    """Let the disk start on some written bytes while work goes on, so that the final `sync` is short."""
    if sys.platform == "linux":
        file.flush()
        os.posix_fadvise(file.fileno(), offset, size, os.POSIX_FADV_DONTNEED)


def sync_folder(folder: Path) -> None:
    """Make new names in `folder` durable. Windows cannot open a folder, and journals names anyway."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync_descriptor(descriptor)
        finally:
            os.close(descriptor)


def _sync_descriptor(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the data in the drive's cache. Network disks offer nothing better than fsync.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def write_remedy(error: OSError) -> str:
    """What to do about a write that the system refused, as a sentence."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "Free some space, or write to another disk."
    if sys.platform == "win32" and (error.winerror in _WINDOWS_FILE_IN_USE or error.errno == errno.EACCES):
        return "Close any viewer or other program that has the file open, and check that it is not read-only."
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return "Check that you may write to that file and its folder."
    return "Check the disk and its connection."


@contextmanager
def new_file(path: FilePath, *, replace: bool = False, durable: bool = True) -> Iterator[Path]:
    """A temporary name to write under. The file takes `path` only if the block ends without an error.

    It is on the disk by then, unless `durable` is false, which spares that wait for a file that is easily remade.
    """
    path = Path(path) if replace else require_new(path)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with sole_writer(path):
            remove_abandoned(path)
            try:
                yield partial
                if durable:
                    with partial.open("r+b") as written:
                        sync(written)
                partial.replace(path if replace else require_new(path))
            finally:
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(
            f"{path} could not be written: {error.strerror or error}. {write_remedy(error)}"
        ) from error
    if durable:
        sync_folder(path.parent)


def sole_writer(path: Path) -> AbstractContextManager[None]:
    """Refuse other writers of `path` for the length of a block. A lock that a killed one left is cleared."""
    refusal = f"Another run is writing {path}. Wait for it, or choose another name."
    return holding_lock(path.with_name(f".{path.name}{_LOCK_SUFFIX}"), refusal)


@contextmanager
def holding_lock(lock_path: Path, refusal: str) -> Iterator[None]:
    """Raises `refusal` if another holds the lock. The system frees it if its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        # Removed while still held, so that nobody can lock a file that is about to vanish.
        with suppress(OSError):
            lock_path.unlink()
        lock.release()


def remove_abandoned(path: Path) -> None:
    """Delete what killed writers left: on their way to `path`, or long ago to any file in its folder."""
    try:
        hidden = [name for name in os.listdir(path.parent) if name.startswith(".")]  # noqa: PTH208 (far quicker)
    except OSError:
        return
    _remove(_partials(path, hidden))
    for lock in fnmatch.filter(hidden, f".?*{_LOCK_SUFFIX}"):
        other = path.parent / lock[1:].removesuffix(_LOCK_SUFFIX)
        with suppress(OSError, InputError):
            last_write_s = max(
                each.stat().st_mtime for each in (path.parent / lock, *_partials(other, hidden))
            )
            if other != path and time.time() - last_write_s > _ABANDONED_AFTER_S:
                with sole_writer(other):
                    _remove(_partials(other, hidden))


def _partials(path: Path, names: list[str]) -> list[Path]:
    """The temporary files for `path`, with those of a `new_file` that was opened on one of them."""
    pattern = f".{glob.escape(path.name)}.????????.part"
    return [path.parent / name for each in (pattern, f".{pattern}.*") for name in fnmatch.filter(names, each)]


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
